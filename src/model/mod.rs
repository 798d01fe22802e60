//! What an importer produces and the encoder consumes: nodes, skins and curves in f64.
//! Nothing here knows a file format.

mod animation;
mod curve;
mod curve_player;
mod element;
mod extrapolation;
mod mesh;
mod motion;
mod skeleton;
mod space;

use crate::math::UpAxis;

pub(crate) use animation::{Channel, RawClip, RawEvent};
pub(crate) use curve::{Curve, Handles, Interpolation, KeyKind, Side, differ};
pub(crate) use element::{Element, ElementKind, from_rows, product};
pub(crate) use extrapolation::Behavior;
pub(crate) use mesh::{
    Attachment, RawGeometry, RawMaterial, RawMesh, RawMeshes, RawPrimitive, RawTexture, RawWeights,
};
pub(crate) use motion::{MOST_DEGREES, Motion, NEGLIGIBLE_SHEAR};
pub(crate) use skeleton::{NodeNames, RawJoint, RawSkin, RawSlot};
pub(crate) use space::SpaceChange;

pub(crate) struct Model {
    pub up_axis: UpAxis,
    pub meters_per_unit: f64,
    /// From the space of the stacks and curves, which keep the source's numbers, to the model's.
    pub space: SpaceChange,
    /// A parent precedes its children, and siblings keep the source's order.
    pub joints: Vec<RawJoint>,
    /// The copies of an instanced node share one stack, so a channel moves them all.
    pub stacks: Vec<Vec<Element>>,
    pub skins: Vec<RawSkin>,
    /// Of two channels on one value, the later wins.
    pub channels: Vec<Channel>,
    pub clips: Vec<RawClip>,
    pub surfaces: RawMeshes,
}

#[cfg(test)]
pub(crate) use motion::tests;
