//! Describes a humanoid. The baker stores the result, and a blob without one is described on demand.
//!
//! 1. `bind_pose` puts all skins into one pose. `names` and `limbs` find the arms and legs in it.
//! 2. `neutral` looks for a pose that stands.
//! 3. `trunk` and `extremities` find the other parts, and `carriers` what each joint moves with.
//! 4. `axes`, `frames` and `roles` look at the rest pose, and then at the clips' frames.
//!
//! Lengths are compared in **legs**, which are thigh plus shin, and angles are in degrees.
#![allow(clippy::indexing_slicing, reason = "each index is a joint of the one skeleton")]

mod axes;
mod bind_pose;
mod carriers;
mod extremities;
mod frames;
mod limb_search;
mod limbs;
mod names;
mod neutral;
mod posed;
mod roles;
mod steps;
mod tree;
mod trunk;

#[cfg(feature = "bake")]
pub(crate) use steps::describe;
pub(crate) use steps::{Corrections, OwnedDescription, describe_skeleton, guess};
