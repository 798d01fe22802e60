//! The local transforms of a skeleton's joints: storing, editing and blending them.

pub(crate) mod aim;
mod blend;
mod edit;
pub(crate) mod feet;
pub(crate) mod layer;
pub(crate) mod mixing;
pub(crate) mod rest;
pub(crate) mod storage;
pub(crate) mod two_bone;
mod uneven_limb;
mod world;
pub(crate) mod world_pose;
