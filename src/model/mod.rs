//! What a reader fills in and the encoder consumes: joints, skins, meshes and curves, in f64.
//! Nothing here knows a file format.
//!
//! A joint's local matrix is the product of a stack of elements, whose values curves can drive.
//! Keys of translation, rotation and scale are the usual stack: three elements, with a curve each.

mod adjustment;
mod animation;
mod bind_pose;
mod curve;
mod curve_player;
mod element;
mod extrapolation;
mod material;
mod mesh;
mod morph;
mod motion;
mod outline;
mod polygons;
mod skeleton;
mod space;
mod srgb;
mod validate;
mod whole;

pub(crate) use adjustment::Seam;
pub(crate) use animation::{Channel, ClipOrigin, RawClip, RawEvent, RootMotionChoice};
pub(crate) use bind_pose::{BoundJoints, bind_locals, bind_locals_of};
pub(crate) use curve::{Curve, Handles, Interpolation, KeyKind, Side, differ};
pub(crate) use curve_player::blend;
#[cfg(feature = "export")]
pub(crate) use curve_player::slerp;
pub(crate) use element::{
    Element, ElementKind, from_rows, is_transposed, product, to_rows, turn_about,
};
pub(crate) use extrapolation::Behavior;
pub(crate) use material::{HeldImage, RawImage, RawMaterial, RawSampler, RawTexture};
pub(crate) use mesh::{Attachment, RawGeometry, RawMesh, RawMeshes, RawPrimitive, RawWeights};
pub(crate) use morph::{PointOffsets, RawMorphWeight, VertexOffsets};
pub(crate) use motion::{MOST_DEGREES, Motion, NEGLIGIBLE_SHEAR};
pub(crate) use outline::{JointChoice, Outline, OutlineNode};
pub(crate) use polygons::{
    AttributeInput, CornerLayout, FaceList, FaceShape, HoledPolygon, PolygonMesh,
};
#[cfg(feature = "gltf")]
pub(crate) use skeleton::DeclaredHumanoid;
pub(crate) use skeleton::{NodeNames, RawJoint, RawSkin, RawSlot};
pub(crate) use space::SpaceChange;
#[cfg(feature = "cli")]
pub(crate) use srgb::linear_to_srgb;
pub(crate) use srgb::srgb_to_linear;
pub(crate) use whole::Model;

#[cfg(test)]
pub(crate) use motion::tests;
