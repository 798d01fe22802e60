//! Playing one body's clips on another body.

use glam::{DAffine3, DMat3, DQuat, DVec3, Vec4};

use super::axes::AxisChange;
use super::bound_sample::BoundSample;
use super::factors::{Travel, carrying_joint, lift_hips, write_factors};
use super::followers::Followers;
use super::humanoid::{Humanoid, common_ancestor};
use super::matching::{JointMap, Matcher, unmatched};
use super::offsets::{BodyPair, full_rotation};
use super::reference_pose::ReferencePose;
use crate::format::records::NO_JOINT;
use crate::math::{Component, affine_of, quaternion_product, rotation_axes, unit_quaternion};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::driver::{Driven, Driver};
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::kernel::lanes::{KernelJob, Lanes, load_four, normalized};
use crate::runtime::pose::mixing::product;
use crate::runtime::pose::storage::Pose;
use crate::runtime::root_motion::path::RootPath;
use crate::runtime::skeleton::{Joint, Skeleton};
use crate::runtime::storage::Storage;

/// How many joints with unlike parents read their sources from the sampled pose. Any more decode
/// them one by one, which is slower.
const MOST_QUICK_JOINTS: usize = 24;

/// Plays the clips of one body (the source) on another (the target).
///
/// The bodies can differ in size, proportions, joint axes and reference pose, and either can have
/// joints that the other lacks. Limbs point as they do in the source, and keep their own lengths.
/// The travel of the hips is scaled by the length of the legs.
///
/// Joints pair up by name, as in a [`Binding`](crate::Binding). Two humanoids pair up across naming
/// schemes too: Mixamo, Biped, Blender, Rigify, Unreal, Second Life, and names such as `L_knee`.
///
/// ```no_run
/// use rigbake::{ReferencePose, Playback, Pose, Retargeter, OwnedRig};
///
/// let hero = OwnedRig::open("baked/characters/humanoid.rig")?;
/// let moves = OwnedRig::open("baked/clips/wave.rig")?;
/// let retargeter = Retargeter::new(ReferencePose::of(moves.rig()), ReferencePose::of(hero.rig()), &[])?;
///
/// let mut pose = Pose::rest(hero.skeleton());
/// retargeter.sample(moves.clip(0).ok_or("no clip")?, 0.25, Playback::Loop, &mut pose)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[cfg_attr(feature = "std", derive(Clone))]
pub struct Retargeter<'s> {
    /// The joint map; for each target joint the source of its nearest matched ancestor; and the map
    /// that clips are sampled by.
    tables: Storage<'s, u16>,
    /// Three runs of blocks, each laid out like a pose of the target. The first is the pose that
    /// unmatched joints keep. A matched joint's rotation is before × source × after, and the other
    /// two runs hold those as their rotations.
    blocks: Storage<'s, PoseBlock>,
    source: SkeletonIdentity,
    target: SkeletonIdentity,
    travel: Travel,
    /// The first target joints whose parents are not paired with each other, and how many there are.
    unlike: [u16; MOST_QUICK_JOINTS],
    unlike_count: usize,
    followers: Followers,
}

#[cfg(feature = "std")]
impl Retargeter<'static> {
    /// Pairs the joints of two bodies, and compares their reference poses. `pairs` are names of a
    /// source's and a target's joint that win over the matching, and is usually empty.
    ///
    /// # Errors
    ///
    /// [`PoseError::UnknownJoint`] if a name is not found, and [`PoseError::NoMatch`] if no joint matches.
    pub fn new(
        source: ReferencePose<'_>,
        target: ReferencePose<'_>,
        pairs: &[(&str, &str)],
    ) -> Result<Self, PoseError> {
        let (tables, blocks) = Self::needed_for(&source, &target);
        let blocks = Storage::filled(PoseBlock::EMPTY, blocks);
        Self::set_up(&source, &target, pairs, Storage::filled(0, tables), blocks)
    }
}

impl<'s> Retargeter<'s> {
    /// How many elements the `tables` of [`new_in`](Self::new_in) need.
    pub const fn tables_needed_for(source_joints: usize, target_joints: usize) -> usize {
        source_joints.saturating_mul(2).saturating_add(target_joints.saturating_mul(3))
    }

    /// How many elements the `blocks` of [`new_in`](Self::new_in) need.
    pub const fn blocks_needed_for(target_joints: usize) -> usize {
        PoseBlock::needed_for(target_joints).saturating_mul(3)
    }

