//! The one verdict on whether a clip fits a body.
//!
//! A binding copies each matched joint's transform. That is right only if both files give the joint
//! the same parent, the same bone and the same axes. The rest poses have to tell, though a clip file's
//! is often its first frame. So the evidence is what a pose leaves alone: where each joint lies in its
//! parent's axes. Each joint is graded on that, and the grades are counted.

use glam::DVec3;

use super::axes::AxisChange;
use super::matching::{JointMap, matched_ancestor};
use super::spaces::{NoiseFloor, SpaceRelation, offset, origin, unscaled};
use crate::runtime::skeleton::{Joint, Skeleton};

/// Two bones are the same if they differ by less than this share of their length.
const BONE_TOLERANCE: f64 = 0.1;
/// In one body, at most one bone in this many differs. Clips do move a few.
const BONES_PER_DIFFERENCE: usize = 5;
/// Bones whose lengths differ by less than this share are equally long.
const SAME_LENGTH: f64 = 0.01;
/// The cosine of 30°. Equally long bones that are further apart lie in other axes.
const TURNED: f64 = 0.866;
/// The cosine of 2°, within which two bones point the same way.
const SAME_DIRECTION: f64 = 0.9994;
/// The cosine of 60°. A joint that is turned further about its own bone, and in no other way, is rolled.
const ROLLED: f64 = 0.5;
/// One joint with other axes may be a pose. This many are not.
const LEAST_OTHER_AXES: usize = 2;
/// This many equal bones are no coincidence, however many other joints the files have.
const CONVINCING_BONES: usize = 12;
/// This many are enough if they make up most of the body.
const LEAST_BONES: usize = 3;
/// A clip may shift this many of the joints that it moves, however few those are.
const SHIFTED_JOINTS: usize = 2;

/// What a clip needs to play on a body, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    PlaysAsItIs,
    LacksJoints,
    NeedsRetargeting,
}

/// What the verdict is about.
pub(crate) enum Subject<'m, 'a> {
    /// Any clip of the source.
    Skeleton,
    /// A clip that moves these joints of the source. None comes twice.
    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    Moved(&'m mut dyn Iterator<Item = Joint<'a>>),
}

/// How a joint of the source compares with its partner.
#[derive(Clone, Copy, PartialEq)]
enum JointGrade {
    Missing,
    /// Its transform would be copied below the wrong joint.
    OtherParent,
    /// It matches, but has no bone that tells anything.
    Unmeasured,
    SameBone,
    OtherBone,
    OtherAxes,
}

#[derive(Default)]
struct GradeCounts {
    joints: usize,
    missing: usize,
    other_parents: usize,
    same_bones: usize,
    other_bones: usize,
    other_axes: usize,
}

/// Two skeletons whose joints are matched.
pub(super) struct BodyComparison<'m, 'a> {
    source: Skeleton<'a>,
    target: Skeleton<'a>,
    map: JointMap<'m>,
    change: AxisChange,
    noise: NoiseFloor,
}

impl<'m, 'a> BodyComparison<'m, 'a> {
    pub(super) fn new(
        source: Skeleton<'a>,
        target: Skeleton<'a>,
        map: JointMap<'m>,
        relation: &SpaceRelation,
    ) -> Self {
        Self { source, target, map, change: relation.change, noise: relation.noise }
    }

    #[inline(never)]
    pub(super) fn verdict(&self, subject: Subject<'_, 'a>) -> Verdict {
        if core::ptr::eq(self.source.section, self.target.section) && self.map.is_identity() {
            return Verdict::PlaysAsItIs;
        }
        let is_whole = matches!(subject, Subject::Skeleton);
        let counts = match subject {
            Subject::Skeleton => self.count(&mut self.source.joints(), is_whole),
            Subject::Moved(joints) => self.count(joints, is_whole),
        };
        let matched = counts.joints - counts.missing;
        let differing = counts.other_bones + counts.other_axes;
        let measured = counts.same_bones + differing;
        let (shares_enough, tolerated) = if is_whole {
            (self.shares_a_body(matched, counts.same_bones), measured / BONES_PER_DIFFERENCE)
        } else {
            // The few bones that a first frame shifts, such as a Biped's thighs, are all moved ones.
            (matched >= counts.missing, (measured / 2).max(SHIFTED_JOINTS))
        };
        let agrees = counts.other_parents == 0
            && counts.other_axes < LEAST_OTHER_AXES
            && differing <= tolerated;
        if !shares_enough || !agrees {
            Verdict::NeedsRetargeting
        } else if counts.missing > 0 {
            Verdict::LacksJoints
        } else {
            Verdict::PlaysAsItIs
        }
    }

