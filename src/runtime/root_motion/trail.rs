//! Follows one joint through a clip, as seen from above, with all its sway.

use glam::{DAffine3, DQuat, DVec3};

use super::stance::{Stance, to_ground};
use crate::math::{UpAxis, proper_rotation};
use crate::runtime::clip::driver::Driven;
use crate::runtime::skeleton::Joint;

/// A joint that has tipped over by more than 105° has no heading. This is cos²(105° / 2).
const LEAST_UPRIGHTNESS: f64 = 0.37;

pub(crate) struct Trail<'a> {
    pub driven: Driven<'a>,
    pub joint: Joint<'a>,
    pub up: UpAxis,
    /// Where the joint is at the clip's start, in the ground's axes.
    pub start: DVec3,
    first_rotation: DQuat,
}

/// How a joint has moved since the clip's start.
#[derive(Clone, Copy, Default)]
pub(crate) struct TrailPoint {
    /// In the ground's axes.
    pub position: DVec3,
    /// The turn about the up axis, in radians, unless the joint is nearly upside down.
    pub heading: Option<f64>,
    /// 1 if the joint has not tipped over at all, and 0 if it is upside down.
    pub uprightness: f64,
}

impl TrailPoint {
    /// Without its height, and with the heading that is `held` if it has none.
    pub(crate) fn on_ground(self, held: impl FnOnce() -> f64) -> Stance {
        Stance { position: self.position.with_z(0.0), heading: self.heading.unwrap_or_else(held) }
    }
}

impl<'a> Trail<'a> {
    pub(crate) fn new(driven: Driven<'a>, joint: Joint<'a>, up: UpAxis) -> Self {
        let first = driven.world(joint, 0.0);
        let start = to_ground(up, first.translation);
        Self { driven, joint, up, start, first_rotation: proper_rotation(first.matrix3) }
    }

    /// At a share of the clip's length.
    pub(crate) fn at(&self, phase: f64) -> TrailPoint {
        self.point_of(&self.driven.world(self.joint, self.driven.clip.time_at(phase)))
    }

    /// Splits the joint's rotation since the start into a turn about the up axis and a tilt. Near
    /// half a turn of tilt, as in a somersault, the least wobble swings that turn all the way round.
    pub(crate) fn point_of(&self, world: &DAffine3) -> TrailPoint {
        let change = proper_rotation(world.matrix3) * self.first_rotation.conjugate();
        let about_up = to_ground(self.up, change.xyz()).z;
        let uprightness = about_up * about_up + change.w * change.w;
        TrailPoint {
            position: to_ground(self.up, world.translation) - self.start,
            heading: (uprightness > LEAST_UPRIGHTNESS)
                .then(|| 2.0 * libm::atan2(about_up, change.w)),
            uprightness,
        }
    }
}
