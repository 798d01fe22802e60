//! A pose in world space.

use glam::{DAffine3, DQuat, Mat4, Vec3, Vec4};

use super::storage::Pose;
use crate::math::{
    Decomposed, Matrix, affine_product, compose, invert, narrow, rotation_axes, to_mat4, widen,
};
use crate::runtime::block;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::skeleton::{Joint, Skeleton};
use crate::runtime::storage::Storage;

/// A scale or a shear that changes by less than this share has only been rounded.
const ROUNDING: f32 = 1e-5;

/// The world matrix of each joint of one skeleton, and the root matrix that they stand under.
///
/// Unlike a plain array, it refuses a [`JointIndex`] of another skeleton, such as one from before a
/// hot reload. Each method fails with [`PoseError::OtherSkeleton`] if its arguments are not all of
/// one skeleton.
///
/// ```
/// use rigbake::glam::{Mat4, Quat, Vec3};
/// use rigbake::{Pose, WorldPose};
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../examples/humanoid.rig"))?;
/// let skeleton = rig.skeleton();
/// let [elbow, hand] = ["LeftForeArm", "LeftHand"].map(|name| skeleton.find(name).unwrap());
/// let (mut pose, mut world) = (Pose::rest(skeleton), WorldPose::rest(skeleton));
/// world.update(skeleton, &pose, Mat4::from_translation(Vec3::X * 10.0))?;
///
/// world.turn(skeleton, &mut pose, elbow, Quat::from_rotation_y(-90_f32.to_radians()))?;
/// assert!(world.position(hand)?.abs_diff_eq(Vec3::new(10.44, 0.0, 1.69), 1e-3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[cfg_attr(feature = "std", derive(Clone))]
pub struct WorldPose<'s> {
    matrices: Storage<'s, Mat4>,
    root: Mat4,
    pub(crate) identity: SkeletonIdentity,
}

#[cfg(feature = "std")]
impl WorldPose<'static> {
    /// The rest pose, in storage of its own.
    pub fn rest(skeleton: Skeleton<'_>) -> Self {
        let matrices = Storage::Owned(skeleton.world_matrices().into());
        Self { matrices, root: Mat4::IDENTITY, identity: skeleton.identity() }
    }
}

impl<'s> WorldPose<'s> {
    /// The rest pose, in a matrix per joint that the caller lends.
    ///
    /// # Errors
    ///
    /// [`PoseError::BufferTooShort`] if the storage is.
    pub fn rest_in(skeleton: Skeleton<'_>, storage: &'s mut [Mat4]) -> Result<Self, PoseError> {
        let matrices = front_mut(storage, skeleton.joint_count())?;
        matrices.iter_mut().zip(skeleton.world_matrices()).for_each(|(to, from)| *to = *from);
        let matrices = Storage::Lent(matrices);
        Ok(Self { matrices, root: Mat4::IDENTITY, identity: skeleton.identity() })
    }

    /// Every joint's matrix, in order: what a palette is computed from.
    #[inline]
    pub fn matrices(&self) -> &[Mat4] {
        &self.matrices
    }

    /// The parent of the skeleton's roots.
    pub fn root(&self) -> Mat4 {
        self.root
    }

    /// One joint's matrix.
    #[inline]
    pub fn get(&self, joint: JointIndex) -> Result<Mat4, PoseError> {
        Ok(self.at(self.identity.position(joint)?))
    }

    /// One joint's origin.
    #[inline]
    pub fn position(&self, joint: JointIndex) -> Result<Vec3, PoseError> {
        Ok(self.get(joint)?.w_axis.truncate())
    }

    /// Computes every joint from a pose, under the matrix that places the character.
    ///
    /// # Errors
    ///
    /// Also [`PoseError::InvalidValue`] if that matrix is not finite.
    pub fn update(
        &mut self,
        skeleton: Skeleton<'_>,
        pose: &Pose<'_>,
        root: impl Matrix,
    ) -> Result<(), PoseError> {
        self.check(skeleton, pose)?;
        let root = to_mat4(root);
        if !root.is_finite() {
            return Err(PoseError::InvalidValue);
        }
        pose.write_world(skeleton, root, &mut self.matrices)?;
        self.root = root;
        Ok(())
    }

    /// Computes only a joint and its descendants, after that joint's part of the pose was changed.
    pub fn update_below(
        &mut self,
        skeleton: Skeleton<'_>,
        pose: &Pose<'_>,
        joint: JointIndex,
    ) -> Result<(), PoseError> {
        self.check(skeleton, pose)?;
        let (first, parents) = (self.identity.position(joint)?, skeleton.parents());
        // Joints are sorted by parent, so each generation of descendants is one run.
        let mut run = first..first + 1;
        while !run.is_empty() {
            run.clone().for_each(|joint| self.update_joint(parents, pose, joint));
            let first_child = |parent: usize| {
                parents.partition_point(|other| usize::from(other.wrapping_add(1)) <= parent)
            };
            run = first_child(run.start).max(run.end)..first_child(run.end);
        }
        Ok(())
    }

