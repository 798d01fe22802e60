//! Playing one export's clips on another export of the same body.

use core::fmt;

use glam::{DAffine3, DMat3, Vec4};

use super::axes::AxisChange;
use super::bound_sample::BoundSample;
use super::correction::Correction;
use super::matching::{JointMap, Matcher, unmatched};
use super::spaces::SpaceRelation;
use super::verdict::{BodyComparison, Subject, Verdict};
use crate::format::records::NO_JOINT;
use crate::math::{Decomposed, affine_of};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::driver::{Driven, Driver};
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::pose::storage::Pose;
use crate::runtime::root_motion::path::RootPath;
use crate::runtime::skeleton::{Joint, Skeleton};
use crate::runtime::storage::Storage;

/// Pairs the joints of a clip file's skeleton (the source) with a character's (the target).
///
/// A bound clip poses the character as it poses its own skeleton, whatever each file's up axis,
/// unit and armature node. Both files must hold the same body. Another body is an error, unless you
/// give pairs or a scale. It needs a [`Retargeter`](crate::Retargeter).
///
/// Joints match by name, then by id, then by SID, but never by a counter. Letter case, blanks,
/// punctuation and prefixes such as `mixamorig:` do not count. Where names repeat, the joints'
/// types, ids and parents decide. Bind once, and play every clip of the source.
///
/// ```
/// use rigbake::{Binding, Playback, Pose, OwnedRig};
///
/// let hero = OwnedRig::open("examples/humanoid.rig")?;
/// let moves = OwnedRig::open("examples/wave.rig")?;
/// let binding = Binding::new(moves.skeleton(), hero.skeleton());
/// assert!(binding.is_same_body());
///
/// let mut pose = Pose::rest(hero.skeleton());
/// binding.sample(moves.clip(0).ok_or("no clip")?, 0.25, Playback::Loop, &mut pose)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[cfg_attr(feature = "std", derive(Clone))]
pub struct Binding<'s> {
    /// The joint map, then room for a [`Correction`] per target joint.
    storage: Storage<'s, u16>,
    correction_count: usize,
    source: SkeletonIdentity,
    target: SkeletonIdentity,
    relation: SpaceRelation,
    drives_all: bool,
    is_same_body: bool,
    /// Whether the bodies are the same, or the caller vouched for them with pairs or a scale.
    may_play: bool,
}

#[cfg(feature = "std")]
impl Binding<'static> {
    /// Matches the joints of two skeletons.
    pub fn new(source: Skeleton<'_>, target: Skeleton<'_>) -> Self {
        let length = Self::needed_for(source.joint_count(), target.joint_count());
        let mut storage = Storage::filled(0, length);
        Matcher::by_names(source, target, &mut storage);
        Self::from_matches(source, target, storage)
    }

    /// Like [`new`](Self::new), with pairs of a source's and a target's joint name that win over
    /// the matching. Names are found as by [`Skeleton::find_loosely`].
    ///
    /// # Errors
    ///
    /// [`PoseError::UnknownJoint`] if a name is not found.
    pub fn with_pairs(
        source: Skeleton<'_>,
        target: Skeleton<'_>,
        pairs: &[(&str, &str)],
    ) -> Result<Self, PoseError> {
        let length = Self::needed_for(source.joint_count(), target.joint_count());
        Self::set_up(source, target, pairs, Storage::filled(0, length))
    }

    /// The verdict on clips that move these joints. The skeletons are those that were bound.
    pub(crate) fn verdict(
        &self,
        source: Skeleton<'_>,
        target: Skeleton<'_>,
        moved: &std::collections::BTreeSet<JointIndex>,
    ) -> Verdict {
        // A clip also writes the joints that it does not move, so the whole bodies must agree too.
        if !self.is_same_body {
            return Verdict::NeedsRetargeting;
        }
        let mut moved = moved.iter().filter_map(|&joint| source.joint(joint));
        BodyComparison::new(source, target, self.map(), &self.relation)
            .verdict(Subject::Moved(&mut moved))
    }

    /// The factor for the translations, if sampling does no more than copy each joint to its own position.
    #[cfg(feature = "cli")]
    pub(crate) fn copy_scale(&self) -> Option<f32> {
        let (map, change) = (self.map(), self.relation.change);
        let is_unturned = AxisChange { scale: 1.0, ..change } == AxisChange::NONE;
        (self.drives_all && map.is_identity() && is_unturned && self.correction_count == 0)
            .then_some(change.scale)
    }
}

impl<'s> Binding<'s> {
    /// How many elements of storage [`new_in`](Self::new_in) needs.
    pub const fn needed_for(source_joints: usize, target_joints: usize) -> usize {
        source_joints.saturating_add(target_joints.saturating_mul(1 + Correction::WORDS))
    }

    /// Matches the joints of two skeletons, in storage that the caller lends.
    ///
    /// # Errors
    ///
    /// [`PoseError::BufferTooShort`] if the storage is.
    pub fn new_in(
        source: Skeleton<'_>,
        target: Skeleton<'_>,
        storage: &'s mut [u16],
    ) -> Result<Self, PoseError> {
        Self::with_pairs_in(source, target, &[], storage)
    }

