//! Meshes, and the nodes that show them.

use glam::{DAffine3, DVec3};
use serde_json::{Value, json};

use super::container::GlbWriter;
use super::materials::MaterialWriter;
use super::skins::SkinWriter;
use super::tree::GlbTree;
use super::vertices::{self, WrittenVertices};
use crate::diagnostic::Finding;
use crate::math::{invert, widen};
use crate::options::Options;
use crate::runtime::{Mesh, Rig};

/// A node whose mesh has morph targets.
pub(super) struct MorphedNode {
    pub node: usize,
    /// The rig's weight for each target.
    pub weights: Vec<usize>,
}

pub(super) fn write(
    rig: Rig<'_>,
    options: &Options,
    tree: &mut GlbTree,
    materials: &mut MaterialWriter<'_, '_>,
    glb: &mut GlbWriter,
) -> Result<Vec<MorphedNode>, Finding> {
    let mut skins = SkinWriter::new(options.max_influences);
    let mut morphed = Vec::new();
    for mesh in rig.meshes().filter(|mesh| mesh.triangle_count() > 0) {
        let removed = mesh.joint().map_or(1.0, |joint| tree.removed_scale(joint.get()));
        let fold = DAffine3::from_scale(DVec3::splat(removed))
            * tree.space.convert_output(own_matrix(rig, mesh));
        let mut vertices = vertices::write(mesh, fold, glb);
        let node = node_for(mesh, tree);
        // glTF swaps the sides of a rigid mesh under a mirroring node, but not those of a skinned one.
        let mut is_inside_out = fold.matrix3.determinant() < 0.0;
        if mesh.skin().is_some() {
            is_inside_out = mesh.is_mirrored();
            let unfold = invert(&fold).unwrap_or(DAffine3::IDENTITY);
            let skin = skins.write(mesh, unfold, tree, &mut vertices.attributes, glb)?;
            tree.nodes[node].json["skin"] = skin.into();
        }
        let json = mesh_json(mesh, &vertices, is_inside_out, materials, glb);
        tree.nodes[node].json["mesh"] = glb.share("meshes", json).into();
        if mesh.is_hidden() {
            glb.extend(
                &mut tree.nodes[node].json,
                "KHR_node_visibility",
                json!({ "visible": false }),
            );
        }
        let weights: Vec<_> = mesh.morph_targets().map(|target| target.weight).collect();
        morphed.extend((!weights.is_empty()).then_some(MorphedNode { node, weights }));
    }
    Ok(morphed)
}

/// The matrix that goes into the vertices. A collapsed bind shape stays in the inverse binds.
fn own_matrix(rig: Rig<'_>, mesh: Mesh<'_>) -> DAffine3 {
    let matrix = match mesh.skin().and_then(|skin| rig.skin(skin)) {
        Some(skin) => Some(widen(skin.bind_shape())).filter(|shape| invert(shape).is_some()),
        None => mesh.mesh_to_joint_matrices().first().copied().map(widen),
    };
    matrix.unwrap_or(DAffine3::IDENTITY)
}

/// A skinned mesh stands at the scene's root. A rigid one takes its joint's node if that is named
/// after it and is free, and else a child of that.
fn node_for(mesh: Mesh<'_>, tree: &mut GlbTree) -> usize {
    let joint = mesh.joint().and_then(|joint| mesh.skeleton.joint(joint));
    let holder = joint.and_then(|joint| tree.joints[joint.position()]).map(|nodes| nodes.own);
    if let Some((joint, holder)) = joint.zip(holder) {
        let node = &tree.nodes[holder];
        // A hidden node hides its children too.
        let would_hide_more = mesh.is_hidden() && joint.children().next().is_some();
        if joint.label() == mesh.name()
            && !node.is_bone
            && node.json.get("mesh").is_none()
            && !would_hide_more
        {
            return holder;
        }
    }
    tree.add(mesh.name(), holder)
}

fn mesh_json(
    mesh: Mesh<'_>,
    vertices: &WrittenVertices,
    is_inside_out: bool,
    materials: &mut MaterialWriter<'_, '_>,
    glb: &mut GlbWriter,
) -> Value {
    let mut primitives = Vec::new();
    for part in mesh.parts().filter(|part| !part.indices.is_empty()) {
        let mut indices: Vec<_> = mesh.indices().slice(part.indices).iter().collect();
        if is_inside_out {
            indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
        }
        let mut primitive =
            json!({ "attributes": vertices.attributes, "indices": glb.indices(&indices) });
        primitive["material"] = materials.number(part.material, mesh.uv_sets().len(), glb).into();
        if !vertices.targets.is_empty() {
            primitive["targets"] = vertices.targets.clone().into();
        }
        primitives.push(primitive);
    }
    let mut json =
        json!({ "name": mesh.geometry_id().unwrap_or(mesh.name()), "primitives": primitives });
    if !vertices.targets.is_empty() {
        json["weights"] = mesh.morph_targets().map(|target| target.default_weight).collect();
        json["extras"]["targetNames"] = mesh.morph_targets().map(|target| target.name).collect();
    }
    json
}
