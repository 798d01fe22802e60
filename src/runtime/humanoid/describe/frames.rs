//! Finds each part's frame: the rotation from the part's anatomical axes into its joint's.
//!
//! A limb's bone has Y along it and X on its hinge. Any other part has the axes of figure space in
//! the neutral pose. A hand is measured from its forearm, since T poses and A poses differ.

use glam::{DMat3, DQuat, DVec3, DVec4};

use super::posed::PosedBody;
use crate::math::{proper_rotation, rotate, rotation_angle, rotation_axes};
use crate::runtime::humanoid::description::Parts;
use crate::runtime::humanoid::figure::{angle, basis, leftwards, nearest_axis};
use crate::runtime::humanoid::part::{BodyPart, BodySide, LimbKind};

/// A knee or an elbow that is bent by more degrees than this shows its hinge.
const BENT: f64 = 25.0;
/// A knee that seems to bend further than this from forwards is only bowed.
const MOST_KNEE_TWIST: f64 = 60.0;
/// Riggers mostly lay a joint's axes along the anatomy. So an estimate within these degrees of such
/// a frame is taken to be it.
const SQUARE_TRUNK: f64 = 30.0;
const SQUARE_HEAD: f64 = 40.0;
const SQUARE_HAND: f64 = 45.0;
const SQUARE_FOOT: f64 = 15.0;
/// A foot within this many legs of its lowest height is flat on the floor.
const ON_THE_FLOOR: f64 = 0.02;

/// Every pose is in figure space.
pub(super) struct FrameSearch<'s> {
    pub parts: &'s Parts,
    pub neutral: Option<PosedBody<'s>>,
    /// The clips' frames, or a body's rest pose. It is not empty.
    pub scene: &'s [PosedBody<'s>],
    pub is_body: bool,
}

