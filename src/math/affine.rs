//! Affine matrices in f64, with none of the glam calls that `glam-assert` makes panic on odd input.

use glam::{DAffine3, DMat3, DMat4, DQuat, Mat4};

use super::columns::rotation_columns;

/// The rotation matrix of a quaternion of any length.
#[inline]
pub(crate) fn rotation_axes(rotation: DQuat) -> DMat3 {
    let twice = 2.0 / rotation.length_squared().max(f64::MIN_POSITIVE);
    let doubled = rotation.xyz() * twice;
    DMat3::from_cols_array_2d(&rotation_columns(rotation.to_array(), doubled.into(), 1.0))
}

/// The matrix in f64, with its last row taken as 0 0 0 1.
#[inline]
pub(crate) fn widen(matrix: Mat4) -> DAffine3 {
    let Mat4 { x_axis, y_axis, z_axis, w_axis } = matrix;
    let [x, y, z, w] = [x_axis, y_axis, z_axis, w_axis].map(|axis| axis.truncate().as_dvec3());
    DAffine3::from_cols(x, y, z, w)
}

/// The product, for code that is seldom run: inlined, each would take some 500 bytes.
#[inline(never)]
pub(crate) fn compose(outer: &DAffine3, inner: &DAffine3) -> DAffine3 {
    *outer * *inner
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

#[inline(never)]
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
    let origin = turn(right.w_axis) + left.w_axis;
    Mat4::from_cols(turn(right.x_axis), turn(right.y_axis), turn(right.z_axis), origin)
}
