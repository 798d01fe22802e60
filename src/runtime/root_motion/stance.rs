//! Where a character stands on the ground, and which way it heads.

use core::f64::consts::TAU;

use glam::{DAffine3, DQuat, DVec2, DVec3};

use super::step::RootMotion;
use crate::math::{UpAxis, rotation_axes};
use crate::runtime::skeleton::Joint;

/// A smaller turn, in radians, is too small to divide by.
const NO_TURN: f64 = 1e-9;

/// A carrier that rests further from the origin than this share of the skeleton's size was only
/// left there, as by the first frame of a capture.
const MOST_ANCHOR_DISTANCE: f64 = 0.5;

/// A place and a heading, or the step that leads there from the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stance {
    /// Along the two axes of the ground, then up. See [`to_ground`].
    pub position: DVec3,
    /// In radians about the up axis.
    pub heading: f64,
}

impl Stance {
    /// This step, followed by another along the axes that this one leads to.
    #[inline]
    pub(crate) fn then(self, next: Self) -> Self {
        Self {
            position: self.position + turned(next.position, self.heading),
            heading: self.heading + next.heading,
        }
    }

    /// The step that leads from here to a later stance.
    #[inline]
    pub(crate) fn until(self, later: Self) -> Self {
        Self {
            position: turned(later.position - self.position, -self.heading),
            heading: later.heading - self.heading,
        }
    }

    /// Each number times a factor. For small steps that is a share of the step.
    #[inline]
    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { position: self.position * factor, heading: self.heading * factor }
    }

    /// Each number's sum.
    #[inline]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self { position: self.position + other.position, heading: self.heading + other.heading }
    }

    /// This step made any number of times in a row, which need not be whole.
    ///
    /// Equal steps with a turn lie on a circle. The chord of `count` of them is turned against the
    /// first by half of the added turn, and the chords' lengths go with the sine of half the angle.
    #[inline]
    pub(crate) fn repeated(self, count: f64) -> Self {
        if self.heading == 0.0 {
            return self.scaled(count);
        }
        let half = self.heading / 2.0;
        let sine = libm::sin(half);
        if sine.abs() < NO_TURN {
            return self.scaled(count);
        }
        let chord = turned(self.position, half * (count - 1.0)) * (libm::sin(half * count) / sine);
        Self { position: chord.with_z(self.position.z * count), heading: self.heading * count }
    }

    /// The step of the origin, if a pivot makes this step.
    #[inline]
    pub(crate) fn about(self, pivot: DVec3) -> Self {
        Self { position: self.position + pivot - turned(pivot, self.heading), ..self }
    }

    /// The turn about the origin, then the shift, in the rig's own axes.
    pub(crate) fn to_affine(self, up: UpAxis) -> DAffine3 {
        let matrix3 = rotation_axes(turn_about(up, self.heading));
        DAffine3 { matrix3, translation: from_ground(up, self.position) }
    }

    /// The step in the rig's own axes.
    #[inline]
    pub(crate) fn to_motion(self, up: UpAxis) -> RootMotion {
        let rotation = turn_about(up, self.heading);
        let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
        let translation = from_ground(up, self.position).as_vec3();
        RootMotion { translation, rotation: rotation.as_quat() }
    }
}

/// Where on the ground a carrier stands while its clip plays on the spot: at its place in the rest pose.
#[inline]
pub(crate) fn anchor_of(carrier: Option<Joint<'_>>, up: UpAxis, size: f64) -> DVec3 {
    let rest = carrier.map(|carrier| carrier.world_matrix().w_axis.truncate().as_dvec3());
    let rest = to_ground(up, rest.unwrap_or_default()).with_z(0.0);
    let reach = MOST_ANCHOR_DISTANCE * size;
    if rest.length_squared() <= reach * reach { rest } else { DVec3::ZERO }
}

/// Reorders a vector's numbers so that the one along the up axis comes last. The axes stay right-handed.
#[inline]
pub(crate) fn to_ground(up: UpAxis, DVec3 { x, y, z }: DVec3) -> DVec3 {
    match up {
        UpAxis::X => DVec3::new(y, z, x),
        UpAxis::Y => DVec3::new(z, x, y),
        UpAxis::Z => DVec3::new(x, y, z),
    }
}

/// Undoes [`to_ground`], which is back at the start after three times.
#[inline]
pub(crate) fn from_ground(up: UpAxis, vector: DVec3) -> DVec3 {
    to_ground(up, to_ground(up, vector))
}

/// A point on the ground, from the two numbers that a blob stores.
#[inline]
pub(crate) fn on_ground([x, y]: [f32; 2]) -> DVec3 {
    DVec3::new(x.into(), y.into(), 0.0)
}

/// A vector in the ground's axes, turned about the up axis.
#[inline]
pub(crate) fn turned(vector: DVec3, radians: f64) -> DVec3 {
    if radians == 0.0 {
        return vector;
    }
    let (sin, cos) = libm::sincos(radians);
    DVec2::new(cos, sin).rotate(vector.truncate()).extend(vector.z)
}

#[inline]
pub(crate) fn turn_about(up: UpAxis, radians: f64) -> DQuat {
    if radians == 0.0 {
        return DQuat::IDENTITY;
    }
    let (sin, cos) = libm::sincos(radians / 2.0);
    DQuat::from_vec4(from_ground(up, DVec3::Z * sin).extend(cos))
}

/// The angle that means the same as this one, and is at most half a turn from `near`.
#[inline]
pub(crate) fn nearest_angle(radians: f64, near: f64) -> f64 {
    radians - TAU * libm::round((radians - near) / TAU)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeating_a_step_is_making_it_again_and_again() {
        for heading in [0.0, 0.3, TAU / 4.0, -TAU / 2.0, TAU] {
            let step = Stance { position: DVec3::new(1.0, 0.5, 0.25), heading };
            let mut walked = Stance::default();
            for count in 0..9 {
                let count = f64::from(count);
                assert!(step.repeated(count).position.abs_diff_eq(walked.position, 1e-9));
                assert!(walked.then(step.repeated(-count)).position.length() < 1e-9);
                walked = walked.then(step);
            }
        }
    }

    #[test]
    fn a_heading_turns_about_each_up_axis_as_its_quaternion_does() {
        let vector = DVec3::new(1.0, 2.0, 3.0);
        for up in UpAxis::ALL {
            assert_eq!(from_ground(up, DVec3::Z), up.direction());
            let on_the_ground = from_ground(up, turned(to_ground(up, vector), 0.7));
            assert!(on_the_ground.abs_diff_eq(turn_about(up, 0.7) * vector, 1e-12));
        }
    }
}
