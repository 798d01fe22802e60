//! What keeps the poses and joint indices of different skeletons apart.

use super::error::PoseError;

/// Names one joint of one skeleton. Using it with another skeleton is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JointIndex {
    index: u16,
    fingerprint: u64,
}

impl JointIndex {
    /// The joint at `index` of the skeleton with this [fingerprint](crate::Skeleton::fingerprint).
    pub const fn new(index: u16, fingerprint: u64) -> Self {
        Self { index, fingerprint }
    }

    /// The joint's position in every per-joint array, such as the world matrices.
    pub const fn get(self) -> usize {
        self.index as usize
    }
}

/// What tells one skeleton from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SkeletonIdentity {
    pub fingerprint: u64,
    /// Kept beside the fingerprint, which a damaged blob can get wrong.
    pub joint_count: usize,
    /// The unit's bits and the up axis: the same joints in another space cannot share transforms.
    pub space: [u32; 2],
}

impl SkeletonIdentity {
    #[inline]
    pub(crate) fn expect(self, other: Self) -> Result<(), PoseError> {
        if self == other { Ok(()) } else { Err(PoseError::OtherSkeleton) }
    }

    #[inline]
    pub(crate) fn position(self, joint: JointIndex) -> Result<usize, PoseError> {
        let is_ours = joint.fingerprint == self.fingerprint && joint.get() < self.joint_count;
        if is_ours { Ok(joint.get()) } else { Err(PoseError::OtherSkeleton) }
    }
}
