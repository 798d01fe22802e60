//! Turns samples into segments, with as few keys and bits as a share of the bound allows.

mod bundle;
pub(super) mod frames;
mod groups;
pub(super) mod segment;
pub(super) mod tracks;
