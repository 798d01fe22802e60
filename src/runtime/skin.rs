//! Skins: which joints a mesh follows, and the matrices that move its vertices.

use core::fmt;

use glam::{DAffine3, Mat4};

use super::error::{PoseError, front, front_mut};
use super::identity::JointIndex;
use super::kernel::palette::PaletteInput;
use super::pose::storage::Pose;
use super::skeleton::{Joint, Skeleton};
use crate::format::records::{Span, matrices, table};
use crate::format::skins_v1::{ArchivedSkinsSection, SkinRecord};
use crate::math::{Decomposed, Matrix, Rows3x4, compose, invert, narrow, widen};

/// One mesh's attachment to the skeleton. The mesh's joint indices count this skin's slots.
///
/// # Errors
///
/// Each method that fills a buffer fails with [`PoseError::BufferTooShort`] if one is.
///
/// ```
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../examples/humanoid.rig"))?;
/// let skin = rig.skin(0).ok_or("no skin")?;
/// let mut palette = vec![[0.0; 16]; skin.slot_count()];
/// skin.palette(rig.skeleton().world_matrices(), &mut palette)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Skin<'a> {
    skeleton: Skeleton<'a>,
    section: &'a ArchivedSkinsSection<'static>,
    record: &'a SkinRecord,
}

/// One entry of a [`Skin`]'s joint list.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Slot<'a> {
    /// The name as the source wrote it.
    pub name: &'a str,
    /// The joint that the name matched. An unbound slot's vertices do not move.
    pub joint: Option<JointIndex>,
    /// The inverse of the joint's world matrix when the mesh was bound.
    pub inverse_bind: Mat4,
}

impl<'a> Skin<'a> {
    #[inline]
    pub(crate) fn new(
        skeleton: Skeleton<'a>,
        section: &'a ArchivedSkinsSection<'static>,
        record: &'a SkinRecord,
    ) -> Self {
        Self { skeleton, section, record }
    }