    /// Whether the matched joints are more than the few names that unrelated rigs share.
    fn shares_a_body(&self, matched: usize, same_bones: usize) -> bool {
        let is_most_of = |skeleton: Skeleton<'_>| matched * 2 > skeleton.joint_count();
        match (is_most_of(self.source), is_most_of(self.target)) {
            _ if same_bones >= CONVINCING_BONES => true,
            (true, true) => true,
            // A clip of one limb, or a chain of `Bone01` to `Bone04` that has nothing to do with it.
            (true, false) => self.has_one_size(),
            (false, true) => same_bones >= LEAST_BONES,
            (false, false) => false,
        }
    }

    /// Whether the bones are about equally long, as numbers or in the units that the files declare.
    fn has_one_size(&self) -> bool {
        let declared = self.source.meters_per_unit() / self.target.meters_per_unit();
        let is_near =
            |scale: f32| f64::from(self.change.scale / scale - 1.0).abs() <= BONE_TOLERANCE;
        is_near(1.0) || is_near(declared)
    }

    fn count(&self, joints: &mut dyn Iterator<Item = Joint<'a>>, is_whole: bool) -> GradeCounts {
        let mut counts = GradeCounts::default();
        for joint in joints {
            counts.joints += 1;
            match self.grade(joint) {
                JointGrade::Missing => counts.missing += 1,
                // A prop on another joint spoils only the clips that move it.
                JointGrade::OtherParent if is_whole && self.is_tip(joint) => {}
                JointGrade::OtherParent => counts.other_parents += 1,
                JointGrade::Unmeasured => {}
                JointGrade::SameBone => counts.same_bones += 1,
                JointGrade::OtherBone => counts.other_bones += 1,
                JointGrade::OtherAxes => counts.other_axes += 1,
            }
        }
        counts
    }

    fn grade(&self, from: Joint<'a>) -> JointGrade {
        let Some(to) = self.partner(from) else { return JointGrade::Missing };
        let source_anchor = matched_ancestor(self.map.targets, from).map(Joint::position);
        let target_anchor = matched_ancestor(self.map.sources, to).map(Joint::position);
        if source_anchor.and_then(|anchor| self.map.target_of(anchor)) != target_anchor {
            return JointGrade::OtherParent;
        }
        if !self.map.parents_match(from, to) {
            return JointGrade::Unmeasured;
        }
        if self.is_rolled(from, to) {
            return JointGrade::OtherAxes;
        }
        let bone = self.change.axes.matrix() * offset(from) * f64::from(self.change.scale);
        let wanted = offset(to);
        let is_as_long = (bone.length() - wanted.length()).abs() <= SAME_LENGTH * wanted.length();
        if self.noise.hides_both(from, to) {
            JointGrade::Unmeasured
        } else if bone.distance(wanted) <= BONE_TOLERANCE * wanted.length() {
            JointGrade::SameBone
        } else if self.moves_freely(from, to) {
            JointGrade::Unmeasured
        } else if is_as_long && bone.dot(wanted) < TURNED * wanted.length_squared() {
            JointGrade::OtherAxes
        } else {
            JointGrade::OtherBone
        }
    }

    fn partner(&self, from: Joint<'_>) -> Option<Joint<'a>> {
        self.target.joint_at(self.map.target_of(from.position())?)
    }

    /// Whether a joint of the source has no child at all, or only ones that the target lacks.
    fn is_tip(&self, from: Joint<'_>) -> bool {
        from.children().all(|child| self.partner(child).is_none())
    }

    /// Whether a first frame may have put the joint anywhere. So it is with the joint that carries
    /// the body through the scene, and with controls and props, which hang beside the limbs.
    fn moves_freely(&self, from: Joint<'_>, to: Joint<'_>) -> bool {
        let Some(parent) = to.parent() else { return true };
        let is_on_origin = origin(parent).length() <= self.noise.target;
        let is_first_bone = to.is_typed_joint() && !parent.is_typed_joint();
        let has_sibling = parent.children().nth(1).is_some();
        if self.is_tip(from) { has_sibling || is_first_bone } else { is_on_origin || is_first_bone }
    }

    /// Whether the joint's axes are turned about its own bone. That moves no child, so the bones do
    /// not show it. A pose seldom twists a joint far without also bending it.
    fn is_rolled(&self, from: Joint<'_>, to: Joint<'_>) -> bool {
        let mut children = to.children();
        let (Some(child), None) = (children.next(), children.next()) else { return false };
        let along = offset(child).normalize_or_zero();
        let axes = self.change.axes.matrix();
        let copied = axes * unscaled(from.local_matrix()) * axes.transpose();
        let own = unscaled(to.local_matrix());
        let cosine = |direction| DVec3::dot(copied * direction, own * direction);
        let across = along.cross(if along.x.abs() < 0.5 { DVec3::X } else { DVec3::Y });
        cosine(along) > SAME_DIRECTION && cosine(across.normalize_or_zero()) < ROLLED
    }
}
