//! Turns a blob's meshes into pieces that Bevy can skin.
//!
//! Bevy draws one material at a time, with four influences per vertex and at most [`MAX_JOINTS`]
//! joints. So each part of a mesh is read triangle by triangle into a piece, which numbers the
//! vertices and slots that it uses anew. When a triangle's slots do not fit, the next piece starts.

use bevy::asset::{LoadContext, RenderAssetUsages};
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::pbr::MAX_JOINTS;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use rigbake::{JointIndex, Rig};

use crate::asset::Piece;
use crate::materials::AddedMaterial;
use crate::{RigLoadError, convert, morphs};

/// Adds the meshes and inverse bind matrices of all pieces as labelled assets.
pub(crate) fn add_pieces(
    rig: Rig<'_>,
    materials: &[AddedMaterial],
    context: &mut LoadContext<'_>,
) -> Result<Vec<Piece>, RigLoadError> {
    let mut pieces = Vec::new();
    for mesh in rig.meshes() {
        if mesh.influence_sets().len() > 1 {
            warn!(
                "{}: the mesh {:?} has more than four influences on a vertex, and Bevy draws the \
                 heaviest four; bake with `max-influences = 4` to accept that",
                context.path(),
                mesh.name()
            );
        }
        let damaged = || RigLoadError::Mesh(mesh.name().to_owned());
        let influences = heaviest_influences(mesh).ok_or_else(damaged)?;
        let slot_joints: Vec<_> = mesh.slot_joints().collect();
        let is_mirrored = mesh.is_mirrored();
        for part in mesh.parts() {
            let mut indices: Vec<u32> = mesh.indices().slice(part.indices).iter().collect();
            if is_mirrored {
                indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
            }
            let material = part.material.and_then(|number| materials.get(number));
            let material = material.or(materials.last()).ok_or_else(damaged)?;
            for subset in split(&indices, &influences).ok_or_else(damaged)? {
                let number = pieces.len();
                let slots = || subset.slots.used.iter().map(|&slot| slot as usize);
                let matrices = mesh.mesh_to_joint_matrices();
                let inverse_binds: Vec<_> =
                    slots().map(|slot| convert::matrix(matrices[slot])).collect();
                let mut piece = subset.to_mesh(mesh, material.has_normal_map);
                pieces.push(Piece {
                    targets: morphs::add_targets(&mut piece, mesh, &subset.vertices.numbers),
                    is_hidden: mesh.is_hidden(),
                    name: Name::new(mesh.name().to_owned()),
                    joints: slots().map(|slot| slot_joints[slot].map(JointIndex::get)).collect(),
                    material: material.handle.clone(),
                    inverse_binds: context.add_labeled_asset(
                        format!("InverseBinds{number}"),
                        SkinnedMeshInverseBindposes::from(inverse_binds),
                    ),
                    mesh: context.add_labeled_asset(format!("Mesh{number}"), piece),
                });
            }
        }
    }
    Ok(pieces)
}

/// The four slots of a vertex, and their weights.
#[derive(Clone, Copy)]
struct Influence {
    slots: [u16; 4],
    weights: [f32; 4],
}

/// Each vertex's first four influences, scaled to a sum of 1, or `None` if a slot does not exist.
fn heaviest_influences(mesh: rigbake::Mesh<'_>) -> Option<Vec<Influence>> {
    let set = mesh.influence_sets().next()?;
    let influence = |(slots, weights): (&[u16; 4], &[u16; 4])| {
        let sum: f32 = weights.iter().copied().map(f32::from).sum();
        // A slot without weight repeats the first, so that it takes no room in the piece.
        let slots = std::array::from_fn(|at| if weights[at] == 0 { slots[0] } else { slots[at] });
        let weights = weights.map(|weight| f32::from(weight) / sum.max(1.0));
        let exists = slots.iter().all(|&slot| usize::from(slot) < mesh.slot_count());
        exists.then_some(Influence { slots, weights })
    };
    set.slots.iter().zip(set.weights).map(influence).collect()
}

/// Divides triangles into subsets within the joint limit, or gives `None` if a vertex does not exist.
fn split(indices: &[u32], influences: &[Influence]) -> Option<Vec<Subset>> {
    let mut subsets = Vec::new();
    let mut subset = Subset::default();
    let mut new_slots = Vec::new();
    for triangle in indices.chunks_exact(3) {
        new_slots.clear();
        for &vertex in triangle {
            for slot in influences.get(vertex as usize)?.slots.map(u32::from) {
                if !subset.slots.numbers.contains_key(&slot) && !new_slots.contains(&slot) {
                    new_slots.push(slot);
                }
            }
        }
        if subset.slots.used.len() + new_slots.len() > MAX_JOINTS {
            subsets.push(std::mem::take(&mut subset));
        }
        for &vertex in triangle {
            subset.add_corner(vertex, influences[vertex as usize]);
        }
    }
    if !subset.indices.is_empty() {
        subsets.push(subset);
    }
    Some(subsets)
}

/// Numbers things in the order of their first use.
#[derive(Default)]
struct Renumbering {
    used: Vec<u32>,
    numbers: HashMap<u32, u32>,
}

impl Renumbering {
    fn number(&mut self, original: u32) -> u32 {
        *self.numbers.entry(original).or_insert_with(|| {
            self.used.push(original);
            self.used.len() as u32 - 1
        })
    }
}

/// Some triangles of a mesh, with the vertices and slots that they use.
#[derive(Default)]
struct Subset {
    indices: Vec<u32>,
    vertices: Renumbering,
    slots: Renumbering,
    vertex_slots: Vec<[u16; 4]>,
    vertex_weights: Vec<[f32; 4]>,
}

impl Subset {
    fn add_corner(&mut self, vertex: u32, influence: Influence) {
        let index = self.vertices.number(vertex);
        self.indices.push(index);
        if index as usize == self.vertex_slots.len() {
            let slots = influence.slots.map(|slot| self.slots.number(slot.into()) as u16);
            self.vertex_slots.push(slots);
            self.vertex_weights.push(influence.weights);
        }
    }

    fn to_mesh(&self, source: rigbake::Mesh<'_>, needs_tangents: bool) -> Mesh {
        let vertices = &self.vertices.used;
        let slots = VertexAttributeValues::Uint16x4(self.vertex_slots.clone());
        let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_indices(Indices::U32(self.indices.clone()))
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, pick(source.positions(), vertices))
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, pick(source.normals(), vertices))
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, slots)
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, self.vertex_weights.clone());
        let uv_attributes = [Mesh::ATTRIBUTE_UV_0, Mesh::ATTRIBUTE_UV_1];
        for (attribute, uvs) in uv_attributes.into_iter().zip(source.uv_sets()) {
            mesh.insert_attribute(attribute, pick(uvs, vertices));
        }
        if let Some(colors) = source.colors() {
            mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, pick(colors, vertices));
        }
        if needs_tangents && let Err(error) = mesh.generate_tangents() {
            warn!("the mesh {:?} is drawn without its normal map: {error}", source.name());
        }
        // With these bounds Bevy culls the posed mesh, not the stored one.
        if let Err(error) = mesh.generate_skinned_mesh_bounds() {
            warn!("the mesh {:?} is culled by its unposed bounds: {error}", source.name());
        }
        mesh
    }
}

fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
    vertices.iter().map(|&vertex| values[vertex as usize]).collect()
}
