//! A skeleton in the pose by which it is compared with another.

use glam::DAffine3;

use crate::math::{affine_of, compose, invert, widen};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::error::PoseError;
#[cfg(feature = "std")]
use crate::runtime::humanoid::describe::{Corrections, OwnedDescription, describe_skeleton};
use crate::runtime::pose::storage::Pose;
use crate::runtime::rig::Rig;
use crate::runtime::skeleton::{Joint, Skeleton};
use crate::runtime::skin::Skin;

/// One side of a [`Retargeter`](crate::Retargeter): a skeleton in the pose by which it is compared
/// with the other side.
///
/// The pose should be a neutral one, such as a T or an A. The two sides' need not agree.
#[derive(Clone, Copy, Debug)]
pub struct ReferencePose<'a> {
    pub(crate) skeleton: Skeleton<'a>,
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "only the describer reads it"))]
    pub(crate) rig: Option<Rig<'a>>,
    origin: PoseOrigin<'a>,
}

#[derive(Clone, Copy, Debug)]
enum PoseOrigin<'a> {
    Rest,
    Bind(Skin<'a>),
    Given(&'a [PoseBlock]),
}

impl<'a> ReferencePose<'a> {
    /// A humanoid in the neutral pose of its description. Any other rig is in the bind pose of its
    /// largest skin, or without a skin in its rest pose.
    pub fn of(rig: Rig<'a>) -> Self {
        Self {
            skeleton: rig.skeleton(),
            rig: Some(rig),
            origin: largest_skin(rig).map_or(PoseOrigin::Rest, PoseOrigin::Bind),
        }
    }

    /// A skeleton in a pose that the caller gives.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the pose is another skeleton's.
    pub fn from_pose(skeleton: Skeleton<'a>, pose: &'a Pose<'_>) -> Result<Self, PoseError> {
        pose.identity.expect(skeleton.identity())?;
        Ok(Self { skeleton, rig: None, origin: PoseOrigin::Given(pose.blocks()) })
    }

    pub(crate) fn is_given(&self) -> bool {
        matches!(self.origin, PoseOrigin::Given(_))
    }

    /// Like [`world`](Self::world), for the joint at a position.
    #[inline(never)]
    pub(crate) fn world_at(&self, position: usize) -> DAffine3 {
        self.skeleton.joint_at(position).map_or(DAffine3::IDENTITY, |joint| self.world(joint))
    }

    /// Describes a skeleton whose blob has no description.
    #[cfg(feature = "std")]
    pub(crate) fn describe_if_needed(&self) -> Option<OwnedDescription> {
        if self.skeleton.humanoid.is_some() {
            return None;
        }
        let given = || self.skeleton.joints().map(|joint| self.world(joint)).collect();
        let corrections =
            Corrections { neutral: self.is_given().then(given), ..Corrections::default() };
        describe_skeleton(self.skeleton, self.rig, &corrections)
    }

    /// A joint's world matrix in the reference pose. A joint that the skin does not bind rests
    /// relative to its parent.
    pub(crate) fn world(&self, joint: Joint<'_>) -> DAffine3 {
        let mut below = DAffine3::IDENTITY;
        for joint in joint.lineage() {
            let local = match self.origin {
                PoseOrigin::Rest => return joint.world_affine(),
                PoseOrigin::Given(blocks) => affine_of(block::get(blocks, joint.position())),
                PoseOrigin::Bind(skin) => {
                    let inverse_bind = skin.inverse_bind_of(joint.position());
                    if let Some(bind) = inverse_bind.and_then(|matrix| invert(&widen(matrix))) {
                        return compose(&bind, &below);
                    }
                    joint.local_affine()
                }
            };
            below = compose(&local, &below);
        }
        below
    }
}

/// The skin with the most slots. Of equal ones, the first.
pub(crate) fn largest_skin(rig: Rig<'_>) -> Option<Skin<'_>> {
    rig.skins().min_by_key(|skin| core::cmp::Reverse(skin.slot_count()))
}
