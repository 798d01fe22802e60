//! What plays a clip on another skeleton than its own.

use core::fmt;
use core::panic::RefUnwindSafe;

use glam::{DAffine3, DMat3, Vec4};

use super::view::Clip;
use crate::math::{affine_of, compose};
use crate::runtime::error::PoseError;
use crate::runtime::pose::storage::Pose;
use crate::runtime::skeleton::{Joint, Skeleton};

/// A binding or a retargeter. Root motion and the player hold it as `dyn`, so that a game links
/// only the kind that it makes.
pub(crate) trait Driver: Sync + RefUnwindSafe {
    /// Whether this was made for the clip's skeleton and that target.
    fn check(&self, clip: Clip<'_>, target: Skeleton<'_>) -> Result<(), PoseError>;

    /// Writes every joint of a pose, at a time within the clip.
    fn write_all(
        &self,
        clip: Clip<'_>,
        time: f32,
        target: Skeleton<'_>,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError>;

    /// A target joint's transform by component, unless the clip leaves it at rest.
    fn local(&self, clip: Clip<'_>, time: f32, joint: usize) -> Option<[Vec4; 4]>;

    /// The source joint that drives a target joint.
    fn source_of(&self, joint: usize) -> Option<usize>;

    /// Visits the target joints that take over a source joint's way through the scene. That joint
    /// carries the body, or else it rides along beside the one that does.
    fn each_carried_by(&self, source: Joint<'_>, is_carrier: bool, visit: &mut dyn FnMut(usize));

    /// From a shift in the source's scene to the shift that it gives such a target joint.
    fn scene_change(&self, joint: Joint<'_>) -> DMat3;
}

/// A clip, as it plays on the skeleton that is posed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Driven<'a> {
    pub clip: Clip<'a>,
    /// `None` if the skeleton that is posed is the clip's own.
    pub driver: Option<&'a dyn Driver>,
}

impl<'a> Driven<'a> {
    #[inline]
    pub(crate) fn own(clip: Clip<'a>) -> Self {
        Self { clip, driver: None }
    }

    /// A joint's transform by component, at a time within the clip.
    pub(crate) fn local(&self, joint: Joint<'_>, time: f32) -> [Vec4; 4] {
        let Some(driver) = self.driver else { return self.clip.joint_at(joint.position(), time) };
        let driven = driver.local(self.clip, time, joint.position());
        driven.unwrap_or_else(|| joint.skeleton.rest_components(joint.position()))
    }

    /// A joint's world matrix at a time within the clip.
    #[inline(never)]
    pub(crate) fn world(&self, joint: Joint<'_>, time: f32) -> DAffine3 {
        let local = |joint| affine_of(self.local(joint, time));
        joint.ancestors().fold(local(joint), |below, ancestor| compose(&local(ancestor), &below))
    }
}

/// `Debug` is no part of the trait, since that would link the code that prints numbers into every game.
impl fmt::Debug for dyn Driver + '_ {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Driver").finish_non_exhaustive()
    }
}
