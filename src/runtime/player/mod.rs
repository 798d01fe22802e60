//! Plays, fades and layers clips over time.
//!
//! A player has layers. A layer has plays, of which one fades in while the others fade out. A play
//! is a `blend_space` of clips. The few of them that count at the layer's parameters are its `voices`.

mod blend_space;
pub(crate) mod clip_set;
pub(crate) mod frame;
pub(crate) mod layer;
mod markers;
pub(crate) mod play;
mod root;
mod stepping;
mod voices;
