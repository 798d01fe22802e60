//! From ufbx's numbers and names to the model's.

use std::sync::Arc;

use glam::DAffine3;

use crate::diagnostic::limits;

pub(super) fn xyz(vector: ufbx::Vec3) -> [f64; 3] {
    [vector.x, vector.y, vector.z]
}

pub(super) fn xyzw(rotation: ufbx::Quat) -> [f64; 4] {
    [rotation.x, rotation.y, rotation.z, rotation.w]
}

pub(super) fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array_2d(&[
        [m.m00, m.m10, m.m20],
        [m.m01, m.m11, m.m21],
        [m.m02, m.m12, m.m22],
        [m.m03, m.m13, m.m23],
    ])
}

pub(super) fn fits_f32(number: f64) -> bool {
    (number as f32).is_finite()
}

/// NaN is how the model marks a broken number.
pub(super) fn single_or_nan(number: f64) -> f32 {
    if fits_f32(number) { number as f32 } else { f32::NAN }
}

/// The name of anything but a joint, cut to the limit.
pub(super) fn short_name(name: &str) -> Arc<str> {
    name[..name.floor_char_boundary(limits::NAME_BYTES.most)].into()
}
