//! The meshes section.

use bytemuck::Zeroable;
use foldhash::HashMap;
use glam::{DAffine3, Vec3A};

use super::influences::PointInfluences;
use super::skeleton::OrderedSkeleton;
use super::writer::{BlobWriter, TextPool, append, plain, stored};
use crate::diagnostic::text::{counted, quoted};
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::format::meshes_v1::{FULL_WEIGHT, MeshRecord, MeshesSection, NONE, PartRecord};
use crate::format::records::{NO_JOINT, Span, StoredMatrix};
use crate::model::{Attachment, Model, RawGeometry, RawMesh};
use crate::options::Options;

/// Returns the meshes that the section holds.
pub(crate) fn write<'m>(
    model: &'m Model,
    skeleton: &OrderedSkeleton<'_>,
    options: &Options,
    warnings: &mut Warnings,
    writer: &mut BlobWriter,
) -> Result<Vec<&'m RawMesh>, Finding> {
    let mut baked = Vec::new();
    let mut arrays = MeshArrays::with_room_for(&model.surfaces.geometries);
    for mesh in &model.surfaces.meshes {
        if let Err(fault) = arrays.add(model, mesh, skeleton, options, warnings) {
            warnings.add(Code::MeshDropped, mesh.place, || {
                format!("a mesh was left out: {}", fault.message)
            });
        } else {
            baked.push(mesh);
        }
    }
    if arrays.meshes.is_empty() {
        return Ok(baked);
    }
    writer.reserve(arrays.bytes);
    writer.add(&MeshesSection {
        text: &arrays.text.bytes,
        meshes: plain(&arrays.meshes),
        parts: plain(&arrays.parts),
        slot_joints: plain(&arrays.slot_joints),
        mesh_to_joint: plain(&arrays.mesh_to_joint),
        positions: plain(&arrays.positions),
        normals: plain(&arrays.normals),
        uvs: plain(&arrays.uvs),
        colors: plain(&arrays.colors),
        influence_slots: plain(&arrays.influence_slots),
        influence_weights: plain(&arrays.influence_weights),
        short_indices: plain(&arrays.short_indices),
        long_indices: plain(&arrays.long_indices),
    })?;
    Ok(baked)
}

/// A geometry's influences under one list of weights, or as a rigid mesh.
#[derive(Clone, Copy)]
struct StoredInfluences {
    sets: Span,
    weight_lost: f32,
    needs_extra_slot: bool,
}

#[derive(Default)]
struct MeshArrays<'m> {
    text: TextPool<'m>,
    meshes: Vec<MeshRecord>,
    parts: Vec<PartRecord>,
    slot_joints: Vec<u16>,
    mesh_to_joint: Vec<StoredMatrix>,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    colors: Vec<[f32; 4]>,
    influence_slots: Vec<[u16; 4]>,
    influence_weights: Vec<[u16; 4]>,
    short_indices: Vec<u16>,
    long_indices: Vec<u32>,

    bytes: usize,
    /// What has been stored for each geometry, so that its other placements share it.
    known_vertices: HashMap<usize, MeshRecord>,
    known_influences: HashMap<(usize, Option<usize>), StoredInfluences>,
    /// By the geometry and the order of its primitives.
    known_indices: HashMap<(usize, Vec<usize>), Span>,
}

impl<'m> MeshArrays<'m> {
    /// Sized for what most meshes have, since an array that grows is copied each time.
    fn with_room_for(geometries: &[RawGeometry]) -> Self {
        let vertices = geometries.iter().map(|geometry| geometry.vertex_points.len()).sum();
        Self {
            positions: Vec::with_capacity(vertices),
            normals: Vec::with_capacity(vertices),
            uvs: Vec::with_capacity(vertices),
            influence_slots: Vec::with_capacity(vertices),
            influence_weights: Vec::with_capacity(vertices),
            ..Self::default()
        }
    }

    fn reserve(&mut self, bytes: usize) -> Result<(), Finding> {
        limits::MESH_BYTES.check(self.bytes.saturating_add(bytes), None)?;
        self.bytes += bytes;
        Ok(())
    }

