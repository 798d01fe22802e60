//! Playing one rig's clips on another rig's skeleton.

use super::axes::{AxisChange, SignedAxes};
use super::bound_sample::BoundSample;
use super::names::{KEYS, NameKey};
use crate::format::records::NO_JOINT;
use crate::runtime::clip::root_motion::RootPath;
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::pose::storage::Pose;
use crate::runtime::skeleton::{Joint, Skeleton};

#[derive(Clone, Debug)]
enum Map<'s> {
    Lent(&'s [u16]),
    #[cfg(feature = "std")]
    Owned(std::vec::Vec<u16>),
}

impl Map<'_> {
    fn as_slice(&self) -> &[u16] {
        match self {
            Self::Lent(map) => map,
            #[cfg(feature = "std")]
            Self::Owned(map) => map,
        }
    }
}

/// Pairs the joints of a clip file's skeleton (the source) with a character's (the target).
///
/// Joints match by name, then by id, with or without the prefixes that exporters add
/// (`mixamorig:`, `mixamorig_`, `Armature_`), and last by a SID that is not a counter. Bind once
/// and play every clip of the source. Transforms are copied, not retargeted.
#[derive(Clone, Debug)]
pub struct Binding<'s> {
    /// The target joint of each source joint, then the source joint of each target joint.
    map: Map<'s>,
    source: SkeletonIdentity,
    target: SkeletonIdentity,
    bone_length_ratio: Option<f32>,
    translation_scale: f32,
}

#[cfg(feature = "std")]
impl Binding<'static> {
    /// Matches the joints of two skeletons.
    pub fn new(source: Skeleton<'_>, target: Skeleton<'_>) -> Self {
        let mut storage =
            std::vec![0; Self::needed_for(source.joint_count(), target.joint_count())];
        let (ratio, length) = match_joints(source, target, &mut storage);
        storage.truncate(length);
        Self::with_map(source, target, Map::Owned(storage), ratio)
    }
}

impl<'s> Binding<'s> {
    /// How many elements of storage [`new_in`](Self::new_in) needs.
    pub const fn needed_for(source_joints: usize, target_joints: usize) -> usize {
        source_joints.saturating_add(target_joints.saturating_mul(2))
    }

    /// Matches the joints of two skeletons, in storage that the caller lends.
    pub fn new_in(
        source: Skeleton<'_>,
        target: Skeleton<'_>,
        storage: &'s mut [u16],
    ) -> Result<Self, PoseError> {
        let needed = Self::needed_for(source.joint_count(), target.joint_count());
        let storage = front_mut(storage, needed)?;
        let (ratio, length) = match_joints(source, target, storage);
        Ok(Self::with_map(source, target, Map::Lent(front_mut(storage, length)?), ratio))
    }

    fn with_map(
        source: Skeleton<'_>,
        target: Skeleton<'_>,
        map: Map<'s>,
        ratio: Option<f32>,
    ) -> Self {
        let (source, target) = (source.identity(), target.identity());
        Self { map, source, target, bone_length_ratio: ratio, translation_scale: 1.0 }
    }

    /// The median of a matched bone's length in the target over its length in the source, or
    /// `None` without a bone to compare. Declared units play no part, since files lie about them.
    pub fn bone_length_ratio(&self) -> Option<f32> {
        self.bone_length_ratio
    }

    /// Multiplies the clips' translations. Pass the [ratio](Self::bone_length_ratio) when the two
    /// files really are in different units.
    pub fn set_translation_scale(&mut self, scale: f32) -> Result<(), PoseError> {
        self.translation_scale =
            Some(scale).filter(|s| s.is_finite()).ok_or(PoseError::InvalidValue)?;
        Ok(())
    }

    /// The joint of the target that a joint of the source drives.
    pub fn target_of(&self, source: JointIndex) -> Option<JointIndex> {
        let target = *self.sides().0.get(self.source.position(source).ok()?)?;
        (target != NO_JOINT).then_some(JointIndex::new(target, self.target.fingerprint))
    }

    /// The source's joints that drive nothing: their motion is lost.
    pub fn unmatched_source_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.sides().0, self.source)
    }

    /// The target's joints that nothing drives: they keep their own transform.
    pub fn unmatched_target_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.sides().1, self.target)
    }

    /// Like [`Clip::sample`], for a clip of the source and a pose of the target. Every matched
    /// joint is written, one without keys from the source's rest pose.
    pub fn sample(
        &self,
        clip: Clip<'_>,
        time: f32,
        playback: Playback,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        self.source.expect(clip.skeleton().identity())?;
        self.target.expect(pose.identity)?;
        let (targets, sources) = self.sides();
        let time = clip.wrap(time, playback).1;
        let change = AxisChange { axes: SignedAxes::IDENTITY, scale: self.translation_scale };
        clip.skeleton().kernel.run(BoundSample {
            clip: &clip,
            time,
            targets,
            sources,
            change,
            blocks: pose.blocks_mut(),
        });
        Ok(())
    }

    /// Like [`Clip::root_path`], for a clip of the source and a joint of the target. Unmatched
    /// ancestors count as at rest.
    pub fn root_path<'a>(
        &'a self,
        clip: Clip<'a>,
        target: Skeleton<'a>,
        joint: JointIndex,
    ) -> Result<RootPath<'a>, PoseError> {
        self.source.expect(clip.skeleton().identity())?;
        self.target.expect(target.identity())?;
        let joint = target.joint(joint).ok_or(PoseError::OtherSkeleton)?;
        let (sources, translation_scale) = (Some(self.sides().1), self.translation_scale);
        Ok(RootPath { clip, joint, sources, translation_scale })
    }

    fn sides(&self) -> (&[u16], &[u16]) {
        self.map.as_slice().split_at_checked(self.source.joint_count).unwrap_or_default()
    }
}

