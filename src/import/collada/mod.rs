//! Reads the bytes of a `.dae` or `.zae` into a model. The only place that knows roxmltree.
//!
//! `docs/collada.md` records each reading decision.

mod animation;
mod asset;
mod bone_props;
mod document;
mod mesh;
mod numbers;
mod scene;
mod skeleton;
mod skin;
mod source;
pub(crate) mod text;
mod unplaced;

use foldhash::HashMap;

use super::request::ReadRequest;
use crate::diagnostic::{Finding, Warnings};
use crate::model::{Element, ElementKind, Model, Outline, RawMeshes};
use animation::channels::{self, Channels};
use animation::target::Targets;
use animation::{clips, matrix_parts};
use bone_props::MovedProps;
use document::{Document, child};
use mesh::morphs::{MorphFinder, MorphWeights};
use scene::graph::{self, SceneGraph};
use scene::names::Names;
use scene::world::WorldMatrices;
use skeleton::ImportedSkeleton;
use skin::bind;
use text::xml::trim::{Scope, Treatment};

/// Reads a document. A model without joints means that the file has no skeleton.
pub(crate) fn read(
    text: &[u8],
    request: &ReadRequest<'_>,
    warnings: &mut Warnings,
) -> Result<Model, Finding> {
    let pass = |with_animations: bool, warnings: &mut Warnings| {
        let filter = |name: &[u8], depth| treatment(name, depth, with_animations);
        let filter = animation::parts::deferring_samplers(text, filter);
        text::xml::parse(
            text,
            Scope::Document("COLLADA"),
            &filter,
            warnings,
            |root, trimmed, warnings| {
                let mut document = Document::new(root, trimmed, text, warnings);
                document.is_from_new_blender = asset::is_from_new_blender(&document);
                Ok((model(&document, request)?, child(root, "library_animations").is_some()))
            },
        )
    };
    if request.wants_clips {
        return Ok(pass(true, warnings)?.0);
    }
    let mut first_warnings = Warnings::default();
    let (model, has_animations) = pass(false, &mut first_warnings)?;
    // Without typed joints, the channels say what the skeleton is, even if no clip is wanted.
    let mut second_warnings = Warnings::default();
    if model.joints.is_empty()
        && has_animations
        && let Ok((model, _)) = pass(true, &mut second_warnings)
    {
        warnings.merge(second_warnings);
        return Ok(model);
    }
    warnings.merge(first_warnings);
    Ok(model)
}

/// The bytes of the images that a document holds, by their hashes.
pub(crate) fn embedded_images(text: &[u8]) -> Result<HashMap<u64, Vec<u8>>, Finding> {
    let filter = |_: &[u8], _| Treatment::Stub;
    let ignored = &mut Warnings::default();
    text::xml::parse(
        text,
        Scope::Document("COLLADA"),
        &filter,
        ignored,
        |root, trimmed, warnings| {
            Ok(mesh::material::images::all_embedded(&Document::new(root, trimmed, text, warnings)))
        },
    )
}

/// Which elements the first pass parses. A fault in any other never costs the skeleton.
fn treatment(name: &[u8], depth: usize, with_animations: bool) -> Treatment {
    const SECTIONS: [&str; 5] =
        ["asset", "scene", "library_visual_scenes", "library_nodes", "library_controllers"];
    const ANIMATION_SECTIONS: [&str; 2] = ["library_animations", "library_animation_clips"];
    const SKIPPED: [&str; 1] = ["param"];
    const STUBS: [&str; 8] = [
        "technique",
        "extra",
        "vertex_weights",
        "bind_material",
        "instance_geometry",
        "instance_camera",
        "instance_light",
        "contributor",
    ];
    const STUB_SECTIONS: [&str; 5] = [
        "library_animations",
        "library_geometries",
        "library_materials",
        "library_effects",
        "library_images",
    ];
    let is_any =
        |names: &[&str]| names.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name));
    match depth {
        1 if is_any(&SECTIONS) || (with_animations && is_any(&ANIMATION_SECTIONS)) => {
            Treatment::Keep
        }
        1 if is_any(&STUB_SECTIONS) => Treatment::Stub,
        1 => Treatment::Skip,
        _ if is_any(&SKIPPED) => Treatment::Skip,
        _ if is_any(&STUBS) => Treatment::Stub,
        _ => Treatment::Keep,
    }
}

