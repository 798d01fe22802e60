//! Chooses the joint that carries a character through a clip, and the joints that ride along.

use glam::{DVec3, Vec3};

use super::stance::to_ground;
use crate::math::UpAxis;
use crate::runtime::clip::driver::Driven;
use crate::runtime::clip::view::Clip;
use crate::runtime::humanoid::description::Description;
use crate::runtime::humanoid::part::BodyPart;
use crate::runtime::skeleton::{Joint, Skeleton};

/// A joint holds the body if the bones below it span this share of the body's height, or are this
/// share of all. So the hips do, but neither the spine nor a thigh does.
const BODY_HEIGHT: f64 = 0.7;
const BODY_JOINTS: f64 = 0.9;
/// So many joints that hold the body are looked at, from the top down.
const MOST_CANDIDATES: usize = 24;
/// Looking at a joint decodes the clip, so only this many are looked at for being riders.
const MOST_RIDER_PROBES: usize = 512;
/// A joint travels if it gets this share of the skeleton's size away from its start.
const TRAVEL: f64 = 0.1;
/// A smaller change of a matrix, as a share of its size, is the noise of compression.
const NOISE: f64 = 0.005;
/// The shares of a clip's length at which a joint is compared with its start.
const PROBES: [f64; 4] = [0.23, 0.49, 0.76, 1.0];

/// The box around some joints at rest.
#[derive(Clone, Copy)]
struct RestBox {
    sides: DVec3,
    joint_count: usize,
}

impl RestBox {
    fn of(joints: &mut dyn Iterator<Item = Joint<'_>>) -> Self {
        let (mut low, mut high, mut joint_count) = (Vec3::INFINITY, Vec3::NEG_INFINITY, 0);
        for joint in joints {
            let position = joint.world_matrix().w_axis.truncate();
            (low, high, joint_count) = (low.min(position), high.max(position), joint_count + 1);
        }
        Self { sides: (high - low).max(Vec3::ZERO).as_dvec3(), joint_count }
    }
}

/// A skeleton's bones. Plain nodes often stand far off, so they count only if nothing else does.
pub(crate) struct Bones {
    whole: RestBox,
    are_typed: bool,
}

impl Bones {
    pub(crate) fn of(skeleton: Skeleton<'_>) -> Self {
        let are_typed = skeleton.joints().filter(|joint| joint.is_typed_joint()).nth(1).is_some();
        let mut bones = skeleton.joints().filter(|joint| !are_typed || joint.is_typed_joint());
        Self { whole: RestBox::of(&mut bones), are_typed }
    }

    /// The longest side of the box around them.
    pub(crate) fn size(&self) -> f64 {
        self.whole.sides.max_element()
    }

    fn are_held_by(&self, joint: Joint<'_>, up: UpAxis) -> bool {
        let held =
            RestBox::of(&mut joint.subtree().filter(|j| !self.are_typed || j.is_typed_joint()));
        let height = |extent: RestBox| to_ground(up, extent.sides).z;
        (held.joint_count > 0 && height(held) >= BODY_HEIGHT * height(self.whole))
            || held.joint_count as f64 >= BODY_JOINTS * self.whole.joint_count as f64
    }
}

/// How much a clip moves a joint in world space.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Activity {
    Still,
    Moves,
    Travels,
}

fn activity(clip: Clip<'_>, joint: Joint<'_>, up: UpAxis, size: f64) -> Activity {
    let first = Driven::own(clip).world(joint, 0.0);
    let at = |phase| {
        let later = Driven::own(clip).world(joint, clip.time_at(phase));
        let shift = later.translation - first.translation;
        let axes_noise = NOISE * first.matrix3.x_axis.length();
        if to_ground(up, shift).truncate().length() > TRAVEL * size {
            Activity::Travels
        } else if shift.length() > NOISE * size
            || !later.matrix3.abs_diff_eq(first.matrix3, axes_noise)
        {
            Activity::Moves
        } else {
            Activity::Still
        }
    };
    PROBES.into_iter().map(at).max().unwrap_or(Activity::Still)
}

