//! Pairs two creatures whose joints were matched by their names, and compares their reference poses.

use glam::{DAffine3, DMat3, DVec3};

use super::matching::{JointMap, Matcher};
use super::pairing::{ComparedPoses, Pairing};
use super::plan::SceneTravel;
use super::reference_pose::ReferencePose;
use super::spaces::{PointFit, declared_turn, origin, same_up, scale_of};
use crate::format::records::NO_JOINT;
use crate::math::{compose, invert, proper_rotation};
use crate::runtime::skeleton::Joint;

/// Two siblings start at one place if they are apart by less than this share of their offset.
const SAME_PLACE: f64 = 0.01;
/// A root that is nearer to the origin than this share of its child's distance only leads to that.
const AT_THE_ORIGIN: f64 = 0.01;
/// So many siblings, or descendants, of a joint are looked at.
const MOST_RELATIVES: usize = 32;

/// Unpairs what is above the joint that carries the body. Returns `None` if nothing is paired.
///
/// That is the first matched bone. But a root at the origin that only leads on to a fork, such as a
/// pelvis, hands that role to the fork.
#[inline(never)]
pub(super) fn unpair_above_body(matcher: &mut Matcher<'_, '_>) -> Option<()> {
    let is_matched = |joint: &Joint<'_>| matcher.map().source_of(joint.position()).is_some();
    let mut matched = matcher.target.joints().filter(is_matched);
    let first = matched.clone().find(|joint| joint.is_typed_joint()).or(matched.next())?;
    let mut children = first.children().filter(is_matched);
    let fork = children.next().filter(|&only| {
        children.next().is_none()
            && only.children().filter(is_matched).nth(1).is_some()
            && origin(first).length() < AT_THE_ORIGIN * origin(only).length()
    });
    fork.unwrap_or(first).ancestors().for_each(|above| matcher.unpair(above.position()));
    Some(())
}

/// From the space of a rig's reference pose into its scene, by where its first matched joint rests.
/// A bind pose can stand in another space.
#[inline(never)]
pub(super) fn into_scene(target: &ReferencePose<'_>, map: JointMap<'_>) -> DAffine3 {
    let first = target.skeleton.joints().find(|joint| map.source_of(joint.position()).is_some());
    let change =
        first.and_then(|it| Some(compose(&it.world_affine(), &invert(&target.world(it))?)));
    change.unwrap_or(DAffine3::IDENTITY)
}

#[inline(never)]
pub(super) fn pair(
    [source, target]: [&ReferencePose<'_>; 2],
    map: JointMap<'_>,
    pairing: &mut Pairing<'_>,
) -> SceneTravel {
    let into_scene = into_scene(target, map);
    let declared = declared_turn(source.skeleton, target.skeleton);
    let (source_world, target_world) =
        (|joint| source.world_at(joint), |joint| compose(&into_scene, &target.world_at(joint)));
    let points = |from, to| (source_world(from).translation, target_world(to).translation);
    let facing = proper_rotation(centered_fit(map, &points).best_turn(declared, &|_| true));
    let poses = ComparedPoses { source: &source_world, target: &target_world, facing };

    let is_matched = |joint: &Joint<'_>| map.source_of(joint.position()).is_some();
    let (mut source_length, mut target_length) = (0.0, 0.0);
    for joint in target.skeleton.joints() {
        let position = joint.position();
        let carrier = leading_sibling(joint, map).or(joint.parent());
        let anchor = carrier.map_or(NO_JOINT, |carrier| {
            if is_matched(&carrier) {
                carrier.position() as u16
            } else {
                pairing.link(carrier.position()).anchor
            }
        });
        pairing.edit(position, &|link| link.anchor = anchor);
        let Some(driver) = map.source_of(position) else { continue };
        pairing.drive(position, driver);
        pairing.turn_with_anchor(position, poses);
        if let Some(end) = only_matched_child(joint, map)
            && let Some(source_end) = map.source_of(end)
        {
            pairing.align(position, [source_end, end], poses);
        }
        if let Some(upper) = map.source_joint(source.skeleton, anchor.into()) {
            // A bind pose can have another scale than its scene.
            let above = source.world(upper);
            let growth = scale_of(upper.world_affine().matrix3) / scale_of(above.matrix3);
            source_length += source_world(driver).translation.distance(above.translation) * growth;
            target_length += target_world(position)
                .translation
                .distance(target_world(anchor.into()).translation);
        }
    }
    let ratio =
        Some(target_length / source_length).filter(|ratio| ratio.is_normal()).unwrap_or(1.0);
    SceneTravel { turn: scene_turn([source, target], map), ratio, shift: DVec3::ZERO, thighs: None }
}

/// From the source's scene to the target's, by the rest poses and the declared up axes.
fn scene_turn([source, target]: [&ReferencePose<'_>; 2], map: JointMap<'_>) -> DMat3 {
    let (source, target) = (source.skeleton, target.skeleton);
    let up = target.up_axis().direction();
    let mut points = map.pairs(source, target).map(|(from, to)| (origin(from), origin(to)));
    let upright = PointFit::of(&mut points).upright_turn(declared_turn(source, target), up);
    let at_rest = |from, to| {
        let pair = source.joint_at(from).zip(target.joint_at(to));
        pair.map_or_else(Default::default, |(from, to)| (origin(from), origin(to)))
    };
    centered_fit(map, &at_rest).best_turn(upright, &|turn| same_up(turn, upright, up))
}

/// The fit of the matched joints' points around their own centres.
#[inline(never)]
fn centered_fit(map: JointMap<'_>, points: &dyn Fn(usize, usize) -> (DVec3, DVec3)) -> PointFit {
    let points = (0..map.sources.len()).filter_map(|to| Some(points(map.source_of(to)?, to)));
    let (mut from_sum, mut to_sum, mut count) = (DVec3::ZERO, DVec3::ZERO, 0.0);
    for (from, to) in points.clone() {
        (from_sum, to_sum, count) = (from_sum + from, to_sum + to, count + 1.0);
    }
    PointFit::of(&mut points.map(|(from, to)| (from - from_sum / count, to - to_sum / count)))
}

/// The one matched sibling that an unmatched bone starts at. A twist bone that hangs from the upper
/// arm would otherwise stay behind when the elbow bends.
fn leading_sibling<'a>(joint: Joint<'a>, map: JointMap<'_>) -> Option<Joint<'a>> {
    let is_matched = |joint: &Joint<'_>| map.source_of(joint.position()).is_some();
    if !joint.is_typed_joint() || joint.subtree().take(MOST_RELATIVES).any(|it| is_matched(&it)) {
        return None;
    }
    let offset = |joint: Joint<'_>| joint.local_affine().translation;
    let is_there = |&other: &Joint<'_>| {
        offset(other).distance(offset(joint)) < SAME_PLACE * offset(other).length()
    };
    let mut leaders =
        joint.parent()?.children().take(MOST_RELATIVES).filter(is_matched).filter(is_there);
    leaders.next().filter(|_| leaders.next().is_none())
}

/// The matched joint that a bone leads to, unless it forks first.
fn only_matched_child(joint: Joint<'_>, map: JointMap<'_>) -> Option<usize> {
    let is_matched = |joint: &Joint<'_>| map.source_of(joint.position()).is_some();
    let is_next = |below: &Joint<'_>| {
        below.ancestors().find(is_matched).is_some_and(|it| it.position() == joint.position())
    };
    let mut ends = joint.subtree().skip(1).take(MOST_RELATIVES).filter(is_matched).filter(is_next);
    ends.next().filter(|_| ends.next().is_none()).map(Joint::position)
}
