//! Decides which nodes' meshes are kept: the skinned ones, and the rigid ones on joints.
//!
//! If that gives none, the body hangs on no joint, and the larger meshes outside the skeleton are it.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::document::{GltfDocument, GltfList};
use super::geometry::GltfGeometry;
use super::json::{JsonObject, Parsed};
use super::materials::GltfMaterials;
use super::nodes::NodeTree;
use super::skins::SkinFate;
use crate::diagnostic::{Code, limits};
use crate::import::unmissed::is_invisible_shape;
use crate::model::{Attachment, Element, ElementKind, JointChoice, Model, RawMesh, RawMorphWeight};

/// A mesh outside the skeleton with no more triangles is a bounding box, a collision shape or a floor.
const MOST_SCENERY_TRIANGLES: usize = 100;
/// What a placement costs for each slot and each list of faces.
const COST_PER_ENTRY: usize = 16;
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// A mesh in the model's lists.
#[derive(Clone)]
struct StoredGeometry {
    geometry: usize,
    weights: Option<usize>,
    materials: Arc<[Option<usize>]>,
    triangle_count: usize,
    morph_weights: Range<usize>,
}

/// Marks each placed node whose mesh has morph targets.
pub(super) fn mark_morphed(document: &GltfDocument<'_>, tree: &NodeTree<'_>, marks: &mut [bool]) {
    let Ok(meshes) = document.list(GltfList::Meshes) else { return };
    let has_targets =
        |primitive: JsonObject<'_>| primitive.list("targets").is_ok_and(|it| it.len() > 0);
    let is_morphed = |mesh: Parsed<JsonObject<'_>>| {
        let primitives = mesh.and_then(|mesh| mesh.list("primitives")).unwrap_or_default();
        primitives.iter().flatten().any(has_targets)
    };
    let per_mesh: Vec<_> = meshes.iter().map(is_morphed).collect();
    for (position, mark) in marks.iter_mut().enumerate() {
        let mesh = tree.at(position).whole("mesh").ok().flatten();
        *mark |= mesh.is_some_and(|mesh| per_mesh.get(mesh) == Some(&true));
    }
}

/// Fills in the model's surfaces, and gives the morph weights of each node that has any.
/// `joint_of` has the joint of each of the file's nodes.
pub(super) fn read<'d>(
    document: &GltfDocument<'d>,
    tree: &NodeTree<'d>,
    choice: &JointChoice,
    joint_of: &[Option<usize>],
    skins: &[SkinFate],
    model: &mut Model,
) -> HashMap<usize, Range<usize>> {
    let mut placer = MeshPlacer {
        document,
        tree,
        is_hidden: hidden_nodes(tree),
        materials: GltfMaterials::new(document),
        known: HashMap::default(),
        morph_weights: HashMap::default(),
        model,
    };
    let mut outside = Vec::new();
    for (position, node) in tree.placed.iter().enumerate() {
        if !node.is_in_scene || !tree.at(position).has("mesh") {
            continue;
        }
        let placed = placer.place_on_skeleton(position, joint_of[node.index], skins);
        let is_outside = document.or_warn(Code::MeshDropped, "a mesh", placed) == Some(false);
        if is_outside && choice.chosen.contains(&position) {
            outside.push(position);
        }
    }

    let worlds = (!outside.is_empty() && !placer.has_body()).then(|| tree.world_matrices());
    for position in outside {
        let place_loosely = |worlds: &Vec<Parsed<_>>| {
            let world = worlds[position].clone()?;
            let stored = placer.geometry(position, None)?;
            let is_body = stored.triangle_count > MOST_SCENERY_TRIANGLES;
            if is_body {
                placer.push(position, stored, Attachment::Loose { world })?;
            }
            Ok(is_body)
        };
        let placed = worlds.as_ref().map_or(Ok(false), place_loosely);
        let is_missed = !tree.at(position).name().is_ok_and(|name| is_invisible_shape(&name));
        if document.or_warn(Code::MeshDropped, "a mesh", placed) == Some(false) && is_missed {
            let message =
                "a mesh on a node outside the skeleton was left out; the all-nodes option keeps it";
            document.warn(Code::MeshOutsideSkeleton, &tree.at(position).pointer, message);
        }
    }
    placer.model.surfaces.materials = placer.materials.used;
    placer.morph_weights
}

fn hidden_nodes(tree: &NodeTree<'_>) -> Vec<bool> {
    let mut is_hidden: Vec<bool> = Vec::new();
    for node in &tree.placed {
        let visibility = tree.nodes[node.index].extension("KHR_node_visibility");
        let hides_itself = visibility.is_some_and(|it| it.raw("visible") == Some("false"));
        is_hidden.push(hides_itself || node.parent.is_some_and(|parent| is_hidden[parent]));
    }
    is_hidden
}

/// Its methods take the position of a placed node.
struct MeshPlacer<'r, 'd> {
    document: &'r GltfDocument<'d>,
    tree: &'r NodeTree<'d>,
    is_hidden: Vec<bool>,
    materials: GltfMaterials<'r, 'd>,
    /// By the file's mesh, and the number of slots of the skin that it is placed with.
    known: HashMap<(usize, Option<usize>), Parsed<StoredGeometry>>,
    morph_weights: HashMap<usize, Range<usize>>,
    model: &'r mut Model,
}

