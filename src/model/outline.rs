//! A source's nodes, as far as choosing the joints needs them.
//!
//! A reader gives this first, and then reads only the chosen nodes. So a fault in a floor or a
//! camera never costs the skeleton, and a large scene costs little time.

use std::ops::Range;

use super::skeleton::NodeNames;
use crate::diagnostic::{Finding, Place};

pub(crate) struct Outline<'o> {
    /// Depth first, so a subtree is a range.
    pub nodes: Vec<OutlineNode<'o>>,
    /// Marks each node that an animation moves. Few files need this, and it can be slow.
    pub moving_nodes: &'o dyn Fn() -> Result<Vec<bool>, Finding>,
}

pub(crate) struct OutlineNode<'o> {
    pub names: &'o NodeNames<Option<&'o str>>,
    pub parent: Option<usize>,
    /// Whether the source calls it a joint, or a skin binds it.
    pub is_bone: bool,
    pub place: Place,
}

/// Which of an outline's nodes become joints.
pub(crate) struct JointChoice {
    pub is_kept: Vec<bool>,
    /// The nodes at and below the root that the user named, else all.
    pub chosen: Range<usize>,
    /// Whether the user named a root, and so expects other parts of the file to be left out.
    pub is_partial: bool,
}

impl Outline<'_> {
    /// A node and its descendants.
    pub(crate) fn subtree(&self, root: usize) -> Range<usize> {
        let below = self.nodes[root + 1..].iter().take_while(|node| node.parent >= Some(root));
        root..root + 1 + below.count()
    }
}
