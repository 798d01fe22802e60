//! Channels, their curves and targets, and clips.

pub(crate) mod channels;
pub(crate) mod clips;
pub(crate) mod parts;
mod sampler;
pub(crate) mod target;
pub(crate) mod weights;