    /// The lengths of the tables and of the blocks.
    fn needed_for(source: &ReferencePose<'_>, target: &ReferencePose<'_>) -> (usize, usize) {
        let target_joints = target.skeleton.joint_count();
        (
            Self::tables_needed_for(source.skeleton.joint_count(), target_joints),
            Self::blocks_needed_for(target_joints),
        )
    }

    /// Pairs the joints of two bodies, in storage that the caller lends.
    ///
    /// # Errors
    ///
    /// [`PoseError::BufferTooShort`], [`PoseError::UnknownJoint`] or [`PoseError::NoMatch`].
    pub fn new_in(
        source: ReferencePose<'_>,
        target: ReferencePose<'_>,
        pairs: &[(&str, &str)],
        tables: &'s mut [u16],
        blocks: &'s mut [PoseBlock],
    ) -> Result<Self, PoseError> {
        let (table_count, block_count) = Self::needed_for(&source, &target);
        let tables = Storage::Lent(front_mut(tables, table_count)?);
        let blocks = Storage::Lent(front_mut(blocks, block_count)?);
        Self::set_up(&source, &target, pairs, tables, blocks)
    }

    fn set_up<'a>(
        source: &ReferencePose<'a>,
        target: &ReferencePose<'a>,
        pairs: &[(&str, &str)],
        mut tables: Storage<'s, u16>,
        mut blocks: Storage<'s, PoseBlock>,
    ) -> Result<Self, PoseError> {
        let (mut matcher, rest) = Matcher::by_names(source.skeleton, target.skeleton, &mut tables);
        let humanoids = Humanoid::find(source.skeleton).zip(Humanoid::find(target.skeleton));
        if let Some((from, to)) = &humanoids
            && core::iter::zip(from.core(), to.core())
                .any(|(from, to)| matcher.map().target_of(from.position()) != Some(to.position()))
        {
            // The schemes differ, so equal names mean little.
            matcher.clear();
            from.pair_with(to, &mut |from, to| matcher.pair(from.position(), to.position()));
        }
        matcher.add_named_pairs(pairs)?;
        let humanoids = humanoids.map(|(from, to)| (from, lift_hips(to, &mut matcher)));
        let carrier = humanoids
            .map(|(_, to)| to.hips)
            .or_else(|| carrying_joint(&matcher))
            .ok_or(PoseError::NoMatch)?;
        carrier.ancestors().for_each(|ancestor| matcher.unpair(ancestor.position()));

        let bodies = BodyPair::new(source, target, matcher.map());
        let travel = Travel::new(&bodies, humanoids);
        blocks.fill(PoseBlock::EMPTY);
        let (anchors, sampling) =
            rest.split_at_mut_checked(target.skeleton.joint_count()).unwrap_or_default();
        write_factors(&bodies, &travel, anchors, &mut blocks);
        write_sampling_map(source.skeleton, matcher.map(), sampling);

        let mut unlike = [NO_JOINT; MOST_QUICK_JOINTS];
        let joints = unlike_joints(source.skeleton, matcher.map(), anchors);
        unlike.iter_mut().zip(joints.clone()).for_each(|(entry, joint)| *entry = joint as u16);
        let unlike_count = joints.count();
        let followers = Followers::find(target.skeleton, matcher.map(), runs(&blocks)[0]);
        let (source, target) = (source.skeleton.identity(), target.skeleton.identity());
        Ok(Self { tables, blocks, source, target, travel, unlike, unlike_count, followers })
    }

    /// The factor by which the source's travel is scaled.
    pub fn travel_scale(&self) -> f32 {
        self.travel.ratio as f32
    }

    /// The joint of the target that a joint of the source drives.
    pub fn target_of(&self, source: JointIndex) -> Option<JointIndex> {
        self.map().target_index(source, self.source, self.target)
    }

    /// The source's joints that drive nothing. Their motion is lost, unless they carry matched ones.
    pub fn unmatched_source_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.map().targets, self.source)
    }

    /// The target's joints that have no source. They stay as they are in the reference pose, except
    /// that a bone which starts where a matched sibling does, such as a twist bone, turns with it.
    pub fn unmatched_target_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.map().sources, self.target)
    }

    /// Like [`Clip::sample`], for a clip of the source and a pose of the target. Every joint is written.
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
        let sampling = self.sampling_map();
        let (_, time) = clip.wrap(time, playback);
        pose.sampled_at = time;
        let (kernel, blocks) = (clip.skeleton().kernel, pose.blocks_mut());
        let (map, change) = (sampling, AxisChange::NONE);
        kernel.run(BoundSample { clip: &clip, time, map, change, blocks });

        // Most joints have the same parent on both sides, and are done eight at a time. The others
        // need several source joints, so they are worked out before those are overwritten.
        let sampled = |source: usize| {
            sampling
                .target_of(source)
                .map_or_else(|| clip.joint_at(source, time), |target| block::get(blocks, target))
        };
        let quick = self.unlike.iter().take(self.unlike_count).map(|&joint| usize::from(joint));
        let mut results = [[Vec4::ZERO; 4]; MOST_QUICK_JOINTS];
        for (result, joint) in results.iter_mut().zip(quick.clone()) {
            *result = self.transform(clip.skeleton(), joint, &sampled).unwrap_or_default();
        }
        kernel.run(ApplyFactors { factors: &self.blocks, blocks });
        let mut write = |joint: usize, transform: &[Vec4; 4]| {
            block::set(blocks, joint, Component::Translation, transform[0]);
            block::set(blocks, joint, Component::Rotation, transform[1]);
        };
        quick.zip(&results).for_each(|(joint, result)| write(joint, result));
        if self.unlike_count > MOST_QUICK_JOINTS {
            let (map, anchors) = self.tables();
            for joint in unlike_joints(clip.skeleton(), map, anchors).skip(MOST_QUICK_JOINTS) {
                write(joint, &self.local(clip, time, joint).unwrap_or_default());
            }
        }
        self.followers.apply(runs(&self.blocks)[0], blocks);
        Ok(())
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
        RootPath::new(Driven { clip, driver: Some(self) }, target, joint)
    }

    /// A matched joint's transform, given a way to get the source's.
    fn transform(
        &self,
        skeleton: Skeleton<'_>,
        joint: usize,
        sampled: &dyn Fn(usize) -> [Vec4; 4],
    ) -> Option<[Vec4; 4]> {
        let (map, anchors) = self.tables();
        let [reference, before, after] = runs(&self.blocks).map(|run| block::get(run, joint));
        let source = map.source_joint(skeleton, joint)?;
        let anchor = skeleton.joint_at((*anchors.get(joint)?).into());
        let own = sampled(source.position());

        // The rotation from the anchor up to the common ancestor, and down to the source's parent.
        let common = anchor
            .and_then(|anchor| common_ancestor(anchor, source.parent()?))
            .map(Joint::position);
        let up_from = |first: Option<Joint<'_>>| {
            let lineage = core::iter::successors(first, |step| step.parent());
            let steps = lineage.take_while(|step| Some(step.position()) != common);
            let (mut rotation, mut matrix) = (DQuat::IDENTITY, DAffine3::IDENTITY);
            for step in steps.map(|step| sampled(step.position())) {
                rotation = full_rotation(step) * rotation;
                if anchor.is_none() {
                    matrix = affine_of(step) * matrix;
                }
            }
            (rotation, matrix)
        };
        let (above, parent_world) = up_from(source.parent());
        let between = Vec4::from((up_from(anchor).0.conjugate() * above).as_quat());
        let rotation = unit_quaternion(quaternion_product(
            quaternion_product(before[1], between),
            quaternion_product(own[1], after[1]),
        ));
        let [mut translation, _, scale, shear] = reference;
        if anchor.is_none() {
            let pivots = self
                .travel
                .hips
                .filter(|&(hips, _)| hips == joint)
                .map_or([DVec3::ZERO; 2], |(_, pivots)| pivots);
            let own = affine_of(own);
            let point = parent_world.matrix3 * (own.matrix3 * pivots[0] + own.translation)
                + parent_world.translation;
            // The vectors of the two factors hold the rows of the way from the scene into the parent.
            let rows = DMat3::from_cols(
                before[0].truncate().as_dvec3(),
                before[2].truncate().as_dvec3(),
                before[3].truncate().as_dvec3(),
            );
            let pivot = rotation_axes(DQuat::from_vec4(rotation.as_dvec4()))
                * (pivots[1] * scale.truncate().as_dvec3());
            translation =
                (rows * point + after[2].truncate().as_dvec3() - pivot).as_vec3().extend(0.0);
        }
        Some([translation, rotation, scale, shear])
    }

    fn map(&self) -> JointMap<'_> {
        let (map, _) = self.tables();
        map
    }

    fn sampling_map(&self) -> JointMap<'_> {
        let (_, after_map) = self.tables();
        let storage = after_map.get(self.target.joint_count..).unwrap_or_default();
        let (map, _) = JointMap::split(storage, self.source.joint_count, self.target.joint_count);
        map
    }

    fn tables(&self) -> (JointMap<'_>, &[u16]) {
        JointMap::split(&self.tables, self.source.joint_count, self.target.joint_count)
    }
}

