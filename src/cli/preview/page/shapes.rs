//! Skeletons and meshes, packed for the page. `script/data.js` describes the fields.

use glam::Mat4;
use serde_json::{Value, json};

use super::motion;
use super::store::{Grid, packed};
use crate::cli::json;
use crate::diagnostic::text::printable;
use crate::runtime::{Joint, Mesh, PoseError, Rig};

pub(super) fn skeleton(rig: Rig<'_>) -> Result<Value, PoseError> {
    let skeleton = rig.skeleton();
    let upright = skeleton.up_axis().to_y_up().as_mat3() * skeleton.meters_per_unit();
    let parent = |joint: Joint<'_>| joint.parent().map_or(-1, |parent| parent.index().get() as i64);
    Ok(json!({
        "names": skeleton.joints().map(|joint| printable(joint.label())).collect::<Value>(),
        "parents": skeleton.joints().map(parent).collect::<Value>(),
        "helpers": packed(helpers(rig).into_iter().map(|is_helper| [u8::from(is_helper)])),
        "upright": json::matrix(Mat4::from_mat3(upright)),
        "rest": motion::rest(skeleton)?,
    }))
}

/// Which nodes are no part of the body, such as groups and 3ds Max's footstep marker.
///
/// A node is a helper if the file types other nodes as joints but not this one, unless a skin binds
/// it. Exporters also type a control on the floor as a joint, so in a rig with skins a joint is a
/// helper too if no skin binds it or anything above it.
fn helpers(rig: Rig<'_>) -> Vec<bool> {
    let skeleton = rig.skeleton();
    let mut is_bound = vec![false; skeleton.joint_count()];
    for joint in rig.skins().flat_map(|skin| skin.slots()).filter_map(|slot| slot.joint) {
        if let Some(is_bound) = is_bound.get_mut(joint.get()) {
            *is_bound = true;
        }
    }
    // Parents come before their children, so one pass each way reaches every relative.
    let mut has_bound_above = is_bound.clone();
    let mut has_bound_below = is_bound.clone();
    let link = |joint: Joint<'_>| Some((joint.index().get(), joint.parent()?.index().get()));
    for (joint, parent) in skeleton.joints().filter_map(link) {
        has_bound_above[joint] |= has_bound_above[parent];
    }
    for (joint, parent) in skeleton.joints().rev().filter_map(link) {
        has_bound_below[parent] |= has_bound_below[joint];
    }
    let has_types = skeleton.joints().any(Joint::is_typed_joint);
    let is_helper = |joint: Joint<'_>| {
        let index = joint.index().get();
        let is_plain_node = has_types && !joint.is_typed_joint();
        let is_control = has_bound_below[index] && !has_bound_above[index];
        !is_bound[index] && (is_plain_node || is_control)
    };
    skeleton.joints().map(is_helper).collect()
}

/// Less than [`meshes`] takes, known without packing them.
pub(super) fn least_mesh_bytes(rig: Rig<'_>) -> usize {
    // A position, a normal and one influence; three indices; a slot's matrix; the text around a part.
    let bytes = |mesh: Mesh<'_>| {
        14 * mesh.vertex_count()
            + 6 * mesh.triangle_count()
            + 64 * mesh.slot_count()
            + 32 * mesh.parts().len()
    };
    rig.meshes().map(bytes).sum()
}

pub(super) fn meshes(rig: Rig<'_>) -> Value {
    rig.meshes().map(|one| mesh(rig, one)).collect()
}

fn mesh(rig: Rig<'_>, mesh: Mesh<'_>) -> Value {
    // Pairs of a slot and its weight, with a count of pairs for each vertex.
    let mut influences = Vec::new();
    let mut counts = Vec::new();
    for vertex in 0..mesh.vertex_count() {
        let pairs = mesh
            .influence_sets()
            .filter_map(|set| set.slots.get(vertex).zip(set.weights.get(vertex)))
            .flat_map(|(slots, weights)| slots.iter().zip(weights))
            .filter(|&(_, &weight)| weight > 0)
            .take(u8::MAX.into());
        let before = influences.len();
        influences.extend(pairs.map(|(&slot, &weight)| [slot, weight]));
        counts.push([(influences.len() - before) as u8]);
    }
    let has_wide_indices = mesh.vertex_count() > usize::from(u16::MAX);
    let mut uv_sets = vec![Value::Null; mesh.uv_sets().len()];
    let mut parts = Vec::new();
    for part in mesh.parts() {
        let texture = part.material.and_then(|index| rig.material(index)?.color_texture());
        let uv_set = texture.map(|texture| texture.uv_set).filter(|&set| set < uv_sets.len());
        if let Some(set) = uv_set
            && uv_sets[set].is_null()
        {
            uv_sets[set] = mesh.uv_sets().nth(set).map(quantized).into();
        }
        let indices = mesh.indices().slice(part.indices).iter();
        let indices = if has_wide_indices {
            packed(indices.map(u32::to_le_bytes))
        } else {
            packed(indices.map(|index| (index as u16).to_le_bytes()))
        };
        parts.push(json!({ "material": part.material, "uvSet": uv_set, "indices": indices }));
    }
    let normals = mesh.normals().as_flattened().iter();
    let matrices = mesh.mesh_to_joint_matrices().iter().flat_map(Mat4::to_cols_array);
    let joints = mesh.slot_joints().map(|joint| joint.map_or(-1, |joint| joint.get() as i64));
    json!({
        "positions": quantized(mesh.positions()),
        "normals": packed(normals.map(|value| ((value * 127.0).round() as i8).to_le_bytes())),
        "uvSets": uv_sets,
        "influenceCounts": packed(counts),
        "influences": packed(influences.into_iter().flatten().map(u16::to_le_bytes)),
        "slotJoints": joints.collect::<Value>(),
        "meshToJoint": packed(matrices.map(f32::to_le_bytes)),
        "hasWideIndices": has_wide_indices,
        "parts": parts,
    })
}

fn quantized<const N: usize>(vectors: &[[f32; N]]) -> Value {
    let grids: [Grid; N] =
        std::array::from_fn(|axis| Grid::over(vectors.iter().map(|vector| vector[axis])));
    let keys = vectors
        .iter()
        .flat_map(|vector| vector.iter().zip(&grids).map(|(&value, grid)| grid.key(value)));
    json!({
        "low": json::vector(&grids.map(|grid| grid.low)),
        "step": json::vector(&grids.map(|grid| grid.step)),
        "keys": packed(keys),
    })
}
