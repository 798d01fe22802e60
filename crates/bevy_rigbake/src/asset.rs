//! A loaded blob.

use std::sync::Arc;

use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use rigbake::{OwnedRig, Rig};

use crate::morphs::PieceTarget;

/// A `.rig` file, with its meshes and materials in the form that Bevy draws.
#[derive(Asset, TypePath, Debug)]
pub struct RigAsset {
    pub(crate) blob: Arc<OwnedRig>,
    pub(crate) pieces: Vec<Piece>,
    pub(crate) materials: Vec<Handle<StandardMaterial>>,
}

impl RigAsset {
    /// The blob, for everything that rigbake's runtime offers.
    pub fn rig(&self) -> Rig<'_> {
        self.blob.rig()
    }

    /// The materials, in the blob's order. One more follows them if some triangles have none.
    pub fn materials(&self) -> &[Handle<StandardMaterial>] {
        &self.materials
    }
}

/// Triangles that have one material, and few enough joints for one draw call.
#[derive(Debug)]
pub(crate) struct Piece {
    pub name: Name,
    pub mesh: Handle<Mesh>,
    pub material: Handle<StandardMaterial>,
    pub inverse_binds: Handle<SkinnedMeshInverseBindposes>,
    /// Each slot's position in the skeleton. A slot without one follows the character.
    pub joints: Vec<Option<usize>>,
    pub targets: Vec<PieceTarget>,
    pub is_hidden: bool,
}
