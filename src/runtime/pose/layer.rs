//! A pose with its weight in a blend.

use super::storage::Pose;
use crate::format::records::every;
use crate::runtime::block::PoseBlock;
use crate::runtime::error::{PoseError, front};
use crate::runtime::identity::SkeletonIdentity;

/// A pose with the weight that it has in a blend.
#[derive(Clone, Copy, Debug)]
pub struct Layer<'a> {
    pub(crate) blocks: &'a [PoseBlock],
    identity: SkeletonIdentity,
    pub(crate) weight: f32,
    pub(crate) mask: Option<&'a [f32]>,
}

impl<'a> Layer<'a> {
    /// A layer with one weight for all joints. A negative weight counts as zero.
    #[inline]
    pub fn new(pose: &'a Pose<'_>, weight: f32) -> Self {
        Self {
            blocks: pose.blocks(),
            identity: pose.identity,
            weight: if weight < 0.0 && weight.is_finite() { 0.0 } else { weight },
            mask: None,
        }
    }

    /// Multiplies the weight by a factor per joint, such as a
    /// [`subtree_mask`](crate::Skeleton::subtree_mask).
    #[must_use]
    pub fn with_mask(self, mask: &'a [f32]) -> Self {
        Self { mask: Some(mask), ..self }
    }

    pub(crate) fn with_optional_mask(self, mask: Option<&'a [f32]>) -> Self {
        Self { mask, ..self }
    }

    #[inline]
    pub(crate) fn check(&self, pose: &Pose<'_>) -> Result<(), PoseError> {
        pose.identity.expect(self.identity)?;
        let mask = self.mask.map_or(Ok(&[][..]), |mask| front(mask, pose.joint_count()))?;
        if self.weight.is_finite() && every(mask, |factor| factor.is_finite()) {
            Ok(())
        } else {
            Err(PoseError::InvalidValue)
        }
    }
}
