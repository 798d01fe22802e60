//! The components that bend a sampled pose. All their positions are in Bevy's world space.

use bevy::prelude::*;
use rigbake::humanoid::BodyPart;

use crate::JointName;

/// How far a head, or any other joint that looks, turns from its clip at most.
const LOOK_LIMIT: f32 = 1.0;

/// The ground under a foot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ground {
    /// A point of it, straight below or above the ankle.
    pub point: Vec3,
    /// It points out of the ground.
    pub normal: Dir3,
}

/// Stands a humanoid on uneven ground: it lowers the hips, bends the legs and turns the soles.
///
/// Call [`probe`](Self::probe) in [`RigbakeSystems::EditPose`](crate::RigbakeSystems).
#[derive(Component, Clone, Debug)]
pub struct FootPlacement {
    /// How much of the change to apply, from 0 to 1. Fade it out for a jump.
    pub weight: f32,
    pub(crate) ankles: Option<[Vec3; 2]>,
    pub(crate) grounds: [Option<Ground>; 2],
}

impl Default for FootPlacement {
    fn default() -> Self {
        Self { weight: 1.0, ankles: None, grounds: [None; 2] }
    }
}

impl FootPlacement {
    /// Asks for the ground under each ankle, where the clips have put it. The left one comes first.
    /// For `None` that leg keeps its shape.
    pub fn probe(&mut self, ground: impl FnMut(Vec3) -> Option<Ground>) {
        self.grounds = self.ankles.map_or([None; 2], |ankles| ankles.map(ground));
    }
}

/// One limb that reaches for a point.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reach {
    /// A hand or a foot. For any other joint, its parent and grandparent bend.
    pub end: JointName,
    /// Where the end goes, or as near as it gets.
    pub target: Vec3,
    /// What the elbow or knee points towards. Without one, it turns as little as it can.
    pub pole: Option<Vec3>,
    /// How much of the change to apply, from 0 to 1.
    pub weight: f32,
}

impl Reach {
    /// Reaches all the way, without a pole.
    pub fn new(end: impl Into<JointName>, target: Vec3) -> Self {
        Self { end: end.into(), target, pole: None, weight: 1.0 }
    }
}

/// The limbs of a character that reach, in the order in which they are solved.
#[derive(Component, Clone, Debug, Default, Deref, DerefMut)]
pub struct Reaching(pub Vec<Reach>);

/// Turns a humanoid's head towards a point, with some help from its neck and chest.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct LookAt {
    /// What it looks at.
    pub target: Vec3,
    /// How much of the turn to make, from 0 to 1.
    pub weight: f32,
    /// How far each joint turns from its clip at most, in radians.
    pub limit: f32,
    pub(crate) joint: JointName,
    pub(crate) forward: Option<Dir3>,
}

impl LookAt {
    /// Looks with the head.
    pub fn new(target: Vec3) -> Self {
        Self { target, weight: 1.0, limit: LOOK_LIMIT, joint: BodyPart::Head.into(), forward: None }
    }

    /// Turns another joint alone, such as a turret or an eye. `forward` is in that joint's own space.
    #[must_use]
    pub fn with_joint(self, joint: impl Into<JointName>, forward: Dir3) -> Self {
        Self { joint: joint.into(), forward: Some(forward), ..self }
    }
}
