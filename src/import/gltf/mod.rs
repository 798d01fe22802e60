//! Reads glTF 2.0, as JSON or as a GLB, into a model. A VRM is glTF with a bone map.
//!
//! `docs/gltf.md` records each reading decision.

mod accessor;
mod clips;
mod container;
mod document;
mod geometry;
mod json;
mod materials;
mod meshes;
mod meshopt;
mod nodes;
mod skeleton;
mod skins;
mod vrm;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::places::NamedPlaces;
use super::request::{ReadRequest, SideFiles};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings};
use crate::math::UpAxis;
use crate::model::Model;
use clips::ClipReader;
use document::{GltfDocument, GltfList};
use json::GltfFault;
use materials::{ImageData, image_data};
use nodes::NodeTree;
use skeleton::NodeMarks;
use skins::SkinFate;

/// Extensions that are read, or that get their warning where they cost something.
const KNOWN_EXTENSIONS: [&str; 4] =
    ["KHR_mesh_quantization", "KHR_animation_pointer", "KHR_node_visibility", geometry::DRACO];
/// An extension with one of these in its name changes neither geometry nor motion.
const HARMLESS_TOPICS: [&str; 8] =
    ["material", "texture", "light", "image", "technique", "audio", "xmp", "VRM"];

pub(super) fn read(
    file: &[u8],
    request: &ReadRequest<'_>,
    warnings: &mut Warnings,
) -> Result<Model, Finding> {
    let chunks = container::open(file, warnings)?;
    let placed = |fault: GltfFault| fault.into_finding(request.places);
    let document = GltfDocument::new(&chunks, request.side_file, request.places).map_err(placed)?;
    warn_of_extensions(&document);
    let model = model(&document, request)?;
    document.check_buffers().map_err(placed)?;
    warnings.merge(document.warnings.take());
    Ok(model)
}

fn model(document: &GltfDocument<'_>, request: &ReadRequest<'_>) -> Result<Model, Finding> {
    let placed = |fault: GltfFault| fault.into_finding(request.places);
    let mut tree = NodeTree::read(document).map_err(placed)?;
    let skins = skins::list(document, &mut tree).map_err(placed)?;
    let bone_map = vrm::bone_map(&document.root);
    let bound = skins.iter().flatten().flat_map(|skin| skin.joints.iter().copied());
    let mapped = bone_map.iter().flat_map(|map| &map.parts).filter_map(|&(_, node)| node);
    let marks = NodeMarks::new(document, &tree, bound, mapped);
    let choice = skeleton::choose(document, &tree, &marks, request)?;

    let mut model = Model { up_axis: UpAxis::Y, meters_per_unit: 1.0, ..Model::default() };
    let joint_of = skeleton::add_joints(&tree, &marks, &choice, &mut model).map_err(placed)?;
    if model.joints.is_empty() {
        return Ok(model);
    }
    model.declared_humanoid = bone_map;
    for (_, node) in model.declared_humanoid.iter_mut().flat_map(|map| &mut map.parts) {
        *node = node.and_then(|node| *joint_of.get(node)?);
    }
    let mut fates = Vec::new();
    for skin in &skins {
        let added = skin.as_ref().map(|it| skins::add(document, &tree, &joint_of, it, &mut model));
        let fate = added.and_then(|added| document.or_warn(Code::SkinDropped, "a skin", added));
        fates.push(fate.unwrap_or(SkinFate::Broken));
    }
    let mut morph_weights = HashMap::default();
    if request.wants_meshes {
        document.renew_budget();
        morph_weights = meshes::read(document, &tree, &choice, &joint_of, &fates, &mut model);
    }
    if request.wants_clips {
        document.renew_budget();
        let reader = ClipReader {
            document,
            tree: &tree,
            choice: &choice,
            joint_of: &joint_of,
            morph_weights: &morph_weights,
            model: &mut model,
        };
        reader.read(request.stem).map_err(placed)?;
    }
    Ok(model)
}

fn warn_of_extensions(document: &GltfDocument<'_>) {
    for name in document.root.texts("extensionsRequired") {
        let is_known = KNOWN_EXTENSIONS.contains(&&*name) || meshopt::EXTENSIONS.contains(&&*name);
        if !is_known && !HARMLESS_TOPICS.iter().any(|topic| name.contains(topic)) {
            let name = quoted(&name);
            let message =
                format!("the extension {name} is not read, so shapes or motion may be wrong");
            document.warn(Code::UnreadExtension, "/extensionsRequired", message);
        }
    }
}

/// The bytes of the images that a file or its buffers hold, by their hashes.
pub(super) fn embedded_images(
    file: &[u8],
    side_file: SideFiles<'_>,
) -> Result<HashMap<u64, Vec<u8>>, Finding> {
    let (chunks, places) =
        (container::open(file, &mut Warnings::default())?, NamedPlaces::default());
    let placed = |fault: GltfFault| fault.into_finding(&places);
    let document = GltfDocument::new(&chunks, side_file, &places).map_err(placed)?;
    let mut images = HashMap::default();
    for index in 0..document.list(GltfList::Images).map_err(placed)?.len() {
        // A broken image gave no texture, so nobody asks for it.
        if let Ok(ImageData::Embedded(bytes)) = image_data(&document, index) {
            images.entry(xxh3_64(&bytes)).or_insert_with(|| bytes.into_owned());
        }
    }
    Ok(images)
}
