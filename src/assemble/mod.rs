//! Adds to a body's model what its options take from elsewhere: clips, outfits and sockets.
//!
//! Another file comes in as a rig, and the runtime plays it on the body's rig. So the baker and a
//! game share one matching and one transfer.

pub(crate) mod clips;
mod facing;
pub(crate) mod frames;
mod knee;
pub(crate) mod names;
pub(crate) mod outfit;
mod outfit_bind;
pub(crate) mod outfit_fit;
pub(crate) mod outfit_geometry;
mod planting;
pub(crate) mod sockets;
