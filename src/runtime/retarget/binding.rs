//! Playing one export's clips on another export of the same body.

use core::fmt;

use glam::{DAffine3, Vec4};

use super::axes::AxisChange;
use super::bound_sample::BoundSample;
use super::matching::{JointMap, Matcher, matched_ancestor, unmatched};
use super::spaces::{SpaceRelation, scale_of};
use crate::format::records::NO_JOINT;
use crate::math::{Decomposed, invert, widen};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::driver::Driver;
use crate::runtime::clip::root_motion::RootPath;
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::pose::storage::Pose;
use crate::runtime::skeleton::{Joint, Skeleton};

/// How many different parent spaces a binding can correct for.
const MOST_CORRECTIONS: usize = 8;

#[derive(Clone, Debug)]
enum Tables<'s> {
    Lent(&'s [u16]),
    #[cfg(feature = "std")]
    Owned(std::vec::Vec<u16>),
}

/// Pairs the joints of a clip file's skeleton (the source) with a character's (the target).
///
/// A bound clip poses the character as it poses its own skeleton, whatever each file's up axis,
/// unit and armature node. Both files must hold the same body. For another body, use a
/// [`Retargeter`](crate::Retargeter).
///
/// Joints match by name, then by id, then by SID, but never by a counter. Letter case, blanks,
/// punctuation and prefixes such as `mixamorig:` do not count. Where names repeat, the joints'
/// types, ids and parents decide. Bind once, and play every clip of the source.
///
/// ```
/// use rigbake::{Binding, Playback, Pose, PoseBlock, Rig, include_rig};
///
/// let hero = Rig::from_bytes(include_rig!(file = "../../../tests/frozen/v1/humanoid.rig"))?;
/// let moves = Rig::from_bytes(include_rig!(file = "../../../tests/frozen/v1/wave.rig"))?;
/// let binding = Binding::new(moves.skeleton(), hero.skeleton());
/// assert!(binding.is_same_body());
///
/// let mut pose = Pose::rest(hero.skeleton());
/// binding.sample(moves.clip(0).ok_or("no clip")?, 0.25, Playback::Loop, &mut pose)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Binding<'s> {
    /// The joint map, then for each target joint the position of its correction, if it has one.
    tables: Tables<'s>,
    source: SkeletonIdentity,
    target: SkeletonIdentity,
    relation: SpaceRelation,
    /// A joint whose parents do not match needs its source's unmatched ancestors multiplied in, and
    /// then one of these, which undoes its own.
    corrections: [DAffine3; MOST_CORRECTIONS],
    /// No joint from this one on has a correction.
    corrected_end: usize,
    drives_all: bool,
}

#[cfg(feature = "std")]
impl Binding<'static> {
    /// Matches the joints of two skeletons.
    pub fn new(source: Skeleton<'_>, target: Skeleton<'_>) -> Self {
        let mut storage =
            std::vec![0; Self::needed_for(source.joint_count(), target.joint_count())];
        let (matcher, scratch) = Matcher::by_names(source, target, &mut storage);
        Self::from_matches(matcher, scratch).with_tables(Tables::Owned(storage))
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
        let mut storage =
            std::vec![0; Self::needed_for(source.joint_count(), target.joint_count())];
        let (mut matcher, scratch) = Matcher::by_names(source, target, &mut storage);
        matcher.add_named_pairs(pairs)?;
        Ok(Self::from_matches(matcher, scratch).with_tables(Tables::Owned(storage)))
    }
}

impl<'s> Binding<'s> {
    /// How many elements of storage [`new_in`](Self::new_in) needs.
    pub const fn needed_for(source_joints: usize, target_joints: usize) -> usize {
        source_joints.saturating_add(target_joints.saturating_mul(2))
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
        let storage =
            front_mut(storage, Self::needed_for(source.joint_count(), target.joint_count()))?;
        let (mut matcher, scratch) = Matcher::by_names(source, target, storage);
        matcher.add_named_pairs(pairs)?;
        Ok(Self::from_matches(matcher, scratch).with_tables(Tables::Lent(storage)))
    }

    fn with_tables(self, tables: Tables<'s>) -> Self {
        Self { tables, ..self }
    }