    /// Like [`new_in`](Self::new_in), with pairs of a source's and a target's joint name that win
    /// over the matching.
    ///
    /// # Errors
    ///
    /// [`PoseError::BufferTooShort`] or [`PoseError::UnknownJoint`].
    pub fn with_pairs_in(
        source: Skeleton<'_>,
        target: Skeleton<'_>,
        pairs: &[(&str, &str)],
        storage: &'s mut [u16],
    ) -> Result<Self, PoseError> {
        let length = Self::needed_for(source.joint_count(), target.joint_count());
        Self::set_up(source, target, pairs, Storage::Lent(front_mut(storage, length)?))
    }

    fn set_up(
        source: Skeleton<'_>,
        target: Skeleton<'_>,
        pairs: &[(&str, &str)],
        mut storage: Storage<'s, u16>,
    ) -> Result<Self, PoseError> {
        let (mut matcher, _) = Matcher::by_names(source, target, &mut storage);
        matcher.add_named_pairs(pairs)?;
        let mut binding = Self::from_matches(source, target, storage);
        binding.may_play |= !pairs.is_empty();
        Ok(binding)
    }

    /// Takes storage that starts with the joint map, and writes the corrections after it.
    fn from_matches(
        source: Skeleton<'_>,
        target: Skeleton<'_>,
        mut storage: Storage<'s, u16>,
    ) -> Self {
        let map_length = source.joint_count() + target.joint_count();
        let (map, room) = storage.split_at_mut_checked(map_length).unwrap_or_default();
        let (map, _) = JointMap::split(map, source.joint_count(), target.joint_count());
        let relation = SpaceRelation::new(source, target, map, room);
        let needed = map
            .pairs(source, target)
            .filter_map(|(from, to)| Correction::of(from, to, map, &relation));
        let mut correction_count = 0;
        for (entry, correction) in bytemuck::cast_slice_mut(room).iter_mut().zip(needed) {
            *entry = correction;
            correction_count += 1;
        }
        let drives_all = !map.sources.contains(&NO_JOINT);
        let verdict =
            BodyComparison::new(source, target, map, &relation).verdict(Subject::Skeleton);
        let is_same_body = verdict != Verdict::NeedsRetargeting;
        let (source, target) = (source.identity(), target.identity());
        Self {
            storage,
            correction_count,
            source,
            target,
            relation,
            drives_all,
            is_same_body,
            may_play: is_same_body,
        }
    }

    /// The median of a matched bone's length in the target over its length in the source, or
    /// `None` without a bone to compare. Declared units play no part, since files lie about them.
    pub fn bone_length_ratio(&self) -> Option<f32> {
        self.relation.bone_length_ratio
    }

    /// Whether the skeletons share most of their joints, with the same parents, proportions and axes.
    /// If not, a bound clip would distort the character, and needs a [`Retargeter`](crate::Retargeter).
    pub fn is_same_body(&self) -> bool {
        self.is_same_body
    }

    /// Sets the factor for the clips' translations, in place of the [ratio](Self::bone_length_ratio).
    ///
    /// # Errors
    ///
    /// [`PoseError::InvalidValue`] if it is not finite.
    pub fn set_translation_scale(&mut self, scale: f32) -> Result<(), PoseError> {
        if !scale.is_finite() {
            return Err(PoseError::InvalidValue);
        }
        self.relation.change.scale = scale;
        self.may_play = true;
        Ok(())
    }

    /// The joint of the target that a joint of the source drives.
    pub fn target_of(&self, source: JointIndex) -> Option<JointIndex> {
        self.map().target_index(source, self.source, self.target)
    }