fn unmatched(side: &[u16], identity: SkeletonIdentity) -> impl Iterator<Item = JointIndex> + Clone {
    let free = side.iter().enumerate().filter(|&(_, &other)| other == NO_JOINT);
    free.map(move |(joint, _)| JointIndex::new(joint as u16, identity.fingerprint))
}

/// Fills the map at the front of `storage`. Returns the bone length ratio and the map's length.
fn match_joints(
    source: Skeleton<'_>,
    target: Skeleton<'_>,
    storage: &mut [u16],
) -> (Option<f32>, usize) {
    storage.fill(NO_JOINT);
    let length = source.joint_count() + target.joint_count();
    let (map, scratch) = storage.split_at_mut_checked(length).unwrap_or_default();
    let (targets, sources) = map.split_at_mut_checked(source.joint_count()).unwrap_or_default();
    if (source.fingerprint(), targets.len()) == (target.fingerprint(), sources.len()) {
        // Even joints without any name are then known to be the same.
        for (joint, (target, source)) in (0..=u16::MAX).zip(targets.iter_mut().zip(&mut *sources)) {
            (*target, *source) = (joint, joint);
        }
    }
    for key in KEYS {
        match_by(key, [source, target], targets, sources, scratch);
    }
    (median_ratio([source, target], sources, scratch), length)
}

/// Pairs the free joints that have equal keys, in order where a key repeats.
fn match_by(
    key: NameKey,
    [source, target]: [Skeleton<'_>; 2],
    targets: &mut [u16],
    sources: &mut [u16],
    scratch: &mut [u16],
) {
    let key_of = |joint: u16| target.joint_at(joint.into()).and_then(key);
    let is_free = |sources: &[u16], joint: u16| sources.get(usize::from(joint)) == Some(&NO_JOINT);
    let free = (0..sources.len() as u16).filter(|&joint| is_free(sources, joint));
    let candidates = sorted_into(scratch, free, |a, b| (key_of(*a), a).cmp(&(key_of(*b), b)));
    for (joint, matched) in source.joints().zip(targets).filter(|(_, t)| **t == NO_JOINT) {
        let Some(wanted) = key(joint) else { continue };
        // Equal keys are taken from the front, so the taken ones sort before the free ones.
        let first_free = candidates
            .partition_point(|&c| (key_of(c), is_free(sources, c)) < (Some(wanted), true));
        let found = candidates.get(first_free).filter(|&&c| key_of(c) == Some(wanted));
        if let Some((&found, back)) =
            found.and_then(|f| Some((f, sources.get_mut(usize::from(*f))?)))
        {
            (*matched, *back) = (found, joint.index().get() as u16);
        }
    }
}

fn median_ratio(
    [source, target]: [Skeleton<'_>; 2],
    sources: &[u16],
    scratch: &mut [u16],
) -> Option<f32> {
    let position = |joint: Joint<'_>| joint.index().get();
    let counterpart = |joint: Joint<'_>| source.joint_at((*sources.get(position(joint))?).into());
    let length = |joint: Joint<'_>| joint.local_matrix().w_axis.truncate().length();
    // A bone is a joint together with its parent, so both must match.
    let ratio = |joint: &u16| {
        let joint = target.joint_at((*joint).into())?;
        let other = counterpart(joint)?;
        let is_bone = position(counterpart(joint.parent()?)?) == position(other.parent()?);
        Some(length(joint) / length(other)).filter(|ratio| is_bone && ratio.is_normal())
    };
    let bones = (0..sources.len() as u16).filter(|joint| ratio(joint).is_some());
    let bits = |joint: &u16| ratio(joint).map(f32::to_bits);
    let sorted = sorted_into(scratch, bones, |a, b| bits(a).cmp(&bits(b)));
    ratio(sorted.get(sorted.len() / 2)?)
}

/// Takes the order as `dyn`, so that the sort is compiled once.
fn sorted_into(
    scratch: &mut [u16],
    joints: impl Iterator<Item = u16>,
    mut order: impl FnMut(&u16, &u16) -> core::cmp::Ordering,
) -> &[u16] {
    let count = scratch.iter_mut().zip(joints).map(|(slot, joint)| *slot = joint).count();
    let filled = scratch.get_mut(..count).unwrap_or_default();
    filled.sort_unstable_by(&mut order as &mut dyn FnMut(&u16, &u16) -> core::cmp::Ordering);
    filled
}