impl<'d> MeshPlacer<'_, 'd> {
    /// Gives `false` if the mesh has neither a skin nor a joint.
    fn place_on_skeleton(
        &mut self,
        position: usize,
        joint: Option<usize>,
        skins: &[SkinFate],
    ) -> Parsed<bool> {
        let node = self.tree.at(position);
        let fate = node.whole("skin")?.map(|skin| skins.get(skin).unwrap_or(&SkinFate::Broken));
        let skin = match fate {
            Some(&SkinFate::Kept(skin)) => Some(skin),
            Some(SkinFate::Broken) => return Err(node.fault("its skin is broken or missing")),
            Some(SkinFate::Elsewhere) if joint.is_none() => return Ok(true),
            None if joint.is_none() => return Ok(false),
            _ => None,
        };
        let slot_count = skin.map(|skin| self.model.skins[skin].slots.len());
        self.document.spend(slot_count.unwrap_or(0) * COST_PER_ENTRY, &node.pointer)?;
        let stored = self.geometry(position, slot_count)?;
        let attachment = match (skin.zip(stored.weights), joint) {
            (Some((skin, weights)), _) => Attachment::Skinned { skin, weights },
            (None, Some(joint)) => Attachment::Rigid { joint },
            (None, None) => return Ok(stored.triangle_count == 0),
        };
        self.push(position, stored, attachment)?;
        Ok(true)
    }

    /// A mesh with morph targets can be all that a skeleton was made for. It may be a face alone.
    fn has_body(&self) -> bool {
        let Model { surfaces, joints, .. } = &*self.model;
        surfaces.meshes.iter().any(|mesh| match mesh.attachment {
            Attachment::Rigid { joint } => {
                joints[joint].is_typed_joint
                    || surfaces.polygon_meshes[mesh.geometry].targets.is_empty()
            }
            _ => true,
        })
    }

    fn push(
        &mut self,
        position: usize,
        stored: StoredGeometry,
        attachment: Attachment,
    ) -> Parsed<()> {
        let (document, node) = (self.document, self.tree.at(position));
        let StoredGeometry { geometry, materials, morph_weights, .. } = stored;
        let surfaces = &mut self.model.surfaces;
        node.check(limits::MESHES, surfaces.meshes.len() + 1)?;
        document.spend(materials.len() * COST_PER_ENTRY, &node.pointer)?;
        if node.extension(INSTANCING).is_some() {
            let message = format!("the mesh is placed once, since {INSTANCING} is not read");
            document.warn(Code::UnreadExtension, &node.pointer, message);
        }
        let name = node.name()?;
        let name = if name.is_empty() { &surfaces.polygon_meshes[geometry].id } else { &*name };
        let (is_hidden, place) = (self.is_hidden[position], document.place(node));
        surfaces.meshes.push(RawMesh {
            name: name.into(),
            geometry,
            attachment,
            materials,
            is_hidden,
            place,
        });
        if !morph_weights.is_empty() {
            self.morph_weights.insert(self.tree.placed[position].index, morph_weights);
        }
        Ok(())
    }

    /// Placements share a geometry, unless it has morph targets, whose weights belong to a node.
    fn geometry(&mut self, position: usize, slot_count: Option<usize>) -> Parsed<StoredGeometry> {
        let node = self.tree.at(position);
        let key = (node.required("mesh")?, slot_count);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let stored = self.read_geometry(node, key.0, slot_count);
        if !stored.as_ref().is_ok_and(|stored| !stored.morph_weights.is_empty()) {
            self.known.insert(key, stored.clone());
        }
        stored
    }

    fn read_geometry(
        &mut self,
        node: &JsonObject<'d>,
        mesh: usize,
        slot_count: Option<usize>,
    ) -> Parsed<StoredGeometry> {
        let json = self.document.entry(GltfList::Meshes, mesh)?;
        let mut geometry = GltfGeometry::read(self.document, &json)?;
        let weights = slot_count.map_or(Ok(None), |count| geometry.weights(count))?;
        let first_weight = self.model.surfaces.morph_weights.len();
        let morphed = self.add_morph_weights(node, &json, &mut geometry);
        self.document.or_warn(Code::BadMorph, "every morph target of a mesh", morphed);

        let surfaces = &mut self.model.surfaces;
        let stored = StoredGeometry {
            geometry: surfaces.polygon_meshes.len(),
            weights: weights.is_some().then_some(surfaces.weights.len()),
            materials: geometry.materials.iter().map(|&it| self.materials.resolve(it?)).collect(),
            triangle_count: geometry.mesh.triangle_count(),
            morph_weights: first_weight..surfaces.morph_weights.len(),
        };
        surfaces.weights.extend(weights);
        surfaces.polygon_meshes.push(geometry.mesh);
        Ok(stored)
    }

    fn add_morph_weights(
        &mut self,
        node: &JsonObject<'d>,
        mesh: &JsonObject<'d>,
        geometry: &mut GltfGeometry<'_, 'd>,
    ) -> Parsed<()> {
        let defaults = if node.has("weights") { node } else { mesh }.numbers("weights")?;
        let Model { surfaces, stacks, .. } = self.model;
        let count = geometry.add_targets(surfaces.morph_weights.len())?;
        let owners = [Some(mesh), geometry.first_primitive()].into_iter().flatten();
        let lists =
            owners.map(|owner| owner.object("extras").unwrap_or_default().texts("targetNames"));
        let names = lists.into_iter().find(|names| !names.is_empty()).unwrap_or_default();
        for number in 0..count {
            let is_usable = |name: &&String| (1..=limits::NAME_BYTES.most).contains(&name.len());
            let name = names.get(number).filter(is_usable).cloned();
            let default = defaults.get(number).copied().unwrap_or(0.0);
            surfaces.morph_weights.push(RawMorphWeight {
                name: name.unwrap_or_else(|| format!("target{number}")).into(),
                default: default as f32,
                stack: stacks.len(),
            });
            stacks.push(vec![Element::new(ElementKind::Weight, &[default])]);
        }
        Ok(())
    }
}
