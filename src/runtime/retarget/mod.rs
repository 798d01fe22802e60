//! Plays one rig's clips on another rig's skeleton.

mod axes;
pub(crate) mod binding;
mod bound_sample;
mod names;
