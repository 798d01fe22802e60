//! Playing one body's clips on another body.

use glam::{DAffine3, DMat3, DQuat, DVec3, Vec4};

use super::axes::AxisChange;
use super::body::Body;
use super::bound_sample::BoundSample;
use super::humanoid::{Humanoid, common_ancestor};
use super::matching::{JointMap, Matcher, matched_ancestor, unmatched};
use super::offsets::{BodyPair, full_rotation, mirror_turn};
use super::spaces::{origin, scale_of};
use crate::format::records::NO_JOINT;
use crate::math::{
    Component, Decomposed, invert, proper_rotation, quaternion_product, rotation_axes,
    unit_quaternion, widen,
};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::driver::Driver;
use crate::runtime::clip::root_motion::RootPath;
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::kernel::lanes::{KernelJob, Lanes, load_four, normalized};
use crate::runtime::pose::mixing::product;
use crate::runtime::pose::storage::Pose;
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
/// ```
/// use rigbake::{Body, Playback, Pose, Retargeter, Rig, include_rig};
///
/// let hero = Rig::from_bytes(include_rig!(file = "../../../tests/frozen/v2/humanoid.rig"))?;
/// let moves = Rig::from_bytes(include_rig!(file = "../../../tests/frozen/v1/wave.rig"))?;
/// let retargeter = Retargeter::new(Body::of(moves), Body::of(hero), &[])?;
///
/// let mut pose = Pose::rest(hero.skeleton());
/// retargeter.sample(moves.clip(0).ok_or("no clip")?, 0.25, Playback::Loop, &mut pose)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[cfg_attr(feature = "std", derive(Clone))]
pub struct Retargeter<'s> {
    /// The joint map, then for each target joint the source of its nearest matched ancestor.
    tables: Storage<'s, u16>,
    /// Three runs of blocks, each laid out like a pose of the target. The first is the pose that
    /// unmatched joints keep. A matched joint's rotation is before × source × after, and the other
    /// two runs hold those as their rotations.
    blocks: Storage<'s, PoseBlock>,
    source: SkeletonIdentity,
    target: SkeletonIdentity,
    travel: Travel,
}

/// How the joints without a matched ancestor, such as the hips, move through the scene.
#[derive(Clone, Copy, Debug)]
struct Travel {
    /// From the source's scene to the target's, with the ratio of their sizes.
    turn: DMat3,
    ratio: f64,
    /// The hips, and in each body's hips the point between the thighs. That point is what is
    /// scaled, so that feet stay planted under legs that are in proportion.
    hips: Option<(usize, [DVec3; 2])>,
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
        source: Body<'_>,
        target: Body<'_>,
        pairs: &[(&str, &str)],
    ) -> Result<Self, PoseError> {
        let (tables, blocks) =
            Self::needed_for(source.skeleton.joint_count(), target.skeleton.joint_count());
        Self::set_up(
            &source,
            &target,
            pairs,
            Storage::filled(0, tables),
            Storage::filled(PoseBlock::EMPTY, blocks),
        )
    }
}

impl<'s> Retargeter<'s> {
    /// How many `u16` and how many blocks [`new_in`](Self::new_in) needs.
    pub const fn needed_for(source_joints: usize, target_joints: usize) -> (usize, usize) {
        (
            source_joints.saturating_add(target_joints.saturating_mul(2)),
            3 * PoseBlock::needed_for(target_joints),
        )
    }

    /// Pairs the joints of two bodies, in storage that the caller lends.
    ///
    /// # Errors
    ///
    /// [`PoseError::BufferTooShort`], [`PoseError::UnknownJoint`] or [`PoseError::NoMatch`].
    pub fn new_in(
        source: Body<'_>,
        target: Body<'_>,
        pairs: &[(&str, &str)],
        tables: &'s mut [u16],
        blocks: &'s mut [PoseBlock],
    ) -> Result<Self, PoseError> {
        let needed = Self::needed_for(source.skeleton.joint_count(), target.skeleton.joint_count());
        Self::set_up(
            &source,
            &target,
            pairs,
            Storage::Lent(front_mut(tables, needed.0)?),
            Storage::Lent(front_mut(blocks, needed.1)?),
        )
    }

