//! What a retargeter works out once: which joint carries the body, how far it travels, and the
//! rotations that stand before and after each source joint's.

use super::humanoid::Humanoid;
use super::matching::{Matcher, matched_ancestor};
use super::offsets::{BodyPair, full_rotation, mirror_turn};
use super::reference_pose::ReferencePose;
use super::spaces::{origin, scale_of};
use crate::format::records::NO_JOINT;
use crate::math::{Component, compose, invert, proper_rotation, unit_quaternion};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::skeleton::Joint;
use glam::{DAffine3, DMat3, DQuat, DVec3, Vec4};

/// How the joints without a matched ancestor, such as the hips, move through the scene.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Travel {
    /// From the source's scene to the target's, with the ratio of their sizes.
    pub turn: DMat3,
    pub ratio: f64,
    /// The hips, and in each body's hips the point between the thighs. That point is what is
    /// scaled, so that feet stay planted under legs that are in proportion.
    pub hips: Option<(usize, [DVec3; 2])>,
}

/// Lets a bone that stands above the hips and in their place, such as a Biped's root, take their
/// part. Vertices are often weighted to it, and would be left behind.
pub(crate) fn lift_hips<'a>(mut body: Humanoid<'a>, matcher: &mut Matcher<'_, 'a>) -> Humanoid<'a> {
    let place = origin(body.hips);
    let [left, _] = body.sides;
    let [left_foot, ..] = left.leg;
    let near = 0.1 * place.distance(origin(left_foot));
    let above = body.hips.ancestors();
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
pub(crate) fn carrying_joint<'a>(matcher: &Matcher<'_, 'a>) -> Option<Joint<'a>> {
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
    pub(crate) fn new<'a>(
        bodies: &BodyPair<'_, 'a>,
        humanoids: Option<(Humanoid<'a>, Humanoid<'a>)>,
    ) -> Self {
        // A bind pose can have another scale than its scene.
        let length = |body: &ReferencePose<'a>, joint: Joint<'a>, upper: Joint<'a>| {
            let (lower, above) = (body.world(joint), body.world(upper));
            lower.translation.distance(above.translation) / scale_of(above.matrix3)
                * scale_of(upper.world_affine().matrix3)
        };
        let legs = |body, humanoid: Humanoid<'a>| {
            let leg =
                |[foot, shin, thigh]: [_; 3]| length(body, foot, shin) + length(body, shin, thigh);
            humanoid.sides.iter().map(|side| leg(side.leg)).sum::<f64>()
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
            lengths.fold((0.0, 0.0), |(from, to), (a, b)| (from + a, to + b))
        };
        let (from, to) = humanoids.map_or_else(all_bones, |(from, to)| {
            (legs(bodies.source, from), legs(bodies.target, to))
        });
        let pivot = |body: &ReferencePose<'a>, humanoid: Humanoid<'a>| {
            let [left, right] = humanoid.sides.map(|side| body.world(side.thigh()).translation);
            invert(&body.world(humanoid.hips))
                .map_or(DVec3::ZERO, |back| back.matrix3 * left.midpoint(right) + back.translation)
        };
        let paired = humanoids.filter(|(from, to)| {
            bodies.map.source_of(to.hips.position()) == Some(from.hips.position())
        });
        Self {
            turn: bodies.scene_turn(humanoids),
            ratio: if (to / from).is_normal() { to / from } else { 1.0 },
            hips: paired.map(|(from, to)| {
                (to.hips.position(), [pivot(bodies.source, from), pivot(bodies.target, to)])
            }),
        }
    }
}

/// Fills a retargeter's blocks and anchors.
pub(crate) fn write_factors(
    bodies: &BodyPair<'_, '_>,
    travel: &Travel,
    anchors: &mut [u16],
    blocks: &mut [PoseBlock],
) {
    let target = bodies.target.skeleton;
    let (references, factors) = blocks.split_at_mut(blocks.len() / 3);
    let (befores, afters) = factors.split_at_mut(factors.len() / 2);
    // Products of rounding noise would be subnormal, which processors are very slow at.
    let narrow = |rotation: DQuat| {
        let rotation = Vec4::from(rotation.as_quat());
        unit_quaternion(Vec4::select(rotation.abs().cmplt(Vec4::splat(1e-7)), Vec4::ZERO, rotation))
    };
    let rotation_in = |blocks: &[PoseBlock], joint: Joint<'_>| {
        DQuat::from_vec4(block::get(blocks, joint.position())[1].as_dvec4())
    };

    // First `afters` holds each joint's swing, which its descendants inherit.
    for joint in target.joints() {
        let anchor = matched_ancestor(bodies.map.sources, joint);
        let reference = anchor.and_then(|_| bodies.reference_local(joint));
        let reference = reference.unwrap_or_else(|| target.rest_components(joint.position()));
        block::set_all(references, joint.position(), reference);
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
            .ancestors()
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
            joint.parent().map_or(DAffine3::IDENTITY, |parent| parent.world_affine());
        let from_scene = invert(&parent_world).unwrap_or(DAffine3::IDENTITY);
        let into_parent = compose(&from_scene, &DAffine3::from_mat3(travel.turn * travel.ratio));
        let [x, y, z, shift] =
            into_parent.to_cols_array_2d().map(|column| DVec3::from(column).as_vec3().extend(0.0));
        block::set_all(befores, joint.position(), [x, narrow(between.conjugate() * outer), y, z]);
        // A translation of 1 marks a joint as matched.
        block::set_all(afters, joint.position(), [Vec4::ONE, narrow(after), shift, Vec4::ZERO]);
    }
}