    /// The id of the controller that holds the skin.
    pub fn id(self) -> Option<&'a str> {
        self.text(self.record.id)
    }

    /// The id of the geometry that the skin deforms.
    pub fn geometry_id(self) -> Option<&'a str> {
        self.text(self.record.geometry_id)
    }

    /// The name of the node that places the mesh in the scene, else that node's id.
    pub fn node_name(self) -> Option<&'a str> {
        self.text(self.record.node_name)
    }

    /// That node's world matrix. Palettes do not include it. For glTF it is the identity.
    pub fn node_world(self) -> Mat4 {
        Mat4::from_cols_array(&self.record.node_world.0)
    }

    /// The matrix that takes the mesh's stored vertices to where they were when it was bound.
    pub fn bind_shape(self) -> Mat4 {
        Mat4::from_cols_array(&self.record.bind_shape.0)
    }

    /// How many matrices a palette of this skin has.
    pub fn slot_count(self) -> usize {
        self.joints().len()
    }

    /// The slots, in the source's order.
    pub fn slots(self) -> impl ExactSizeIterator<Item = Slot<'a>> + Clone {
        let names = self.record.slots.of(table(&self.section.slot_names));
        let slots = names.iter().zip(self.joints()).zip(self.inverse_bind_matrices());
        slots.map(move |((&name, &joint), &inverse_bind)| Slot {
            name: self.text(name).unwrap_or_default(),
            joint: self.skeleton.joint_at(joint.into()).map(Joint::index),
            inverse_bind,
        })
    }

    /// Each slot's inverse bind matrix, borrowed from the blob.
    pub fn inverse_bind_matrices(self) -> &'a [Mat4] {
        matrices(self.record.slots.of(table(&self.section.inverse_bind)))
    }

    /// [`inverse_bind_matrices`](Self::inverse_bind_matrices) as plain arrays, column by column.
    pub fn inverse_bind_arrays(self) -> &'a [[f32; 16]] {
        bytemuck::cast_slice(self.inverse_bind_matrices())
    }

    /// Each slot's inverse bind matrix with the bind shape folded in. Give these to an engine that
    /// computes joint × inverse bind itself.
    pub fn mesh_to_joint_matrices(self) -> &'a [Mat4] {
        matrices(self.record.slots.of(table(&self.section.mesh_to_joint)))
    }

    /// Computes `world[joint] × inverse_bind × bind_shape` per slot, into the front of `palette`.
    /// These matrices take vertices exactly as the source stores them.
    #[inline]
    pub fn palette(
        self,
        world: &[impl Matrix],
        palette: &mut [impl Matrix],
    ) -> Result<(), PoseError> {
        let palette = bytemuck::cast_slice_mut(front_mut(palette, self.slot_count())?);
        self.skeleton.kernel.palette(self.kernel_input(world)?, palette);
        Ok(())
    }

    /// Like [`palette`](Self::palette), packed as three rows per slot: a quarter less to upload.
    #[inline]
    pub fn palette_rows(
        self,
        world: &[impl Matrix],
        palette: &mut [Rows3x4],
    ) -> Result<(), PoseError> {
        let palette = front_mut(palette, self.slot_count())?;
        self.skeleton.kernel.palette_rows(self.kernel_input(world)?, palette);
        Ok(())
    }

    /// Like [`palette`](Self::palette), with unbound slots following the root matrix.
    #[cfg(feature = "std")]
    pub(crate) fn palette_under(
        self,
        root: Mat4,
        world: &[Mat4],
        palette: &mut [Mat4],
    ) -> Result<(), PoseError> {
        let palette = bytemuck::cast_slice_mut(front_mut(palette, self.slot_count())?);
        let input = PaletteInput { root: &root.to_cols_array_2d(), ..self.kernel_input(world)? };
        self.skeleton.kernel.palette(input, palette);
        Ok(())
    }

    /// Sets `pose` to the pose in which the mesh was bound, and `world` to its world matrices.
    /// Joints that the skin does not bind keep their rest transform relative to their parent.
    ///
    /// A bound joint with a collapsed inverse bind or parent is [`PoseError::Singular`]; the pose
    /// is then unchanged, but `world` has been used as scratch space.
    pub fn bind_pose(
        self,
        pose: &mut Pose<'_>,
        world: &mut [impl Matrix],
    ) -> Result<(), PoseError> {
        pose.identity.expect(self.skeleton.identity())?;
        let world: &mut [[f32; 16]] =
            bytemuck::cast_slice_mut(front_mut(world, pose.joint_count())?);
        self.write_bind_worlds(world)?;
        self.worlds_to_locals(world)?;
        pose.reset(self.skeleton)?;
        for (joint, &local) in self.skeleton.joints().zip(world.iter()) {
            pose.set_local_matrix(joint.index(), local)?;
        }
        pose.to_world(self.skeleton, world)
    }

    /// Writes each joint's world matrix in the bind pose. The last number of a matrix is 1 for a
    /// joint that a slot binds, and [`UNBOUND`] for one that only follows its parent.
    fn write_bind_worlds(self, world: &mut [[f32; 16]]) -> Result<(), PoseError> {
        world.fill([UNBOUND; 16]);
        // Backwards, so that the first slot of a joint wins.
        for (&joint, &inverse_bind) in self.joints().iter().zip(self.inverse_bind_matrices()).rev()
        {
            if let Some(matrix) = world.get_mut(usize::from(joint)) {
                let bind = invert(&widen(inverse_bind)).ok_or(PoseError::Singular)?;
                *matrix = narrow(&bind).to_cols_array();
            }
        }
        for joint in self.skeleton.joints() {
            let mut following =
                narrow(&compose(&matrix_of(world, joint.parent()), &joint.local_affine()));
            following.w_axis.w = UNBOUND;
            if let Some(matrix @ [.., UNBOUND]) = world.get_mut(joint.index().get()) {
                *matrix = following.to_cols_array();
            }
        }
        Ok(())
    }

    /// Replaces those world matrices by local ones. Children come first, while their parents'
    /// world matrices are still there.
    fn worlds_to_locals(self, matrices: &mut [[f32; 16]]) -> Result<(), PoseError> {
        for joint in self.skeleton.joints().rev() {
            let parent_world = matrix_of(matrices, joint.parent());
            let own_world = matrix_of(matrices, Some(joint));
            let Some(matrix) = matrices.get_mut(joint.index().get()) else { continue };
            let local = match matrix {
                [.., UNBOUND] => joint.local_matrix(),
                _ => {
                    narrow(&compose(&invert(&parent_world).ok_or(PoseError::Singular)?, &own_world))
                }
            };
            if !Decomposed::from_affine(&widen(local), &Decomposed::IDENTITY).fits_f32() {
                return Err(PoseError::Singular);
            }
            *matrix = local.to_cols_array();
        }
        Ok(())
    }

    /// The inverse bind matrix of a joint's first slot.
    pub(crate) fn inverse_bind_of(self, joint: usize) -> Option<Mat4> {
        let slot = self.joints().iter().position(|&own| usize::from(own) == joint)?;
        self.inverse_bind_matrices().get(slot).copied()
    }

    #[inline]
    fn joints(self) -> &'a [u16] {
        self.record.slots.of(table(&self.section.joints))
    }

    fn text(self, span: Span) -> Option<&'a str> {
        span.text(&self.section.text)
    }

    #[inline]
    fn kernel_input<'w>(self, world: &'w [impl Matrix]) -> Result<PaletteInput<'w>, PoseError>
    where
        'a: 'w,
    {
        Ok(PaletteInput {
            root: const { &Mat4::IDENTITY.to_cols_array_2d() },
            world: bytemuck::cast_slice(front(world, self.skeleton.joint_count())?),
            joints: self.joints(),
            mesh_to_joint: bytemuck::cast_slice(self.mesh_to_joint_matrices()),
        })
    }
}

/// Stands in a matrix's last place, which is otherwise always 1.
const UNBOUND: f32 = 0.0;

/// A joint's matrix, or the identity for no joint.
fn matrix_of(matrices: &[[f32; 16]], joint: Option<Joint<'_>>) -> DAffine3 {
    let matrix = joint.and_then(|joint| matrices.get(joint.index().get()));
    matrix.map_or(DAffine3::IDENTITY, |matrix| widen(Mat4::from_cols_array(matrix)))
}

impl fmt::Debug for Skin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Skin").field("id", &self.id()).field("slots", &self.slot_count()).finish()
    }
}