/// The matched target joints whose matched ancestor is not paired with their source's parent.
fn unlike_joints<'t>(
    source: Skeleton<'t>,
    map: JointMap<'t>,
    anchors: &'t [u16],
) -> impl Iterator<Item = usize> + Clone {
    let is_unlike = move |&(_, (&from, &anchor)): &(usize, (&u16, &u16))| {
        from != NO_JOINT
            && (anchor == NO_JOINT || source.parents().get(usize::from(from)) != Some(&anchor))
    };
    map.sources.iter().zip(anchors).enumerate().filter(is_unlike).map(|(joint, _)| joint)
}

/// Writes the joint map with more pairs. An unmatched source joint that carries matched ones borrows
/// the place of an unmatched target joint, as far as there are any, so that one pass decodes it too.
fn write_sampling_map(source: Skeleton<'_>, map: JointMap<'_>, storage: &mut [u16]) {
    storage
        .iter_mut()
        .zip(map.targets.iter().chain(map.sources))
        .for_each(|(to, from)| *to = *from);
    let (targets, sources) = storage.split_at_mut_checked(map.targets.len()).unwrap_or_default();
    let mut free = (0..NO_JOINT).zip(sources).filter(|(_, source)| **source == NO_JOINT);
    for joint in source.joints().filter(|joint| map.target_of(joint.position()).is_some()) {
        for ancestor in joint.ancestors().map(Joint::position) {
            let Some(target) = targets.get_mut(ancestor).filter(|target| **target == NO_JOINT)
            else {
                break;
            };
            let Some((place, source)) = free.next() else { return };
            (*target, *source) = (place, ancestor as u16);
        }
    }
}

