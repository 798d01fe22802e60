//! Runs the steps of describing in turn, and collects what they find.

use glam::{DAffine3, DQuat, DVec3, Mat4};

use super::carriers::Anatomy;
use super::names::{self, JointName};
use super::neutral::KnownPoses;
use super::posed::PosedBody;
use super::roles::{DescribedRole, RoleSearch};
use super::tree::JointTree;
use super::trunk::TrunkSearch;
use super::{bind_pose, extremities, limbs};
use crate::format::humanoid_v1::{
    FramedJoint, HumanoidFacts, IN_TRUNK, NeutralJoint, NeutralSource, Role,
};
use crate::format::records::{NO_JOINT, all_finite};
use crate::math::widen;
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::humanoid::description::{Description, Parts};
use crate::runtime::humanoid::part::{BodyPart, BodySide, LimbKind};
use crate::runtime::kernel::dispatch::Kernel;
use crate::runtime::pose::storage::Pose;
use crate::runtime::rig::Rig;
use crate::runtime::skeleton::Skeleton;

/// A trunk, and two joints for each limb.
const LEAST_JOINTS: usize = 9;
/// So many of a rig's clips are looked at, at this many frames a second, with so many frames in all.
const MOST_CLIPS: usize = 8;
const FRAMES_PER_SECOND: f32 = 30.0;
const LEAST_FRAMES: usize = 24;
const MOST_FRAMES: usize = 128;
/// A very large skeleton gets fewer frames, so that they hold no more than this many matrices.
const MOST_MATRICES: usize = 200_000;

/// Clips whose legs have less than this share of their length at rest tell nothing.
const COLLAPSED: f32 = 1e-3;

/// What the user says, in place of a guess.
#[derive(Default)]
pub(crate) struct Corrections {
    /// A part's joint, or that the body lacks it.
    pub parts: Vec<(BodyPart, Option<usize>)>,
    /// Each joint's world matrix.
    pub neutral: Option<Vec<DAffine3>>,
    pub forward: Option<DVec3>,
}

impl Corrections {
    fn joint_of(&self, part: BodyPart) -> Option<usize> {
        self.parts.iter().rfind(|&&(own, _)| own == part)?.1
    }

    fn apply(&self, parts: &mut Parts) {
        self.parts.iter().for_each(|&(part, joint)| parts.set(part, joint));
    }
}

pub(crate) struct OwnedDescription {
    pub facts: HumanoidFacts,
    pub framed: Vec<FramedJoint>,
    pub joints: Vec<NeutralJoint>,
}

impl OwnedDescription {
    pub(crate) fn view(&self) -> Description<'_> {
        Description { facts: &self.facts, framed: &self.framed, joints: &self.joints }
    }
}

/// The description that the baker would make without any settings.
pub(crate) fn guess(rig: Rig<'_>) -> Option<OwnedDescription> {
    describe(rig, &Corrections::default())
}

/// It is `None` unless the rig has two legs, two arms and a trunk.
pub(crate) fn describe(rig: Rig<'_>, corrections: &Corrections) -> Option<OwnedDescription> {
    describe_skeleton(rig.skeleton(), Some(rig), corrections)
}

