//! Moves a posed joint through the rig's space, by changing its local transform.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::stance::{Stance, from_ground, turn_about};
use crate::math::{Decomposed, UpAxis, compose, inverse_axes, invert, rotate};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::skeleton::Joint;

/// Axes that are at right angles and of one length, to within this share, only turn and scale.
const EVEN: f64 = 1e-5;

/// Turns a joint about the rig's up axis by the movement's heading, then shifts it by its position.
#[inline]
pub(super) fn apply(movement: Stance, up: UpAxis, joint: Joint<'_>, blocks: &mut [PoseBlock]) {
    if movement.heading != 0.0 {
        return turn_and_shift(movement, up, joint, blocks);
    }
    shift(from_ground(up, movement.position), joint, blocks);
}

/// Shifts a joint along the rig's own axes.
#[inline(never)]
pub(super) fn shift(shift: DVec3, joint: Joint<'_>, blocks: &mut [PoseBlock]) {
    let parent = block::world(blocks, joint.ancestors().map(Joint::position));
    block::translate(blocks, joint.position(), inverse_axes(parent.matrix3) * shift);
}

#[inline(never)]
fn turn_and_shift(movement: Stance, up: UpAxis, joint: Joint<'_>, blocks: &mut [PoseBlock]) {
    let parent = block::world(blocks, joint.ancestors().map(Joint::position));
    let Some(into_parent) = invert(&parent) else { return };
    let own = Decomposed::from_f32(block::get(blocks, joint.position()));
    let turn = turn_about(up, movement.heading);
    let shift = from_ground(up, movement.position);
    let moved = if is_even(&parent) {
        // The parent sees the same turn, about its own view of the axis.
        let position = rotate(turn, parent.matrix3 * own.translation + parent.translation) + shift;
        let axis = into_parent.matrix3 * turn.xyz() * parent.matrix3.x_axis.length();
        Decomposed {
            translation: into_parent.matrix3 * position + into_parent.translation,
            rotation: DQuat::from_vec4(axis.extend(turn.w)) * own.rotation,
            ..own
        }
    } else {
        let local = [movement.to_affine(up), parent, own.to_affine()]
            .iter()
            .fold(into_parent, |product, next| compose(&product, next));
        Decomposed::from_affine(&local, &own)
    };
    if moved.fits_f32() {
        block::set_all(blocks, joint.position(), moved.to_f32());
    }
}

/// Whether a matrix neither mirrors, shears nor stretches.
fn is_even(matrix: &DAffine3) -> bool {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix.matrix3;
    let size = x.length();
    let is_near =
        |found: DVec3, expected: DVec3| found.abs_diff_eq(expected * size, EVEN * size * size);
    is_near(x.cross(y), z) && is_near(y.cross(z), x) && is_near(z.cross(x), y)
}
