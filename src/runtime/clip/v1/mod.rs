//! Plays clips of section version 1, in which each track has keys of its own.
//!
//! Only old blobs have them, so there is portable code alone.

pub(crate) mod playhead;
pub(crate) mod tables;
