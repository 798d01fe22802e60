//! The local transforms of a skeleton's joints, editable.

use glam::{Mat4, Quat, Vec3, Vec4};

use super::block::{self, LANES, PoseBlock, Row};
use super::error::{PoseError, front_mut};
use super::format::Part;
use super::matrix::to_mat4;
use super::parts::{Parts, narrow, widen};
use super::skeleton::Identity;
use super::{JointIndex, Matrix, Skeleton, Transform};

#[derive(Debug)]
enum Storage<'s> {
    Lent(&'s mut [PoseBlock]),
    #[cfg(feature = "std")]
    Owned(std::boxed::Box<[PoseBlock]>),
}

/// A local transform for each joint of one skeleton.
///
/// A pose does not borrow its rig. `'s` is the lifetime of lent storage, and `'static` for a pose
/// that owns its storage.
///
/// Setters take plain arrays or the types of any glam version, and refuse NaN and infinity.
#[derive(Debug)]
pub struct Pose<'s> {
    storage: Storage<'s>,
    pub(super) identity: Identity,
}

#[cfg(feature = "std")]
impl Pose<'static> {
    /// The rest pose, in storage of its own. This is the pose's only allocation.
    pub fn rest(skeleton: Skeleton<'_>) -> Self {
        let blocks = std::vec![PoseBlock::EMPTY; PoseBlock::needed_for(skeleton.joint_count())];
        Self::filled(skeleton, Storage::Owned(blocks.into()))
    }
}

/// A clone owns its storage.
#[cfg(feature = "std")]
impl Clone for Pose<'_> {
    fn clone(&self) -> Self {
        Self { storage: Storage::Owned(self.blocks().into()), identity: self.identity }
    }
}

impl<'s> Pose<'s> {
    /// The rest pose, in at least [`PoseBlock::needed_for`] blocks that the caller lends.
    pub fn rest_in(
        skeleton: Skeleton<'_>,
        storage: &'s mut [PoseBlock],
    ) -> Result<Self, PoseError> {
        let blocks = front_mut(storage, PoseBlock::needed_for(skeleton.joint_count()))?;
        blocks.fill(PoseBlock::EMPTY);
        Ok(Self::filled(skeleton, Storage::Lent(blocks)))
    }

    fn filled(skeleton: Skeleton<'_>, storage: Storage<'s>) -> Self {
        let mut pose = Self { storage, identity: skeleton.identity() };
        write_rest(skeleton, pose.blocks_mut());
        pose
    }

    /// Returns every joint to its rest transform.
    pub fn reset(&mut self, skeleton: Skeleton<'_>) -> Result<(), PoseError> {
        self.identity.expect(skeleton.identity())?;
        write_rest(skeleton, self.blocks_mut());
        Ok(())
    }

    /// Takes every joint's transform from another pose of the same skeleton.
    pub fn copy_from(&mut self, other: &Pose<'_>) -> Result<(), PoseError> {
        self.identity.expect(other.identity)?;
        self.blocks_mut().iter_mut().zip(other.blocks()).for_each(|(to, from)| *to = *from);
        Ok(())
    }

    /// How many joints the pose has.
    pub fn joint_count(&self) -> usize {
        self.identity.joint_count
    }

    /// A joint's translation, rotation and scale.
    pub fn transform(&self, joint: JointIndex) -> Result<Transform, PoseError> {
        let [translation, rotation, scale, _] = self.parts(joint)?;
        Ok(Transform::new(translation.truncate(), rotation, scale.truncate()))
    }

    /// Sets a joint's translation, rotation and scale. Its shear stays.
    pub fn set_transform(&mut self, joint: JointIndex, to: Transform) -> Result<(), PoseError> {
        let [.., shear] = self.parts(joint)?;
        let rotation = unit(to.rotation.into())?;
        self.set_parts(joint, [to.translation.extend(0.0), rotation, to.scale.extend(0.0), shear])
    }

    /// Sets a joint's origin in its parent's space.
    pub fn set_translation(
        &mut self,
        joint: JointIndex,
        translation: impl Into<[f32; 3]>,
    ) -> Result<(), PoseError> {
        self.set_part(joint, Part::Translation, Vec3::from(translation.into()).extend(0.0))
    }

    /// Sets a joint's rotation from a quaternion (x, y, z, w), which is normalised.
    pub fn set_rotation(
        &mut self,
        joint: JointIndex,
        rotation: impl Into<[f32; 4]>,
    ) -> Result<(), PoseError> {
        self.set_part(joint, Part::Rotation, unit(rotation.into())?)
    }

    /// Sets a joint's scale along its own axes.
    pub fn set_scale(
        &mut self,
        joint: JointIndex,
        scale: impl Into<[f32; 3]>,
    ) -> Result<(), PoseError> {
        self.set_part(joint, Part::Scale, Vec3::from(scale.into()).extend(0.0))
    }

    /// Turns a joint in its own frame: its rotation is post-multiplied by `turn` (x, y, z, w).
    pub fn rotate(
        &mut self,
        joint: JointIndex,
        turn: impl Into<[f32; 4]>,
    ) -> Result<(), PoseError> {
        let turn = Quat::from_vec4(unit(turn.into())?);
        self.set_rotation(joint, self.transform(joint)?.rotation * turn)
    }

