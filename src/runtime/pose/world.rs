//! From local transforms to world matrices.

use glam::Mat4;

use super::storage::Pose;
use crate::math::Matrix;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::skeleton::Skeleton;

impl Pose<'_> {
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
    pub(super) fn write_world(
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
}