/// Among the joints that hold the body, the topmost that travels, or else the topmost that moves.
/// If none moves it is the lowest. A waving arm or a thrown prop never carries the character.
/// In a humanoid, those joints are the hips and their ancestors.
pub(crate) fn choose<'a>(
    clip: Clip<'a>,
    up: UpAxis,
    bones: &Bones,
) -> Option<(Joint<'a>, Activity)> {
    let skeleton = clip.skeleton();
    let described = skeleton.humanoid.and_then(Description::stored);
    if let Some(hips) = described.and_then(|it| skeleton.joint_at(it.parts().get(BodyPart::Hips)?))
    {
        // These come from the bottom up, and the last of the most active ones wins.
        let lineage = hips.lineage().take(MOST_CANDIDATES);
        let found = lineage.map(|joint| (joint, activity(clip, joint, up, bones.size())));
        let most_active = found.filter(|&(_, it)| it != Activity::Still).max_by_key(|&(_, it)| it);
        return most_active.or(Some((hips, Activity::Still)));
    }
    let mut queue = [None; MOST_CANDIDATES];
    let mut length = 0;
    let mut best = None;
    for visited in 0..=MOST_CANDIDATES {
        // The roots come first, as the children of nothing.
        let parent = visited.checked_sub(1).and_then(|last| *queue.get(last)?);
        if visited > length {
            break;
        }
        let children = skeleton.children_of(parent).filter(|&child| bones.are_held_by(child, up));
        for (slot, child) in queue.iter_mut().skip(length).zip(children) {
            *slot = Some(child);
            length += 1;
            let found = activity(clip, child, up, bones.size());
            if best.is_none_or(|(_, most)| found > most || most == Activity::Still) {
                best = Some((child, found));
            }
            if found == Activity::Travels {
                return best;
            }
        }
    }
    best.or(skeleton.joint_at(0).map(|first| (first, Activity::Still)))
}

/// Visits the joints beside a carrier that the clip takes from their place: IK controls, props, or
/// the bones of a rig without a hierarchy. Of those below each other, only the topmost is visited.
pub(crate) fn each_rider<'a>(
    clip: Clip<'a>,
    carrier: Joint<'a>,
    size: f64,
    visit: &mut dyn FnMut(Joint<'a>),
) {
    let is_displaced = |joint: Joint<'_>| {
        let [rest, ..] = clip.skeleton().rest_components(joint.position());
        let outer_scale = joint.parent().map_or(1.0, |it| it.world_matrix().x_axis.length());
        [0.0].into_iter().chain(PROBES).any(|phase| {
            let [translation, ..] = clip.joint_at(joint.position(), clip.time_at(phase));
            f64::from(outer_scale) * (translation - rest).as_dvec4().length() > NOISE * size
        })
    };
    let mut probes_left = MOST_RIDER_PROBES;
    for link in carrier.lineage() {
        let siblings = clip.skeleton().children_of(link.parent());
        for sibling in siblings.filter(|sibling| sibling.position() != link.position()) {
            let mut next = Some(sibling);
            while let Some(joint) = next {
                let Some(left) = probes_left.checked_sub(1) else { return };
                probes_left = left;
                let is_rider = is_displaced(joint);
                if is_rider {
                    visit(joint);
                }
                let child = joint.children().next().filter(|_| !is_rider);
                next = child.or_else(|| next_beside(joint, sibling));
            }
        }
    }
}

/// The joint that follows one's subtree, depth first, within the subtree of `top`.
fn next_beside<'a>(joint: Joint<'a>, top: Joint<'a>) -> Option<Joint<'a>> {
    let mut below_top = joint.lineage().take_while(|link| link.position() != top.position());
    below_top.find_map(|link| {
        let next = link.skeleton.joint_at(link.position() + 1)?;
        (next.parent()?.position() == link.parent()?.position()).then_some(next)
    })
}
