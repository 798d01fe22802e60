//! Playing one body's clips on another body.

use glam::{DMat3, Vec4};

use super::axes::AxisChange;
use super::bound_sample::BoundSample;
use super::by_parts::DescribedBody;
use super::matching::{Matcher, unmatched};
use super::pairing::Pairing;
use super::plan::{
    BLOCK_RUNS, JointCounts, JointLink, PlanBlocks, PlanTables, SceneTravel, joint_or_none,
    local_factors, narrowed,
};
use super::reference_pose::ReferencePose;
use super::solve::Solver;
use super::source_pose::{self, MOST_KEPT, SourcePose, SourceWorld};
use super::{by_names, by_parts, schedule};
use crate::format::humanoid_v1::Role;
use crate::math::{compose, proper_rotation};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::driver::{Driven, Driver};
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::humanoid::description::Description;
use crate::runtime::humanoid::doubt::{Doubt, DoubtKind};
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::kernel::lanes::{KernelJob, Lanes, load_four, normalized};
use crate::runtime::pose::mixing::product;
use crate::runtime::pose::storage::Pose;
use crate::runtime::root_motion::path::RootPath;
use crate::runtime::skeleton::{Joint, Skeleton};
use crate::runtime::storage::Storage;

/// Plays the clips of one body (the source) on another (the target).
///
/// The bodies can differ in size, proportions, joint axes and reference pose, and either can have
/// joints that the other lacks. Limbs point as they do in the source, and keep their own lengths.
/// The travel of the hips is scaled by the length of the legs.
///
/// Two [humanoids](crate::humanoid) pair up by their parts, whatever their joints are called. Any
/// other joints pair up by name, as in a [`Binding`](crate::Binding).
///
/// ```
/// use rigbake::{ReferencePose, Playback, Pose, Retargeter, OwnedRig};
///
/// let hero = OwnedRig::open("examples/humanoid.rig")?;
/// let moves = OwnedRig::open("examples/wave.rig")?;
/// let retargeter = Retargeter::new(ReferencePose::of(moves.rig()), ReferencePose::of(hero.rig()), &[])?;
///
/// let mut pose = Pose::rest(hero.skeleton());
/// retargeter.sample(moves.clip(0).ok_or("no clip")?, 0.25, Playback::Loop, &mut pose)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[cfg_attr(feature = "std", derive(Clone))]
pub struct Retargeter<'s> {
    /// The plan's tables and blocks.
    tables: Storage<'s, u16>,
    blocks: Storage<'s, PoseBlock>,
    source: SkeletonIdentity,
    target: SkeletonIdentity,
    travel: SceneTravel,
    /// The travel's turn as a quaternion.
    scene_turn: Vec4,
    /// The source joints whose world transforms each frame computes.
    kept: [u16; MOST_KEPT],
    /// The bits of the doubts about the source and about the target.
    doubts: [u16; 2],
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
        let made = [&source, &target].map(ReferencePose::describe_if_needed);
        let made = made.each_ref().map(|made| made.as_ref().map(|it| it.view()));
        Self::set_up([&source, &target], made, pairs, Storage::filled(0, tables), blocks)
    }
}

impl<'s> Retargeter<'s> {
    /// How many elements the `tables` of [`new_in`](Self::new_in) need.
    pub const fn tables_needed_for(source_joints: usize, target_joints: usize) -> usize {
        JointCounts { source: source_joints, target: target_joints }.table_words()
    }

    /// How many elements the `blocks` of [`new_in`](Self::new_in) need.
    pub const fn blocks_needed_for(target_joints: usize) -> usize {
        PoseBlock::needed_for(target_joints).saturating_mul(BLOCK_RUNS)
    }

    /// The lengths of the tables and of the blocks.
    fn needed_for(source: &ReferencePose<'_>, target: &ReferencePose<'_>) -> (usize, usize) {
        let target_joints = target.skeleton.joint_count();
        (
            Self::tables_needed_for(source.skeleton.joint_count(), target_joints),
            Self::blocks_needed_for(target_joints),
        )
    }