    /// A joint's matrix relative to its parent, shear included.
    pub fn local_matrix(&self, joint: JointIndex) -> Result<Mat4, PoseError> {
        Ok(narrow(&Parts::from_f32(self.parts(joint)?).to_affine()))
    }

    /// Sets a joint's matrix relative to its parent. It may mirror, shear or collapse the joint;
    /// its last row is taken as 0 0 0 1.
    pub fn set_local_matrix(
        &mut self,
        joint: JointIndex,
        matrix: impl Matrix,
    ) -> Result<(), PoseError> {
        let near = Parts::from_f32(self.parts(joint)?);
        let parts = Parts::from_affine(&widen(to_mat4(matrix)), &near);
        self.set_parts(joint, parts.to_vectors().map(|part| part.as_vec4()))
    }

    /// Computes each joint's matrix relative to the rig, into the front of `world`.
    #[inline]
    pub fn to_world(
        &self,
        skeleton: Skeleton<'_>,
        world: &mut [impl Matrix],
    ) -> Result<(), PoseError> {
        self.write_world(skeleton, Mat4::IDENTITY, world)
    }

    /// Like [`to_world`](Self::to_world), with `root` as the parent of the skeleton's roots.
    #[inline]
    pub fn to_world_under(
        &self,
        skeleton: Skeleton<'_>,
        root: impl Matrix,
        world: &mut [impl Matrix],
    ) -> Result<(), PoseError> {
        let root = Some(to_mat4(root)).filter(Mat4::is_finite).ok_or(PoseError::InvalidValue)?;
        self.write_world(skeleton, root, world)
    }

    #[inline]
    fn write_world(
        &self,
        skeleton: Skeleton<'_>,
        root: Mat4,
        world: &mut [impl Matrix],
    ) -> Result<(), PoseError> {
        self.identity.expect(skeleton.identity())?;
        let world = bytemuck::cast_slice_mut(front_mut(world, self.joint_count())?);
        skeleton.kernel.world(self.blocks(), skeleton.parents(), &bytemuck::cast(root), world);
        Ok(())
    }

    fn parts(&self, joint: JointIndex) -> Result<[Vec4; Part::ALL.len()], PoseError> {
        Ok(block::get(self.blocks(), self.identity.position(joint)?))
    }

    fn set_part(&mut self, joint: JointIndex, part: Part, value: Vec4) -> Result<(), PoseError> {
        let position = self.identity.position(joint)?;
        block::set(self.blocks_mut(), position, part, finite(value)?);
        Ok(())
    }

    fn set_parts(&mut self, joint: JointIndex, parts: [Vec4; 4]) -> Result<(), PoseError> {
        let position = self.identity.position(joint)?;
        parts.iter().try_for_each(|&part| finite(part).map(drop))?;
        block::set_all(self.blocks_mut(), position, parts);
        Ok(())
    }

    #[inline]
    pub(super) fn blocks(&self) -> &[PoseBlock] {
        match &self.storage {
            Storage::Lent(blocks) => blocks,
            #[cfg(feature = "std")]
            Storage::Owned(blocks) => blocks,
        }
    }

    #[inline]
    pub(super) fn blocks_mut(&mut self) -> &mut [PoseBlock] {
        match &mut self.storage {
            Storage::Lent(blocks) => blocks,
            #[cfg(feature = "std")]
            Storage::Owned(blocks) => blocks,
        }
    }
}

fn finite(value: Vec4) -> Result<Vec4, PoseError> {
    if value.is_finite() { Ok(value) } else { Err(PoseError::InvalidValue) }
}

fn unit(rotation: [f32; 4]) -> Result<Vec4, PoseError> {
    // In f64, whose sums glam orders alike on every CPU.
    let unit = Vec4::from_array(rotation).as_dvec4().try_normalize();
    unit.map(|unit| unit.as_vec4()).ok_or(PoseError::InvalidValue)
}

/// Copies the rest pose out of the blob, a row at a time.
#[inline(always)]
pub(super) fn write_rest(skeleton: Skeleton<'_>, blocks: &mut [PoseBlock]) {
    let (planes, count) = (skeleton.rest_planes(), usize::from(skeleton.joint_count() as u16));
    for (index, block) in blocks.iter_mut().enumerate() {
        let [rows @ .., xy, xz, yz] = block.rows_mut();
        let numbers = planes.get(index * LANES..).unwrap_or_default();
        for (plane, row) in rows.iter_mut().enumerate() {
            // The last block's spare lanes take numbers of the next plane, and are never used.
            match numbers.get(plane * count..plane * count + LANES).and_then(<[f32]>::first_chunk) {
                Some(whole) => *row = *whole,
                None => copy_short(row, numbers.get(plane * count..).unwrap_or_default()),
            }
        }
        [*xy, *xz, *yz] = [[0.0; LANES]; 3];
    }
    for sheared in skeleton.shears() {
        let shear = Vec3::from(sheared.shear).extend(0.0);
        block::set(blocks, sheared.joint as usize, Part::Shear, shear);
    }
}

#[inline(never)]
fn copy_short(row: &mut Row, numbers: &[f32]) {
    row.iter_mut().zip(numbers).for_each(|(lane, number)| *lane = *number);
}
