//! One pose of a humanoid, seen through its parts, and the geometry that goes with it.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::description::Parts;
use super::part::{BodyPart, BodySide};
use crate::math::proper_rotation;

/// A direction within these degrees of an axis is meant to be that axis.
pub(crate) const ON_AXIS: f64 = 20.0;

/// In degrees.
#[inline(never)]
pub(crate) fn angle(a: DVec3, b: DVec3) -> f64 {
    libm::atan2(a.cross(b).length(), a.dot(b)).to_degrees()
}

pub(crate) fn nearest_axis(vector: DVec3) -> DVec3 {
    let axis = DVec3::AXES.get(vector.abs().max_position()).copied().unwrap_or(DVec3::Y);
    if vector.dot(axis) < 0.0 { -axis + 0.0 } else { axis }
}

/// A vector without its part along `up`, which has unit length.
pub(crate) fn level(vector: DVec3, up: DVec3) -> DVec3 {
    vector - up * vector.dot(up)
}

/// The axes whose Y is along `y`, and whose X is as near to `x` as can be.
#[inline(never)]
pub(crate) fn basis(y: DVec3, x: DVec3) -> DMat3 {
    let y = y.normalize_or_zero();
    let z = x.cross(y).normalize_or_zero();
    DMat3::from_cols(y.cross(z), y, z)
}

/// Each joint's world matrix.
pub(crate) type Worlds<'w> = &'w dyn Fn(usize) -> DAffine3;

/// The main points of a pose.
#[derive(Clone, Copy)]
pub(crate) struct BodyPoints {
    /// Each has the left one first.
    pub thighs: [DVec3; 2],
    pub knees: [DVec3; 2],
    pub ankles: [DVec3; 2],
    pub arms: [DVec3; 2],
}

impl BodyPoints {
    /// A leg without a foot has its ankle as far below the knee as that is below the hip.
    #[inline(never)]
    pub(crate) fn of(parts: &Parts, world: Worlds<'_>) -> Self {
        let at = |part| parts.get(part).map(|joint| world(joint).translation);
        let both = |part: fn(BodySide) -> BodyPart| {
            BodySide::BOTH.map(|side| at(part(side)).unwrap_or_default())
        };
        let ankles = BodySide::BOTH.map(|side| {
            let beyond = || Some(2.0 * at(BodyPart::Shin(side))? - at(BodyPart::Thigh(side))?);
            at(BodyPart::Foot(side)).or_else(beyond).unwrap_or_default()
        });
        let [thighs, knees, arms] = [BodyPart::Thigh, BodyPart::Shin, BodyPart::UpperArm].map(both);
        Self { thighs, knees, ankles, arms }
    }

    pub(crate) fn shoulders(&self) -> DVec3 {
        middle(self.arms)
    }

    /// Thigh plus shin, as the mean of both legs.
    pub(crate) fn leg_length(&self) -> f64 {
        let legs = self.thighs.iter().zip(self.knees).zip(self.ankles);
        legs.map(|((thigh, knee), ankle)| thigh.distance(knee) + knee.distance(ankle)).sum::<f64>()
            / 2.0
    }

    /// From the ankles to the shoulders.
    pub(crate) fn upright(&self) -> DVec3 {
        (self.shoulders() - middle(self.ankles)).normalize_or_zero()
    }

    /// From the space of a standing pose into figure space.
    pub(crate) fn own_axes(&self) -> DMat3 {
        let snapped = |vector: DVec3| {
            let axis = nearest_axis(vector);
            if angle(vector, axis) < ON_AXIS { axis } else { vector.normalize_or_zero() }
        };
        let up = snapped(self.upright());
        basis(up, snapped(level(leftwards(self.thighs) + leftwards(self.arms), up))).transpose()
    }
}

pub(crate) fn middle([left, right]: [DVec3; 2]) -> DVec3 {
    left.midpoint(right)
}

/// The direction from the right one of a pair to the left one.
pub(crate) fn leftwards([left, right]: [DVec3; 2]) -> DVec3 {
    (left - right).normalize_or_zero()
}

/// A joint's rotation. If it is mirrored, that of its reversed axes.
#[inline(never)]
pub(crate) fn turn_of(world: Worlds<'_>, joint: usize) -> DQuat {
    proper_rotation(world(joint).matrix3)
}
