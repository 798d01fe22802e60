//! Channels, their curves and targets, and clips.

pub(crate) mod channels;
pub(crate) mod clips;
mod infinity;
pub(crate) mod matrix_parts;
pub(crate) mod parts;
mod sampler;
mod takes;
pub(crate) mod target;
pub(crate) mod weights;
