//! Meshes and materials.
//!
//! Each geometry, effect and list of weights is parsed on its own. A fault in one costs only what
//! needs it, and never the skeleton.

mod applied_keys;
mod geometry;
mod inputs;
mod library;
pub(super) mod material;
pub(crate) mod morphs;
pub(crate) mod placements;
mod values;
mod visibility;
mod weights;