impl FrameSearch<'_> {
    /// The frames of the limbs, the head and the trunk, whose joints come with their heights.
    pub(super) fn all(&self, trunk: &[(usize, f64)], chest: usize) -> Vec<(usize, DQuat)> {
        let mut frames: Vec<_> =
            trunk.iter().map(|&(joint, height)| (joint, self.of_trunk(joint, height))).collect();
        let chest_frame =
            frames.iter().find(|&&(joint, _)| joint == chest).map_or(DQuat::IDENTITY, |it| it.1);
        frames.extend(self.parts.get(BodyPart::Head).map(|head| (head, self.of_head(head))));
        for side in BodySide::BOTH {
            if let Some(collar) = self.parts.get(BodyPart::Collar(side)) {
                let estimate = || self.mean(collar, &|pose| Some(pose.turn(chest) * chest_frame));
                frames.push((collar, self.in_neutral(collar).unwrap_or_else(estimate)));
            }
            for kind in LimbKind::BOTH {
                let [Some(upper), Some(lower), end] = kind.parts(side).map(|it| self.parts.get(it))
                else {
                    continue;
                };
                let [upper_frame, lower_frame] = self.of_limb(kind, [upper, lower], end);
                frames.extend([(upper, upper_frame), (lower, lower_frame)]);
                frames.extend(end.map(|end| match kind {
                    LimbKind::Leg => (end, self.of_foot(end, lower, lower_frame)),
                    LimbKind::Arm => (end, self.of_hand(end, lower, lower_frame)),
                }));
            }
        }
        frames
    }

    fn in_neutral(&self, joint: usize) -> Option<DQuat> {
        Some(self.neutral?.turn(joint).conjugate())
    }

    fn of_trunk(&self, joint: usize, height: f64) -> DQuat {
        let share = height.clamp(0.0, 1.0);
        let wanted = |pose: &PosedBody<'_>| {
            let left =
                leftwards(pose.points.thighs) * (1.0 - share) + leftwards(pose.points.arms) * share;
            Some(proper_rotation(basis(pose.trunk(), left)))
        };
        self.in_neutral(joint).unwrap_or_else(|| squared(self.mean(joint, &wanted), SQUARE_TRUNK))
    }

    fn of_head(&self, head: usize) -> DQuat {
        /// In a stance the head looks between the chest's way and forward, unless that is behind it.
        const FACING_FORWARD: f64 = 0.3;

        let wanted = |pose: &PosedBody<'_>| {
            let left = leftwards(pose.points.arms);
            let left = if left.x > FACING_FORWARD { left + DVec3::X } else { left };
            Some(proper_rotation(basis(DVec3::Y + pose.trunk().normalize_or_zero(), left)))
        };
        self.in_neutral(head).unwrap_or_else(|| squared(self.mean(head, &wanted), SQUARE_HEAD))
    }

    fn of_foot(&self, foot: usize, shin: usize, shin_frame: DQuat) -> DQuat {
        self.in_neutral(foot).unwrap_or_else(|| {
            let lowest =
                self.scene.iter().map(|pose| pose.at(foot).y).fold(f64::INFINITY, f64::min);
            let flat = |pose: &PosedBody<'_>| {
                let is_down = pose.at(foot).y < lowest + ON_THE_FLOOR * pose.points.leg_length();
                let hinge = || rotate(pose.turn(shin) * shin_frame, DVec3::X);
                is_down.then(|| proper_rotation(basis(DVec3::Y, hinge())))
            };
            squared(self.mean(foot, &flat), SQUARE_FOOT)
        })
    }

    fn of_hand(&self, hand: usize, forearm: usize, forearm_frame: DQuat) -> DQuat {
        let straight = |pose: &PosedBody<'_>| pose.turn(forearm) * forearm_frame;
        match &self.neutral {
            Some(neutral) => neutral.turn(hand).conjugate() * straight(neutral),
            None => squared(self.mean(hand, &|pose| Some(straight(pose))), SQUARE_HAND),
        }
    }

    /// The hinge is the clips' own, else that of a bent pose. Else knees bend back and elbows forward.
    fn of_limb(
        &self,
        kind: LimbKind,
        [upper, lower]: [usize; 2],
        end: Option<usize>,
    ) -> [DQuat; 2] {
        let shape = self.neutral.as_ref().unwrap_or(&self.scene[0]);
        let [upper_turn, lower_turn] = [upper, lower].map(|joint| shape.turn(joint));
        let first = shape.at(lower) - shape.at(upper);
        let second = match end {
            Some(end) => shape.at(end) - shape.at(lower),
            // The last bone runs along the same axis of its joint as the one before it.
            None => Some(rotate(lower_turn * upper_turn.conjugate(), first))
                .filter(|&second| angle(first, second) < MOST_KNEE_TWIST)
                .unwrap_or(first),
        };
        let up = if self.neutral.is_some() { DVec3::Y } else { shape.trunk() };
        let flexing = match kind {
            LimbKind::Leg => up.cross(leftwards(shape.points.thighs)),
            LimbKind::Arm => leftwards(shape.points.arms).cross(up),
        };
        let (usual, own) = (first.cross(flexing), first.cross(second));
        let shows_hinge = angle(first, second) > BENT
            && (kind == LimbKind::Arm || angle(own, usual) < MOST_KNEE_TWIST);
        let hinge = if shows_hinge { own } else { usual };
        let mut hinges = [upper_turn, lower_turn].map(|turn| rotate(turn.conjugate(), hinge));
        if let Some(seen) = end.and_then(|end| self.hinges_in_clips([upper, lower, end])) {
            hinges = seen;
            if self.neutral.is_some() {
                // The lower bone keeps its own twist.
                hinges[1] = rotate(lower_turn.conjugate() * upper_turn, seen[0]);
            }
        }
        let frame = |turn: DQuat, along, hinge| {
            proper_rotation(basis(rotate(turn.conjugate(), along), hinge))
        };
        [frame(upper_turn, first, hinges[0]), frame(lower_turn, second, hinges[1])]
    }

    /// The mean hinge of the frames in which a limb is bent, in the axes of its two joints.
    fn hinges_in_clips(&self, [upper, lower, end]: [usize; 3]) -> Option<[DVec3; 2]> {
        let least = libm::sin(BENT.to_radians());
        let mut sums = None;
        for pose in self.scene.iter().filter(|_| !self.is_body) {
            let direction = |from, to| (pose.at(to) - pose.at(from)).normalize_or_zero();
            let plane = direction(upper, lower).cross(direction(lower, end));
            if plane.length() >= least {
                for (sum, joint) in
                    sums.get_or_insert([DVec3::ZERO; 2]).iter_mut().zip([upper, lower])
                {
                    *sum += rotate(pose.turn(joint).conjugate(), plane * plane.length());
                }
            }
        }
        sums
    }

    /// The frame with which a joint has, on average, the rotation that is wanted in each pose.
    fn mean(&self, joint: usize, wanted: &dyn Fn(&PosedBody<'_>) -> Option<DQuat>) -> DQuat {
        let frames =
            self.scene.iter().filter_map(|pose| Some(pose.turn(joint).conjugate() * wanted(pose)?));
        let add = |sum: DVec4, frame: DVec4| sum + frame * 1.0_f64.copysign(sum.dot(frame));
        DQuat::from_vec4(frames.map(DVec4::from).fold(DVec4::ZERO, add).normalize_or(DVec4::W))
    }
}

/// The nearest frame that takes axes to axes, if that is within these degrees.
fn squared(frame: DQuat, within: f64) -> DQuat {
    let axes = rotation_axes(frame);
    let (x, y) = (nearest_axis(axes.x_axis), nearest_axis(axes.y_axis));
    let square = proper_rotation(DMat3::from_cols(x, y, x.cross(y)));
    let is_near =
        x.dot(y) == 0.0 && rotation_angle(square.into(), frame.into()).to_degrees() < within;
    if is_near { square } else { frame }
}
