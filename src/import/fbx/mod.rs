//! Reads a binary or text `.fbx` into a model. The only place that knows ufbx.
//!
//! `docs/fbx.md` records each reading decision.

mod blend_shapes;
mod geometry;
mod load;
mod materials;
mod meshes;
mod nodes;
mod numbers;
mod skins;
mod takes;
mod textures;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::request::{ReadRequest, SideFiles};
use crate::diagnostic::{Finding, Warnings};
use crate::model::Model;
use blend_shapes::BlendWeights;
use load::FbxContent;
use nodes::FbxTree;

pub(super) fn read(
    file: &[u8],
    request: &ReadRequest<'_>,
    warnings: &mut Warnings,
) -> Result<Model, Finding> {
    let (scene, content) = load::sound_parts(file, request, warnings)?;
    let mut model = Model::default();
    let tree = FbxTree::read(&scene, request, &mut model)?;
    if model.joints.is_empty() {
        return Ok(model);
    }
    let skin_of_node = skins::read(&tree, request, &mut model, warnings)?;
    let mut blend_weights = BlendWeights::default();
    if content.geometry {
        meshes::read(&tree, &skin_of_node, request, &mut blend_weights, &mut model, warnings);
    }
    if request.wants_clips && content.animation {
        takes::read(&tree, &blend_weights, request, &mut model, warnings);
    }
    Ok(model)
}

/// The bytes of the images that a file holds, by their hashes.
pub(super) fn embedded_images(
    file: &[u8],
    _: SideFiles<'_>,
) -> Result<HashMap<u64, Vec<u8>>, Finding> {
    let scene = load::scene(file, FbxContent { geometry: false, animation: false, images: true })?;
    let mut contents: Vec<&[u8]> = scene.textures.iter().map(|it| textures::content(it)).collect();
    // Many textures can share the bytes of one image.
    contents.sort_by_key(|bytes| bytes.as_ptr());
    contents.dedup_by_key(|bytes| bytes.as_ptr());
    contents.retain(|bytes| !bytes.is_empty());
    Ok(contents.into_iter().map(|bytes| (xxh3_64(bytes), bytes.to_vec())).collect())
}
