//! The matrix types that callers can hand in and get back.

use bytemuck::Pod;
use glam::Mat4;

/// A 4×4 matrix stored column by column: [`Mat4`], `[f32; 16]` or `[[f32; 4]; 4]`.
///
/// The arrays spare an engine from sharing rigbake's version of glam.
pub trait Matrix: sealed::Sealed {}

impl Matrix for Mat4 {}
impl Matrix for [f32; 16] {}
impl Matrix for [[f32; 4]; 4] {}

mod sealed {
    pub trait Sealed: super::Pod {}

    impl Sealed for super::Mat4 {}
    impl Sealed for [f32; 16] {}
    impl Sealed for [[f32; 4]; 4] {}
}

/// The top three rows of a matrix: 48 bytes, a `mat3x4` in GLSL and WGSL.
pub type Rows3x4 = [[f32; 4]; 3];

/// The form that the kernels work on. It needs no alignment beyond an `f32`'s.
pub(crate) type Columns = [[f32; 4]; 4];

#[inline]
pub(crate) fn to_mat4(matrix: impl Matrix) -> Mat4 {
    bytemuck::cast(matrix)
}