    fn add(
        &mut self,
        model: &'m Model,
        mesh: &'m RawMesh,
        skeleton: &OrderedSkeleton<'_>,
        options: &Options,
        warnings: &mut Warnings,
    ) -> Result<(), Finding> {
        let geometry = &model.surfaces.geometries[mesh.geometry];
        let mut record = self.vertices(mesh.geometry, geometry)?;
        let influences = self.influences(model, mesh, options, warnings)?;
        record.name = self.text.add(&mesh.name);
        record.influence_sets = influences.sets;
        record.weight_lost = influences.weight_lost;
        self.triangles(mesh, geometry, &mut record)?;

        let slots: Vec<(Option<usize>, DAffine3)> = match mesh.attachment {
            Attachment::Rigid { joint } => {
                vec![(Some(joint), model.space.convert_output(DAffine3::IDENTITY))]
            }
            Attachment::Loose { world } => vec![(None, model.space.convert_output(world))],
            Attachment::Skinned { skin, .. } => {
                record.skin = skin as u32;
                let skin = &model.skins[skin];
                let bind_shape = skin.bind_shape;
                let slots = skin.slots.iter().map(|slot| {
                    (slot.joint, slot.joint.map_or(bind_shape, |_| slot.inverse_bind * bind_shape))
                });
                slots.chain(influences.needs_extra_slot.then_some((None, bind_shape))).collect()
            }
        };
        let matrices: Option<Vec<_>> = slots.iter().map(|(_, matrix)| stored(matrix)).collect();
        self.mesh_to_joint.extend(matrices.ok_or_else(|| {
            Finding::new(Code::NotFinite, None, "a matrix overflows 32-bit numbers")
        })?);
        let joints = slots
            .iter()
            .map(|(joint, _)| joint.map_or(NO_JOINT, |joint| skeleton.positions[joint] as u16));
        record.slots = append(&mut self.slot_joints, joints);
        self.meshes.push(record);
        Ok(())
    }

    /// A record with all that depends on the geometry alone.
    fn vertices(&mut self, index: usize, geometry: &'m RawGeometry) -> Result<MeshRecord, Finding> {
        if let Some(&known) = self.known_vertices.get(&index) {
            return Ok(known);
        }
        self.reserve(
            size_of::<f32>() * (geometry.attributes.len() + 3 * geometry.vertex_points.len()),
        )?;
        let positions = geometry.vertex_points.iter().map(|&point| geometry.points[point as usize]);
        let vertices = append(&mut self.positions, positions);
        self.normals.extend(column(geometry, 0));
        let first_uv = self.uvs.len() as u32;
        for set in 0..geometry.uv_set_count {
            self.uvs.extend(column(geometry, RawGeometry::uv_offset(set)));
        }
        let first_color = self.colors.len() as u32;
        if geometry.has_colors {
            self.colors.extend(column(geometry, geometry.color_offset()));
        }
        let record = MeshRecord {
            geometry_id: self.text.add(&geometry.id),
            skin: NONE,
            bounds: bounds(&self.positions[vertices.start as usize..]),
            vertices,
            uv_sets: Span { start: first_uv, end: self.uvs.len() as u32 },
            colors: Span { start: first_color, end: self.colors.len() as u32 },
            ..MeshRecord::zeroed()
        };
        self.known_vertices.insert(index, record);
        Ok(record)
    }

    fn influences(
        &mut self,
        model: &Model,
        mesh: &RawMesh,
        options: &Options,
        warnings: &mut Warnings,
    ) -> Result<StoredInfluences, Finding> {
        let (skin, weights) = match mesh.attachment {
            Attachment::Skinned { skin, weights } => (Some(&model.skins[skin]), Some(weights)),
            Attachment::Rigid { .. } | Attachment::Loose { .. } => (None, None),
        };
        if let Some(&known) = self.known_influences.get(&(mesh.geometry, weights)) {
            return Ok(known);
        }
        let geometry = &model.surfaces.geometries[mesh.geometry];
        let set_bytes = geometry.vertex_points.len() * size_of::<[[u16; 4]; 2]>();
        self.reserve(set_bytes.max(geometry.points.len()))?;
        let start = self.influence_slots.len() as u32;
        let mut stored =
            StoredInfluences { sets: Span::default(), weight_lost: 0.0, needs_extra_slot: false };
        if let Some((skin, weights)) = skin.zip(weights) {
            limits::MESH_SLOTS.check(skin.slots.len(), None)?;
            let wanted = options.max_influences.map_or(usize::MAX, |most| most as usize);
            let points = PointInfluences::new(
                geometry,
                &model.surfaces.weights[weights],
                skin.slots.len() as u16,
                wanted.min(limits::INFLUENCES.most),
            );
            let set_count = points.most_sets;
            self.reserve((set_count - 1) * set_bytes)?;
            for set in 0..set_count {
                let sets = geometry.vertex_points.iter().map(|&point| points.set(point, set));
                self.influence_slots.extend(sets.clone().map(|set| set.slots));
                self.influence_weights.extend(sets.map(|set| set.weights));
            }
            if points.unweighted > 0 {
                warnings.add(Code::BadWeights, skin.place, || {
                    format!(
                        "the skin {} has no weight for {}, which no joint will move",
                        quoted(&skin.id),
                        counted(points.unweighted, "position")
                    )
                });
            }
            if points.weight_lost > 0.0 && wanted > limits::INFLUENCES.most {
                warnings.add(Code::BadWeights, skin.place, || {
                    format!(
                        "the lightest were left out: {}",
                        limits::INFLUENCES.exceeded(None).message
                    )
                });
            }
            stored.weight_lost = points.weight_lost;
            stored.needs_extra_slot = points.needs_extra_slot;
        } else {
            let end = self.influence_slots.len() + geometry.vertex_points.len();
            self.influence_slots.resize(end, [0; 4]);
            self.influence_weights.resize(end, [FULL_WEIGHT, 0, 0, 0]);
        }
        stored.sets = Span { start, end: self.influence_slots.len() as u32 };
        self.known_influences.insert((mesh.geometry, weights), stored);
        Ok(stored)
    }