    /// Pairs the joints of two bodies, in storage that the caller lends. Describing a humanoid
    /// allocates, so here a blob from before 0.2.0 pairs by names alone.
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
        Self::set_up([&source, &target], [None; 2], pairs, tables, blocks)
    }

    /// `made` has the descriptions of the rigs whose blobs have none.
    #[inline(never)]
    fn set_up<'a>(
        poses @ [source, target]: [&ReferencePose<'a>; 2],
        [made_source, made_target]: [Option<Description<'_>>; 2],
        pairs: &[(&str, &str)],
        mut tables: Storage<'s, u16>,
        mut blocks: Storage<'s, PoseBlock>,
    ) -> Result<Self, PoseError> {
        let skeletons = [source.skeleton, target.skeleton];
        let counts = JointCounts {
            source: source.skeleton.joint_count(),
            target: target.skeleton.joint_count(),
        };
        let tables_mut = counts.tables_mut(&mut tables);
        for (link, &parent) in tables_mut.links.iter_mut().zip(target.skeleton.parents()) {
            *link = JointLink { parent, ..JointLink::NONE };
        }
        blocks.fill(PoseBlock::EMPTY);
        let mut runs = PlanBlocks::of_mut(&mut blocks);
        let mut pairing = Pairing { links: tables_mut.links, factors: runs.world };
        let (mut matcher, _) =
            Matcher::by_names(source.skeleton, target.skeleton, tables_mut.pairs_and_sampling);
        matcher.add_named_pairs(pairs)?;

        let stored =
            |pose: &ReferencePose<'a>| pose.skeleton.humanoid.and_then(Description::stored);
        let descriptions = [stored(source).or(made_source), stored(target).or(made_target)];
        let (travel, doubts);
        if let [Some(from), Some(to)] = descriptions {
            let (from, to) = (
                DescribedBody::new(source, from, Role::Clips),
                DescribedBody::new(target, to, Role::Body),
            );
            let mut named = pairs.iter().filter_map(|(from, to)| {
                Some([
                    source.skeleton.find_loosely(from)?.get(),
                    target.skeleton.find_loosely(to)?.get(),
                ])
            });
            travel = by_parts::pair([&from, &to], &mut named, matcher.map(), &mut pairing);
            schedule::write_reference(
                target.skeleton,
                tables_mut.links,
                &|it| to.standing(it),
                &mut runs,
            );
            let settled = if target.is_given() { DoubtKind::NoStandingPose.bit() } else { 0 };
            doubts = [from.record().doubts, to.record().doubts & !settled];
        } else {
            by_names::unpair_above_body(&mut matcher).ok_or(PoseError::NoMatch)?;
            travel = by_names::pair(poses, matcher.map(), &mut pairing);
            let into_scene = by_names::into_scene(target, matcher.map());
            let standing = |joint| compose(&into_scene, &target.world_at(joint));
            schedule::write_reference(target.skeleton, tables_mut.links, &standing, &mut runs);
            // One of two bodies that is not found to be a humanoid may well be one.
            let is_doubtful = pairs.is_empty() && descriptions.iter().any(Option::is_some);
            let is_unknown = |pose: &ReferencePose<'_>, it: Option<_>| {
                it.is_none() && pose.skeleton.humanoid.is_none()
            };
            let [from, to] = descriptions;
            doubts = [is_unknown(source, from), is_unknown(target, to)].map(|is_unknown| {
                if is_doubtful && is_unknown { DoubtKind::NoHumanoid.bit() } else { 0 }
            });
        }
        let kept = schedule::write_work(skeletons, &travel, tables_mut, &mut runs);
        let scene_turn = narrowed(proper_rotation(travel.turn)).into();
        let [source, target] = skeletons.map(Skeleton::identity);
        Ok(Self { tables, blocks, source, target, travel, scene_turn, kept, doubts })
    }

    /// Each reason why the result may look wrong.
    pub fn doubts(&self) -> impl Iterator<Item = Doubt> + Clone + use<> {
        let [source, target] = self.doubts;
        Doubt::each(source, true).chain(Doubt::each(target, false))
    }

    /// The factor by which the source's travel is scaled.
    pub fn travel_scale(&self) -> f32 {
        self.travel.ratio as f32
    }

    /// The joint of the target that a joint of the source drives. Of several, it is the first.
    pub fn target_of(&self, source: JointIndex) -> Option<JointIndex> {
        self.tables().pairs.target_index(source, self.source, self.target)
    }

    /// The source's joints that drive nothing. Their motion is lost, unless they carry matched ones.
    pub fn unmatched_source_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.tables().pairs.targets, self.source)
    }

    /// The target's joints that have no source. Each moves rigidly with the bone that carries it.
    pub fn unmatched_target_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        let links = (0..).zip(self.tables().links).filter(|(_, link)| link.driver().is_none());
        links.map(|(joint, _)| JointIndex::new(joint, self.target.fingerprint))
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
        let (_, time) = clip.wrap(time, playback);
        pose.sampled_at = time;
        let (tables, runs) = (self.tables(), PlanBlocks::of(&self.blocks));
        let (kernel, blocks) = (clip.skeleton().kernel, pose.blocks_mut());
        let (map, change) = (tables.sampling, AxisChange::NONE);
        kernel.run(BoundSample { clip: &clip, time, map, change, blocks });

        // The source's transforms are read before the target's take their places.
        let mut worlds = [SourceWorld::IDENTITY; MOST_KEPT];
        source_pose::keep((&clip, time), (&self.kept, tables.kept), (map, blocks), &mut worlds);
        kernel.run(CopyRotations { runs: &runs, blocks });
        let source = SourcePose { clip: &clip, time, kept: tables.kept, worlds: &worlds };
        let solver = self.solver(source, &tables);
        for joint in tables.solved.iter().map_while(|&joint| joint_or_none(joint)) {
            block::set_all(blocks, joint, solver.local(joint, block::get(runs.reference, joint)));
        }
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

    #[inline]
    fn solver<'p>(&'p self, source: SourcePose<'p>, tables: &PlanTables<'p>) -> Solver<'p> {
        let factors = PlanBlocks::of(&self.blocks).world;
        Solver {
            source,
            links: tables.links,
            factors,
            travel: &self.travel,
            scene_turn: self.scene_turn,
        }
    }

    /// Whether a joint is the topmost anchor of the thighs, or above that. In a creature, any is.
    fn holds_body(&self, joint: usize) -> bool {
        /// Only damaged data has a longer way, which is a cycle.
        const MOST_STEPS: usize = 64;

        let Some([_, [thigh, _]]) = self.travel.thighs else { return true };
        let links = self.tables().links;
        let top = core::iter::successors(Some(thigh), |&it| links.get(it)?.anchor())
            .take(MOST_STEPS)
            .last();
        core::iter::successors(top, |&it| links.get(it)?.parent()).any(|it| it == joint)
    }

    #[inline]
    fn tables(&self) -> PlanTables<'_> {
        JointCounts { source: self.source.joint_count, target: self.target.joint_count }
            .tables(&self.tables)
    }
}