    fn set_up<'a>(
        source: &Body<'a>,
        target: &Body<'a>,
        pairs: &[(&str, &str)],
        mut tables: Storage<'s, u16>,
        mut blocks: Storage<'s, PoseBlock>,
    ) -> Result<Self, PoseError> {
        let (mut matcher, anchors) =
            Matcher::by_names(source.skeleton, target.skeleton, &mut tables);
        let humanoids = Humanoid::find(source.skeleton).zip(Humanoid::find(target.skeleton));
        if let Some((from, to)) = &humanoids
            && from
                .core()
                .zip(to.core())
                .any(|(from, to)| matcher.map().target_of(from.position()) != Some(to.position()))
        {
            // The schemes differ, so equal names mean little.
            matcher.clear();
            from.pair_with(to, |from, to| matcher.pair(from.position(), to.position()));
        }
        matcher.add_named_pairs(pairs)?;
        let humanoids = humanoids.map(|(from, to)| (from, lift_hips(to, &mut matcher)));
        let carrier = humanoids
            .map(|(_, to)| to.hips)
            .or_else(|| carrying_joint(&matcher))
            .ok_or(PoseError::NoMatch)?;
        carrier.lineage().skip(1).for_each(|ancestor| matcher.unpair(ancestor.position()));

        let bodies = BodyPair::new(source, target, matcher.map());
        let travel = Travel::new(&bodies, humanoids);
        blocks.fill(PoseBlock::EMPTY);
        write_factors(&bodies, &travel, anchors, &mut blocks);
        Ok(Self {
            tables,
            blocks,
            source: source.skeleton.identity(),
            target: target.skeleton.identity(),
            travel,
        })
    }

    /// The factor by which the source's travel is scaled.
    pub fn travel_scale(&self) -> f32 {
        self.travel.ratio as f32
    }

    /// The joint of the target that a joint of the source drives.
    pub fn target_of(&self, source: JointIndex) -> Option<JointIndex> {
        let target = self.tables().0.target_of(self.source.position(source).ok()?)?;
        Some(JointIndex::new(target as u16, self.target.fingerprint))
    }

    /// The source's joints that drive nothing. Their motion is lost, unless they carry matched ones.
    pub fn unmatched_source_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.tables().0.targets, self.source)
    }

    /// The target's joints that nothing drives. They stay as they are in the reference pose.
    pub fn unmatched_target_joints(&self) -> impl Iterator<Item = JointIndex> + Clone {
        unmatched(self.tables().0.sources, self.target)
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
        let (map @ JointMap { targets, sources }, anchors) = self.tables();
        let time = clip.wrap(time, playback).1;
        let (kernel, blocks) = (clip.skeleton().kernel, pose.blocks_mut());
        kernel.run(BoundSample {
            clip: &clip,
            time,
            targets,
            sources,
            change: AxisChange::NONE,
            blocks,
        });

        // Most joints have the same parent on both sides, and are done eight at a time. The others
        // need several source joints, so they are worked out before those are overwritten.
        let parents = clip.skeleton().parents();
        let is_unlike = |&(_, (&source, &anchor)): &(usize, (&u16, &u16))| {
            source != NO_JOINT
                && (anchor == NO_JOINT || parents.get(usize::from(source)) != Some(&anchor))
        };
        let mut unlike =
            sources.iter().zip(anchors).enumerate().filter(is_unlike).map(|(joint, _)| joint);
        let sampled = |source: usize| {
            map.target_of(source)
                .map_or_else(|| clip.joint_at(source, time), |target| block::get(blocks, target))
        };
        let mut results = [None; MOST_QUICK_JOINTS];
        for (result, joint) in results.iter_mut().zip(unlike.by_ref()) {
            *result = self
                .transform(clip.skeleton(), joint, &sampled)
                .map(|[translation, rotation, ..]| (joint, translation, rotation));
        }
        kernel.run(ApplyFactors { factors: &self.blocks, blocks });
        let slow = unlike.filter_map(|joint| {
            self.local(clip, time, joint)
                .map(|[translation, rotation, ..]| (joint, translation, rotation))
        });
        for (joint, translation, rotation) in results.iter().map_while(|result| *result).chain(slow)
        {
            block::set(blocks, joint, Component::Translation, translation);
            block::set(blocks, joint, Component::Rotation, rotation);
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
        RootPath::new(clip, Some(self), target, joint)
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
        let source = skeleton.joint_at(map.source_of(joint)?)?;
        let anchor = skeleton.joint_at((*anchors.get(joint)?).into());
        let own = sampled(source.position());

        // The rotation from the anchor up to the common ancestor, and down to the source's parent.
        let common = anchor
            .and_then(|anchor| common_ancestor(anchor, source.parent()?))
            .map(Joint::position);
        let up_from = |first: Option<Joint<'_>>| {
            let steps = first
                .into_iter()
                .flat_map(Joint::lineage)
                .take_while(|step| Some(step.position()) != common);
            steps.map(|step| sampled(step.position())).fold(
                (DQuat::IDENTITY, DAffine3::IDENTITY),
                |(rotation, matrix), step| {
                    (
                        full_rotation(step) * rotation,
                        if anchor.is_none() {
                            Decomposed::from_f32(step).to_affine() * matrix
                        } else {
                            matrix
                        },
                    )
                },
            )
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
            let own = Decomposed::from_f32(own).to_affine();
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

    fn tables(&self) -> (JointMap<'_>, &[u16]) {
        JointMap::split(&self.tables, self.source.joint_count, self.target.joint_count)
    }
}

fn runs(blocks: &[PoseBlock]) -> [&[PoseBlock]; 3] {
    let mut runs = blocks.chunks((blocks.len() / 3).max(1));
    [(); 3].map(|()| runs.next().unwrap_or_default())
}

/// Lets a bone that stands above the hips and in their place, such as a Biped's root, take their
/// part. Vertices are often weighted to it, and would be left behind.
fn lift_hips<'a>(mut body: Humanoid<'a>, matcher: &mut Matcher<'_, 'a>) -> Humanoid<'a> {
    let place = origin(body.hips);
    let near = 0.1 * place.distance(origin(body.sides[0].leg[0]));
    let above = body.hips.lineage().skip(1);
    let top = above
        .take_while(|&joint| joint.is_typed_joint() && origin(joint).distance(place) < near)
        .last();
    if let Some((source, top)) = matcher.map().source_of(body.hips.position()).zip(top) {
        matcher.pair(source, top.position());
        body.hips = top;
    }
    body
}

