//! Adds to a body's model what its options take from elsewhere: clips and sockets.
//!
//! Another file comes in as a rig, and the runtime plays it on the body's rig. So the baker and a
//! game share one matching and one transfer.

pub(crate) mod clips;
mod facing;
pub(crate) mod frames;
mod knee;
pub(crate) mod names;
mod planting;
pub(crate) mod sockets;