    /// Finds the joints that need a correction, and leaves its position for each in `scratch`.
    fn from_matches(mut matcher: Matcher<'_, '_>, scratch: &mut [u16]) -> Self {
        let (source, target) = (matcher.source, matcher.target);
        let relation = SpaceRelation::new(source, target, matcher.map(), scratch);
        let mut corrections = [DAffine3::NAN; MOST_CORRECTIONS];
        let mut corrected_end = 0;
        for (joint, entry) in target.joints().zip(scratch) {
            *entry = NO_JOINT;
            let Some(needed) = correction(source, joint, matcher.map(), &relation) else {
                continue;
            };
            match corrections
                .iter_mut()
                .enumerate()
                .find(|(_, known)| known.is_nan() || **known == needed)
            {
                Some((position, known)) => {
                    (*known, *entry) = (needed, position as u16);
                    corrected_end = joint.position() + 1;
                }
                // A joint that would be posed wrongly is better reported as unmatched.
                None => matcher.unpair(joint.position()),
            }
        }
        let drives_all = !matcher.map().sources.contains(&NO_JOINT);
        Self {
            tables: Tables::Lent(&[]),
            source: source.identity(),
            target: target.identity(),
            relation,
            corrections,
            corrected_end,
            drives_all,
        }
    }

    /// The median of a matched bone's length in the target over its length in the source, or
    /// `None` without a bone to compare. Declared units play no part, since files lie about them.
    pub fn bone_length_ratio(&self) -> Option<f32> {
        self.relation.bone_length_ratio
    }

    /// Whether the matched bones have the same proportions and axes. If not, a bound clip distorts
    /// the character, and needs a [`Retargeter`](crate::Retargeter). It is false if no joint matches.
    pub fn is_same_body(&self) -> bool {
        self.relation.is_same_body
    }

    /// Sets the factor for the clips' translations, in place of the [ratio](Self::bone_length_ratio).
    ///
    /// # Errors
    ///
    /// [`PoseError::InvalidValue`] if it is not finite.
    pub fn set_translation_scale(&mut self, scale: f32) -> Result<(), PoseError> {
        self.relation.change.scale =
            Some(scale).filter(|scale| scale.is_finite()).ok_or(PoseError::InvalidValue)?;
        Ok(())
    }

    /// The joint of the target that a joint of the source drives.
    pub fn target_of(&self, source: JointIndex) -> Option<JointIndex> {
        self.tables().0.target_index(source, self.source, self.target)
    }

    /// The source's joints that drive nothing. Their motion is lost, unless they carry matched ones.
    pub fn unmatched_source_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.tables().0.targets, self.source)
    }

    /// The target's joints that nothing drives. They keep their own transform.
    pub fn unmatched_target_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.tables().0.sources, self.target)
    }

    /// Like [`Clip::sample`], for a clip of the source and a pose of the target. Every matched
    /// joint is written, one without keys from the source's rest pose.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the clip is not the source's, or the pose not the target's.
    pub fn sample(
        &self,
        clip: Clip<'_>,
        time: f32,
        playback: Playback,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        self.source.expect(clip.skeleton().identity())?;
        self.target.expect(pose.identity)?;
        let JointMap { targets, sources } = self.tables().0;
        let time = clip.wrap(time, playback).1;
        let blocks = pose.blocks_mut();
        clip.skeleton().kernel.run(BoundSample {
            clip: &clip,
            time,
            targets,
            sources,
            change: self.relation.change,
            blocks,
        });
        if self.corrected_end > 0 {
            self.correct(&clip, time, blocks);
        }
        Ok(())
    }

    /// Puts right the joints whose parents do not match.
    #[inline(never)]
    fn correct(&self, clip: &Clip<'_>, time: f32, blocks: &mut [PoseBlock]) {
        let entries = self.tables().1.iter().take(self.corrected_end);
        for (joint, _) in entries.enumerate().filter(|&(_, &entry)| entry != NO_JOINT) {
            if let Some(corrected) = self.corrected(*clip, time, joint, block::get(blocks, joint)) {
                block::set_all(blocks, joint, corrected);
            }
        }
    }

    /// Like [`Clip::root_path`], for a clip of the source and a joint of the target.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the clip is not the source's, or the rest not the target's.
    pub fn root_path<'a>(
        &'a self,
        clip: Clip<'a>,
        target: Skeleton<'a>,
        joint: JointIndex,
    ) -> Result<RootPath<'a>, PoseError> {
        self.check(clip, target)?;
        RootPath::new(clip, Some(self), target, joint)
    }

    fn corrected(
        &self,
        clip: Clip<'_>,
        time: f32,
        joint: usize,
        copied: [Vec4; 4],
    ) -> Option<[Vec4; 4]> {
        let (map, entries) = self.tables();
        let correction = self.corrections.get(usize::from(*entries.get(joint)?))?;
        let source = clip.skeleton().joint_at(map.source_of(joint)?)?;
        let skipped = source
            .lineage()
            .skip(1)
            .take_while(|ancestor| map.target_of(ancestor.position()).is_none());
        let above = skipped.fold(DAffine3::IDENTITY, |below, ancestor| {
            Decomposed::from_f32(clip.joint_at(ancestor.position(), time)).to_affine() * below
        });
        let copied = Decomposed::from_f32(copied);
        let matrix = *correction * self.relation.change.of_matrix(above) * copied.to_affine();
        Some(Decomposed::from_affine(&matrix, &copied).to_f32())
    }

    #[inline]
    fn tables(&self) -> (JointMap<'_>, &[u16]) {
        let storage = match &self.tables {
            Tables::Lent(storage) => *storage,
            #[cfg(feature = "std")]
            Tables::Owned(storage) => storage,
        };
        JointMap::split(storage, self.source.joint_count, self.target.joint_count)
    }
}

