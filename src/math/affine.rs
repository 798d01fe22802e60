//! Affine matrices in f64, with none of the glam calls that `glam-assert` makes panic on odd input.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, Mat4};

/// The rotation matrix of a quaternion of any length.
#[inline]
pub(crate) fn rotation_axes(rotation: DQuat) -> DMat3 {
    let [x, y, z, w] = rotation.to_array();
    let twice = 2.0 / rotation.length_squared().max(f64::MIN_POSITIVE);
    let (x2, y2, z2) = (x * twice, y * twice, z * twice);
    DMat3::from_cols(
        DVec3::new(1.0 - (y * y2 + z * z2), x * y2 + w * z2, x * z2 - w * y2),
        DVec3::new(x * y2 - w * z2, 1.0 - (x * x2 + z * z2), y * z2 + w * x2),
        DVec3::new(x * z2 + w * y2, y * z2 - w * x2, 1.0 - (x * x2 + y * y2)),
    )
}

/// The matrix in f64, with its last row taken as 0 0 0 1.
#[inline]
pub(crate) fn widen(matrix: Mat4) -> DAffine3 {
    let Mat4 { x_axis, y_axis, z_axis, w_axis } = matrix;
    let [x, y, z, w] = [x_axis, y_axis, z_axis, w_axis].map(|axis| axis.truncate().as_dvec3());
    DAffine3::from_cols(x, y, z, w)
}

pub(crate) fn narrow(matrix: &DAffine3) -> Mat4 {
    DMat4::from(*matrix).as_mat4()
}

/// It is not finite if the axes are collapsed.
#[inline]
pub(crate) fn inverse_axes(DMat3 { x_axis, y_axis, z_axis }: DMat3) -> DMat3 {
    let rows = DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
    rows.transpose() * rows.z_axis.dot(z_axis).recip()
}

pub(crate) fn invert(matrix: &DAffine3) -> Option<DAffine3> {
    let matrix3 = inverse_axes(matrix.matrix3);
    let inverse = DAffine3 { matrix3, translation: -(matrix3 * matrix.translation) };
    narrow(&inverse).is_finite().then_some(inverse)
}

/// The product of two matrices whose last rows are 0 0 0 1, with the same bits on every platform.
#[inline]
pub(crate) fn affine_product(left: &Mat4, right: &Mat4) -> Mat4 {
    let turn = |column: glam::Vec4| {
        left.x_axis * column.x + left.y_axis * column.y + left.z_axis * column.z
    };
    Mat4::from_cols(
        turn(right.x_axis),
        turn(right.y_axis),
        turn(right.z_axis),
        turn(right.w_axis) + left.w_axis,
    )
}
