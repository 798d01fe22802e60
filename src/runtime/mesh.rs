//! Meshes, as a GPU takes them.

use core::fmt;
use core::ops::Range;

use glam::{Mat4, Vec3};

use super::error::{PoseError, front, front_mut};
use super::identity::JointIndex;
use super::kernel::palette::PaletteInput;
use super::kernel::skinning::SkinningInput;
use super::skeleton::{Joint, Skeleton};
use crate::format::meshes_v1::{ArchivedMeshesSection, MeshRecord, NONE};
use crate::format::morphs_v1::ArchivedMorphsSection;
use crate::format::records::{matrices, table};
use crate::math::{Columns, Matrix, Rows3x4};

/// Triangles that follow the skeleton, borrowed from the blob. Bake with the `meshes` option.
///
/// Each vertex has weights for some of the mesh's **slots**, and a **palette** has a matrix per
/// slot. A rigid mesh has a single slot, so one shader draws every mesh. Each array can be uploaded
/// as it is: `bytemuck::cast_slice` gives its bytes.
///
/// # Errors
///
/// Each method that fills a buffer fails with [`PoseError::BufferTooShort`] if one is.
///
/// ```
/// use rigbake::glam::Mat4;
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../examples/humanoid.rig"))?;
/// let world = rig.skeleton().world_matrices();
/// for mesh in rig.meshes() {
///     let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
///     mesh.palette(Mat4::IDENTITY, world, &mut palette)?;
///
///     let mut positions = vec![[0.0; 3]; mesh.vertex_count()];
///     let mut normals = positions.clone();
///     mesh.skin_vertices(&palette, &mut positions, &mut normals)?;
///     assert!(positions.iter().all(|&[_, _, height]| height < 2.0));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Mesh<'a> {
    pub(crate) skeleton: Skeleton<'a>,
    pub(crate) section: &'a ArchivedMeshesSection<'static>,
    pub(crate) record: &'a MeshRecord,
    /// From the looks section.
    pub(crate) flags: u32,
    pub(crate) morphs: Option<&'a ArchivedMorphsSection<'static>>,
    /// Among the rig's meshes.
    pub(crate) position: usize,
}

/// The triangles of a [`Mesh`] that have one material.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MeshPart {
    /// The position among the rig's [materials](crate::Rig::materials).
    pub material: Option<usize>,
    /// The range of the mesh's [indices](Mesh::indices) to draw.
    pub indices: Range<usize>,
}

/// Four influences for each vertex of a [`Mesh`], heaviest first.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Influences<'a> {
    /// Positions in the mesh's palette.
    pub slots: &'a [[u16; 4]],
    /// A vertex's weights in all sets add up to 65,535, so a GPU can read them as `unorm16`.
    pub weights: &'a [[u16; 4]],
}

/// Three vertex numbers per triangle, in the source's winding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indices<'a> {
    /// For a mesh of up to 65,535 vertices.
    U16(&'a [u16]),
    /// For a larger one.
    U32(&'a [u32]),
}

impl<'a> Indices<'a> {
    /// The bytes to upload.
    pub fn as_bytes(self) -> &'a [u8] {
        match self {
            Self::U16(indices) => bytemuck::cast_slice(indices),
            Self::U32(indices) => bytemuck::cast_slice(indices),
        }
    }

    /// The indices within a range, such as a [part's](MeshPart::indices). A range that is out
    /// of bounds gives an empty result.
    #[must_use]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::U16(indices) => Self::U16(indices.get(range).unwrap_or_default()),
            Self::U32(indices) => Self::U32(indices.get(range).unwrap_or_default()),
        }
    }

    /// Each index, whatever its width.
    pub fn iter(self) -> impl Iterator<Item = u32> + Clone + 'a {
        let (short, long) = match self {
            Self::U16(short) => (short, &[][..]),
            Self::U32(long) => (&[][..], long),
        };
        short.iter().map(|&index| index.into()).chain(long.iter().copied())
    }
}