/// Gives each joint its reference transform, with its driver's rotation if it copies that.
struct CopyRotations<'j> {
    runs: &'j PlanBlocks<&'j [PoseBlock]>,
    blocks: &'j mut [PoseBlock],
}

impl KernelJob for CopyRotations<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let plan = self.runs.reference.iter().zip(self.runs.local.iter().map(local_factors));
        for (block, (reference, factors)) in self.blocks.iter_mut().zip(plan) {
            let turned = product(
                product(load_four::<L>(&factors.before), load_four(&block.0.rotation)),
                load_four(&factors.after),
            );
            let is_copied = L::load(factors.is_copied);
            (block.0.translation, block.0.scale) = (reference.0.translation, reference.0.scale);
            (block.0.rotation, block.0.shear) = (reference.0.rotation, reference.0.shear);
            for (row, turned) in block.0.rotation.iter_mut().zip(normalized(turned)) {
                *row = L::splat(0.0).if_less(is_copied, L::load(turned), L::load(*row)).to_row();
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
        let tables = self.tables();
        let reference = block::get(PlanBlocks::of(&self.blocks).reference, joint);
        if tables.links.get(joint)?.driver().is_none() && schedule::is_attached(tables.links, joint)
        {
            return Some(reference);
        }
        let source = SourcePose { clip: &clip, time, kept: &[], worlds: &[] };
        Some(self.solver(source, &tables).local(joint, reference))
    }

    fn source_of(&self, joint: usize) -> Option<usize> {
        self.tables().links.get(joint)?.driver()
    }

    /// The joints that move while their parents rest.
    fn each_carried_by(&self, _: Joint<'_>, is_carrier: bool, visit: &mut dyn FnMut(usize)) {
        let PlanTables { links, solved, .. } = self.tables();
        let rests =
            |joint: Option<usize>| joint.and_then(|it| links.get(it)).is_none_or(|it| it.rests());
        let solved = solved.iter().map_while(|&joint| joint_or_none(joint).filter(|_| is_carrier));
        let is_carried = |&joint: &usize| {
            !rests(Some(joint)) && rests(links.get(joint).and_then(|it| it.parent()))
        };
        // The joints that hold the body come before controls and props.
        for is_first_round in [true, false] {
            let holds_body = |&joint: &usize| self.holds_body(joint) == is_first_round;
            solved.clone().filter(is_carried).filter(holds_body).for_each(&mut *visit);
        }
    }

    fn scene_change(&self, _: Joint<'_>) -> DMat3 {
        self.travel.turn * self.travel.ratio
    }
}
