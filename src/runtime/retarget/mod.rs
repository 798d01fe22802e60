//! Plays one rig's clips on another rig's skeleton.

pub(crate) mod binding;
mod names;