/// Without its rig, a skeleton has neither skins nor clips to go by.
pub(crate) fn describe_skeleton(
    skeleton: Skeleton<'_>,
    rig: Option<Rig<'_>>,
    corrections: &Corrections,
) -> Option<OwnedDescription> {
    if skeleton.joint_count() < LEAST_JOINTS {
        return None;
    }
    // Every machine must come to the same description.
    let rig = rig.map(|rig| rig.with_kernel(Kernel::Portable));
    let tree = &JointTree::new(skeleton, rig);
    let names = &read_names(tree, corrections);
    let rest: Vec<_> = skeleton.world_matrices().iter().copied().map(widen).collect();
    let bind = rig.and_then(|rig| bind_pose::of(rig, tree, &rest));
    let first_frame = rig.and_then(|rig| frames_of(rig.clip(0)?, 1).pop());
    let mut poses = KnownPoses {
        given: corrections.neutral.as_deref(),
        bind: bind.as_deref(),
        rest: &rest,
        first_frame: first_frame.as_deref(),
    };

    // A first frame can collapse every bone.
    let mut found = find_limbs(tree, names, poses.shape(), corrections);
    if found.is_none() && poses.first_frame.take().is_some() {
        found = find_limbs(tree, names, poses.shape(), corrections);
    }
    let mut limbs = found?;
    let are_sides_given = corrections.forward.is_some()
        || corrections.joint_of(BodyPart::Thigh(BodySide::Left)).is_some();
    let checks_toes = bind.is_some() && !are_sides_given;
    let doubts = limbs::settle_sides(&mut limbs, tree, names, poses.shape(), checks_toes);
    let (neutral_source, neutral) = poses.neutral(&limbs);
    let shape =
        poses.first_frame.filter(|_| neutral_source == NeutralSource::Missing).unwrap_or(neutral);
    let search = TrunkSearch { tree, names, shape: PosedBody::new(&limbs, shape) };
    let (parts, trunk) = other_parts(limbs, &search, corrections)?;

    let roles = RoleSearch {
        tree,
        names,
        parts: &parts,
        trunk: &trunk,
        rest: &rest,
        neutral,
        neutral_source,
        forward: corrections.forward,
        pelvis: corrections.joint_of(BodyPart::Hips),
        chest: corrections.joint_of(BodyPart::Chest),
    };
    let body = roles
        .describe(Role::Body, &[vec![if poses.is_rest_sound(&parts) { &rest } else { neutral }]]);
    let frames = rig.map(frames_of_clips).unwrap_or_default();
    let frames: Vec<Vec<_>> =
        frames.iter().map(|clip| clip.iter().map(|it| &it[..]).collect()).collect();
    let clips = (!frames.is_empty()).then(|| roles.describe(Role::Clips, &frames));
    let clips = clips.filter(|clips| clips.record.leg_length > COLLAPSED * body.record.leg_length);
    let mut description = collect(&roles, [&body, clips.as_ref().unwrap_or(&body)], corrections);
    description.facts.roles.iter_mut().for_each(|role| role.doubts |= doubts);
    is_finite(&description).then_some(description)
}

/// The limbs, if all four have their two long bones. One that the user does not correct is found as
/// if none were, since the search pairs left and right.
fn find_limbs(
    tree: &JointTree<'_>,
    names: &[JointName],
    shape: &[DAffine3],
    corrections: &Corrections,
) -> Option<Parts> {
    let mut limbs = limbs::find(tree, names, shape);
    let each_limb =
        || BodySide::BOTH.into_iter().flat_map(|side| LimbKind::BOTH.map(|it| it.parts(side)));
    if !corrections.parts.is_empty() {
        let plain = limbs::find(tree, &names::read(tree.skeleton), shape);
        for limb @ [upper, ..] in each_limb() {
            let is_corrected = limb.into_iter().any(|part| corrections.joint_of(part).is_some());
            if plain.get(upper).is_some() && (!is_corrected || limbs.get(upper).is_none()) {
                limb.into_iter().for_each(|part| limbs.set(part, plain.get(part)));
            }
        }
        corrections.apply(&mut limbs);
    }
    each_limb()
        .all(|[upper, middle, _]| limbs.get(upper).and(limbs.get(middle)).is_some())
        .then_some(limbs)
}

/// A joint that the user names as part of a limb is as good as named so, and gives its side to all below it.
fn read_names(tree: &JointTree<'_>, corrections: &Corrections) -> Vec<JointName> {
    let mut names = names::read(tree.skeleton);
    for side in BodySide::BOTH {
        for kind in LimbKind::BOTH {
            for (position, part) in kind.parts(side).into_iter().enumerate() {
                let Some(joint) = corrections.joint_of(part) else { continue };
                names[joint].given_as = Some((kind, position));
                [joint]
                    .into_iter()
                    .chain(tree.descendants(joint))
                    .for_each(|it| names[it].side = Some(side));
            }
        }
    }
    names
}

/// The limbs with the head, collarbones, fingers and toes, and the trunk's joints with their heights.
fn other_parts(
    mut parts: Parts,
    search: &TrunkSearch<'_>,
    corrections: &Corrections,
) -> Option<(Parts, Vec<(usize, f64)>)> {
    parts.set(BodyPart::Head, search.head(&parts));
    let [left, right] = BodySide::BOTH.map(|side| parts.get(BodyPart::UpperArm(side)));
    parts.set(BodyPart::Collar(BodySide::Left), search.collar(left?, right?));
    parts.set(BodyPart::Collar(BodySide::Right), search.collar(right?, left?));
    extremities::add(&mut parts, search.tree, search.names, &search.shape);
    corrections.apply(&mut parts);

    let given = [BodyPart::Hips, BodyPart::Chest, BodyPart::Neck];
    let given: Vec<_> = given.into_iter().filter_map(|part| corrections.joint_of(part)).collect();
    let trunk = search.trunk(&parts, &given).into_iter().map(|joint| (joint, search.height(joint)));
    Some((parts, Vec::from_iter(trunk))).filter(|(_, trunk)| !trunk.is_empty())
}

