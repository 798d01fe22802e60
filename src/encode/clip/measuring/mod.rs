//! Finds how far a packed segment is from the curves, in world space.

pub(super) mod instants;
pub(super) mod playback;
pub(super) mod truth;
mod unfused;
