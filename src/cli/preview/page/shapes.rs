//! Skeletons and meshes, packed for the page. `script/data.js` describes the fields.

use glam::Mat4;
use serde_json::{Value, json};

use super::images::ImageUse;
use super::motion;
use super::store::{packed, quantized};
use crate::cli::described::{parts, with_description};
use crate::cli::json;
use crate::diagnostic::text::printable;
use crate::model::linear_to_srgb;
use crate::runtime::{Joint, Mesh, MorphTarget, PoseError, Rig};

pub(super) fn skeleton(rig: Rig<'_>) -> Result<Value, PoseError> {
    let skeleton = rig.skeleton();
    let upright = skeleton.up_axis().to_y_up().as_mat3() * skeleton.meters_per_unit();
    let parent = |joint: Joint<'_>| joint.parent().map_or(-1, |parent| parent.index().get() as i64);
    let named_parts = with_description(rig, |description| {
        parts(description).map(|(part, joint)| json!([part.to_string(), joint])).collect::<Vec<_>>()
    });
    Ok(json!({
        "parts": named_parts.unwrap_or_default(),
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
    rig.meshes().filter(|mesh| !mesh.is_hidden()).map(bytes).sum()
}

pub(super) fn meshes(rig: Rig<'_>) -> Value {
    rig.meshes().filter(|one| !one.is_hidden()).map(|one| mesh(rig, one)).collect()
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
        let material = part.material.and_then(|index| rig.material(index));
        for (texture, _) in material.into_iter().flat_map(ImageUse::layers_of).flatten() {
            if let Some(set) = uv_sets.get_mut(texture.uv_set).filter(|set| set.is_null()) {
                *set = mesh.uv_sets().nth(texture.uv_set).map(quantized).into();
            }
        }
        let indices = mesh.indices().slice(part.indices).iter();
        let indices = if has_wide_indices {
            packed(indices.map(u32::to_le_bytes))
        } else {
            packed(indices.map(|index| (index as u16).to_le_bytes()))
        };
        parts.push(json!({ "material": part.material, "indices": indices }));
    }
    let normals = mesh.normals().as_flattened().iter();
    let matrices = mesh.mesh_to_joint_matrices().iter().flat_map(Mat4::to_cols_array);
    let joints = mesh.slot_joints().map(|joint| joint.map_or(-1, |joint| joint.get() as i64));
    json!({
        "positions": quantized(mesh.positions()),
        "normals": packed(normals.map(|value| ((value * 127.0).round() as i8).to_le_bytes())),
        "colors": mesh.colors().map(|colors| packed(colors.iter().map(color_bytes))),
        "targets": mesh.morph_targets().map(target).collect::<Value>(),
        "isMirrored": mesh.is_mirrored(),
        "uvSets": uv_sets,
        "influenceCounts": packed(counts),
        "influences": packed(influences.into_iter().flatten().map(u16::to_le_bytes)),
        "slotJoints": joints.collect::<Value>(),
        "meshToJoint": packed(matrices.map(f32::to_le_bytes)),
        "hasWideIndices": has_wide_indices,
        "parts": parts,
    })
}

/// Red, green and blue in sRGB, and alpha.
fn color_bytes(&[red, green, blue, alpha]: &[f32; 4]) -> [u8; 4] {
    let [red, green, blue] = [red, green, blue].map(linear_to_srgb);
    [red, green, blue, alpha].map(|value| (value * 255.0).round() as u8)
}

fn target(target: MorphTarget<'_>) -> Value {
    json!({
        "weight": target.weight,
        "vertices": packed(target.vertices.iter().map(|vertex| vertex.to_le_bytes())),
        "offsets": quantized(target.positions),
    })
}