/// In a body that is no humanoid: the first matched bone. A root at the origin that only leads on
/// to a fork, such as a pelvis, hands that role to the fork.
fn carrying_joint<'a>(matcher: &Matcher<'_, 'a>) -> Option<Joint<'a>> {
    let matched = matcher.map().pairs(matcher.source, matcher.target).map(|(_, joint)| joint);
    let first = matched.clone().find(|joint| joint.is_typed_joint()).or(matched.clone().next())?;
    let children = |parent: Joint<'a>| {
        parent.children().filter(|child| matcher.map().source_of(child.position()).is_some())
    };
    let fork = children(first)
        .next()
        .filter(|&only| children(first).count() == 1 && children(only).count() > 1);
    Some(
        fork.filter(|&fork| origin(first).length() < 0.01 * origin(fork).length()).unwrap_or(first),
    )
}

impl Travel {
    fn new<'a>(bodies: &BodyPair<'_, 'a>, humanoids: Option<(Humanoid<'a>, Humanoid<'a>)>) -> Self {
        // A bind pose can have another scale than its scene.
        let length = |body: &Body<'a>, joint: Joint<'a>, upper: Joint<'a>| {
            let (lower, above) = (body.world(joint), body.world(upper));
            lower.translation.distance(above.translation) / scale_of(above.matrix3)
                * scale_of(widen(upper.world_matrix()).matrix3)
        };
        let legs = |body, humanoid: Humanoid<'a>| {
            humanoid
                .sides
                .iter()
                .map(|side| {
                    length(body, side.leg[0], side.leg[1]) + length(body, side.leg[1], side.leg[2])
                })
                .sum::<f64>()
        };
        let all_bones = || {
            let pairs = bodies.map.pairs(bodies.source.skeleton, bodies.target.skeleton);
            let lengths = pairs.filter_map(|(from, to)| {
                let upper = matched_ancestor(bodies.map.sources, to)?;
                Some((
                    length(bodies.source, from, bodies.source_of(upper)?),
                    length(bodies.target, to, upper),
                ))
            });
            lengths.fold((0.0, 0.0), |sums, bone| (sums.0 + bone.0, sums.1 + bone.1))
        };
        let (from, to) = humanoids.map_or_else(all_bones, |(from, to)| {
            (legs(bodies.source, from), legs(bodies.target, to))
        });
        let pivot = |body: &Body<'a>, humanoid: Humanoid<'a>| {
            let [left, right] = humanoid.sides.map(|side| body.world(side.leg[2]).translation);
            invert(&body.world(humanoid.hips))
                .map_or(DVec3::ZERO, |back| back.matrix3 * left.midpoint(right) + back.translation)
        };
        let paired = humanoids.filter(|(from, to)| {
            bodies.map.source_of(to.hips.position()) == Some(from.hips.position())
        });
        Self {
            turn: bodies.scene_turn(),
            ratio: Some(to / from).filter(|ratio| ratio.is_normal()).unwrap_or(1.0),
            hips: paired.map(|(from, to)| {
                (to.hips.position(), [pivot(bodies.source, from), pivot(bodies.target, to)])
            }),
        }
    }
}

