//! Quaternion arithmetic whose last bits are the same on every platform.

use glam::Vec4;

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
