//! The local transforms of a skeleton's joints: storing, editing and blending them.

pub(crate) mod blend;
mod edit;
pub(crate) mod rest;
pub(crate) mod storage;
mod world;