/// Fills a retargeter's blocks and anchors.
fn write_factors(
    bodies: &BodyPair<'_, '_>,
    travel: &Travel,
    anchors: &mut [u16],
    blocks: &mut [PoseBlock],
) {
    let target = bodies.target.skeleton;
    let (references, factors) = blocks.split_at_mut(blocks.len() / 3);
    let (befores, afters) = factors.split_at_mut(factors.len() / 2);
    let narrow = |rotation: DQuat| unit_quaternion(rotation.as_quat().into());
    let rotation_in = |blocks: &[PoseBlock], joint: Joint<'_>| {
        DQuat::from_vec4(block::get(blocks, joint.position())[1].as_dvec4())
    };

    // First `afters` holds each joint's swing, which its descendants inherit.
    for joint in target.joints() {
        let anchor = matched_ancestor(bodies.map.sources, joint);
        let reference = anchor.and_then(|_| bodies.reference_local(joint));
        block::set_all(
            references,
            joint.position(),
            reference.unwrap_or_else(|| target.rest_components(joint.position())),
        );
        let swing = bodies
            .swing(joint, anchor.map_or(DQuat::IDENTITY, |anchor| rotation_in(afters, anchor)));
        block::set(afters, joint.position(), Component::Rotation, narrow(swing));
    }
    // Children come first, while their ancestors' swings are still there.
    for (joint, anchor_entry) in target.joints().zip(anchors).rev() {
        let anchor = matched_ancestor(bodies.map.sources, joint);
        *anchor_entry = anchor
            .and_then(|anchor| bodies.map.source_of(anchor.position()))
            .map_or(NO_JOINT, |source| source as u16);
        let offset_of = |joint| bodies.offset(joint, rotation_in(afters, joint));
        let Some((source, offset)) = bodies.source_of(joint).zip(offset_of(joint)) else {
            continue;
        };
        let skipped = joint
            .lineage()
            .skip(1)
            .take_while(|above| Some(above.position()) != anchor.map(Joint::position));
        let between = skipped.fold(DQuat::IDENTITY, |below, above| {
            full_rotation(block::get(references, above.position())) * below
        });
        let outer = anchor
            .and_then(offset_of)
            .map_or_else(|| proper_rotation(travel.turn), DQuat::conjugate);
        let source_scale = source.skeleton.rest_components(source.position())[2];
        let after = mirror_turn(source_scale)
            * offset
            * mirror_turn(block::get(references, joint.position())[2]);

        let parent_world =
            joint.parent().map_or(DAffine3::IDENTITY, |parent| widen(parent.world_matrix()));
        let into_parent = invert(&parent_world).unwrap_or(DAffine3::IDENTITY)
            * DAffine3::from_mat3(travel.turn * travel.ratio);
        let [x, y, z, shift] =
            into_parent.to_cols_array_2d().map(|column| DVec3::from(column).as_vec3().extend(0.0));
        block::set_all(befores, joint.position(), [x, narrow(between.conjugate() * outer), y, z]);
        // A translation of 1 marks a joint as matched.
        block::set_all(afters, joint.position(), [Vec4::ONE, narrow(after), shift, Vec4::ZERO]);
    }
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
            *block = *reference;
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
        let posed = self.transform(clip.skeleton(), joint, &|source| clip.joint_at(source, time));
        posed.or(Some(block::get(runs(&self.blocks)[0], joint)))
    }
}