    /// Stores the indices so that the primitives of each material lie together, as one part.
    fn triangles(
        &mut self,
        mesh: &RawMesh,
        geometry: &RawGeometry,
        record: &mut MeshRecord,
    ) -> Result<(), Finding> {
        let mut first_uses = HashMap::default();
        let material_of = |primitive: usize| mesh.materials[geometry.primitives[primitive].list];
        let ranks: Vec<_> = (0..geometry.primitives.len())
            .map(|primitive| *first_uses.entry(material_of(primitive)).or_insert(primitive))
            .collect();
        let mut order: Vec<usize> = (0..ranks.len()).collect();
        order.sort_by_key(|&primitive| ranks[primitive]);

        let mut end = 0;
        let parts = order.chunk_by(|&a, &b| ranks[a] == ranks[b]).map(|primitives| {
            let start = end;
            end += primitives
                .iter()
                .map(|&primitive| geometry.primitives[primitive].indices.len() as u32)
                .sum::<u32>();
            PartRecord {
                material: material_of(primitives[0]).map_or(NONE, |material| material as u32),
                indices: Span { start, end },
            }
        });
        self.reserve(first_uses.len() * size_of::<PartRecord>())?;
        record.parts = append(&mut self.parts, parts);

        let is_short = geometry.vertex_points.len() <= u16::MAX.into();
        let key = (mesh.geometry, order);
        let span = match self.known_indices.get(&key) {
            Some(&known) => known,
            None => {
                self.reserve(size_of_val(&geometry.indices[..]))?;
                let lists = key.1.iter().map(|&primitive| {
                    &geometry.indices[geometry.primitives[primitive].indices.clone()]
                });
                if is_short {
                    append_lists(&mut self.short_indices, lists, |index| index as u16)
                } else {
                    append_lists(&mut self.long_indices, lists, |index| index)
                }
            }
        };
        self.known_indices.insert(key, span);
        *(if is_short { &mut record.short_indices } else { &mut record.long_indices }) = span;
        Ok(())
    }
}

/// Appends lists of indices one by one, which the compiler turns into bulk copies.
fn append_lists<'l, T>(
    array: &mut Vec<T>,
    lists: impl Iterator<Item = &'l [u32]>,
    narrow: impl Fn(u32) -> T,
) -> Span {
    let start = array.len() as u32;
    for list in lists {
        array.extend(list.iter().map(|&index| narrow(index)));
    }
    Span { start, end: array.len() as u32 }
}

/// The lowest and the highest corner of the box around some positions.
fn bounds(positions: &[[f32; 3]]) -> [[f32; 3]; 2] {
    let mut lowest = Vec3A::MAX;
    let mut highest = Vec3A::MIN;
    for &position in positions {
        lowest = lowest.min(position.into());
        highest = highest.max(position.into());
    }
    // Adding zero hides which of 0 and −0 a platform takes for the smaller.
    [lowest, highest].map(|corner| (corner + 0.0).to_array())
}

/// One attribute of every vertex.
fn column<const N: usize>(geometry: &RawGeometry, offset: usize) -> impl Iterator<Item = [f32; N]> {
    let vertices = geometry.attributes.chunks_exact(geometry.stride());
    vertices.map(move |vertex| {
        *vertex[offset..].first_chunk().expect("the attribute is within the stride")
    })
}
