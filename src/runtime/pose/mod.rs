//! The local transforms of a skeleton's joints: storing, editing and blending them.

mod blend;
mod edit;
pub(crate) mod layer;
pub(crate) mod mixing;
pub(crate) mod rest;
pub(crate) mod storage;
mod world;
