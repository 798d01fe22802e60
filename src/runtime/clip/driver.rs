//! What plays a clip on another skeleton than its own.

use core::fmt;
use core::panic::RefUnwindSafe;

use glam::Vec4;

use super::view::Clip;
use crate::runtime::error::PoseError;
use crate::runtime::pose::storage::Pose;
use crate::runtime::skeleton::Skeleton;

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
}

/// `Debug` is no part of the trait, since that would link the code that prints numbers into every game.
impl fmt::Debug for dyn Driver + '_ {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Driver").finish_non_exhaustive()
    }
}
