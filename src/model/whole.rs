//! The model itself, and posing it.

use glam::DAffine3;

use super::animation::{Channel, RawClip};
use super::element::{Element, ElementKind, product};
use super::mesh::RawMeshes;
use super::skeleton::{DeclaredHumanoid, RawJoint, RawSkin};
use super::space::SpaceChange;
use crate::math::UpAxis;

#[derive(Default)]
pub(crate) struct Model {
    pub up_axis: UpAxis,
    pub meters_per_unit: f64,
    /// From the space of the stacks and curves, which keep the source's numbers, to the model's.
    pub space: SpaceChange,
    /// A parent precedes its children, and siblings keep the source's order.
    pub joints: Vec<RawJoint>,
    /// The copies of an instanced node share one stack, so a channel moves them all.
    pub stacks: Vec<Vec<Element>>,
    /// Where a run of stacks starts, one per joint, whose only element is its whole local matrix in
    /// the model's space. The clips of other files drive those.
    pub added_stacks: Option<usize>,
    /// Each joint's local matrix at rest, in the model's space, if that is not its stack's product.
    pub replaced_rest_pose: Option<Vec<DAffine3>>,
    pub skins: Vec<RawSkin>,
    /// Of two channels on one value, the later wins.
    pub channels: Vec<Channel>,
    pub clips: Vec<RawClip>,
    pub surfaces: RawMeshes,
    pub declared_humanoid: Option<DeclaredHumanoid>,
}

impl Model {
    /// Each joint's local matrix at rest.
    pub(crate) fn rest_pose(&self) -> Vec<DAffine3> {
        if let Some(locals) = &self.replaced_rest_pose {
            return locals.clone();
        }
        let of_stacks: Vec<_> =
            self.stacks.iter().map(|stack| self.space.convert(product(stack))).collect();
        self.joints.iter().map(|joint| of_stacks[joint.stack]).collect()
    }

    pub(crate) fn drives_morph(&self, channel: &Channel) -> bool {
        self.stacks[channel.stack][channel.element].kind == ElementKind::Weight
    }

    /// Each joint's world matrix, given its local one.
    pub(crate) fn to_world(&self, locals: &[DAffine3]) -> Vec<DAffine3> {
        let mut worlds: Vec<DAffine3> = Vec::with_capacity(locals.len());
        for (joint, &local) in self.joints.iter().zip(locals) {
            worlds.push(joint.parent.map_or(local, |parent| worlds[parent] * local));
        }
        worlds
    }
}

/// Threads may share a model.
const _: fn(&Model) -> &(dyn Send + Sync) = |model| model;
