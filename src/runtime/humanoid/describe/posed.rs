//! A pose of a humanoid whose limbs are known, and the questions that describing asks of it.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::math::proper_rotation;
use crate::runtime::humanoid::description::Parts;
use crate::runtime::humanoid::figure::{BodyPoints, angle, leftwards, middle};
use crate::runtime::humanoid::part::{BodyPart, BodySide};

/// In any pose at all, each leg leaves the hips within these degrees of straight away from the trunk.
const MOST_LEG_ANGLE: f64 = 70.0;
/// A neutral pose is bent by no more than these degrees at the hips and at the elbows.
const NEUTRAL_HIP: f64 = 35.0;
const NEUTRAL_ELBOW: f64 = 65.0;
/// It is its own mirror image to within this many legs.
const NEUTRAL_SYMMETRY: f64 = 0.15;

#[derive(Clone, Copy)]
pub(super) struct PosedBody<'p> {
    parts: &'p Parts,
    worlds: &'p [DAffine3],
    /// From the space of `worlds` into the one that the pose is seen in.
    space: DMat3,
    pub points: BodyPoints,
}

impl<'p> PosedBody<'p> {
    pub(super) fn new(parts: &'p Parts, worlds: &'p [DAffine3]) -> Self {
        Self::seen_in(parts, worlds, DMat3::IDENTITY)
    }

    pub(super) fn seen_in(parts: &'p Parts, worlds: &'p [DAffine3], space: DMat3) -> Self {
        let origin = |joint: usize| DAffine3::from_translation(space * worlds[joint].translation);
        Self { parts, worlds, space, points: BodyPoints::of(parts, &origin) }
    }

    /// The same pose, seen in another space.
    pub(super) fn in_space(&self, space: DMat3) -> Self {
        Self::seen_in(self.parts, self.worlds, space)
    }

    pub(super) fn world(&self, joint: usize) -> DAffine3 {
        DAffine3::from_mat3(self.space) * self.worlds[joint]
    }

    pub(super) fn at(&self, joint: usize) -> DVec3 {
        self.space * self.worlds[joint].translation
    }

    pub(super) fn turn(&self, joint: usize) -> DQuat {
        proper_rotation(self.space * self.worlds[joint].matrix3)
    }

    /// From one part to another, if the body has both.
    pub(super) fn bone(&self, [from, to]: [BodyPart; 2]) -> Option<DVec3> {
        Some(self.at(self.parts.get(to)?) - self.at(self.parts.get(from)?))
    }

    pub(super) fn hips(&self) -> DVec3 {
        middle(self.points.thighs)
    }

    /// From the hips to the shoulders.
    pub(super) fn trunk(&self) -> DVec3 {
        self.points.shoulders() - self.hips()
    }

    pub(super) fn lowest_ankle(&self) -> f64 {
        let [left, right] = self.points.ankles;
        left.y.min(right.y)
    }

    /// Whether this is a pose at all. Some files rest with all limbs pointing one way.
    pub(super) fn stands(&self) -> bool {
        let is_below = |&ankle: &DVec3| angle(self.hips() - ankle, self.trunk()) < MOST_LEG_ANGLE;
        self.points.ankles.iter().all(is_below)
    }

    /// Whether it stands straight and symmetric, as a T pose or an A pose does.
    pub(super) fn is_neutral(&self) -> bool {
        use BodyPart::{Foot, Forearm, Hand, Shin, Thigh, UpperArm};
        use BodySide::{Left, Right};

        let (left, leg) = (leftwards(self.points.thighs), self.points.leg_length());
        let is_symmetric = |part: fn(BodySide) -> BodyPart| {
            let joints = self.parts.get(part(Left)).zip(self.parts.get(part(Right)));
            joints.is_none_or(|(own, twin)| {
                let mirrored = self.at(own) - 2.0 * left * (self.at(own) - self.hips()).dot(left);
                mirrored.distance(self.at(twin)) < NEUTRAL_SYMMETRY * leg
            })
        };
        let is_straight = |side| {
            let thigh = self.bone([Thigh(side), Shin(side)]).unwrap_or_default();
            angle(thigh, -self.trunk()) < NEUTRAL_HIP
        };
        let arm =
            self.bone([UpperArm(Left), Forearm(Left)]).zip(self.bone([Forearm(Left), Hand(Left)]));
        self.stands()
            && BodySide::BOTH.into_iter().all(is_straight)
            && arm.is_none_or(|(upper, lower)| angle(upper, lower) < NEUTRAL_ELBOW)
            && [Shin, Foot, UpperArm, Forearm, Hand].into_iter().all(is_symmetric)
    }
}

/// The distance from a point to a line segment.
pub(super) fn off_segment(point: DVec3, [from, to]: [DVec3; 2]) -> f64 {
    let along = to - from;
    let share = (point - from).dot(along) / along.length_squared().max(f64::MIN_POSITIVE);
    point.distance(from + along * share.clamp(0.0, 1.0))
}

/// The value that this share of the values lie below.
pub(super) fn percentile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let position = share * values.len().saturating_sub(1) as f64;
    let at = |position: usize| values.get(position).or(values.last()).copied().unwrap_or_default();
    let (below, above) = (at(position as usize), at(position as usize + 1));
    below + (above - below) * position.fract()
}