    /// Gives joints these world matrices, by changing the pose. All other joints follow their
    /// parents. That is how a ragdoll's bodies, or a single joint, are written back.
    ///
    /// # Errors
    ///
    /// Also [`PoseError::InvalidValue`] for a matrix that is not finite, and [`PoseError::Singular`]
    /// if a placed joint's parent has a zero scale. Joints before that one stay placed.
    pub fn place(
        &mut self,
        skeleton: Skeleton<'_>,
        pose: &mut Pose<'_>,
        placed: &[(JointIndex, impl Matrix)],
    ) -> Result<(), PoseError> {
        self.check(skeleton, pose)?;
        for &(joint, matrix) in placed {
            self.identity.position(joint)?;
            if !to_mat4(matrix).is_finite() {
                return Err(PoseError::InvalidValue);
            }
        }
        let parents = skeleton.parents();
        let first = placed.iter().map(|(joint, _)| joint.get()).min().unwrap_or(parents.len());
        for joint in first..parents.len() {
            if let Some(&(index, matrix)) = placed.iter().rfind(|(index, _)| index.get() == joint) {
                let into_parent =
                    invert(&widen(self.parent_of(parents, joint))).ok_or(PoseError::Singular)?;
                pose.set_local_matrix(index, narrow(&(into_parent * widen(to_mat4(matrix)))))?;
            }
            self.update_joint(parents, pose, joint);
        }
        Ok(())
    }

    /// Turns a joint about its own origin, by a rotation (x, y, z, w) about the world's axes.
    ///
    /// # Errors
    ///
    /// As [`place`](Self::place).
    pub fn turn(
        &mut self,
        skeleton: Skeleton<'_>,
        pose: &mut Pose<'_>,
        joint: JointIndex,
        turn: impl Into<[f32; 4]>,
    ) -> Result<(), PoseError> {
        let turn = Vec4::from(turn.into()).as_dvec4().try_normalize();
        let axes = rotation_axes(DQuat::from_vec4(turn.ok_or(PoseError::InvalidValue)?));
        let mut turned = widen(self.get(joint)?);
        turned.matrix3 = axes * turned.matrix3;
        self.place(skeleton, pose, &[(joint, narrow(&turned))])
    }

    /// Moves each joint that has a `movement` in world space from where it is now, by changing the
    /// pose. The others follow their parents, as does one whose parent is collapsed.
    pub(super) fn move_joints(
        &mut self,
        skeleton: Skeleton<'_>,
        pose: &mut Pose<'_>,
        movement: &dyn Fn(Joint<'_>) -> Option<DAffine3>,
    ) {
        let parents = skeleton.parents();
        for joint in skeleton.joints() {
            let position = joint.position();
            if let Some(movement) = movement(joint)
                && let Some(into_parent) = invert(&widen(self.parent_of(parents, position)))
            {
                let moved = compose(&movement, &widen(self.at(position)));
                move_locally(pose, position, &compose(&into_parent, &moved));
            }
            self.update_joint(parents, pose, position);
        }
    }

    #[inline]
    pub(crate) fn check(&self, skeleton: Skeleton<'_>, pose: &Pose<'_>) -> Result<(), PoseError> {
        self.identity.expect(skeleton.identity())?;
        self.identity.expect(pose.identity)
    }

    /// A joint's matrix, or the root matrix for no joint.
    #[inline]
    pub(crate) fn at(&self, joint: usize) -> Mat4 {
        *self.matrices.get(joint).unwrap_or(&self.root)
    }

    #[inline]
    pub(crate) fn parent_of(&self, parents: &[u16], joint: usize) -> Mat4 {
        self.at(parents.get(joint).map_or(usize::MAX, |&parent| parent.into()))
    }

    fn update_joint(&mut self, parents: &[u16], pose: &Pose<'_>, joint: usize) {
        let local = narrow(&Decomposed::from_f32(block::get(pose.blocks(), joint)).to_affine());
        let world = affine_product(&self.parent_of(parents, joint), &local);
        if let Some(matrix) = self.matrices.get_mut(joint) {
            *matrix = world;
        }
    }
}

/// Sets a joint's local matrix, if that is finite. A rigid movement leaves the scale and the shear
/// exactly as they are, so that rounding does not shear the pose.
fn move_locally(pose: &mut Pose<'_>, joint: usize, local: &DAffine3) {
    let old @ [.., old_scale, old_shear] = block::get(pose.blocks(), joint);
    let mut new = Decomposed::from_affine(local, &Decomposed::from_f32(old)).to_f32();
    let [.., scale, shear] = &mut new;
    if scale.abs_diff_eq(old_scale, ROUNDING * old_scale.abs().max_element())
        && shear.abs_diff_eq(old_shear, ROUNDING)
    {
        (*scale, *shear) = (old_scale, old_shear);
    }
    if new.iter().all(|component| component.is_finite()) {
        block::set_all(pose.blocks_mut(), joint, new);
    }
}
