//! Bends a leg a little, so that its ankle comes nearer to a place.

use glam::{DAffine3, DQuat, DVec3};

use crate::math::{arc, rotate, rotation_axes};
use crate::runtime::humanoid::figure::{angle, level};

/// No bone is turned further. With more, limbs stray visibly from the source's.
const MOST_DEGREES: f64 = 12.0;
/// A straight leg bends as if its knee stood this share of the thigh's length forward.
const KNEECAP: f64 = 0.02;

/// What becomes of the thigh, the shin and the foot, as changes in world space. The knee stays in
/// its plane, and the foot keeps its turn. `kneecap` is the direction in which the knee bends.
pub(super) fn bend([hip, knee, ankle]: [DVec3; 3], kneecap: DVec3, shift: DVec3) -> [DAffine3; 3] {
    let (upper, lower) = (knee - hip, ankle - knee);
    let (thigh, shin) = (upper.length(), lower.length());
    let goal = upper + lower + shift;
    let (Some(from), Some(to)) = ((upper + lower).try_normalize(), goal.try_normalize()) else {
        return [DAffine3::IDENTITY; 3];
    };
    let outwards = level(upper + KNEECAP * thigh * kneecap, from).normalize_or_zero();
    let reach = goal.length().max((thigh - shin).abs() + 1e-6 * thigh).min(thigh + shin);
    let along = (thigh * thigh - shin * shin + reach * reach) / (2.0 * reach);
    let aside = (thigh * thigh - along * along).max(0.0).sqrt();
    let new_upper = to * along + rotate(arc(from, to), outwards) * aside;
    let bones = [(upper, new_upper), (lower, to * reach - new_upper)];

    let degrees = bones.iter().map(|&(old, new)| angle(old, new)).fold(MOST_DEGREES, f64::max);
    let [thigh_turn, shin_turn] = bones.map(|(old, new)| {
        match (old.try_normalize(), old.lerp(new, MOST_DEGREES / degrees).try_normalize()) {
            (Some(old), Some(new)) => arc(old, new),
            _ => DQuat::IDENTITY,
        }
    });
    let new_knee = hip + rotate(thigh_turn, upper);
    let new_ankle = new_knee + rotate(shin_turn, lower);
    let turned = |turn, old: DVec3, new: DVec3| {
        DAffine3::from_mat3_translation(rotation_axes(turn), new - rotate(turn, old))
    };
    [
        turned(thigh_turn, hip, hip),
        turned(shin_turn, knee, new_knee),
        DAffine3::from_translation(new_ankle - ankle),
    ]
}
