//! The meshes section, version 1.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::plain::Plain;
use super::records::{NO_JOINT, Span, StoredMatrix, all_finite, every, table};

/// The skin of a rigid mesh, and the material of a part without one.
pub(crate) const NONE: u32 = u32::MAX;
/// What the weights of a vertex add up to.
pub(crate) const FULL_WEIGHT: u16 = u16::MAX;

#[derive(Archive, Serialize)]
pub(crate) struct MeshesSection<'a> {
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub meshes: &'a [Plain<MeshRecord>],
    #[rkyv(with = InlineAsBox)]
    pub parts: &'a [Plain<PartRecord>],
    #[rkyv(with = InlineAsBox)]
    pub slot_joints: &'a [Plain<u16>],
    #[rkyv(with = InlineAsBox)]
    pub mesh_to_joint: &'a [Plain<StoredMatrix>],
    #[rkyv(with = InlineAsBox)]
    pub positions: &'a [Plain<[f32; 3]>],
    #[rkyv(with = InlineAsBox)]
    pub normals: &'a [Plain<[f32; 3]>],
    #[rkyv(with = InlineAsBox)]
    pub uvs: &'a [Plain<[f32; 2]>],
    #[rkyv(with = InlineAsBox)]
    pub colors: &'a [Plain<[f32; 4]>],
    #[rkyv(with = InlineAsBox)]
    pub influence_slots: &'a [Plain<[u16; 4]>],
    #[rkyv(with = InlineAsBox)]
    pub influence_weights: &'a [Plain<[u16; 4]>],
    #[rkyv(with = InlineAsBox)]
    pub short_indices: &'a [Plain<u16>],
    #[rkyv(with = InlineAsBox)]
    pub long_indices: &'a [Plain<u32>],
}

/// Meshes of one geometry share their spans. A span of sets holds one whole set after another.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MeshRecord {
    pub geometry_id: Span,
    pub name: Span,
    pub skin: u32,
    pub weight_lost: f32,
    pub bounds: [[f32; 3]; 2],
    pub slots: Span,
    pub vertices: Span,
    pub uv_sets: Span,
    pub colors: Span,
    pub influence_sets: Span,
    /// One of the two is empty.
    pub short_indices: Span,
    pub long_indices: Span,
    pub parts: Span,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PartRecord {
    pub material: u32,
    /// Within the mesh's own indices.
    pub indices: Span,
}

impl Section for ArchivedMeshesSection<'_> {
    const ID: SectionId = SectionId { kind: 4, version: 1, is_required: false };
}

impl ArchivedMeshesSection<'_> {
    /// Checks each mesh's spans. It does not look at a vertex or an index.
    pub(crate) fn check(&self) -> Result<(), LoadError> {
        let arrays_agree = self.slot_joints.len() == self.mesh_to_joint.len()
            && self.positions.len() == self.normals.len()
            && self.influence_slots.len() == self.influence_weights.len();
        ensure(arrays_agree, "mesh arrays")?;
        let fits = |mesh: &MeshRecord| {
            let spans = [
                (mesh.slots, self.slot_joints.len()),
                (mesh.vertices, self.positions.len()),
                (mesh.uv_sets, self.uvs.len()),
                (mesh.colors, self.colors.len()),
                (mesh.influence_sets, self.influence_slots.len()),
                (mesh.short_indices, self.short_indices.len()),
                (mesh.long_indices, self.long_indices.len()),
                (mesh.parts, self.parts.len()),
            ];
            spans.iter().all(|(span, len)| span.fits(*len))
                && mesh.slots.len() > 0
                && mesh.vertices.len() > 0
        };
        ensure(table(&self.meshes).iter().all(fits), "mesh ranges")
    }

    /// Checks every number and every index, so that a GPU can be given them.
    pub(crate) fn verify(
        &self,
        joint_count: usize,
        skin_count: usize,
        material_count: usize,
    ) -> Result<(), LoadError> {
        let numbers = [
            bytemuck::cast_slice(table(&self.mesh_to_joint)),
            table(&self.positions).as_flattened(),
            table(&self.normals).as_flattened(),
            table(&self.uvs).as_flattened(),
            table(&self.colors).as_flattened(),
        ];
        ensure(every(numbers, all_finite), "a mesh's numbers")?;
        ensure(str::from_utf8(&self.text).is_ok(), "mesh names")?;
        let is_joint = |&joint: &u16| joint == NO_JOINT || usize::from(joint) < joint_count;
        ensure(every(table(&self.slot_joints), is_joint), "mesh joints")?;
        let is_one_of = |index: u32, count: usize| index == NONE || (index as usize) < count;
        ensure(
            every(table(&self.parts), |part| is_one_of(part.material, material_count)),
            "mesh materials",
        )?;
        for mesh in table(&self.meshes) {
            let has_numbers =
                all_finite(mesh.bounds.as_flattened()) && mesh.weight_lost.is_finite();
            ensure(is_one_of(mesh.skin, skin_count) && has_numbers, "a mesh's facts")?;
            self.verify_indices(mesh)?;
        }
        Ok(())
    }

    fn verify_indices(&self, mesh: &MeshRecord) -> Result<(), LoadError> {
        let vertices = mesh.vertices.len();
        let has_whole_sets = [mesh.uv_sets, mesh.colors, mesh.influence_sets]
            .iter()
            .all(|sets| sets.len().is_multiple_of(vertices));
        ensure(has_whole_sets && mesh.influence_sets.len() > 0, "vertex attributes")?;
        let slots = mesh.influence_sets.of(table(&self.influence_slots)).as_flattened();
        ensure(every(slots, |&slot| usize::from(slot) < mesh.slots.len()), "vertex slots")?;

        let short = mesh.short_indices.of(table(&self.short_indices));
        let long = mesh.long_indices.of(table(&self.long_indices));
        let in_range = every(short, |&index| usize::from(index) < vertices)
            && every(long, |&index| (index as usize) < vertices);
        let parts_fit = every(mesh.parts.of(table(&self.parts)), |part| {
            part.indices.fits(short.len() + long.len())
        });
        ensure(in_range && parts_fit && (short.is_empty() || long.is_empty()), "mesh indices")
    }
}