fn runs(blocks: &[PoseBlock]) -> [&[PoseBlock]; 3] {
    let mut runs = blocks.chunks((blocks.len() / 3).max(1));
    [(); 3].map(|()| runs.next().unwrap_or_default())
}

/// Turns the source's rotations into the target's, and gives each joint its own translation and scale.
struct ApplyFactors<'j> {
    factors: &'j [PoseBlock],
    blocks: &'j mut [PoseBlock],
}

impl KernelJob for ApplyFactors<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let [references, befores, afters] = runs(self.factors);
        for ((block, reference), (before, after)) in
            self.blocks.iter_mut().zip(references).zip(befores.iter().zip(afters))
        {
            let turned = product(
                product(load_four::<L>(&before.0.rotation), load_four(&block.0.rotation)),
                load_four(&after.0.rotation),
            );
            let is_matched = L::load(after.0.translation[0]);
            (block.0.translation, block.0.scale) = (reference.0.translation, reference.0.scale);
            (block.0.rotation, block.0.shear) = (reference.0.rotation, reference.0.shear);
            for (row, turned) in block.0.rotation.iter_mut().zip(normalized(turned)) {
                *row = L::splat(0.0).if_less(is_matched, L::load(turned), L::load(*row)).to_row();
            }
        }
    }
}

impl Driver for Retargeter<'_> {
    fn check(&self, clip: Clip<'_>, target: Skeleton<'_>) -> Result<(), PoseError> {
        self.source.expect(clip.skeleton().identity())?;
        self.target.expect(target.identity())
    }

    fn write_all(
        &self,
        clip: Clip<'_>,
        time: f32,
        _: Skeleton<'_>,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        self.sample(clip, time, Playback::Clamp, pose)
    }

    fn local(&self, clip: Clip<'_>, time: f32, joint: usize) -> Option<[Vec4; 4]> {
        let posed =
            |joint| self.transform(clip.skeleton(), joint, &|source| clip.joint_at(source, time));
        let references = runs(&self.blocks)[0];
        let mut local = posed(joint).unwrap_or_else(|| block::get(references, joint));
        if let Some(follower) = self.followers.iter().find(|own| usize::from(own.joint) == joint) {
            local[1] = follower.rotation(references, posed(follower.leader.into())?[1]);
        }
        Some(local)
    }

    fn source_of(&self, joint: usize) -> Option<usize> {
        self.map().source_of(joint)
    }

    /// The matched joints without a matched ancestor, since only those move through the scene.
    fn each_carried_by(&self, _: Joint<'_>, is_carrier: bool, visit: &mut dyn FnMut(usize)) {
        let (map, anchors) = self.tables();
        for (joint, (&source, &anchor)) in map.sources.iter().zip(anchors).enumerate() {
            if is_carrier && source != NO_JOINT && anchor == NO_JOINT {
                visit(joint);
            }
        }
    }

    fn scene_change(&self, _: Joint<'_>) -> DMat3 {
        self.travel.turn * self.travel.ratio
    }
}
