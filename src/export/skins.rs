//! Skins. In glTF each slot needs a node, and no node can have two slots of one skin.
//!
//! Blender's bones have no scale at rest, so it tears a mesh whose joints were bound at different
//! scales. Such a slot moves to a child of its joint, whose scale undoes the difference.

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3};
use serde_json::{Map, Value, json};

use super::container::{AccessorUse, GlbWriter};
use super::tree::{GlbTree, weighted_slots};
use crate::diagnostic::{Finding, limits};
use crate::math::{inverse_axes, narrow, widen};
use crate::runtime::{JointIndex, Mesh};

/// A joint whose scale is within this share of the skin's usual one is bound as it is.
const SAME_SCALE: f64 = 0.02;

/// A node, and the bits of its inverse bind matrix.
type BoundNode = (usize, [u32; 16]);

pub(super) struct SkinWriter {
    /// The blob of a source has been cut to this already.
    most_influences: Option<usize>,
    /// The child that stands in for a node whose slot is taken by another matrix, or has an odd scale.
    twins: HashMap<(BoundNode, [u64; 3]), usize>,
}

impl SkinWriter {
    pub(super) fn new(most_influences: Option<u32>) -> Self {
        Self { most_influences: most_influences.map(|it| it as usize), twins: HashMap::default() }
    }

    /// Writes a mesh's skin and its influences. `unfold` takes the GLB's vertices back to the
    /// blob's. Returns the skin's number.
    pub(super) fn write(
        &mut self,
        mesh: Mesh<'_>,
        unfold: DAffine3,
        tree: &mut GlbTree,
        attributes: &mut Map<String, Value>,
        glb: &mut GlbWriter,
    ) -> Result<usize, Finding> {
        let mut entries: Vec<(usize, DAffine3)> = Vec::new();
        let mut helpers = Vec::new();
        let mut positions: HashMap<BoundNode, usize> = HashMap::default();
        let mut taken = HashSet::default();
        let mut entry_of_slot = vec![0; mesh.slot_count()];
        let is_weighted = weighted_slots(mesh);
        let converted = |(&matrix, joint): (&_, Option<JointIndex>)| {
            let removed = joint.map_or(1.0, |joint| tree.removed_scale(joint.get()));
            DAffine3::from_scale(DVec3::splat(removed))
                * tree.space.convert_output(widen(matrix))
                * unfold
        };
        let inverse_binds: Vec<_> =
            mesh.mesh_to_joint_matrices().iter().zip(mesh.slot_joints()).map(converted).collect();
        let evening_scales = evening_scales(mesh, &inverse_binds);
        for (slot, joint) in mesh.slot_joints().enumerate() {
            let nodes = joint.and_then(|joint| tree.joints[joint.get()]);
            let origin = tree.origin.filter(|_| is_weighted[slot]);
            let Some(node) = nodes.map(|nodes| nodes.own).or(origin) else { continue };
            let inverse_bind = inverse_binds[slot];
            let key = (node, narrow(&inverse_bind).to_cols_array().map(f32::to_bits));
            if let Some(&position) = positions.get(&key) {
                entry_of_slot[slot] = position;
                continue;
            }
            let is_first = taken.insert(node);
            if is_first {
                // Blender takes its rest pose from these matrices, so a helper needs one too.
                let inner = tree.nodes[node].rest.to_affine();
                helpers.extend(nodes.and_then(|it| it.helper).map(|it| (it, inner * inverse_bind)));
                entries.push((node, inverse_bind));
            }
            if !is_weighted[slot] {
                continue;
            }
            if !is_first || evening_scales[slot].is_some() {
                let scale = evening_scales[slot].unwrap_or(DVec3::ONE);
                let child = self.twin(key, scale, tree);
                entries.push((child, DAffine3::from_scale(scale.recip()) * inverse_bind));
            }
            entry_of_slot[slot] = entries.len() - 1;
            positions.insert(key, entries.len() - 1);
        }
        entries.append(&mut helpers);
        limits::MESH_SLOTS.check(entries.len(), None)?;
        write_influences(
            mesh,
            &entry_of_slot,
            self.most_influences.unwrap_or(usize::MAX),
            attributes,
            glb,
        );

        let (joints, matrices): (Vec<_>, Vec<_>) =
            entries.iter().map(|(node, matrix)| (*node, narrow(matrix).to_cols_array())).unzip();
        let matrices = glb.floats(&matrices, AccessorUse::Other);
        Ok(glb.share("skins", json!({ "joints": joints, "inverseBindMatrices": matrices })))
    }

