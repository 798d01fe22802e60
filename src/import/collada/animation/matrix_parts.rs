//! Takes a node's matrix apart, for channels that drive its parts.
//!
//! Blender can write an object's transform as one matrix, and its motion as channels for
//! `location`, `rotationX` and the like. Those name the elements that it would otherwise write.

use glam::{DAffine3, DVec3};

use crate::math::{Decomposed, invert, rotation_axes};
use crate::model::ElementKind::{Matrix, Rotate, Scale, Translate};
use crate::model::{Element, ElementKind, product};

/// The SID and the kind of each part, in the order of the stack.
pub(super) const PARTS: [(&str, ElementKind); 5] = [
    ("location", Translate),
    ("rotationZ", Rotate),
    ("rotationY", Rotate),
    ("rotationX", Rotate),
    ("scale", Scale),
];

/// Where the cosine of the turn about Y is less than this, X and Z turn about one axis.
const GIMBAL_LOCK: f64 = 1e-6;

/// Whether what follows a target's last slash names a part, or a value of one.
pub(super) fn is_named_by(target: &str) -> bool {
    let member = target.rsplit_once('/').unwrap_or_default().1;
    let sid = member.split(['.', '(']).next().unwrap_or_default().trim();
    PARTS.iter().any(|&(part, _)| part == sid)
}

/// Replaces the matrix that ends a stack by the [`PARTS`], whose product is the same.
pub(crate) fn split(stack: &mut Vec<Element>) {
    let Some(matrix) = stack.pop().map(|element| element.matrix()) else { return };
    let decomposed = Decomposed::from_affine(&matrix, &Decomposed::IDENTITY);
    let [x, y, z] = euler_degrees(&decomposed).to_array();
    let parts = [
        Element::new(Translate, &matrix.translation.to_array()),
        Element::new(Rotate, &[0.0, 0.0, 1.0, z]),
        Element::new(Rotate, &[0.0, 1.0, 0.0, y]),
        Element::new(Rotate, &[1.0, 0.0, 0.0, x]),
        Element::new(Scale, &decomposed.scale.to_array()),
    ];
    stack.extend(parts);
    // The parts cannot hold shear, so one more matrix does.
    if let Some(undo_parts) = invert(&product(&parts)) {
        let remainder = DAffine3::from_mat3(undo_parts.matrix3 * matrix.matrix3);
        let rows = glam::DMat4::from(remainder).transpose().to_cols_array();
        stack.push(Element::new(Matrix, &rows));
    }
}

/// The angles of a turn about X, then Y, then Z, which is Blender's default order.
fn euler_degrees(transform: &Decomposed) -> DVec3 {
    let axes = rotation_axes(transform.rotation);
    let cos_y = libm::hypot(axes.x_axis.x, axes.x_axis.y);
    let y = libm::atan2(-axes.x_axis.z, cos_y);
    let (x, z) = if cos_y < GIMBAL_LOCK {
        (libm::atan2(-axes.z_axis.y, axes.y_axis.y), 0.0)
    } else {
        (libm::atan2(axes.y_axis.z, axes.z_axis.z), libm::atan2(axes.x_axis.y, axes.x_axis.x))
    };
    DVec3::new(x, y, z).map(f64::to_degrees)
}