/// The matrix that undoes a target joint's unmatched ancestors, unless copying alone is right.
fn correction(
    source: Skeleton<'_>,
    joint: Joint<'_>,
    map: JointMap<'_>,
    relation: &SpaceRelation,
) -> Option<DAffine3> {
    let from = source.joint_at(map.source_of(joint.position())?)?;
    let source_anchor = matched_ancestor(map.targets, from).map(Joint::position);
    let target_anchor = matched_ancestor(map.sources, joint).map(Joint::position);
    if target_anchor.and_then(|anchor| map.source_of(anchor)) != source_anchor {
        return None;
    }
    let skipped =
        joint.lineage().skip(1).take_while(|ancestor| Some(ancestor.position()) != target_anchor);
    let above =
        skipped.fold(DAffine3::IDENTITY, |below, ancestor| widen(ancestor.local_matrix()) * below);
    let mut needed = invert(&above)?;
    if target_anchor.is_none() {
        needed *= DAffine3::from_mat3(relation.at_root);
        needed = keeping_placement(from, joint, needed, relation).unwrap_or(needed);
    }
    let skips_source_joints = from.parent().map(Joint::position) != source_anchor;
    (skips_source_joints || !needed.abs_diff_eq(DAffine3::IDENTITY, 1e-7)).then_some(needed)
}

/// Two files can agree on where a root is in the scene, or on where it is below its armature node.
/// In the second case that node only places the character, and the target's stays in force. The rest
/// poses tell which it is. Gives the correction for the second case, if it fits them better.
fn keeping_placement(
    from: Joint<'_>,
    to: Joint<'_>,
    in_scene: DAffine3,
    relation: &SpaceRelation,
) -> Option<DAffine3> {
    let changed = |joint: Joint<'_>| relation.change.of_matrix(widen(joint.world_matrix()));
    let below_armature = invert(&from.parent().map_or(DAffine3::IDENTITY, changed))?;
    let wanted = widen(to.local_matrix());
    let [(own_distance, own_turn), (scene_distance, scene_turn)] =
        [below_armature, in_scene].map(|correction| {
            let bound = correction * changed(from);
            let turn = scale_of(bound.matrix3 - wanted.matrix3) / scale_of(wanted.matrix3);
            (bound.translation.distance(wanted.translation), turn)
        });
    (own_distance <= 0.5 * scene_distance && own_turn <= scene_turn + 0.1).then_some(below_armature)
}

impl Driver for Binding<'_> {
    fn check(&self, clip: Clip<'_>, target: Skeleton<'_>) -> Result<(), PoseError> {
        self.source.expect(clip.skeleton().identity())?;
        self.target.expect(target.identity())
    }

    fn write_all(
        &self,
        clip: Clip<'_>,
        time: f32,
        target: Skeleton<'_>,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        if !self.drives_all {
            pose.reset(target)?;
        }
        self.sample(clip, time, Playback::Clamp, pose)
    }

    fn local(&self, clip: Clip<'_>, time: f32, joint: usize) -> Option<[Vec4; 4]> {
        let mut copied = clip.joint_at(self.tables().0.source_of(joint)?, time);
        if self.relation.change != AxisChange::NONE {
            copied = self.relation.change.of_components(copied);
        }
        self.corrected(clip, time, joint, copied).or(Some(copied))
    }
}

impl fmt::Debug for Binding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binding")
            .field("targets", &self.tables().0.targets)
            .field("relation", &self.relation)
            .finish_non_exhaustive()
    }
}
