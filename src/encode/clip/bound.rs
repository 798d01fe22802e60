//! The error bound: what the options ask for, and what that is in a rig's units.

use glam::DVec3;

use crate::encode::skeleton::OrderedSkeleton;
use crate::model::Model;
use crate::options::{DEFAULT_DEGREES, DEFAULT_PERCENT, Options};

/// A clip from another file spends this share of the bound on being sampled anew, and a tenth of
/// the default bound on being read losslessly. Compression gets what is left.
pub(crate) const RESAMPLING_SHARE: f64 = 0.2;
const ADDED_COMPRESSION_SHARE: f64 = 0.7;
/// A rig that is smaller than this share of its travel is a point, and its travel is its size.
const LEAST_SIZE: f64 = 1e-5;
/// In a rig without typed joints, a top node this many sizes from the others only places them.
const FAR: f64 = 2.0;

/// An error in world space: a distance, and an angle in radians.
#[derive(Clone, Copy, Default)]
pub(crate) struct WorldError {
    pub position: f64,
    pub angle: f64,
}

impl WorldError {
    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { position: self.position * factor, angle: self.angle * factor }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { position: self.position + other.position, angle: self.angle + other.angle }
    }

    pub(crate) fn max(self, other: Self) -> Self {
        Self { position: self.position.max(other.position), angle: self.angle.max(other.angle) }
    }

    pub(crate) fn ratio_to(self, bound: Self) -> f64 {
        (self.position / bound.position).max(self.angle / bound.angle)
    }
}

/// What the options ask for.
pub(crate) struct ErrorBound {
    share_of_size: f64,
    pub angle: f64,
    rest_size: f64,
    pub is_lossless: bool,
}

impl ErrorBound {
    pub(crate) fn new(options: &Options, model: &Model, skeleton: &OrderedSkeleton<'_>) -> Self {
        let is_lossless = options.lossless == Some(true);
        Self {
            share_of_size: options.share_of_size(),
            angle: options.bound_radians(),
            rest_size: rest_size(model, skeleton),
            is_lossless,
        }
    }

    pub(crate) fn for_added_clips(&self) -> Self {
        let [share_of_size, angle] =
            [self.share_of_size, self.angle].map(|it| it * ADDED_COMPRESSION_SHARE);
        Self { share_of_size, angle, ..*self }
    }

    /// About how many times as many samples a curve needs as it does at the default bound.
    pub(crate) fn density(&self) -> f64 {
        let finer_position = DEFAULT_PERCENT / 100.0 / self.share_of_size;
        finer_position.max(DEFAULT_DEGREES.to_radians() / self.angle).sqrt()
    }

    /// The bound in the rig's units. `travel` is the longest translation that a joint is given.
    pub(crate) fn in_units(&self, travel: f64) -> WorldError {
        let size = [self.rest_size, travel]
            .into_iter()
            .find(|&size| size > travel * LEAST_SIZE && size > 1e-20);
        WorldError { position: size.unwrap_or(1.0) * self.share_of_size, angle: self.angle }
    }
}

/// The longest side of the box around the bones at rest, without the plain nodes above them.
fn rest_size(model: &Model, skeleton: &OrderedSkeleton<'_>) -> f64 {
    let joints = &skeleton.joints;
    let size_of = |points: &mut dyn Iterator<Item = usize>| {
        let grow = |(low, high): (DVec3, DVec3), joint: usize| {
            (low.min(joints[joint].world.translation), high.max(joints[joint].world.translation))
        };
        let (low, high) = points.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), grow);
        (high - low).max_element().max(0.0)
    };
    let mut is_bone: Vec<bool> = joints.iter().map(|joint| joint.source.is_typed_joint).collect();
    for joint in model.skins.iter().flat_map(|skin| &skin.slots).filter_map(|slot| slot.joint) {
        is_bone[skeleton.positions[joint]] = true;
    }
    for (index, joint) in joints.iter().enumerate() {
        is_bone[index] |= joint.parent.is_some_and(|parent| is_bone[parent]);
    }
    let whole = size_of(&mut (0..joints.len()));
    let bones = size_of(&mut (0..joints.len()).filter(|&joint| is_bone[joint]));
    if bones > whole * LEAST_SIZE {
        return bones;
    }
    // Joints are breadth first, so the nodes that only place a character are among the first few.
    let without_top = (1..joints.len().min(8)).map(|skipped| size_of(&mut (skipped..joints.len())));
    without_top
        .into_iter()
        .find(|&size| size * (1.0 + FAR) < whole && size > whole * LEAST_SIZE)
        .unwrap_or(whole)
}
