//! What a player takes root motion by.

use super::clip_set::Playable;
use crate::runtime::clip::driver::Driven;
use crate::runtime::error::PoseError;
use crate::runtime::pose::storage::Pose;
use crate::runtime::root_motion::axes::MotionAxes;
use crate::runtime::root_motion::route::Route;
use crate::runtime::root_motion::stance::Stance;
use crate::runtime::root_motion::straight::StraightRoute;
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
    #[inline(never)]
    pub(super) fn route(
        self,
        playable: &Playable<'a>,
        known: Option<&RootTrack>,
    ) -> Result<Route<'a>, PoseError> {
        playable.check(self.joint.skeleton)?;
        Ok(Route::new(playable.driven, self.joint, self.axes, known.copied()))
    }

    /// The step between two times, which are counted in lengths of the clip.
    #[inline(always)]
    pub(super) fn step(
        self,
        playable: &Playable<'a>,
        known: Option<&RootTrack>,
        phases: [f64; 2],
    ) -> Result<Stance, PoseError> {
        match self.straight_route(playable, known) {
            Some(straight) => Ok(straight.step(phases)),
            None => Ok(self.route(playable, known)?.step(phases)),
        }
    }

    /// Makes a pose that was sampled at this share of the clip's length play on the spot.
    #[inline(always)]
    pub(super) fn remove(
        self,
        playable: &Playable<'a>,
        known: Option<&RootTrack>,
        phase: f64,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        match self.straight_route(playable, known) {
            Some(straight) => straight.remove(playable.clip().skeleton(), phase, pose.blocks_mut()),
            None => self.route(playable, known)?.remove(phase, pose.blocks_mut()),
        }
        Ok(())
    }

    #[inline(always)]
    fn straight_route(
        self,
        playable: &Playable<'a>,
        known: Option<&RootTrack>,
    ) -> Option<StraightRoute<'a>> {
        let Driven { clip, driver: None } = &playable.driven else { return None };
        let is_own = clip.skeleton().identity() == self.joint.skeleton.identity();
        if !is_own || self.axes.is_some() {
            return None;
        }
        StraightRoute::of(clip, known?)
    }
}