    fn twin(&mut self, bound: BoundNode, scale: DVec3, tree: &mut GlbTree) -> usize {
        *self.twins.entry((bound, scale.to_array().map(f64::to_bits))).or_insert_with(|| {
            let name = tree.nodes[bound.0].json["name"].as_str().unwrap_or_default();
            let child = tree.add(&format!("{name}.bind"), Some(bound.0));
            tree.nodes[child].rest.scale = scale;
            child
        })
    }
}

/// For each slot whose joint was bound at another scale than the topmost, the factors that even it.
fn evening_scales(mesh: Mesh<'_>, inverse_binds: &[DAffine3]) -> Vec<Option<DVec3>> {
    let scale_of = |inverse_bind: &DAffine3| {
        let axes = inverse_axes(inverse_bind.matrix3);
        let scale = DVec3::from([0, 1, 2].map(|axis| axes.col(axis).length()));
        (scale.is_finite() && scale.min_element() > 0.0).then_some(scale)
    };
    let scales: Vec<_> = inverse_binds.iter().map(scale_of).collect();
    let bound = mesh.slot_joints().zip(&scales).filter_map(|(joint, &scale)| joint.zip(scale));
    let usual = bound.min_by_key(|(joint, _)| *joint).map_or(1.0, |(_, it)| it.max_element());
    let factors = scales.iter().map(|scale| Some(usual / (*scale)?));
    factors.map(|it| it.filter(|factor| !factor.abs_diff_eq(DVec3::ONE, SAME_SCALE))).collect()
}

/// A joint can be on a vertex only once, so the weights of slots that were merged add up.
fn write_influences(
    mesh: Mesh<'_>,
    entry_of_slot: &[usize],
    most: usize,
    attributes: &mut Map<String, Value>,
    glb: &mut GlbWriter,
) {
    let sets: Vec<_> = mesh.influence_sets().collect();
    let mut joints = vec![vec![[0_u16; 4]; mesh.vertex_count()]; sets.len().min(most.div_ceil(4))];
    let mut weights = joints.clone();
    let mut merged: Vec<(u16, u16)> = Vec::new();
    for vertex in 0..mesh.vertex_count() {
        let influences =
            sets.iter().flat_map(|set| set.slots[vertex].into_iter().zip(set.weights[vertex]));
        for (slot, weight) in influences.filter(|&(_, weight)| weight > 0) {
            let joint = entry_of_slot[usize::from(slot)] as u16;
            match merged.iter_mut().find(|(other, _)| *other == joint) {
                Some((_, sum)) => *sum = sum.saturating_add(weight),
                None => merged.push((joint, weight)),
            }
        }
        keep_heaviest(&mut merged, most);
        for (rank, (joint, weight)) in merged.drain(..).enumerate() {
            joints[rank / 4][vertex][rank % 4] = joint;
            weights[rank / 4][vertex][rank % 4] = weight;
        }
    }
    for (set, (joints, weights)) in joints.iter().zip(&weights).enumerate() {
        attributes.insert(format!("JOINTS_{set}"), glb.influences(joints, false).into());
        attributes.insert(format!("WEIGHTS_{set}"), glb.influences(weights, true).into());
    }
}

/// Shares the weight of the others out. The influences are nearly in the order of their weights.
fn keep_heaviest(influences: &mut Vec<(u16, u16)>, most: usize) {
    if influences.len() > most {
        influences.truncate(most);
        let sum =
            |influences: &[(u16, u16)]| influences.iter().map(|it| u32::from(it.1)).sum::<u32>();
        let kept = sum(influences);
        influences
            .iter_mut()
            .for_each(|it| it.1 = (u32::from(it.1) * u32::from(u16::MAX) / kept) as u16);
        influences[0].1 += u16::MAX - sum(influences) as u16;
    }
}

/// Lists all bones in a skin that no mesh uses. glTF has no other way to say that a node is a bone,
/// and importers make their armature from it.
pub(super) fn write_armature(tree: &GlbTree, glb: &mut GlbWriter) {
    let bones: Vec<_> = (0..tree.nodes.len()).filter(|&node| tree.nodes[node].is_bone).collect();
    let has_them_all = |skin: &Value| {
        let joints = skin["joints"].as_array().into_iter().flatten();
        let joints: HashSet<_> = joints.filter_map(Value::as_u64).collect();
        bones.iter().all(|&bone| joints.contains(&(bone as u64)))
    };
    if !bones.is_empty() && !glb.list("skins").iter().any(has_them_all) {
        glb.push("skins", json!({ "joints": bones }));
    }
}
