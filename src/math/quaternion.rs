//! Quaternion arithmetic whose last bits are the same on every platform.

use glam::{DQuat, DVec3, DVec4, Vec3, Vec4};

/// The rotation `b`, then `a`. glam's product adds in an order that depends on its back end.
#[inline]
pub(crate) fn quaternion_product(a: Vec4, b: Vec4) -> Vec4 {
    Vec4::new(
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
    )
}

/// Gives a quaternion unit length. One that has it keeps its bits.
#[inline]
pub(crate) fn unit_quaternion(rotation: Vec4) -> Vec4 {
    let [x, y, z, w] = (rotation * rotation).to_array();
    let squared = x + y + z + w;
    if (squared - 1.0).abs() < 1e-6 {
        rotation
    } else {
        rotation * Vec4::splat(squared.max(f32::MIN_POSITIVE)).sqrt().recip()
    }
}

/// The shortest rotation from one unit vector to another. For opposite ones it is half a turn about
/// `axis`, which must be a unit vector across them.
#[inline]
pub(crate) fn arc_or(from: DVec3, to: DVec3, axis: DVec3) -> DQuat {
    let w = 1.0 + from.dot(to);
    let turn = if w < 1e-12 { axis.extend(0.0) } else { from.cross(to).extend(w) };
    DQuat::from_vec4(turn * turn.length_recip())
}

pub(crate) fn arc(from: DVec3, to: DVec3) -> DQuat {
    let other = if from.x.abs() < 0.9 { DVec3::X } else { DVec3::Y };
    arc_or(from, to, from.cross(other).normalize_or_zero())
}

/// The angle between two unit quaternions, in radians. Chords keep small angles exact.
#[inline(never)]
pub(crate) fn rotation_angle(a: DVec4, b: DVec4) -> f64 {
    let (apart, together) = ((a - b).length(), (a + b).length());
    4.0 * libm::atan2(apart.min(together), apart.max(together))
}

/// Unlike glam's product, this does not panic under `glam-assert` if the numbers are not finite.
#[inline]
pub(crate) fn rotate(rotation: DQuat, vector: DVec3) -> DVec3 {
    let twice = 2.0 * rotation.xyz().cross(vector);
    vector + twice * rotation.w + rotation.xyz().cross(twice)
}

/// The same in f32.
#[inline]
pub(crate) fn rotate_f32(rotation: Vec4, vector: Vec3) -> Vec3 {
    let twice = 2.0 * rotation.truncate().cross(vector);
    vector + twice * rotation.w + rotation.truncate().cross(twice)
}
