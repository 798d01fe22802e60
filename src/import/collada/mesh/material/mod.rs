//! From COLLADA's materials, effects and images to the model's material.
//!
//! An effect is read once, into values that may refer to its parameters. Each material then sets
//! some of those parameters, and `shading` turns the result into glTF's terms.

pub(super) mod effect;
pub(crate) mod images;
pub(super) mod list;
mod parameters;
mod sampling;
mod shading;
mod transparency;
