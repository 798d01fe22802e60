//! A pose, and the storage that it owns or borrows.

use super::rest::write_rest;
use crate::runtime::block::PoseBlock;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::identity::SkeletonIdentity;
use crate::runtime::kernel::lanes::PortableLanes;
use crate::runtime::size::BoneSizes;
use crate::runtime::skeleton::Skeleton;
use crate::runtime::storage::Storage;

/// A local transform for each joint of one skeleton.
///
/// A pose does not borrow its rig. `'s` is the lifetime of lent storage, and `'static` for a pose
/// that owns its storage. A clone owns its storage too.
///
/// Setters take plain arrays or the types of any glam version.
///
/// # Errors
///
/// Each method fails with [`PoseError::OtherSkeleton`] for a joint, pose or skeleton that is not
/// this pose's, with [`PoseError::InvalidValue`] for NaN or infinity, and with
/// [`PoseError::BufferTooShort`] for a short buffer or mask. The pose then stays as it was.
///
/// ```
/// use rigbake::glam::{Mat4, Quat};
/// use rigbake::{Layer, Pose};
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../examples/humanoid.rig"))?;
/// let skeleton = rig.skeleton();
/// let mut nodding = Pose::rest(skeleton);
/// nodding.rotate(skeleton.find("Head").ok_or("no head")?, Quat::from_rotation_x(0.6))?;
///
/// let mut pose = Pose::rest(skeleton);
/// pose.blend_toward(Layer::new(&nodding, 0.5))?;
/// let mut world = vec![Mat4::IDENTITY; skeleton.joint_count()];
/// pose.to_world(skeleton, &mut world)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[cfg_attr(feature = "std", derive(Clone))]
pub struct Pose<'s> {
    storage: Storage<'s, PoseBlock>,
    pub(crate) identity: SkeletonIdentity,
    /// Those of the skeleton that it was made for, or last reset to.
    pub(crate) sizes: BoneSizes,
    /// The time within the clip that was last sampled into it, for taking that clip's root motion out.
    pub(crate) sampled_at: f32,
}

#[cfg(feature = "std")]
impl Pose<'static> {
    /// The rest pose, in storage of its own. This is the pose's only allocation.
    pub fn rest(skeleton: Skeleton<'_>) -> Self {
        let count = PoseBlock::needed_for(skeleton.joint_count());
        Self::filled(skeleton, Storage::filled(PoseBlock::EMPTY, count))
    }
}

impl<'s> Pose<'s> {
    /// The rest pose, in at least [`PoseBlock::needed_for`] blocks that the caller lends.
    #[inline(never)]
    pub fn rest_in(
        skeleton: Skeleton<'_>,
        storage: &'s mut [PoseBlock],
    ) -> Result<Self, PoseError> {
        let blocks = front_mut(storage, PoseBlock::needed_for(skeleton.joint_count()))?;
        blocks.fill(PoseBlock::EMPTY);
        Ok(Self::filled(skeleton, Storage::Lent(blocks)))
    }

    fn filled(skeleton: Skeleton<'_>, storage: Storage<'s, PoseBlock>) -> Self {
        let mut pose = Self {
            storage,
            identity: skeleton.identity(),
            sizes: BoneSizes::of(skeleton),
            sampled_at: 0.0,
        };
        write_portably(skeleton, pose.blocks_mut());
        pose
    }

    /// Returns every joint to its rest transform.
    pub fn reset(&mut self, skeleton: Skeleton<'_>) -> Result<(), PoseError> {
        self.identity.expect(skeleton.identity())?;
        self.sizes = BoneSizes::of(skeleton);
        write_portably(skeleton, self.blocks_mut());
        Ok(())
    }

    /// How many joints the pose has.
    pub fn joint_count(&self) -> usize {
        self.identity.joint_count
    }

    #[inline]
    pub(crate) fn blocks(&self) -> &[PoseBlock] {
        &self.storage
    }

    #[inline]
    pub(crate) fn blocks_mut(&mut self) -> &mut [PoseBlock] {
        &mut self.storage
    }
}

#[inline(never)]
fn write_portably(skeleton: Skeleton<'_>, blocks: &mut [PoseBlock]) {
    write_rest::<PortableLanes>(skeleton, blocks);
}
