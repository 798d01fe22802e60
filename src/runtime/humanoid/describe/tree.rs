//! A skeleton's hierarchy, with the questions that describing asks of it answered in constant time.

use crate::runtime::rig::Rig;
use crate::runtime::skeleton::{Joint, Skeleton};

pub(super) struct JointTree<'a> {
    pub skeleton: Skeleton<'a>,
    /// The joints depth first, so that a joint's descendants follow it.
    order: Vec<u16>,
    nodes: Vec<TreeNode>,
    pub has_skin: bool,
}

#[derive(Clone, Copy, Default)]
struct TreeNode {
    /// Its position in `order`, and how many joints its subtree has.
    first: usize,
    size: usize,
    is_skinned: bool,
    /// Whether it or a descendant is.
    holds_skinned: bool,
}

impl<'a> JointTree<'a> {
    pub(super) fn new(skeleton: Skeleton<'a>, rig: Option<Rig<'a>>) -> Self {
        let count = skeleton.joint_count();
        let nodes = vec![TreeNode { size: 1, ..TreeNode::default() }; count];
        let mut tree = Self { skeleton, order: vec![0; count], nodes, has_skin: false };
        let skins = rig.iter().flat_map(Rig::skins);
        for joint in skins.flat_map(|skin| skin.slots()).filter_map(|slot| slot.joint) {
            let node = &mut tree.nodes[joint.get()];
            (node.is_skinned, node.holds_skinned, tree.has_skin) = (true, true, true);
        }
        for joint in (0..count).rev() {
            let Some(parent) = tree.parent(joint) else { continue };
            let TreeNode { size, holds_skinned, .. } = tree.nodes[joint];
            tree.nodes[parent].size += size;
            tree.nodes[parent].holds_skinned |= holds_skinned;
        }
        // Where each joint's next child goes. The last entry is for the roots.
        let mut next_free = vec![0; count + 1];
        for joint in 0..count {
            let parent = tree.parent(joint).unwrap_or(count);
            let first = next_free[parent];
            next_free[parent] += tree.nodes[joint].size;
            next_free[joint] = first + 1;
            tree.nodes[joint].first = first;
            tree.order[first] = joint as u16;
        }
        tree
    }

    pub(super) fn count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn parent(&self, joint: usize) -> Option<usize> {
        Some(usize::from(self.skeleton.parents()[joint])).filter(|&parent| parent < joint)
    }

    /// From the parent upwards.
    pub(super) fn ancestors(&self, joint: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(self.parent(joint), |&joint| self.parent(joint))
    }

    pub(super) fn descendants(&self, joint: usize) -> impl Iterator<Item = usize> + Clone {
        let TreeNode { first, size, .. } = self.nodes[joint];
        self.order[first + 1..first + size].iter().map(|&joint| usize::from(joint))
    }

    pub(super) fn children(&self, joint: usize) -> impl Iterator<Item = usize> + Clone {
        let TreeNode { first, size, .. } = self.nodes[joint];
        let at = move |position: usize| {
            (position < first + size).then(|| usize::from(self.order[position]))
        };
        std::iter::successors(at(first + 1), move |&child| {
            at(self.nodes[child].first + self.nodes[child].size)
        })
    }

    pub(super) fn only_child(&self, joint: usize) -> Option<usize> {
        let mut children = self.children(joint);
        children.next().filter(|_| children.next().is_none())
    }

    pub(super) fn is_leaf(&self, joint: usize) -> bool {
        self.nodes[joint].size == 1
    }

    pub(super) fn is_above(&self, ancestor: usize, joint: usize) -> bool {
        let TreeNode { first, size, .. } = self.nodes[ancestor];
        (first + 1..first + size).contains(&self.nodes[joint].first)
    }

    /// Whether two joints are one, or either is above the other.
    pub(super) fn are_in_line(&self, a: usize, b: usize) -> bool {
        a == b || self.is_above(a, b) || self.is_above(b, a)
    }

    pub(super) fn is_skinned(&self, joint: usize) -> bool {
        self.nodes[joint].is_skinned
    }

    pub(super) fn holds_skinned(&self, joint: usize) -> bool {
        self.nodes[joint].holds_skinned
    }

    pub(super) fn is_typed(&self, joint: usize) -> bool {
        self.skeleton.joint_at(joint).is_some_and(Joint::is_typed_joint)
    }
}
