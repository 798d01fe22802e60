//! A pose, and the storage that it owns or borrows.

use super::rest::write_rest;
use crate::runtime::block::PoseBlock;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::identity::SkeletonIdentity;
use crate::runtime::kernel::lanes::PortableLanes;
use crate::runtime::skeleton::Skeleton;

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
    pub(crate) identity: SkeletonIdentity,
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
        write_portably(skeleton, pose.blocks_mut());
        pose
    }

    /// Returns every joint to its rest transform.
    pub fn reset(&mut self, skeleton: Skeleton<'_>) -> Result<(), PoseError> {
        self.identity.expect(skeleton.identity())?;
        write_portably(skeleton, self.blocks_mut());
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

    #[inline]
    pub(crate) fn blocks(&self) -> &[PoseBlock] {
        match &self.storage {
            Storage::Lent(blocks) => blocks,
            #[cfg(feature = "std")]
            Storage::Owned(blocks) => blocks,
        }
    }

    #[inline]
    pub(crate) fn blocks_mut(&mut self) -> &mut [PoseBlock] {
        match &mut self.storage {
            Storage::Lent(blocks) => blocks,
            #[cfg(feature = "std")]
            Storage::Owned(blocks) => blocks,
        }
    }
}

#[inline(never)]
fn write_portably(skeleton: Skeleton<'_>, blocks: &mut [PoseBlock]) {
    write_rest::<PortableLanes>(skeleton, blocks);
}
