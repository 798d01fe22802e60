//! Meshes and materials.
//!
//! Each geometry, effect and list of weights is parsed on its own. A fault in one costs only what
//! needs it, and never the skeleton.

mod effect;
mod geometry;
mod inputs;
mod library;
mod materials;
pub(crate) mod morphs;
pub(crate) mod placements;
mod values;
mod weights;
