//! Turns a model into the bytes of a blob. No file I/O.
//!
//! Everything is computed in f64 without CPU-dependent instructions and rounded once, so the same
//! model gives the same bytes on every machine.

pub(crate) mod clip;
mod events;
mod footsteps;
mod humanoid;
mod influences;
mod looks;
mod materials;
mod meshes;
mod morphs;
mod neutral_pose;
mod root_motion;
pub(crate) mod sections;
pub(crate) mod skeleton;
mod skins;
mod weight_track;
mod writer;
