//! Finds which way a humanoid stands and faces. Files lie about the first, and never say the second.

use glam::DVec3;

use super::posed::PosedBody;
use crate::math::rotate;
use crate::runtime::humanoid::doubt::DoubtKind;
use crate::runtime::humanoid::figure::{ON_AXIS, angle, leftwards, level, nearest_axis};

/// A pose stands along an axis if it is within these degrees, and a neutral pose within these.
const STANDING: f64 = 50.0;
pub(super) const UPRIGHT: f64 = 30.0;
/// The declared axis holds if this share of the frames stand along it.
const LEAST_STANDING: f64 = 0.1;
/// What the knees and the head count for in the facing, against the hips or the shoulders.
const KNEE_WEIGHT: f64 = 2.0;
const HEAD_WEIGHT: f64 = 3.0;
/// A clip's facing is its mean until it has turned by these degrees.
const TURNED: f64 = 45.0;
/// A figure faces the expected axis, or away from it, unless it is within these degrees of sideways.
const SIDEWAYS: f64 = 12.0;
/// If it faces more degrees than this from the chosen axis, that is in doubt.
const UNCLEAR: f64 = 50.0;

/// What most programs have a figure face.
pub(super) fn usual_forward(up: DVec3) -> DVec3 {
    if up.z != 0.0 {
        DVec3::NEG_Y * up.z
    } else if up.y < 0.0 {
        DVec3::NEG_Z
    } else {
        DVec3::Z
    }
}

/// Every pose is in the rig's own space.
pub(super) struct AxisSearch<'s> {
    pub declared_up: DVec3,
    pub rest: PosedBody<'s>,
    pub neutral: Option<PosedBody<'s>>,
    pub head: Option<usize>,
    /// The frames of each clip. A body has one, which is its rest pose.
    pub clips: &'s [Vec<PosedBody<'s>>],
    /// Whether a skin vouches for the rest pose.
    pub is_skinned: bool,
    pub is_body: bool,
}

impl AxisSearch<'_> {
    /// A body's up is the axis that it stands along. A clip keeps the declared one unless the
    /// rest pose confirms another, since swimmers lie down.
    pub(super) fn up(&self, doubts: &mut u16) -> DVec3 {
        let uprights = self.clips.iter().flatten().map(|frame| frame.points.upright());
        let standing =
            uprights.clone().filter(|&it| angle(it, self.declared_up) < STANDING).count();
        if standing as f64 >= LEAST_STANDING * uprights.clone().count() as f64 {
            return self.declared_up;
        }
        let seen = nearest_axis(uprights.sum());
        if self.is_body || (self.is_rest_pose_its_own() && self.rests_along(seen)) {
            return seen;
        }
        if !self.rests_along(self.declared_up) {
            *doubts |= DoubtKind::NeverUpright.bit();
        }
        self.declared_up
    }

    /// A rest pose that is only the first frame confirms nothing.
    fn is_rest_pose_its_own(&self) -> bool {
        const SAME_PLACE: f64 = 0.02;

        let least = SAME_PLACE * self.rest.points.leg_length();
        let differs = |frame: &PosedBody<'_>| {
            let mut ankles = frame.points.ankles.iter().zip(self.rest.points.ankles);
            ankles.any(|(own, at_rest)| own.distance(at_rest) > least)
        };
        self.is_skinned || self.clips.iter().filter_map(|frames| frames.first()).all(differs)
    }

    fn rests_along(&self, up: DVec3) -> bool {
        self.rest.is_neutral() && angle(self.rest.points.upright(), up) < UPRIGHT
    }

    /// A neutral rest pose tells it. Otherwise the expected axis holds unless the frames clearly differ.
    pub(super) fn forward(&self, up: DVec3, doubts: &mut u16) -> DVec3 {
        let left = leftwards(self.rest.points.thighs);
        if self.rests_along(up) && angle(left, nearest_axis(left)) < ON_AXIS {
            return nearest_axis(level(left, up)).cross(up);
        }
        let mut expected = usual_forward(up);
        if let Some(neutral) = &self.neutral {
            let axes = neutral.points.own_axes();
            let (own_up, own_forward) = (axes.row(1), axes.row(2));
            if angle(own_up, up) < UPRIGHT
                && angle(own_forward, nearest_axis(own_forward)) < ON_AXIS
            {
                expected = nearest_axis(level(own_forward, up));
            }
        }
        let facing: DVec3 = self.clips.iter().map(|frames| self.first_facing(frames, up)).sum();
        let off_sideways = angle(facing, expected) - 90.0;
        let forward = if off_sideways.abs() > SIDEWAYS {
            expected * -off_sideways.signum()
        } else {
            nearest_axis(level(facing, expected))
        };
        if angle(facing, forward) > UNCLEAR {
            *doubts |= DoubtKind::UnclearForward.bit();
        }
        forward
    }

    /// The mean facing of a clip's frames, until it has turned away.
    fn first_facing(&self, frames: &[PosedBody<'_>], up: DVec3) -> DVec3 {
        let head_left = self.neutral.zip(self.head).map(|(neutral, head)| {
            (head, rotate(neutral.turn(head).conjugate(), neutral.points.own_axes().row(0)))
        });
        let facing = |frame: &PosedBody<'_>| {
            let points = &frame.points;
            let mut left = leftwards(points.thighs) + leftwards(points.arms);
            // A bent knee points forward, whatever the hips do.
            for ((&thigh, knee), ankle) in points.thighs.iter().zip(points.knees).zip(points.ankles)
            {
                let hinge =
                    (knee - thigh).normalize_or_zero().cross((ankle - knee).normalize_or_zero());
                left += KNEE_WEIGHT * hinge / hinge.length().max(0.5);
            }
            if let Some((head, own_left)) = head_left {
                left += HEAD_WEIGHT * rotate(frame.turn(head), own_left);
            }
            level(left, up).cross(up).normalize_or_zero()
        };
        let first = frames.first().map(facing).unwrap_or_default();
        let until_turned = frames.iter().map(facing).take_while(|&it| angle(it, first) <= TURNED);
        until_turned.sum::<DVec3>().normalize_or_zero()
    }
}
