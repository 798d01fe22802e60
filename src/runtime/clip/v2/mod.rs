//! Plays clips of section version 2, in which eight tracks share their key times.

pub(crate) mod clip;
pub(crate) mod group;
pub(crate) mod segment;
