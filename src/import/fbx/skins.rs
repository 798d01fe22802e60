//! Skins, and the weights of their points.
//!
//! A cluster's matrix leads from the geometry straight to its bone. It is split at the world, with
//! the mesh's node as the bind shape. So a point without weights stays where that node puts it.

use glam::DAffine3;

use super::nodes::FbxTree;
use super::numbers::{affine, fits_f32, short_name};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::import::request::ReadRequest;
use crate::math::invert;
use crate::model::{Model, RawSkin, RawSlot, RawWeights};

/// What a node's mesh is bound to.
#[derive(Clone, Copy)]
pub(super) enum NodeSkin {
    Unskinned,
    Skin(usize),
    /// Its bones are outside the root that the user named.
    Foreign,
}

/// The first of a mesh's skins, which is the one that ufbx's own evaluator takes.
pub(super) fn deformer(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    mesh.skin_deformers.first().map(|skin| &**skin).filter(|skin| !skin.clusters.is_empty())
}

/// Adds a skin for each node with a skinned mesh, and says what each node has.
pub(super) fn read(
    tree: &FbxTree<'_>,
    request: &ReadRequest<'_>,
    model: &mut Model,
    warnings: &mut Warnings,
) -> Result<Vec<NodeSkin>, Finding> {
    let mut skin_of_node = vec![NodeSkin::Unskinned; tree.nodes.len()];
    let mut slot_count = 0;
    for (position, node) in tree.nodes.iter().enumerate() {
        let Some(mesh) = node.source.mesh.as_deref() else { continue };
        let Some(deformer) = deformer(mesh) else { continue };
        let node_name = &node.owner.element.name;
        let place = request.places.add(format!("the skin of {}", quoted(node_name)));
        slot_count += deformer.clusters.len();
        limits::SLOTS.check(slot_count, place)?;
        let bone_of = |cluster: &ufbx::SkinCluster| tree.position(cluster.bone_node.as_ref()?);
        let mut bones = deformer.clusters.iter().filter_map(|cluster| bone_of(cluster));
        if !bones.any(|bone| tree.chosen.contains(&bone)) {
            skin_of_node[position] = NodeSkin::Foreign;
            continue;
        }

        let node_world = tree.world(position);
        let (bind_shape, from_world) = match invert(&node_world) {
            Some(inverse) => (node_world, inverse),
            None => (DAffine3::IDENTITY, DAffine3::IDENTITY),
        };
        let slot = |cluster: &ufbx::Ref<ufbx::SkinCluster>| {
            let bone = bone_of(cluster).map(|bone| &tree.nodes[bone]);
            RawSlot {
                name: short_name(&bone.map_or(&cluster.element, |it| &it.owner.element).name),
                joint: bone.and_then(|bone| bone.joint),
                inverse_bind: affine(&cluster.geometry_to_bone) * from_world,
            }
        };
        let slots: Vec<_> = deformer.clusters.iter().map(slot).collect();
        let matrices = slots.iter().map(|slot| slot.inverse_bind).chain([node_world]);
        if !matrices.flat_map(|matrix| matrix.to_cols_array()).all(fits_f32) {
            let message = "a skin was left out: one of its matrices is not finite";
            warnings.add(Code::SkinDropped, place, || message.into());
            continue;
        }
        for slot in slots.iter().filter(|slot| slot.joint.is_none()) {
            warnings.add(Code::UnboundSlot, place, || {
                format!(
                    "the bone {} is no joint, so its vertices will not move",
                    quoted(&slot.name)
                )
            });
        }
        if mesh.skin_deformers.len() > 1 {
            let message = "the mesh has several skins, and all but the first were left out";
            warnings.add(Code::SkinDropped, place, || message.into());
        }
        skin_of_node[position] = NodeSkin::Skin(model.skins.len());
        model.skins.push(RawSkin {
            id: short_name(&deformer.element.name),
            geometry_id: short_name(&mesh.element.name),
            node_name: short_name(node_name),
            node_world,
            bind_shape,
            slots,
            place,
        });
    }
    Ok(skin_of_node)
}

/// The weights of a node's mesh. If a joint carries that node, it gets a slot for the points
/// without weights, so that they move with the node.
pub(super) fn weights(
    tree: &FbxTree<'_>,
    position: usize,
    mesh: &ufbx::Mesh,
    skin: &mut RawSkin,
    warnings: &mut Warnings,
) -> RawWeights {
    let mut weights = RawWeights::default();
    let Some(deformer) = deformer(mesh) else { return weights };
    let mut spare_slot = tree.nodes[position].carrier.and_then(|carrier| {
        let node = &tree.nodes[carrier];
        let inverse_bind = invert(&tree.world(carrier))?;
        Some(RawSlot {
            name: short_name(&node.owner.element.name),
            joint: node.joint,
            inverse_bind,
        })
    });
    let has_carrier = spare_slot.is_some();
    for point in 0..mesh.vertices.len() {
        let start = weights.influences.len();
        let own = deformer.vertices.get(point).and_then(|vertex| {
            deformer.weights.get(vertex.weight_begin as usize..)?.get(..vertex.num_weights as usize)
        });
        for influence in own.unwrap_or_default() {
            let weight = influence.weight as f32;
            if !weight.is_finite() {
                let message = "weights that are not finite were left out";
                warnings.add(Code::BadWeights, skin.place, || message.into());
            } else if weight > 0.0 {
                weights.influences.push((influence.cluster_index, weight));
            }
        }
        if has_carrier && weights.influences.len() == start {
            let message = "a position has no weight, and follows the mesh's node";
            warnings.add(Code::BadWeights, skin.place, || message.into());
            skin.slots.extend(spare_slot.take());
            weights.influences.push((deformer.clusters.len() as u32, 1.0));
        }
        weights.ends.push(weights.influences.len() as u32);
    }
    weights
}
