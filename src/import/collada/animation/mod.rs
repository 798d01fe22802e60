//! Channels, their curves and targets, and clips.

pub(crate) mod channels;
pub(crate) mod clips;
mod sampler;
pub(crate) mod target;
