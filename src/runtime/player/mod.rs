//! Plays, fades and layers clips over time.

pub(crate) mod clip_set;
pub(crate) mod frame;
pub(crate) mod layer;
pub(crate) mod play;
