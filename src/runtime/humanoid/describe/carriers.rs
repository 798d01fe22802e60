//! Decides which joint each joint moves with. That is its parent wherever the tree is the anatomy.
//!
//! It is not in a rig without a hierarchy, for a foot below an IK control, or for a twist bone that
//! hangs beside its limb. Those follow the nearest bone.

use super::posed::{PosedBody, off_segment};
use super::tree::JointTree;
use super::trunk::SAME_PLACE;
use crate::runtime::humanoid::description::Parts;
use crate::runtime::humanoid::part::{BodyPart, BodySide, LimbKind, limb_bones};

/// A joint above the trunk goes along with it if it is within this many legs. Any other stays on the floor.
const WITH_THE_TRUNK: f64 = 0.25;
/// A bone counts up to this share of its length, so that a joint at its end goes with the next.
const OWN_SHARE: f64 = 0.98;

pub(super) struct Anatomy<'a> {
    pub tree: &'a JointTree<'a>,
    pub parts: &'a Parts,
    pub neutral: PosedBody<'a>,
    /// From the bottom up. It is not empty.
    pub trunk: &'a [usize],
    pub pelvis: usize,
    pub chest: usize,
}

impl Anatomy<'_> {
    /// The joint of the trunk that carries all others.
    pub(super) fn top(&self) -> usize {
        let is_top = |&&joint: &&usize| self.trunk_above(joint).is_none();
        *self.trunk.iter().find(is_top).unwrap_or(&self.trunk[0])
    }

    /// Each joint's carrier. The top has none, and neither has what stays where the scene has it.
    pub(super) fn carriers(&self) -> Vec<Option<usize>> {
        let tree = self.tree;
        let (mut carriers, mut is_main) = (vec![None; tree.count()], vec![false; tree.count()]);
        for (joint, carrier) in self.main_joints() {
            (carriers[joint], is_main[joint]) = (carrier, true);
        }
        let mut holds_main = vec![false; tree.count()];
        for joint in (0..tree.count()).rev() {
            if let Some(parent) = tree.parent(joint) {
                holds_main[parent] |= is_main[joint] || holds_main[joint];
            }
        }

        let (top, bones, leg) = (self.top(), self.bones(), self.neutral.points.leg_length());
        let trunk_and_bones: Vec<_> =
            bones.iter().copied().chain(self.trunk.iter().map(|&it| [it; 2])).collect();
        // The nearest main joint above each joint.
        let mut holders = vec![None; tree.count()];
        for joint in 0..tree.count() {
            let parent = tree.parent(joint);
            let holder = parent
                .and_then(|parent| if is_main[parent] { Some(parent) } else { holders[parent] });
            holders[joint] = holder;
            if is_main[joint] {
                continue;
            }
            if tree.is_above(joint, top) {
                let distance = self.neutral.at(joint).distance(self.neutral.at(top));
                let is_bone = tree.is_typed(joint) || tree.is_skinned(joint);
                carriers[joint] = (is_bone && distance < WITH_THE_TRUNK * leg).then_some(top);
                continue;
            }
            let may_be_twin =
                !holds_main[joint] && holder.is_none_or(|it| self.trunk.contains(&it));
            let is_bone = tree.is_typed(joint) || tree.holds_skinned(joint);
            let starts_branch = parent.is_none_or(|parent| {
                holds_main[parent] || (tree.is_skinned(joint) && !tree.is_skinned(parent))
            });
            let twin = if may_be_twin && is_bone { self.nearest(joint, &bones) } else { None };
            carriers[joint] = match twin {
                Some((bone, distance)) if distance < SAME_PLACE => Some(bone),
                _ if holder.is_none() && starts_branch && is_bone => {
                    self.nearest(joint, &trunk_and_bones).map(|(bone, _)| bone)
                }
                _ => parent,
            };
        }
        carriers
    }

    /// The trunk, the head and the limbs, each with its carrier.
    fn main_joints(&self) -> Vec<(usize, Option<usize>)> {
        let top = self.top();
        let mut main: Vec<_> =
            self.trunk.iter().map(|&joint| (joint, self.trunk_above(joint))).collect();
        // A piece of the trunk that hangs from none goes with the one below it, unless it carries that.
        for position in 0..main.len() {
            let (joint, carrier) = main[position];
            if carrier.is_none() && joint != top {
                let carrier_of = |of: &usize| main.iter().find(|(own, _)| own == of)?.1;
                let is_carried = |&other: &usize| {
                    std::iter::successors(Some(other), carrier_of)
                        .take(main.len())
                        .any(|it| it == joint)
                };
                let below = self.trunk[..position].iter().copied().rev().find(|it| !is_carried(it));
                main[position].1 = below.or(Some(top));
            }
        }
        if let Some(head) = self.parts.get(BodyPart::Head) {
            main.push((head, self.trunk_above(head).or(self.trunk.last().copied())));
        }
        for side in BodySide::BOTH {
            let arm = [BodyPart::Collar(side)].into_iter().chain(LimbKind::Arm.parts(side));
            for (holder, limb) in
                [(self.pelvis, LimbKind::Leg.parts(side).to_vec()), (self.chest, arm.collect())]
            {
                let mut carrier = holder;
                for joint in limb.into_iter().filter_map(|part| self.parts.get(part)) {
                    main.push((joint, Some(carrier)));
                    carrier = joint;
                }
            }
        }
        main
    }

    /// The nearest joint of the trunk above a joint. Joints are breadth first, so that is the last.
    fn trunk_above(&self, joint: usize) -> Option<usize> {
        self.trunk.iter().copied().filter(|&other| self.tree.is_above(other, joint)).max()
    }

    /// The hands, the feet and the head as points, then the long bones.
    fn bones(&self) -> Vec<[usize; 2]> {
        let ends =
            BodySide::BOTH.into_iter().flat_map(|it| [BodyPart::Foot(it), BodyPart::Hand(it)]);
        let bones = ends.chain([BodyPart::Head]).map(|part| [part; 2]).chain(limb_bones());
        bones.filter_map(|[from, to]| Some([self.parts.get(from)?, self.parts.get(to)?])).collect()
    }

    /// The joint of the first bone that is nearest to a joint, and its distance in legs.
    fn nearest(&self, joint: usize, bones: &[[usize; 2]]) -> Option<(usize, f64)> {
        let (point, leg) = (self.neutral.at(joint), self.neutral.points.leg_length());
        let distances = bones.iter().map(|&[from, to]| {
            let [start, end] = [from, to].map(|joint| self.neutral.at(joint));
            (from, off_segment(point, [start, start + (end - start) * OWN_SHARE]) / leg)
        });
        distances.min_by_key(|&(_, distance)| (distance * 1000.0).round() as i64)
    }
}