    /// The source's joints that drive nothing. Their motion is lost, unless they carry matched ones.
    pub fn unmatched_source_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.map().targets, self.source)
    }

    /// The target's joints that nothing drives. They keep their own transform.
    pub fn unmatched_target_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.map().sources, self.target)
    }

    /// Like [`Clip::sample`], for a clip of the source and a pose of the target. Every matched
    /// joint is written, one without keys from the source's rest pose.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the clip is not the source's, or the pose not the target's.
    /// [`PoseError::OtherBody`] if the bodies differ, and neither pairs nor a scale were given.
    pub fn sample(
        &self,
        clip: Clip<'_>,
        time: f32,
        playback: Playback,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        self.source.expect(clip.skeleton().identity())?;
        self.target.expect(pose.identity)?;
        self.expect_one_body()?;
        let (_, time) = clip.wrap(time, playback);
        pose.sampled_at = time;
        let blocks = pose.blocks_mut();
        let (map, change) = (self.map(), self.relation.change);
        clip.skeleton().kernel.run(BoundSample { clip: &clip, time, map, change, blocks });
        if self.correction_count > 0 {
            self.correct(&clip, time, blocks);
        }
        Ok(())
    }

    #[inline]
    fn expect_one_body(&self) -> Result<(), PoseError> {
        if self.may_play { Ok(()) } else { Err(PoseError::OtherBody) }
    }

    /// Puts right the joints whose parents do not match.
    #[inline(never)]
    fn correct(&self, clip: &Clip<'_>, time: f32, blocks: &mut [PoseBlock]) {
        for correction in self.corrections() {
            let joint = usize::from(correction.joint);
            let corrected = self.corrected(clip, time, correction, block::get(blocks, joint));
            block::set_all(blocks, joint, corrected);
        }
    }

    /// Like [`Clip::root_path`], for a clip of the source and a joint of the target.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the clip is not the source's, or the rest not the target's.
    /// [`PoseError::OtherBody`] as for [`sample`](Self::sample).
    pub fn root_path<'a>(
        &'a self,
        clip: Clip<'a>,
        target: Skeleton<'a>,
        joint: JointIndex,
    ) -> Result<RootPath<'a>, PoseError> {
        self.check(clip, target)?;
        RootPath::new(Driven { clip, driver: Some(self) }, target, joint)
    }

    /// The transform that was copied from a joint's source, with the source's unmatched ancestors
    /// multiplied in and the joint's own undone.
    fn corrected(
        &self,
        clip: &Clip<'_>,
        time: f32,
        correction: &Correction,
        copied: [Vec4; 4],
    ) -> [Vec4; 4] {
        let map = self.map();
        let source = map.source_joint(clip.skeleton(), correction.joint.into());
        let mut above = DAffine3::IDENTITY;
        let mut ancestor = source.and_then(Joint::parent);
        while let Some(skipped) = ancestor
            && map.target_of(skipped.position()).is_none()
        {
            above = affine_of(clip.joint_at(skipped.position(), time)) * above;
            ancestor = skipped.parent();
        }
        if self.relation.change != AxisChange::NONE {
            above = self.relation.change.of_matrix(above);
        }
        let copied = Decomposed::from_f32(copied);
        let matrix = correction.matrix() * above * copied.to_affine();
        Decomposed::from_affine(&matrix, &copied).to_f32()
    }

    #[inline]
    fn map(&self) -> JointMap<'_> {
        let (map, _) =
            JointMap::split(&self.storage, self.source.joint_count, self.target.joint_count);
        map
    }

    fn correction_of(&self, joint: usize) -> Option<&Correction> {
        let corrections = self.corrections();
        corrections.get(corrections.binary_search_by_key(&joint, |it| it.joint.into()).ok()?)
    }

    /// In the order of their joints.
    fn corrections(&self) -> &[Correction] {
        let start = self.source.joint_count + self.target.joint_count;
        let words = self.storage.get(start..start + self.correction_count * Correction::WORDS);
        bytemuck::cast_slice(words.unwrap_or_default())
    }
}

impl Driver for Binding<'_> {
    fn check(&self, clip: Clip<'_>, target: Skeleton<'_>) -> Result<(), PoseError> {
        self.source.expect(clip.skeleton().identity())?;
        self.target.expect(target.identity())?;
        self.expect_one_body()
    }

    fn write_all(
        &self,
        clip: Clip<'_>,
        time: f32,
        target: Skeleton<'_>,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        self.expect_one_body()?;
        if !self.drives_all {
            pose.reset(target)?;
        }
        self.sample(clip, time, Playback::Clamp, pose)
    }

    fn local(&self, clip: Clip<'_>, time: f32, joint: usize) -> Option<[Vec4; 4]> {
        let mut copied = clip.joint_at(self.map().source_of(joint)?, time);
        if self.relation.change != AxisChange::NONE {
            copied = self.relation.change.of_components(copied);
        }
        let Some(correction) = self.correction_of(joint) else { return Some(copied) };
        Some(self.corrected(&clip, time, correction, copied))
    }

    fn source_of(&self, joint: usize) -> Option<usize> {
        self.map().source_of(joint)
    }

    /// The joint's own target, or else those of the topmost matched joints below it.
    fn each_carried_by(&self, source: Joint<'_>, _: bool, visit: &mut dyn FnMut(usize)) {
        let target_of = |joint: Joint<'_>| self.map().target_of(joint.position());
        if let Some(target) = target_of(source) {
            return visit(target);
        }
        let is_topmost = |joint: &Joint<'_>| {
            let mut between = joint.ancestors().take_while(|it| it.position() != source.position());
            between.all(|link| target_of(link).is_none())
        };
        source.subtree().filter(is_topmost).filter_map(target_of).for_each(visit);
    }

    fn scene_change(&self, joint: Joint<'_>) -> DMat3 {
        let matched = joint.lineage().filter(|link| self.source_of(link.position()).is_some());
        let top = matched.last().unwrap_or(joint);
        let above = top.parent().map_or(DMat3::IDENTITY, |parent| parent.world_affine().matrix3);
        let correction = self.correction_of(top.position());
        let correction = correction.map_or(DMat3::IDENTITY, |it| it.matrix().matrix3);
        let AxisChange { axes, scale } = self.relation.change;
        above * correction * axes.matrix() * f64::from(scale)
    }
}

impl fmt::Debug for Binding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binding")
            .field("targets", &self.map().targets)
            .field("relation", &self.relation)
            .finish_non_exhaustive()
    }
}
