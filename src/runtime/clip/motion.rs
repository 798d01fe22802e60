//! How far a clip carries a joint between two times.

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};

use super::{Clip, Playback, Playhead};
use crate::runtime::parts::{Parts, rotation_axes};
use crate::runtime::{Joint, JointIndex, PoseError};

/// The movement of a joint in the rig's space, for driving a character through the game's world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RootMotion {
    /// The joint's later position minus its earlier one.
    pub translation: Vec3,
    /// The turn that takes the joint's earlier orientation to its later one.
    pub rotation: Quat,
}

/// A position and an orientation in the rig's space.
#[derive(Clone, Copy)]
struct Placement(DVec3, DQuat);

impl Placement {
    const IDENTITY: Self = Self(DVec3::ZERO, DQuat::IDENTITY);

    fn then(self, outer: Self) -> Self {
        Self(outer.0 + rotation_axes(outer.1) * self.0, outer.1 * self.1)
    }

    fn inverse(self) -> Self {
        let back = self.1.conjugate();
        Self(-(rotation_axes(back) * self.0), back)
    }

    /// This movement made `count` times in a row, by squaring.
    fn repeated(self, count: i64) -> Self {
        let mut step = if count < 0 { self.inverse() } else { self };
        let (mut total, mut left) = (Self::IDENTITY, count.unsigned_abs());
        while left != 0 {
            if left & 1 != 0 {
                total = total.then(step);
            }
            step = step.then(step);
            step.1 /= step.1.length();
            left >>= 1;
        }
        total
    }
}

impl Clip<'_> {
    /// How `joint` moves from time `from` to time `to`, with its ancestors' motion included.
    ///
    /// With [`Playback::Loop`], pass times as they run on, not wrapped: every loop continues from
    /// where the one before it ended, so nothing jumps back at the loop point. The result is in
    /// the rig's space during the loop that `from` lies in. `to` may be earlier than `from`.
    pub fn root_motion(
        self,
        joint: JointIndex,
        from: f32,
        to: f32,
        playback: Playback,
    ) -> Result<RootMotion, PoseError> {
        let joint = self.skeleton.joint(joint).ok_or(PoseError::OtherSkeleton)?;
        let ((from_loop, from), (to_loop, to)) =
            (self.wrap(from, playback), self.wrap(to, playback));
        let (earlier, mut later) = (self.placement(joint, from), self.placement(joint, to));
        if from_loop != to_loop {
            let cycle =
                self.placement(joint, 0.0).inverse().then(self.placement(joint, self.duration()));
            later = later.then(cycle.repeated(to_loop.saturating_sub(from_loop)));
        }
        let rotation = later.1 * earlier.1.conjugate();
        let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
        Ok(RootMotion {
            translation: (later.0 - earlier.0).as_vec3(),
            rotation: rotation.as_quat(),
        })
    }

    fn placement(self, joint: Joint<'_>, time: f32) -> Placement {
        let playhead = Playhead::new(self, time);
        let (mut world, mut rest) = (DAffine3::IDENTITY, DMat3::IDENTITY);
        for joint in core::iter::successors(Some(joint), |joint| joint.parent()) {
            let position = joint.index().get();
            let mut parts = self.skeleton.rest_parts(position);
            rest = Parts::from_f32(parts).to_affine().matrix3 * rest;
            playhead.values(
                |joint| joint == position,
                |_, part, value| {
                    parts.iter_mut().skip(part as usize).take(1).for_each(|p| *p = value)
                },
            );
            world = Parts::from_f32(parts).to_affine() * world;
        }
        // Staying near the rest pose mirrors the same axis at every time.
        let rest = Parts::from_affine(&DAffine3::from_mat3(rest), &Parts::IDENTITY);
        let parts = Parts::from_affine(&world, &rest);
        Placement(parts.translation, parts.rotation)
    }
}