fn model(document: &Document<'_>, request: &ReadRequest<'_>) -> Result<Model, Finding> {
    let space = asset::read(document, request)?;
    let visual_scene = graph::visual_scene(document);
    if let Some(visual_scene) = visual_scene {
        asset::warn_of_override(document, visual_scene, request, space);
    }
    let scene = SceneGraph::expand(document, visual_scene)?;
    let names = Names::new(&scene);

    let mut seeds: Vec<bool> =
        (0..scene.nodes.len()).map(|node| scene.definition(node).is_typed_joint).collect();
    let mut bound_skins = bind::bind_skins(document, &names, &mut seeds)?;
    let moving_nodes = &|| {
        let mut moving = channels::driven_nodes(document, &names)?;
        if request.wants_meshes {
            MorphFinder::new(document, &scene).mark_nodes(document, &scene, &mut moving);
        }
        Ok(moving)
    };
    let choice =
        (request.choose_joints)(&Outline { nodes: scene.outline(document, &seeds), moving_nodes })?;
    bind::keep_chosen(document, &mut bound_skins, &choice);
    let mut skeleton = ImportedSkeleton::read(document, &scene, &choice.is_kept)?;
    let moved_props = MovedProps::move_to_tips(document, &scene, &mut skeleton);
    for (definition, stack) in scene.definitions.iter().zip(&skeleton.stack_of) {
        if stack.is_some() {
            asset::warn_of_override(document, definition.element, request, space);
        }
    }
    let mut worlds = WorldMatrices::new(document, &scene, &skeleton.stacks, &skeleton.stack_of);
    let finish = |skin| bind::finish_skin(document, &scene, &mut worlds, skin, &skeleton.joint_of);
    let skins: Vec<_> = bound_skins.iter().map(finish).collect::<Result<_, _>>()?;
    if !choice.is_partial {
        unplaced::warn(document, &scene);
    }

    let mut surfaces = RawMeshes::default();
    let mut morphs = MorphWeights::new(skeleton.stacks.len());
    if request.wants_meshes && !skeleton.joints.is_empty() {
        let skins: Vec<_> = bound_skins.iter().zip(&skins).collect();
        surfaces =
            mesh::placements::read(document, &scene, &choice, &skeleton, &skins, &mut morphs);
    }
    let mut found = Channels::default();
    let mut clips = Vec::new();
    if request.wants_clips && child(document.root, "library_animations").is_some() {
        let targets = Targets::new(document, &names, &choice.is_kept);
        let split = targets.split_definitions.iter();
        for stack in split.filter_map(|&definition| skeleton.stack_of[definition]) {
            matrix_parts::split(&mut skeleton.stacks[stack]);
        }
        found = Channels::read(document, &names, &targets, &morphs.arrays, &skeleton, &choice)?;
        moved_props.renumber(&mut found.channels);
        clips = clips::read(document, &found, request.stem)?;
    }
    let (up_axis, meters_per_unit) = space;
    let ImportedSkeleton { joints, mut stacks, .. } = skeleton;
    stacks.extend(morphs.list.iter().map(|_| vec![Element::new(ElementKind::Weight, &[])]));
    surfaces.morph_weights = morphs.list;
    Ok(Model {
        up_axis,
        meters_per_unit,
        space: Default::default(),
        joints,
        stacks,
        added_stacks: None,
        replaced_rest_pose: None,
        skins,
        channels: found.channels,
        clips,
        surfaces,
        declared_humanoid: None,
    })
}
