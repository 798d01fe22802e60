//! SID paths such as `id/sid/sid`, which skins and channels both use.
//!
//! A path starts at the node or scene with an id. Each SID then leads to the shallowest node with
//! that SID at or below the place reached so far.

use super::names::{NameField, Names, within};

/// Where a path stands.
#[derive(Clone, Copy)]
pub(crate) enum PathStart {
    Scene,
    Node(usize),
}

impl PathStart {
    pub(crate) fn node(self) -> Option<usize> {
        match self {
            Self::Scene => None,
            Self::Node(node) => Some(node),
        }
    }
}

/// The node that the caller found for an id, else the scene if that has the id.
pub(crate) fn start(names: &Names<'_, '_>, id: &str, node: Option<usize>) -> Option<PathStart> {
    node.map(PathStart::Node).or((names.scene.id == Some(id)).then_some(PathStart::Scene))
}

pub(crate) fn step(names: &Names<'_, '_>, above: PathStart, sid: &str) -> Option<usize> {
    shallowest(names, above, &names.matches(NameField::Sid, sid)?.all)
}

/// Of sorted nodes, the first that a breadth-first search from `above` meets.
pub(crate) fn shallowest(
    names: &Names<'_, '_>,
    above: PathStart,
    nodes: &[usize],
) -> Option<usize> {
    let scene = names.scene;
    let mut candidates = above.node().map_or(nodes, |node| within(nodes, &scene.subtree(node)));
    let mut best: Option<usize> = None;
    while let Some(&node) = candidates.first() {
        names.spend(1);
        if best.is_none_or(|best| scene.nodes[node].depth < scene.nodes[best].depth) {
            best = Some(node);
        }
        // A candidate's descendants are deeper than it is.
        candidates = within(candidates, &(scene.subtree(node).end..usize::MAX));
    }
    best
}
