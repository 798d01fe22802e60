//! Transforms, matrices and axes. The runtime and the baker share them.
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod affine;
mod axis;
pub(crate) mod columns;
mod decomposed;
mod matrix;
mod quaternion;
mod transform;

pub(crate) use affine::{
    affine_product, compose, inverse_axes, invert, narrow, rotation_axes, widen,
};
pub use axis::UpAxis;
#[cfg(feature = "bake")]
pub(crate) use decomposed::REGULAR;
pub(crate) use decomposed::{Component, Decomposed, affine_of, proper_rotation};
pub(crate) use matrix::{Columns, to_mat4};
pub use matrix::{Matrix, Rows3x4};
pub(crate) use quaternion::{
    arc, arc_or, quaternion_product, rotate, rotate_f32, rotation_angle, unit_quaternion,
};
pub use transform::Transform;
