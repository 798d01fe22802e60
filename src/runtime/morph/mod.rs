//! Morph targets: a rig's weights, the tracks that drive them, and the shapes that they blend.

mod player;
pub(crate) mod targets;
pub(crate) mod tracks;
pub(crate) mod weights;