fn collect(
    search: &RoleSearch<'_>,
    [body, clips]: [&DescribedRole<'_>; 2],
    corrections: &Corrections,
) -> OwnedDescription {
    let (tree, names, mut parts) = (search.tree, search.names, *search.parts);
    let trunk: Vec<_> = search.trunk.iter().map(|&(joint, _)| joint).collect();
    let (pelvis, chest) = (body.record.pelvis.into(), body.record.chest.into());
    let anatomy =
        Anatomy { tree, parts: search.parts, neutral: body.neutral, trunk: &trunk, pelvis, chest };
    // A Biped's thighs hang from its spine, but a game that asks for the hips means the pelvis.
    let carriers = anatomy.carriers();
    let mut near_pelvis = [pelvis].into_iter().chain(tree.ancestors(pelvis)).take(2);
    let named = near_pelvis.find(|&joint| names[joint].is_pelvis() && trunk.contains(&joint));
    parts.set(BodyPart::Hips, named.or(Some(pelvis)));
    // Its arms hang from its neck, too.
    let holder = trunk.iter().position(|&joint| joint == chest).unwrap_or_default();
    let chest = if holder > 0 && names[chest].has_any(&["neck"]) { holder - 1 } else { holder };
    parts.set(BodyPart::Chest, trunk.get(chest).copied());
    parts.set(BodyPart::Neck, trunk.get(chest + 1).copied());
    corrections.apply(&mut parts);

    let stored = |frame: DQuat| (glam::Vec4::from(frame.as_quat()) + 0.0).to_array();
    let framed =
        body.frames.iter().zip(&clips.frames).enumerate().map(|(position, (own, of_clips))| {
            let in_trunk = search.trunk.get(position);
            FramedJoint {
                joint: own.0 as u16,
                flags: if in_trunk.is_some() { IN_TRUNK } else { 0 },
                height: in_trunk.map_or(0.0, |&(_, height)| height as f32),
                frames: [stored(own.1), stored(of_clips.1)],
            }
        });
    let joints = carriers.into_iter().enumerate().map(|(joint, carrier)| NeutralJoint {
        world: body.neutral.world(joint).to_cols_array().map(|number| number as f32 + 0.0),
        carrier: carrier.map_or(NO_JOINT, |carrier| carrier as u16),
        padding: 0,
    });
    let (neutral, roles) = (search.neutral_source as u16, [body.record, clips.record]);
    let facts = HumanoidFacts { flags: 0, neutral, parts: parts.0, roles };
    OwnedDescription { facts, framed: framed.collect(), joints: joints.collect() }
}

fn is_finite(OwnedDescription { facts, framed, joints }: &OwnedDescription) -> bool {
    facts.roles.iter().all(|role| role.leg_length.is_normal() && role.ankle_height.is_finite())
        && framed.iter().all(|it| it.height.is_finite() && all_finite(it.frames.as_flattened()))
        && joints.iter().all(|joint| all_finite(&joint.world))
}

/// The frames of a few clips, spread over all that the rig has.
fn frames_of_clips(rig: Rig<'_>) -> Vec<Vec<Vec<DAffine3>>> {
    let clips = rig.clips().step_by(rig.clips().len().div_ceil(MOST_CLIPS).max(1));
    let most = MOST_FRAMES.min(MOST_MATRICES / rig.skeleton().joint_count()) / clips.len().max(1);
    let count = |clip: Clip<'_>| {
        ((clip.duration() * FRAMES_PER_SECOND) as usize).max(LEAST_FRAMES).min(most)
    };
    clips.map(|clip| frames_of(clip, count(clip).max(1))).collect()
}

/// The world matrices at so many evenly spaced times.
fn frames_of(clip: Clip<'_>, count: usize) -> Vec<Vec<DAffine3>> {
    let skeleton = clip.skeleton();
    let (mut pose, mut worlds) =
        (Pose::rest(skeleton), vec![Mat4::IDENTITY; skeleton.joint_count()]);
    let frame = |frame: usize| {
        let time = clip.time_at(frame as f64 / (count - 1).max(1) as f64);
        // Both are of the clip's own skeleton, so neither call can fail.
        let _ =
            clip.sample(time, Playback::Clamp, &mut pose).and(pose.to_world(skeleton, &mut worlds));
        worlds.iter().copied().map(widen).collect()
    };
    (0..count).map(frame).collect()
}
