//! Plays one rig's clips on another rig's skeleton.
//!
//! A `Binding` is for two exports of one body, and a `Retargeter` for two different bodies.
//! A retargeter pairs them `by_parts` or `by_names`. `schedule` then completes the `plan`, and each
//! frame copies most rotations and `solve`s the others.
//!
//! Setting either up runs once, so its helpers are `#[inline(never)]`, to keep games small.

mod axes;
pub(crate) mod binding;
mod bound_sample;
mod by_names;
mod by_parts;
mod correction;
mod mapped_rest;
mod matching;
pub(crate) mod names;
mod pairing;
mod plan;
pub(crate) mod reference_pose;
pub(crate) mod retargeter;
mod schedule;
mod solve;
mod sort;
mod source_pose;
pub(crate) mod spaces;
