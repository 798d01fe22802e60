//! Unmatched joints that turn with a matched sibling.
//!
//! A Biped's forearm twist bones hang from the upper arm, and start where the forearm does. If they
//! kept their reference pose, they would stay behind when the elbow bends. So an unmatched bone that
//! starts where exactly one matched sibling does is held rigidly to that sibling, its **leader**.

use glam::Vec4;

use super::matching::{JointMap, matched_ancestor};
use crate::math::{Component, quaternion_product, unit_quaternion};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::skeleton::{Joint, Skeleton};

/// Enough for a twist bone beside every bone of four limbs. Any more keep their reference pose.
const MOST_FOLLOWERS: usize = 16;
/// Two siblings start at one place if they are apart by less than this share of the leader's
/// distance from their parent.
const SAME_PLACE: f64 = 0.01;

/// A joint of the target and its leader, by their positions.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Follower {
    pub joint: u16,
    pub leader: u16,
}

impl Follower {
    /// The follower's local rotation, given its leader's. `references` is the target's reference pose.
    pub(crate) fn rotation(self, references: &[PoseBlock], leader_rotation: Vec4) -> Vec4 {
        let reference = |joint: u16| block::get(references, joint.into())[1];
        let inverse = reference(self.leader) * Vec4::new(-1.0, -1.0, -1.0, 1.0);
        let relative = quaternion_product(inverse, reference(self.joint));
        unit_quaternion(quaternion_product(leader_rotation, relative))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Followers {
    list: [Follower; MOST_FOLLOWERS],
    count: usize,
}

impl Followers {
    pub(crate) fn find(target: Skeleton<'_>, map: JointMap<'_>, references: &[PoseBlock]) -> Self {
        let is_matched = |joint: &Joint<'_>| map.source_of(joint.position()).is_some();
        let matched = target.joints().filter(is_matched);
        let place = |joint: Joint<'_>| {
            let [translation, ..] = block::get(references, joint.position());
            translation.truncate().as_dvec3()
        };
        let mut found = Self::default();
        for leader in matched.clone() {
            // A joint without a matched ancestor also travels, which a turn cannot follow.
            let Some(parent) = matched_ancestor(map.sources, leader).and(leader.parent()) else {
                continue;
            };
            let tolerance = SAME_PLACE * place(leader).length();
            let at_same_place = parent.children().filter(|&sibling| {
                sibling.position() != leader.position()
                    && place(sibling).distance(place(leader)) < tolerance
            });
            if at_same_place.clone().any(|sibling| is_matched(&sibling)) {
                continue;
            }
            for joint in at_same_place.filter(|sibling| sibling.is_typed_joint()) {
                // The rotations of matched joints count on their unmatched ancestors to stay still.
                if matched.clone().any(|other| other.is_below(joint)) {
                    continue;
                }
                let Some(entry) = found.list.get_mut(found.count) else { return found };
                *entry =
                    Follower { joint: joint.position() as u16, leader: leader.position() as u16 };
                found.count += 1;
            }
        }
        found
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Follower> {
        self.list.iter().take(self.count).copied()
    }

    /// Turns the followers in a pose whose matched joints have been written.
    pub(crate) fn apply(&self, references: &[PoseBlock], pose: &mut [PoseBlock]) {
        for follower in self.iter() {
            let [_, leader_rotation, ..] = block::get(pose, follower.leader.into());
            let rotation = follower.rotation(references, leader_rotation);
            block::set(pose, follower.joint.into(), Component::Rotation, rotation);
        }
    }
}
