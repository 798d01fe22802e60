//! Finds the head, the collarbones and the trunk between the limbs.

use super::names::JointName;
use super::posed::{PosedBody, off_segment};
use super::tree::JointTree;
use crate::runtime::humanoid::description::Parts;
use crate::runtime::humanoid::figure::level;
use crate::runtime::humanoid::part::{BodyPart, BodySide, limb_bones};

const TRUNK_WORDS: [&str; 10] =
    ["hip", "pelvis", "spine", "chest", "torso", "abdomen", "waist", "back", "rib", "neck"];
/// In lengths of the trunk: how far below the shoulders a head may be, and how far beside the spine.
const LOWEST_HEAD: f64 = 0.25;
const HEAD_ASIDE: f64 = 0.4;
/// Two joints within this many legs are at one place.
pub(super) const SAME_PLACE: f64 = 0.02;
/// A joint of the trunk is within this many legs of the spine's line. A root on the floor is not.
const NEAR_SPINE: f64 = 0.6;
/// A longer trunk keeps only so many of its joints. The others move with their parents.
const MOST_TRUNK_JOINTS: usize = 32;

pub(super) struct TrunkSearch<'s> {
    pub tree: &'s JointTree<'s>,
    pub names: &'s [JointName],
    pub shape: PosedBody<'s>,
}

impl TrunkSearch<'_> {
    /// Along the trunk: 0 between the thighs, and 1 between the shoulders.
    pub(super) fn height(&self, joint: usize) -> f64 {
        let trunk = self.shape.trunk();
        (self.shape.at(joint) - self.shape.hips()).dot(trunk) / trunk.length_squared()
    }

    /// By its name, or else the top of the unbranched chain that rises between the shoulders.
    pub(super) fn head(&self, parts: &Parts) -> Option<usize> {
        let Self { tree, names, shape } = self;
        let limbs: Vec<_> = limb_bones().flatten().filter_map(|part| parts.get(part)).collect();
        let is_free = |&joint: &usize| {
            names[joint].side.is_none()
                && self.height(joint) > 1.0 - LOWEST_HEAD
                && !limbs.iter().any(|&limb| tree.are_in_line(limb, joint))
        };
        let free = (0..tree.count()).filter(is_free);
        // A head whose mesh is in another file is in no skin, but its name is plain.
        let is_named = |&joint: &usize| {
            let name = &names[joint];
            let is_bone = tree.holds_skinned(joint) || !tree.has_skin;
            name.text.contains("head")
                && (is_bone || (tree.is_typed(joint) && name.text.len() <= "mhead".len()))
        };
        // Among equals the first is the highest in the tree, since joints are breadth first.
        let plainness =
            |&it: &usize| (names[it].is_control, !tree.is_skinned(it), names[it].text.len());
        if let Some(head) = free.clone().filter(is_named).min_by_key(plainness) {
            return Some(head);
        }

        let up = shape.trunk().normalize_or_zero();
        let rises = |joint: &usize| {
            let aside = level(shape.at(*joint) - shape.points.shoulders(), up).length();
            is_free(joint)
                && self.height(*joint) > 1.0
                && (tree.is_skinned(*joint) || !tree.has_skin)
                && aside < HEAD_ASIDE * shape.trunk().length()
        };
        let lowest = free.filter(rises).min_by(|&a, &b| self.height(a).total_cmp(&self.height(b)));
        std::iter::successors(lowest, |&joint| tree.only_child(joint).filter(rises)).last()
    }

    /// The nearest joint above an arm that is elsewhere, and does not hold the other arm too.
    pub(super) fn collar(&self, arm: usize, other_arm: usize) -> Option<usize> {
        let least = SAME_PLACE * self.shape.points.leg_length();
        let mut own = self.tree.ancestors(arm).take_while(|&it| !self.tree.is_above(it, other_arm));
        own.find(|&joint| self.shape.at(joint).distance(self.shape.at(arm)) > least)
    }

    /// The joints that hold both an arm and a leg or the head, from the bottom up. In a rig without
    /// a hierarchy they are the skinned ones with a trunk's names. `given` ones always count.
    pub(super) fn trunk(&self, parts: &Parts, given: &[usize]) -> Vec<usize> {
        let Self { tree, names, shape } = self;
        let head = parts.get(BodyPart::Head);
        let holds = |joint, part| parts.get(part).is_some_and(|held| tree.is_above(joint, held));
        let holds_both = |joint, part: fn(BodySide) -> BodyPart| {
            BodySide::BOTH.into_iter().all(|side| holds(joint, part(side)))
        };
        let holds_all = |joint| {
            holds_both(joint, BodyPart::Thigh)
                && holds_both(joint, BodyPart::UpperArm)
                && (head.is_none() || holds(joint, BodyPart::Head))
        };
        let lowest_holding_all = (0..tree.count()).rev().find(|&joint| holds_all(joint));
        let is_shared = |&joint: &usize| {
            let holds_any = holds_both(joint, BodyPart::Thigh)
                || holds_both(joint, BodyPart::UpperArm)
                || holds(joint, BodyPart::Head);
            // A Biped's thighs hang from its spine, so its pelvis is above what holds all.
            let is_outside = |root| {
                tree.is_above(joint, root)
                    && !(tree.parent(root) == Some(joint)
                        && names[joint].is_pelvis()
                        && !names[root].is_pelvis())
            };
            holds_any && !lowest_holding_all.is_some_and(is_outside)
        };
        let shared: Vec<_> = (0..tree.count()).filter(is_shared).collect();

        let top = head.map_or(1.0, |head| self.height(head));
        let spine = [shape.hips(), shape.hips() + shape.trunk() * top.max(1.0)];
        let reach = NEAR_SPINE * shape.points.leg_length().max(shape.trunk().length());
        let is_near = |&joint: &usize| off_segment(shape.at(joint), spine) < reach;
        let linked: Vec<_> =
            shared.iter().copied().filter(is_near).take(MOST_TRUNK_JOINTS).collect();
        let is_named = |joint: &usize| {
            let (name, joint) = (&names[*joint], *joint);
            tree.is_skinned(joint)
                && name.side.is_none()
                && !name.is_control
                && Some(joint) != head
                && !linked.iter().any(|&it| tree.is_skinned(it) && tree.is_above(it, joint))
                && name.has_any(&TRUNK_WORDS)
                && is_near(&joint)
                && self.height(joint) < top
        };
        let mut trunk: Vec<_> =
            linked.iter().copied().chain((0..tree.count()).filter(is_named)).collect();
        if trunk.is_empty() {
            trunk = shared;
        }
        trunk.truncate(MOST_TRUNK_JOINTS);
        trunk.extend(given);
        // Joints at one height keep the tree's order.
        trunk.sort_by_key(|&joint| ((self.height(joint) * 100.0).round() as i64, joint));
        trunk.dedup();
        trunk
    }
}
