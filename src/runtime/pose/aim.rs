//! Points a joint at a target, with the turn spread over the joints above it.

use glam::{DQuat, DVec3, Vec3};

use super::storage::Pose;
use super::two_bone::{inverse, point, turn_in_parent};
use super::world_pose::WorldPose;
use crate::math::{arc, widen};
use crate::runtime::error::PoseError;
use crate::runtime::identity::JointIndex;
use crate::runtime::skeleton::Skeleton;

/// One joint of a chain that [aims](WorldPose::aim).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AimJoint {
    joint: JointIndex,
    share: f32,
    limit: f32,
}

impl AimJoint {
    /// A joint that makes this share, from 0 to 1, of the turn that is still needed. The last joint
    /// of a chain usually has 1.
    pub fn new(joint: JointIndex, share: f32) -> Self {
        Self { joint, share, limit: f32::MAX }
    }

    /// Turns the joint by at most this many radians away from the pose that it has.
    #[must_use]
    pub fn with_limit(self, radians: f32) -> Self {
        Self { limit: radians, ..self }
    }
}

impl WorldPose<'_> {
    /// Points the last joint of a chain at a world position, and brings this world pose up to date.
    ///
    /// The chain runs downwards, such as spine, neck, head. `forward` is the direction in the last
    /// joint's own space that is to point at the target. Each joint in turn finds the rotation about
    /// its own origin that would do all that is left, and makes its share of it.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`]; [`PoseError::NotAChain`] if a joint is not below the one before;
    /// [`PoseError::InvalidValue`] if a number is not finite or `forward` is zero.
    pub fn aim(
        &mut self,
        skeleton: Skeleton<'_>,
        pose: &mut Pose<'_>,
        chain: &[AimJoint],
        forward: impl Into<[f32; 3]>,
        target: impl Into<[f32; 3]>,
    ) -> Result<(), PoseError> {
        self.check(skeleton, pose)?;
        let (forward, target) =
            (Vec3::from(forward.into()).as_dvec3(), Vec3::from(target.into()).as_dvec3());
        let mut above = None;
        for link in chain {
            let joint = skeleton.joint(link.joint).ok_or(PoseError::OtherSkeleton)?;
            if above.replace(joint).is_some_and(|above| !joint.is_below(above)) {
                return Err(PoseError::NotAChain);
            }
        }
        let has_numbers = chain.iter().all(|link| link.share.is_finite() && !link.limit.is_nan());
        if !(has_numbers && target.is_finite() && forward.try_normalize().is_some()) {
            return Err(PoseError::InvalidValue);
        }
        let aimer = above.ok_or(PoseError::NotAChain)?.position();
        for link in chain {
            let into_parent = inverse(self.parent_of(skeleton.parents(), link.joint.get()));
            let pivot = point(self.at(link.joint.get()));
            let eye = into_parent * (point(self.at(aimer)) - pivot);
            let gaze = into_parent * (widen(self.at(aimer)).matrix3 * forward);
            if let Some(turn) = limited_turn(eye, gaze, into_parent * (target - pivot), link) {
                turn_in_parent(pose, link.joint.get(), turn, 1.0);
                self.update_below(skeleton, pose, link.joint)?;
            }
        }
        Ok(())
    }
}

/// Turns the point of the line of sight that is as far from the pivot as the target onto the
/// target. There is no such point if the target is nearer than the eye, and then nothing turns.
fn limited_turn(eye: DVec3, gaze: DVec3, target: DVec3, link: &AimJoint) -> Option<DQuat> {
    let gaze = gaze.try_normalize()?;
    let spare = target.length_squared() - eye.length_squared();
    if spare <= 1e-12 {
        return None;
    }
    let seen = eye + gaze * (libm::sqrt(eye.dot(gaze) * eye.dot(gaze) + spare) - eye.dot(gaze));
    let whole = arc(seen.try_normalize()?, target.try_normalize()?);
    let half_angle =
        libm::atan2(whole.xyz().length(), whole.w) * f64::from(link.share.clamp(0.0, 1.0));
    let (sine, cosine) = libm::sincos(half_angle.min(f64::from(link.limit.max(0.0)) / 2.0));
    Some(DQuat::from_vec4((whole.xyz().try_normalize()? * sine).extend(cosine)))
}

#[cfg(test)]
mod tests {
    use core::f64::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn a_joint_makes_its_share_of_the_turn_up_to_its_limit() {
        let link = |share| AimJoint::new(JointIndex::new(0, 0), share);
        for (link, angle) in [
            (link(1.0), FRAC_PI_2),
            (link(0.5), FRAC_PI_2 / 2.0),
            (link(1.0).with_limit(0.25), 0.25),
        ] {
            let turn = limited_turn(DVec3::ZERO, DVec3::X, DVec3::Y * 3.0, &link);
            assert!(
                turn.is_some_and(|turn| turn.abs_diff_eq(DQuat::from_rotation_z(angle), 1e-12))
            );
        }
        assert_eq!(limited_turn(DVec3::X * 2.0, DVec3::X, DVec3::Y, &link(1.0)), None);
    }
}
