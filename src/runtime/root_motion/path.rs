//! Root motion for a game that samples its clips by hand.

use super::axes::MotionAxes;
use super::route::Route;
use super::step::RootMotion;
use super::whole;
use crate::runtime::clip::driver::Driven;
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::PoseError;
use crate::runtime::identity::JointIndex;
use crate::runtime::pose::storage::Pose;
use crate::runtime::skeleton::{Joint, Skeleton};

/// A clip's travel on the ground and its real turn. Sway, bob, lean and tumbling are no part of it.
/// It comes from [`Clip::root_path`] or [`Binding::root_path`](crate::Binding::root_path).
///
/// Move the character by each frame's [`motion`](Self::motion), and [remove](Self::remove_from) the
/// path from the sampled pose. Together they give the clip's motion, from where the character stands.
#[derive(Clone, Copy, Debug)]
pub struct RootPath<'a> {
    route: Route<'a>,
    /// The joint that was asked for, of the skeleton that is posed.
    joint: Joint<'a>,
    takes_all: bool,
}

impl<'a> Clip<'a> {
    /// The clip's root motion. `joint` says which character is meant: name its root bone or its hips.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the joint is not of the clip's skeleton.
    pub fn root_path(self, joint: JointIndex) -> Result<RootPath<'a>, PoseError> {
        RootPath::new(Driven::own(self), self.skeleton(), joint)
    }
}

impl<'a> RootPath<'a> {
    pub(crate) fn new(
        driven: Driven<'a>,
        skeleton: Skeleton<'a>,
        joint: JointIndex,
    ) -> Result<Self, PoseError> {
        let joint = skeleton.joint(joint).ok_or(PoseError::OtherSkeleton)?;
        Ok(Self { route: Route::new(driven, joint, None, None), joint, takes_all: false })
    }

    /// Takes only travel on the ground and turning, even if the clip's settings take its height too.
    #[must_use]
    pub fn on_ground(self) -> Self {
        self.along(MotionAxes::ground(self.joint.skeleton.up_axis()))
    }

    /// Takes only the motion along and about these axes. What the clip's settings leave in the pose
    /// stays there.
    #[must_use]
    pub fn along(self, axes: MotionAxes) -> Self {
        let route = Route::new(self.route.driven, self.joint, Some(axes), None);
        Self { route, takes_all: false, ..self }
    }

    /// Takes all of the joint's own motion instead, lean and bob included. That suits only a root
    /// bone made for the purpose: on the hips, any lean adds up from loop to loop.
    ///
    /// Only an ancestor that the clip stretches unevenly can then leave the joint turned.
    #[must_use]
    pub fn with_all_motion(self) -> Self {
        Self { takes_all: true, ..self }
    }

    /// The step from time `from` to time `to`, which may be earlier.
    ///
    /// With [`Playback::Loop`], pass times as they run on, not wrapped: every loop continues from
    /// where the one before it ended, so nothing jumps back at the loop point.
    pub fn motion(self, from: f32, to: f32, playback: Playback) -> RootMotion {
        let clip = self.route.driven.clip;
        if self.takes_all {
            return whole::motion(self.route.driven, self.joint, [from, to], playback);
        }
        let phases = [from, to].map(|time| {
            let (loops, within) = clip.wrap(time, playback);
            loops as f64 + clip.phase_at(within)
        });
        self.route.step(phases).to_motion(self.route.up)
    }

    /// Makes a pose that was sampled from the clip play on the spot. A pose that has been blended
    /// since does not tell its time, and loses its sway too. So remove first, and blend then.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the pose is not of the joint's skeleton.
    pub fn remove_from(self, pose: &mut Pose<'_>) -> Result<(), PoseError> {
        pose.identity.expect(self.joint.skeleton.identity())?;
        let time = pose.sampled_at;
        if self.takes_all {
            whole::remove(self.route.driven, self.joint, pose.blocks_mut());
        } else if self.route.is_sampled_at(time, pose.blocks()) {
            self.route.remove(self.route.driven.clip.phase_at(time), pose.blocks_mut());
        } else {
            self.route.remove_as_posed(pose.blocks_mut());
        }
        Ok(())
    }
}
