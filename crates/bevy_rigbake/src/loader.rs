//! Reads a `.rig` file into a [`RigAsset`].

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use rigbake::{OwnedRig, Rig};
use thiserror::Error;

use crate::images::{ImageFiles, ImageStore};
use crate::{RigAsset, materials, meshes};

/// Why a `.rig` file or a source did not load.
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
    /// A source could not be baked. The text has a line for each error.
    #[error("{0}")]
    Source(String),
}

#[derive(TypePath)]
pub(crate) struct RigLoader {
    pub images: ImageStore,
}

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
        let blob = Arc::new(OwnedRig::from_bytes(bytes)?);
        let mut files = ImageFiles::default();
        for relative in image_paths(blob.rig()) {
            // The path is not parsed as an asset path, because a file's name may contain `#`.
            let name =
                if cfg!(target_family = "wasm") { as_url(relative) } else { relative.to_owned() };
            let path = AssetPath::from_path_buf(context.path().path().with_file_name(name));
            match context
                .read_asset_bytes(path.with_source(context.path().source().clone_owned()))
                .await
            {
                Ok(bytes) => drop(files.insert(relative, bytes)),
                Err(error) => error!("{}: an image is left out: {error}", context.path()),
            }
        }
        to_asset(&blob, &self.images, &files, context)
    }

    fn extensions(&self) -> &[&str] {
        &["rig"]
    }
}

/// The images that Bevy has a use for.
pub(crate) fn image_paths(rig: Rig<'_>) -> BTreeSet<&str> {
    let textures = rig.materials().flat_map(|it| {
        [
            it.color_texture(),
            it.opacity_texture(),
            it.emissive_texture(),
            it.normal_texture(),
            it.occlusion_texture(),
            it.metallic_roughness_texture(),
        ]
    });
    textures.flatten().map(|texture| texture.relative_path()).collect()
}

pub(crate) fn to_asset(
    blob: &Arc<OwnedRig>,
    store: &ImageStore,
    files: &ImageFiles<'_>,
    context: &mut LoadContext<'_>,
) -> Result<RigAsset, RigLoadError> {
    let materials = materials::add_materials(blob.rig(), store, files, context);
    let pieces = meshes::add_pieces(blob.rig(), &materials, context)?;
    let materials = materials.into_iter().map(|material| material.handle).collect();
    Ok(RigAsset { blob: blob.clone(), pieces, materials })
}

/// On the web, Bevy fetches a path as it is, and these characters would mean something else there.
fn as_url(path: &str) -> String {
    path.replace('%', "%25").replace('#', "%23").replace('?', "%3F")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_stays_whole_in_a_url() {
        assert_eq!(super::as_url("maps/skin #2 50%?.png"), "maps/skin %232 50%25%3F.png");
    }
}
