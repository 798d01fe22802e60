//! Chooses two legs and two arms, and tells left from right.

use glam::{DAffine3, DVec3};

use super::axes::usual_forward;
use super::limb_search::{LimbPair, LimbSearch};
use super::names::JointName;
use super::posed::{PosedBody, percentile};
use super::tree::JointTree;
use crate::format::humanoid_v1::PART_COUNT;
use crate::format::records::NO_JOINT;
use crate::runtime::humanoid::description::Parts;
use crate::runtime::humanoid::doubt::DoubtKind;
use crate::runtime::humanoid::figure::{angle, leftwards, level, middle, nearest_axis};
use crate::runtime::humanoid::part::{BodyPart, BodySide, LimbKind};

/// With more skinned joints than this, only those tell the figure's size.
const FEW_JOINTS: usize = 8;
/// The size is twice the distance from the middle within which this share of the joints lie.
const MOST_JOINTS: f64 = 0.9;
/// Toes that reach this many legs in front of the ankles tell which way the figure faces.
const CLEAR_TOES: f64 = 0.05;
/// Toes that point more degrees than this from where left and right say point backwards.
const BACKWARD: f64 = 135.0;

/// The best legs and arms that do not hang from each other. Arms above the legs are a little better.
pub(super) fn find(tree: &JointTree<'_>, names: &[JointName], worlds: &[DAffine3]) -> Parts {
    let size = figure_size(tree, worlds);
    let search = |kind| LimbSearch { tree, names, worlds, size, kind }.pairs();
    let all_legs = search(LimbKind::Leg);
    let all_arms = if all_legs.is_empty() { Vec::new() } else { search(LimbKind::Arm) };
    let up = tree.skeleton.up_axis().direction();
    let start = |pair: &LimbPair| middle(pair.limbs.map(|limb| worlds[limb.upper].translation));
    let are_apart = |legs: &LimbPair, arms: &LimbPair| {
        legs.limbs.iter().all(|leg| {
            arms.limbs.iter().all(|arm| {
                let is_in_arm =
                    |joint| arm.joints().any(|own| own == joint) || tree.is_above(arm.upper, joint);
                !tree.is_above(leg.upper, arm.upper) && !leg.joints().any(is_in_arm)
            })
        })
    };

    let mut best: Option<(f64, [&LimbPair; 2])> = None;
    for legs in &all_legs {
        for arms in &all_arms {
            // The arms come best first, and their height adds at most 1.
            if best.is_some_and(|(highest, _)| legs.score + arms.score + 1.0 <= highest) {
                break;
            }
            let score =
                legs.score + arms.score + (start(arms) - start(legs)).normalize_or_zero().dot(up);
            if best.is_none_or(|(highest, _)| score > highest) && are_apart(legs, arms) {
                best = Some((score, [legs, arms]));
            }
        }
    }
    let mut parts = Parts([NO_JOINT; PART_COUNT]);
    for (kind, pair) in LimbKind::BOTH.into_iter().zip(best.iter().flat_map(|&(_, pairs)| pairs)) {
        for (side, limb) in BodySide::BOTH.into_iter().zip(pair.limbs) {
            for (part, joint) in kind.parts(side).into_iter().zip(limb.joints()) {
                parts.set(part, Some(joint));
            }
        }
    }
    parts
}

fn figure_size(tree: &JointTree<'_>, worlds: &[DAffine3]) -> f64 {
    let are_many_skinned = (0..tree.count()).filter(|&it| tree.is_skinned(it)).count() > FEW_JOINTS;
    let joints = (0..tree.count()).filter(|&joint| !are_many_skinned || tree.is_skinned(joint));
    let points = joints.map(|joint| worlds[joint].translation);
    let mean = points.clone().sum::<DVec3>() / points.clone().count() as f64;
    2.0 * percentile(points.map(|point| point.distance(mean)).collect(), MOST_JOINTS)
}

/// Where no name has a side, left follows from the toes, or else from the usual forward axis.
/// Returns the bits of the doubts about the limbs.
pub(super) fn settle_sides(
    parts: &mut Parts,
    tree: &JointTree<'_>,
    names: &[JointName],
    worlds: &[DAffine3],
    checks_toes: bool,
) -> u16 {
    let body = PosedBody::new(parts, worlds);
    let (points, up) = (body.points, body.points.upright());
    let toes = BodySide::BOTH.map(|side| toes_of(parts.get(BodyPart::Foot(side))?, tree, &body));
    let front = toes[0].zip(toes[1]).map(|(left, right)| level(left.midpoint(right), up));
    let front = front.filter(|front| front.length() > CLEAR_TOES * points.leg_length());
    let left = up.cross(front.unwrap_or_else(|| usual_forward(nearest_axis(up))));

    let mut doubts = 0;
    let limbs = [
        (LimbKind::Leg, points.thighs, DoubtKind::UnnamedLegs),
        (LimbKind::Arm, points.arms, DoubtKind::UnnamedArms),
    ];
    for (kind, starts, doubt) in limbs {
        let name =
            |position: usize| parts.get(kind.parts(BodySide::Left)[position]).map(|it| &names[it]);
        let is_confirmed =
            |position| name(position).is_some_and(|it| it.as_part(kind, position) >= 1.0);
        if !is_confirmed(0) && !is_confirmed(1) {
            doubts |= doubt.bit();
        }
        if name(0).is_some_and(|name| name.side.is_none()) && leftwards(starts).dot(left) < 0.0 {
            for (a, b) in kind.parts(BodySide::Left).into_iter().zip(kind.parts(BodySide::Right)) {
                let (left_joint, right_joint) = (parts.get(a), parts.get(b));
                parts.set(a, right_joint);
                parts.set(b, left_joint);
            }
        }
    }

    let points = PosedBody::new(parts, worlds).points;
    let facing = leftwards(points.thighs).cross(up);
    if leftwards(points.thighs).dot(leftwards(points.arms)) < 0.0 {
        doubts |= DoubtKind::CrossedSides.bit();
    } else if checks_toes && front.is_some_and(|front| angle(facing, front) > BACKWARD) {
        doubts |= DoubtKind::BackwardToes.bit();
    }
    doubts
}

/// From an ankle to the furthest joint below it.
fn toes_of(foot: usize, tree: &JointTree<'_>, body: &PosedBody<'_>) -> Option<DVec3> {
    let ways = tree.descendants(foot).map(|joint| body.at(joint) - body.at(foot));
    ways.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
}
