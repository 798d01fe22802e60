//! Decides which nodes' meshes are kept: the skinned ones, then the rigid ones on joints.
//!
//! If that gives no body, the larger meshes outside the skeleton are it, as for COLLADA.

use foldhash::HashMap;

use super::blend_shapes::BlendWeights;
use super::geometry;
use super::materials::FbxMaterials;
use super::nodes::FbxTree;
use super::numbers::short_name;
use super::skins::{self, NodeSkin};
use crate::diagnostic::{Code, Finding, Place, Warnings, limits};
use crate::import::request::ReadRequest;
use crate::import::unmissed::is_invisible_shape;
use crate::model::{Attachment, Model, RawMesh};

/// A mesh outside the skeleton with no more triangles is a bounding box, a collision shape or a floor.
const MOST_SCENERY_TRIANGLES: usize = 100;
/// What a list of faces costs at each placement, in numbers.
const LIST_COST: usize = 64;

pub(super) fn read<'s>(
    tree: &FbxTree<'s>,
    skin_of_node: &[NodeSkin],
    request: &ReadRequest<'_>,
    blend_weights: &mut BlendWeights<'s>,
    model: &mut Model,
    warnings: &mut Warnings,
) {
    let (mut skinned, mut rigid, mut outside) = (Vec::new(), Vec::new(), Vec::new());
    let mut has_body = false;
    for (position, node) in tree.nodes.iter().enumerate() {
        let Some(mesh) = node.source.mesh.as_deref() else {
            let is_nurbs = matches!(
                node.source.attrib_type,
                ufbx::ElementType::NurbsSurface | ufbx::ElementType::NurbsTrimSurface
            );
            if is_nurbs && tree.chosen.contains(&position) {
                let message = "a NURBS surface was left out: convert it to polygons";
                warnings.add(Code::MeshDropped, node.place, || message.into());
            }
            continue;
        };
        match (skin_of_node[position], node.joint) {
            (NodeSkin::Skin(skin), _) => {
                has_body = true;
                skinned.push((position, mesh, Attachment::Skinned { skin, weights: 0 }));
            }
            (NodeSkin::Unskinned, Some(joint)) => {
                // A mesh with blend shapes may be a face alone.
                has_body |= model.joints[joint].is_typed_joint || mesh.blend_deformers.is_empty();
                rigid.push((position, mesh, Attachment::Rigid { joint }));
            }
            (NodeSkin::Unskinned, None) if tree.chosen.contains(&position) => {
                outside.push((position, mesh, Attachment::Loose { world: tree.world(position) }));
            }
            _ => {}
        }
    }
    outside.retain(|&(position, mesh, _)| {
        let is_body = !has_body && mesh.num_triangles > MOST_SCENERY_TRIANGLES;
        if !is_body && !is_invisible_shape(&tree.nodes[position].name) {
            warnings.add(Code::MeshOutsideSkeleton, tree.nodes[position].place, || {
                "a mesh on a node outside the skeleton was left out; the all-nodes option keeps it".into()
            });
        }
        is_body
    });

    let mut placer = FbxMeshPlacer {
        tree,
        materials: FbxMaterials::new(tree.scene, request.places),
        blend_weights,
        geometries: HashMap::default(),
        values_spent: 0,
        model,
    };
    for (position, mesh, attachment) in skinned.into_iter().chain(rigid).chain(outside) {
        if let Err(fault) = placer.place(position, mesh, attachment, warnings) {
            let message = || format!("a mesh was left out: {}", fault.message);
            warnings.add(Code::MeshDropped, fault.place, message);
        }
    }
    placer.model.surfaces.materials = placer.materials.used;
}

struct FbxMeshPlacer<'r, 's> {
    tree: &'r FbxTree<'s>,
    materials: FbxMaterials<'r, 's>,
    blend_weights: &'r mut BlendWeights<'s>,
    /// By ufbx's number of a mesh: its geometry, and the material number of each list of faces.
    geometries: HashMap<u32, (usize, Vec<usize>)>,
    values_spent: usize,
    model: &'r mut Model,
}

impl<'s> FbxMeshPlacer<'_, 's> {
    fn spend(&mut self, values: usize, place: Place) -> Result<(), Finding> {
        let total = self.values_spent.saturating_add(values);
        limits::MESH_VALUES.check(total, place)?;
        self.values_spent = total;
        Ok(())
    }

    fn place(
        &mut self,
        position: usize,
        mesh: &'s ufbx::Mesh,
        mut attachment: Attachment,
        warnings: &mut Warnings,
    ) -> Result<(), Finding> {
        let node = &self.tree.nodes[position];
        let (id, place) = (mesh.element.typed_id, node.place);
        limits::MESHES.check(self.model.surfaces.meshes.len() + 1, place)?;
        if !self.geometries.contains_key(&id) {
            limits::CORNER_INDICES.check(mesh.uv_sets.len(), place)?;
            self.spend(geometry::value_count(mesh), place)?;
            let (mut polygons, material_numbers) = geometry::read(mesh, place);
            polygons.targets = self.blend_weights.targets(mesh, place, self.model, warnings);
            if !mesh.cache_deformers.is_empty() {
                let message = "the mesh's vertex cache was left out, since a blob cannot hold it";
                warnings.add(Code::LostMotion, place, || message.into());
            }
            let all = &mut self.model.surfaces.polygon_meshes;
            self.geometries.insert(id, (all.len(), material_numbers));
            all.push(polygons);
        }
        self.spend(self.geometries[&id].1.len() * LIST_COST, place)?;
        if let Attachment::Skinned { skin, weights } = &mut attachment {
            let influences = skins::deformer(mesh).map_or(0, |deformer| deformer.weights.len());
            self.spend(3 * (mesh.vertices.len() + influences), place)?;
            let skin = &mut self.model.skins[*skin];
            *weights = self.model.surfaces.weights.len();
            let own = skins::weights(self.tree, position, mesh, skin, warnings);
            self.model.surfaces.weights.push(own);
        }
        let (geometry, material_numbers) = &self.geometries[&id];
        let material = |&number: &usize| {
            let lists = [&node.source.materials, &node.owner.materials, &mesh.materials];
            let material = lists.into_iter().find_map(|list| list.get(number))?;
            self.materials.on_mesh(material, mesh, warnings)
        };
        self.model.surfaces.meshes.push(RawMesh {
            name: short_name(&node.owner.element.name),
            geometry: *geometry,
            attachment,
            materials: material_numbers.iter().map(material).collect(),
            is_hidden: node.is_hidden,
            place,
        });
        Ok(())
    }
}
