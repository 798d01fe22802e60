//! Baking, playing and sharing clips.

mod binding;
mod bodies;
mod bound;
mod compression;
mod curves;
mod extrapolation;
mod joint_orders;
mod limbs;
mod odd_curves;
mod playback;
mod retargeting;
mod stacks;
mod timelines;
mod verdict;

use rigbake::OwnedRig;
use rigbake::glam::Vec3;

use crate::support::{assert_within, index, origin, play};

/// Checks where the first clip has the joint `tip`, within the default bound of a rig of size 1.
#[track_caller]
fn assert_tip(rig: &OwnedRig, time: f32, expected: impl Into<Vec3>) {
    assert_within(5e-4, origin(play(rig, 0, time)[index(rig, "tip").get()]), expected);
}

/// The point at this many degrees of the unit circle.
fn around(degrees: f32) -> Vec3 {
    Vec3::new(degrees.to_radians().cos(), degrees.to_radians().sin(), 0.0)
}
