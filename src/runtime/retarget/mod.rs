//! Plays one rig's clips on another rig's skeleton.
//!
//! A `Binding` is for two exports of one body, and a `Retargeter` for two different bodies.
//!
//! Setting either up runs once, so its helpers are `#[inline(never)]`, to keep games small.

mod axes;
pub(crate) mod binding;
mod bound_sample;
mod correction;
pub(crate) mod factors;
mod followers;
pub(crate) mod humanoid;
mod mapped_rest;
mod matching;
pub(crate) mod names;
mod offsets;
pub(crate) mod reference_pose;
pub(crate) mod retargeter;
mod sort;
pub(crate) mod spaces;
pub(crate) mod verdict;
