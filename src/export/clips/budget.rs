//! The error bound in metres, and how far each node's error carries.

use glam::{DAffine3, DVec3};

use crate::export::tree::GlbTree;
use crate::options::Options;

/// A source is read losslessly, which takes up to a tenth of the default bound.
const KEYING_SHARE: f64 = 0.9;
/// In metres. A skeleton below this size is a point.
const LEAST_SIZE: f64 = 1e-6;

pub(super) struct NodeBudget {
    pub share_of_size: f64,
    /// In world space. It is 0 without a skeleton, whose size would give it.
    pub distance: f64,
    pub radians: f64,
    /// For each node, how far its descendants can be from it.
    pub reaches: Vec<f64>,
    /// For each node, how much its parent's matrix can lengthen its translation.
    magnifications: Vec<f64>,
    pub rest_worlds: Vec<DAffine3>,
}

impl NodeBudget {
    pub(super) fn new(tree: &GlbTree, options: &Options) -> Self {
        let rest_worlds = tree.rest_worlds();
        let mut reaches = vec![0.0_f64; tree.nodes.len()];
        let mut magnifications = vec![1.0; tree.nodes.len()];
        for (number, node) in tree.nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                let bone =
                    rest_worlds[number].translation.distance(rest_worlds[parent].translation);
                reaches[parent] = reaches[parent].max(bone + reaches[number]);
                magnifications[number] = longest_axis(&rest_worlds[parent]);
            }
        }
        let bones = rest_worlds.iter().zip(&tree.nodes).filter(|(_, node)| node.is_bone);
        let (low, high) = bones
            .fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(low, high), (world, _)| {
                (low.min(world.translation), high.max(world.translation))
            });
        let size = Some((high - low).max_element()).filter(|&size| size > LEAST_SIZE);
        let share_of_size = options.share_of_size() * KEYING_SHARE;
        Self {
            share_of_size,
            distance: size.unwrap_or(0.0) * share_of_size,
            radians: options.bound_radians() * KEYING_SHARE,
            reaches,
            magnifications,
            rest_worlds,
        }
    }

    /// How far a node's translation, and in radians its axes, may be off if no other node's are.
    /// `distance` is the bound in world space.
    pub(super) fn alone(&self, node: usize, distance: f64) -> [f64; 2] {
        let shift = distance / self.magnifications[node].max(f64::MIN_POSITIVE);
        [shift, self.radians.min(distance / self.reaches[node].max(f64::MIN_POSITIVE))]
    }
}

pub(super) fn longest_axis(matrix: &DAffine3) -> f64 {
    let squares = [0, 1, 2].map(|axis| matrix.matrix3.col(axis).length_squared());
    DVec3::from(squares).max_element().sqrt()
}
