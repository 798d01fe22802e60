//! What a player takes root motion by.

use super::clip_set::Playable;
use crate::runtime::error::PoseError;
use crate::runtime::root_motion::axes::MotionAxes;
use crate::runtime::root_motion::route::Route;
use crate::runtime::root_motion::track::RootTrack;
use crate::runtime::skeleton::Joint;

#[derive(Clone, Copy)]
pub(crate) struct Root<'a> {
    pub joint: Joint<'a>,
    pub axes: Option<MotionAxes>,
}

/// Tells one root from another, and borrows nothing.
pub(super) type RootKey = (usize, Option<MotionAxes>);

impl<'a> Root<'a> {
    #[inline]
    pub(super) fn key(self) -> RootKey {
        (self.joint.position(), self.axes)
    }

    /// `known` is the track that this root has found in the clip before.
    #[inline]
    pub(super) fn route(
        self,
        playable: Playable<'a>,
        known: Option<RootTrack>,
    ) -> Result<Route<'a>, PoseError> {
        playable.check(self.joint.skeleton)?;
        Ok(Route::new(playable.driven, self.joint, self.axes, known))
    }
}
