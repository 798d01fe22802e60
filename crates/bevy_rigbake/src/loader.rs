//! Reads a `.rig` file into a [`RigAsset`].

use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::prelude::*;
use rigbake::OwnedRig;
use thiserror::Error;

use crate::{RigAsset, materials, meshes};

/// Why a `.rig` file did not load.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum RigLoadError {
    /// The file could not be read.
    #[error(transparent)]
    Read(#[from] std::io::Error),
    /// The file is damaged, or is no blob that this version reads.
    #[error(transparent)]
    Blob(#[from] rigbake::LoadError),
    /// A mesh refers to a vertex or a slot that it does not have.
    #[error("the mesh {0:?} refers to a vertex or a slot that it does not have; bake it again")]
    Mesh(String),
}

#[derive(TypePath)]
pub(crate) struct RigLoader;

impl AssetLoader for RigLoader {
    type Asset = RigAsset;
    type Settings = ();
    type Error = RigLoadError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<RigAsset, RigLoadError> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let blob = OwnedRig::from_bytes(bytes)?;
        let materials = materials::add_materials(blob.rig(), context);
        let pieces = meshes::add_pieces(blob.rig(), &materials, context)?;
        Ok(RigAsset { blob: Arc::new(blob), pieces, materials })
    }

    fn extensions(&self) -> &[&str] {
        &["rig"]
    }
}
