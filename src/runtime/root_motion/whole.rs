//! Takes all of a joint's motion as root motion, lean and bob included.

use glam::{DAffine3, DQuat, DVec3};

use super::step::RootMotion;
use crate::math::{Component, Decomposed, invert, rotation_axes, widen};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::driver::Driven;
use crate::runtime::clip::time::Playback;
use crate::runtime::skeleton::Joint;

/// The step from one time to another.
pub(super) fn motion(
    driven: Driven<'_>,
    joint: Joint<'_>,
    times: [f32; 2],
    playback: Playback,
) -> RootMotion {
    let [(from_loop, from), (to_loop, to)] = times.map(|time| driven.clip.wrap(time, playback));
    let at = |time| RigidMove::of(joint, &driven.world(joint, time));
    let start = at(0.0);
    let since_start = |time| start.inverse().then(at(time));
    let mut later = since_start(to);
    if from_loop != to_loop {
        let cycle = since_start(driven.clip.duration());
        later = later.then(cycle.repeated(to_loop.saturating_sub(from_loop)));
    }
    let RigidMove { translation, rotation } = later.then(since_start(from).inverse());
    let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
    RootMotion { translation: translation.as_vec3(), rotation: rotation.as_quat() }
}

/// Gives the joint and its ancestors the translation and rotation that they have at the clip's
/// start. Their scale goes on playing.
pub(super) fn remove(driven: Driven<'_>, joint: Joint<'_>, blocks: &mut [PoseBlock]) {
    let mut is_rescaled = false;
    for link in joint.lineage() {
        let [translation, rotation, scale, _] = driven.local(link, 0.0);
        block::set(blocks, link.position(), Component::Translation, translation);
        block::set(blocks, link.position(), Component::Rotation, rotation);
        let [_, _, posed_scale, _] = block::get(blocks, link.position());
        is_rescaled |= link.position() != joint.position() && posed_scale != scale;
    }
    // An ancestor's scale carries the joint too, and that travel is part of the motion already.
    let parent = || block::world(blocks, joint.ancestors().map(Joint::position));
    if is_rescaled && let Some(back) = invert(&parent()) {
        let local = back.matrix3 * driven.world(joint, 0.0).translation + back.translation;
        block::set(blocks, joint.position(), Component::Translation, local.as_vec3().extend(0.0));
    }
}

/// A position and an orientation in the rig's space.
#[derive(Clone, Copy, Debug)]
struct RigidMove {
    translation: DVec3,
    rotation: DQuat,
}

impl RigidMove {
    const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY };

    fn of(joint: Joint<'_>, world: &DAffine3) -> Self {
        let rest = widen(joint.world_matrix());
        // Staying near the rest pose mirrors the same axis at every time.
        let near = Decomposed::from_affine(&rest, &Decomposed::IDENTITY);
        let Decomposed { translation, rotation, .. } = Decomposed::from_affine(world, &near);
        Self { translation, rotation }
    }

    fn then(self, outer: Self) -> Self {
        let translation = outer.translation + rotation_axes(outer.rotation) * self.translation;
        Self { translation, rotation: outer.rotation * self.rotation }
    }

    fn inverse(self) -> Self {
        let back = self.rotation.conjugate();
        Self { translation: -(rotation_axes(back) * self.translation), rotation: back }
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
            step.rotation /= step.rotation.length();
            left >>= 1;
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeating_a_step_and_a_quarter_turn_walks_round_a_square() {
        let rotation = DQuat::from_rotation_z(core::f64::consts::FRAC_PI_2);
        let step = RigidMove { translation: DVec3::X, rotation };
        let corners = [DVec3::ZERO, DVec3::X, DVec3::new(1.0, 1.0, 0.0), DVec3::Y];
        for (count, corner) in (-8..=1001).zip(corners.into_iter().cycle()) {
            assert!(step.repeated(count).translation.abs_diff_eq(corner, 1e-9), "{count}");
        }
    }
}
