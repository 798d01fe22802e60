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
