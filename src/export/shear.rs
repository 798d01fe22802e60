//! Splits a sheared transform into two without shear, since a glTF node has none.
//!
//! Any matrix M is UΣVᵀ, where U and V turn and Σ scales. An outer node takes the translation, U
//! and Σ, and an inner one Vᵀ. V is found by Jacobi's method, which turns pairs of M's columns until
//! all three are at right angles. It starts from the V of the frame before, and each turn is the
//! smallest that serves. So V moves smoothly through a clip.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::math::{Component, Decomposed, rotation_axes};
use crate::runtime::{Playback, Pose, Rig, block};

/// Less shear than this tilts an axis by under 0.06°, and is left out.
const LEAST_SHEAR: f32 = 1e-3;
/// Columns whose cosine is below this are at right angles. It lies above the noise of 32 bits.
const RIGHT_ANGLE: f64 = 1e-6;
/// The method doubles its digits with each sweep.
const MOST_SWEEPS: usize = 8;

/// For each joint, whether it has shear at rest or at a key of any clip.
pub(super) fn sheared_joints(rig: Rig<'_>, key_times: &[Vec<f32>]) -> Vec<bool> {
    let mut pose = Pose::rest(rig.skeleton());
    let mut is_sheared = vec![false; pose.joint_count()];
    let mut mark = |pose: &Pose<'_>| {
        if pose.blocks().iter().any(block::is_sheared) {
            for (joint, mark) in is_sheared.iter_mut().enumerate() {
                let shear = block::get(pose.blocks(), joint)[Component::Shear as usize];
                *mark |= shear.abs().max_element() > LEAST_SHEAR;
            }
        }
    };
    mark(&pose);
    for (clip, times) in rig.clips().zip(key_times) {
        for &time in times {
            clip.sample(time, Playback::Clamp, &mut pose).expect("the pose is of the clip's rig");
            mark(&pose);
        }
    }
    is_sheared
}

/// The outer and the inner transform, each as close to its `near` as it can be.
pub(super) fn split(matrix: &DAffine3, near: [&Decomposed; 2]) -> [Decomposed; 2] {
    let mut turn = near[1].rotation.conjugate();
    let columns = |turn| matrix.matrix3 * rotation_axes(turn);
    for _ in 0..MOST_SWEEPS {
        let before = turn;
        for axis in 0..3 {
            turn *= squaring_turn(columns(turn), axis);
        }
        if turn == before {
            break;
        }
    }
    let turn = turn * turn.length_recip();
    let outer = Decomposed::from_affine(&DAffine3 { matrix3: columns(turn), ..*matrix }, near[0]);
    [
        Decomposed { shear: DVec3::ZERO, ..outer },
        Decomposed { rotation: turn.conjugate(), ..Decomposed::IDENTITY },
    ]
}

/// The smallest turn about an axis that puts the other two columns at right angles.
fn squaring_turn(matrix: DMat3, axis: usize) -> DQuat {
    let [first, second] = [1, 2].map(|step| matrix.col((axis + step) % 3));
    let product = first.dot(second);
    if product.abs() <= RIGHT_ANGLE * first.length() * second.length() {
        return DQuat::IDENTITY;
    }
    let angle =
        libm::atan(2.0 * product / (first.length_squared() - second.length_squared())) / 2.0;
    let (sine, cosine) = libm::sincos(angle / 2.0);
    DQuat::from_vec4((DVec3::AXES[axis] * sine).extend(cosine))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_parts_multiply_to_any_matrix() {
        let rotation = DQuat::from_xyzw(0.5, -0.5, 0.5, 0.5);
        for scale in [[1.0; 3], [2.0, -0.5, 3.0], [1.0, 0.0, 1.0]] {
            for shear in [[0.0; 3], [0.002, 0.0, 0.0], [0.7, -1.5, 0.3]] {
                let [scale, shear] = [scale, shear].map(DVec3::from);
                let matrix =
                    Decomposed { translation: DVec3::X, rotation, scale, shear }.to_affine();
                let [outer, inner] = split(&matrix, [&Decomposed::IDENTITY; 2]);
                assert!(
                    (outer.to_affine() * inner.to_affine()).abs_diff_eq(matrix, 1e-5),
                    "{scale} {shear}"
                );
            }
        }
    }
}