impl<'a> Mesh<'a> {
    /// The name of the node that places the mesh, else that node's id, else the geometry's id.
    pub fn name(self) -> &'a str {
        self.record.name.text(&self.section.text).or(self.geometry_id()).unwrap_or_default()
    }

    /// The id of the source's `<geometry>`.
    pub fn geometry_id(self) -> Option<&'a str> {
        self.record.geometry_id.text(&self.section.text)
    }

    /// The position among the rig's [skins](crate::Rig::skins), unless the mesh is rigid.
    pub fn skin(self) -> Option<usize> {
        (self.record.skin != NONE).then_some(self.record.skin as usize)
    }

    /// The joint that a rigid mesh follows. A body that hangs on no joint follows the root matrix.
    pub fn joint(self) -> Option<JointIndex> {
        if self.skin().is_some() { None } else { self.slot_joints().next()? }
    }

    /// How many elements each vertex array has.
    pub fn vertex_count(self) -> usize {
        self.record.vertices.len()
    }

    /// How many triangles all parts have.
    pub fn triangle_count(self) -> usize {
        self.record.short_indices.len().max(self.record.long_indices.len()) / 3
    }

    /// The positions as the source stores them, with the default morph weights applied. A palette
    /// takes them to the rig's space.
    pub fn positions(self) -> &'a [[f32; 3]] {
        self.record.vertices.of(table(&self.section.positions))
    }

    /// The normals, which have unit length.
    pub fn normals(self) -> &'a [[f32; 3]] {
        self.record.vertices.of(table(&self.section.normals))
    }

    /// Each set of texture coordinates. The origin is an image's top left corner.
    pub fn uv_sets(self) -> impl ExactSizeIterator<Item = &'a [[f32; 2]]> + Clone {
        self.sets(self.record.uv_sets.of(table(&self.section.uvs)))
    }

    /// Linear red, green and blue, and alpha, if the vertices have colours. A blob from 0.1.1 has
    /// them as its source did.
    pub fn colors(self) -> Option<&'a [[f32; 4]]> {
        self.sets(self.record.colors.of(table(&self.section.colors))).next()
    }

    /// The influences in sets of four. With `max-influences = 4` there is exactly one set.
    pub fn influence_sets(self) -> impl ExactSizeIterator<Item = Influences<'a>> + Clone {
        let slots = self.sets(self.record.influence_sets.of(table(&self.section.influence_slots)));
        let weights =
            self.sets(self.record.influence_sets.of(table(&self.section.influence_weights)));
        slots.zip(weights).map(|(slots, weights)| Influences { slots, weights })
    }

    /// The most weight, from 0 to 1, that `max-influences` took from any vertex.
    pub fn weight_lost(self) -> f32 {
        self.record.weight_lost
    }

    /// The indices of all parts. Only [`Rig::verify`](crate::Rig::verify) checks that they are in range.
    pub fn indices(self) -> Indices<'a> {
        match self.record.long_indices.of(table(&self.section.long_indices)) {
            [] => Indices::U16(self.record.short_indices.of(table(&self.section.short_indices))),
            long => Indices::U32(long),
        }
    }

    /// One part per material.
    pub fn parts(self) -> impl ExactSizeIterator<Item = MeshPart> + Clone + 'a {
        self.record.parts.of(table(&self.section.parts)).iter().map(|part| MeshPart {
            material: (part.material != NONE).then_some(part.material as usize),
            indices: part.indices.start as usize..part.indices.end as usize,
        })
    }

    /// The lowest and the highest corner of the box around the [positions](Self::positions).
    pub fn bounds(self) -> [Vec3; 2] {
        self.record.bounds.map(Vec3::from)
    }

    /// How many matrices a palette of this mesh has. A skinned mesh has its skin's slots, and one
    /// more if some vertices have no weight.
    pub fn slot_count(self) -> usize {
        self.record.slots.len()
    }

    /// The joint of each slot. A slot without one follows the character's root matrix.
    pub fn slot_joints(self) -> impl ExactSizeIterator<Item = Option<JointIndex>> + Clone + 'a {
        let joints = self.record.slots.of(table(&self.section.slot_joints)).iter();
        joints.map(move |&joint| self.skeleton.joint_at(joint.into()).map(Joint::index))
    }

    /// Per slot, the inverse bind matrix with the bind shape folded in. Give these to an engine that
    /// computes joint × inverse bind itself.
    pub fn mesh_to_joint_matrices(self) -> &'a [Mat4] {
        matrices(self.record.slots.of(table(&self.section.mesh_to_joint)))
    }

    /// Computes a matrix per slot, into the front of `palette`.
    ///
    /// `root` is the matrix that `world` was computed [under](crate::WorldPose::root), or the
    /// identity. It carries the vertices that no joint does.
    pub fn palette(
        self,
        root: impl Matrix,
        world: &[impl Matrix],
        palette: &mut [impl Matrix],
    ) -> Result<(), PoseError> {
        let palette = bytemuck::cast_slice_mut(front_mut(palette, self.slot_count())?);
        self.skeleton.kernel.palette(self.palette_input(&bytemuck::cast(root), world)?, palette);
        Ok(())
    }

    /// Like [`palette`](Self::palette), packed as three rows per slot: a quarter less to upload.
    pub fn palette_rows(
        self,
        root: impl Matrix,
        world: &[impl Matrix],
        palette: &mut [Rows3x4],
    ) -> Result<(), PoseError> {
        let palette = front_mut(palette, self.slot_count())?;
        self.skeleton
            .kernel
            .palette_rows(self.palette_input(&bytemuck::cast(root), world)?, palette);
        Ok(())
    }

    /// Poses the vertices on the CPU, into the fronts of the two buffers.
    ///
    /// Normals go through the inverse transpose, so they are right for mirrored and unevenly scaled
    /// joints. They have unit length, unless a joint is collapsed.
    pub fn skin_vertices(
        self,
        palette: &[impl Matrix],
        positions: &mut [[f32; 3]],
        normals: &mut [[f32; 3]],
    ) -> Result<(), PoseError> {
        let (input, count) = (self.skinning_input(palette)?, self.vertex_count());
        self.skeleton.kernel.skin(input, front_mut(positions, count)?, front_mut(normals, count)?);
        Ok(())
    }

    pub(crate) fn skinning_input<'p>(
        self,
        palette: &'p [impl Matrix],
    ) -> Result<SkinningInput<'p>, PoseError>
    where
        'a: 'p,
    {
        Ok(SkinningInput {
            palette: bytemuck::cast_slice(front(palette, self.slot_count())?),
            positions: self.positions(),
            normals: self.normals(),
            slots: self.record.influence_sets.of(table(&self.section.influence_slots)),
            weights: self.record.influence_sets.of(table(&self.section.influence_weights)),
            set_stride: self.vertex_count(),
        })
    }

    fn sets<T>(self, all: &'a [T]) -> core::slice::ChunksExact<'a, T> {
        all.chunks_exact(self.vertex_count().max(1))
    }

    fn palette_input<'w>(
        self,
        root: &'w Columns,
        world: &'w [impl Matrix],
    ) -> Result<PaletteInput<'w>, PoseError>
    where
        'a: 'w,
    {
        Ok(PaletteInput {
            root,
            world: bytemuck::cast_slice(front(world, self.skeleton.joint_count())?),
            joints: self.record.slots.of(table(&self.section.slot_joints)),
            mesh_to_joint: bytemuck::cast_slice(self.mesh_to_joint_matrices()),
        })
    }
}

impl fmt::Debug for Mesh<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mesh")
            .field("name", &self.name())
            .field("vertices", &self.vertex_count())
            .finish()
    }
}
