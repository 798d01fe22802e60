//! The parts of a humanoid, with their names.

use core::fmt;

use crate::format::humanoid_v1::PART_COUNT;

pub(crate) const FINGERS: [&str; 5] = ["thumb", "index", "middle", "ring", "little"];
pub(crate) const FINGER_JOINTS: u8 = 3;
const TRUNK_PARTS: usize = 4;
const LIMB_PARTS: usize = 8;
const PARTS_PER_SIDE: usize = (PART_COUNT - TRUNK_PARTS) / 2;

/// A humanoid's own left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BodySide {
    /// Its left.
    Left,
    /// Its right.
    Right,
}

impl BodySide {
    pub(crate) const BOTH: [Self; 2] = [Self::Left, Self::Right];
}

/// A part of a humanoid. Its joint stands where the part begins, so the shin's is the knee.
/// It displays as `rigbake.toml` names it, such as `left-hand` or `right-index-2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum BodyPart {
    /// What holds the legs.
    Hips,
    /// What holds the arms.
    Chest,
    /// The first joint above the chest.
    Neck,
    /// The head.
    Head,
    /// The collarbone.
    Collar(BodySide),
    /// From the shoulder on.
    UpperArm(BodySide),
    /// From the elbow on.
    Forearm(BodySide),
    /// From the wrist on.
    Hand(BodySide),
    /// From the hip on.
    Thigh(BodySide),
    /// From the knee on.
    Shin(BodySide),
    /// From the ankle on.
    Foot(BodySide),
    /// From the ball of the foot on.
    Toes(BodySide),
    /// A finger, from 0 for the thumb to 4, and its joint, from 0 at the hand to 2.
    Finger(BodySide, u8, u8),
}

impl BodyPart {
    /// Every part, in the order of their slots.
    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        use BodyPart::{Collar, Finger, Foot, Forearm, Hand, Shin, Thigh, Toes, UpperArm};

        let of_side = |side| {
            let limbs = [Collar, UpperArm, Forearm, Hand, Thigh, Shin, Foot, Toes];
            let fingers = (0..FINGERS.len() as u8 * FINGER_JOINTS)
                .map(move |number| Finger(side, number / FINGER_JOINTS, number % FINGER_JOINTS));
            limbs.into_iter().map(move |part| part(side)).chain(fingers)
        };
        let trunk = [Self::Hips, Self::Chest, Self::Neck, Self::Head];
        trunk.into_iter().chain(BodySide::BOTH.into_iter().flat_map(of_side))
    }

    /// Its position in a blob's list of parts, unless it is a finger that no hand has.
    pub(crate) fn slot(self) -> Option<usize> {
        let (side, within) = match self {
            Self::Hips => return Some(0),
            Self::Chest => return Some(1),
            Self::Neck => return Some(2),
            Self::Head => return Some(3),
            Self::Collar(side) => (side, 0),
            Self::UpperArm(side) => (side, 1),
            Self::Forearm(side) => (side, 2),
            Self::Hand(side) => (side, 3),
            Self::Thigh(side) => (side, 4),
            Self::Shin(side) => (side, 5),
            Self::Foot(side) => (side, 6),
            Self::Toes(side) => (side, 7),
            Self::Finger(side, finger, joint) => {
                if usize::from(finger) >= FINGERS.len() || joint >= FINGER_JOINTS {
                    return None;
                }
                (side, LIMB_PARTS + usize::from(finger * FINGER_JOINTS + joint))
            }
        };
        Some(TRUNK_PARTS + side as usize * PARTS_PER_SIDE + within)
    }

    /// The part that displays so.
    #[cfg(feature = "bake")]
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|part| part.to_string() == name)
    }
}

impl fmt::Display for BodyPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (side, word) = match *self {
            Self::Hips => return f.write_str("hips"),
            Self::Chest => return f.write_str("chest"),
            Self::Neck => return f.write_str("neck"),
            Self::Head => return f.write_str("head"),
            Self::Collar(side) => (side, "collar"),
            Self::UpperArm(side) => (side, "upper-arm"),
            Self::Forearm(side) => (side, "forearm"),
            Self::Hand(side) => (side, "hand"),
            Self::Thigh(side) => (side, "thigh"),
            Self::Shin(side) => (side, "shin"),
            Self::Foot(side) => (side, "foot"),
            Self::Toes(side) => (side, "toes"),
            Self::Finger(side, finger, _) => {
                (side, FINGERS.get(usize::from(finger)).copied().unwrap_or("finger"))
            }
        };
        write!(f, "{}-{word}", if side == BodySide::Left { "left" } else { "right" })?;
        match self {
            Self::Finger(_, _, joint) => write!(f, "-{}", u16::from(*joint) + 1),
            _ => Ok(()),
        }
    }
}

/// An arm or a leg.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LimbKind {
    Leg,
    Arm,
}

impl LimbKind {
    pub(crate) const BOTH: [Self; 2] = [Self::Leg, Self::Arm];

    /// From the trunk outwards.
    pub(crate) fn parts(self, side: BodySide) -> [BodyPart; 3] {
        match self {
            Self::Leg => [BodyPart::Thigh(side), BodyPart::Shin(side), BodyPart::Foot(side)],
            Self::Arm => [BodyPart::UpperArm(side), BodyPart::Forearm(side), BodyPart::Hand(side)],
        }
    }
}

/// The eight long bones, each as the part that it starts at and the one that it leads to.
pub(crate) fn limb_bones() -> impl Iterator<Item = [BodyPart; 2]> + Clone {
    let limbs = BodySide::BOTH.into_iter().flat_map(|side| LimbKind::BOTH.map(|it| it.parts(side)));
    limbs.flat_map(|[upper, middle, end]| [[upper, middle], [middle, end]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_has_a_slot_of_its_own() {
        assert!(BodyPart::all().map(BodyPart::slot).eq((0..PART_COUNT).map(Some)));
        assert_eq!(BodyPart::Finger(BodySide::Left, 5, 0).slot(), None);
    }
}
