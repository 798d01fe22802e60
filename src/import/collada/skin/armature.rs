//! Finds where Blender's armature stood when a skin's inverse binds were written.
//!
//! The exporter writes those at the current frame, but an animated armature's node at the last frame
//! that it sampled. Bones are written at rest. So every joint is then away from its bind pose by one
//! and the same movement, which is the armature's.

use glam::DAffine3;

use crate::import::collada::document::{Document, child};
use crate::import::collada::scene::graph::SceneGraph;
use crate::import::collada::scene::world::WorldMatrices;

/// Matrices that differ by less than this share of their numbers differ by the exporter's digits.
const ROUNDING: f64 = 1e-3;

/// The world matrix that the parent of a skinned mesh's node had when the skin was bound.
/// `bound` has the node and the inverse bind of each of its joints.
pub(super) fn parent_when_bound(
    document: &Document<'_>,
    scene: &SceneGraph<'_>,
    worlds: &mut WorldMatrices<'_, '_>,
    bound: &[(usize, DAffine3)],
    parent: usize,
) -> DAffine3 {
    let written = worlds.of(parent);
    let Some(&(first, inverse_bind)) = bound.first() else { return written };
    let armature = std::iter::successors(Some(first), |&node| scene.nodes[node].parent)
        .find(|&node| !scene.definition(node).is_typed_joint);
    let is_carried = armature.is_some_and(|armature| scene.subtree(armature).contains(&parent));
    if !is_carried || child(document.root, "library_animations").is_none() {
        return written;
    }
    let movement = worlds.of(first) * inverse_bind;
    let is_shared = bound
        .iter()
        .all(|&(node, inverse_bind)| are_close(worlds.of(node) * inverse_bind, movement));
    let when_bound = movement.inverse() * written;
    let has_moved = !are_close(movement, DAffine3::IDENTITY);
    if is_shared && has_moved && when_bound.is_finite() { when_bound } else { written }
}

fn are_close(a: DAffine3, b: DAffine3) -> bool {
    let largest = b.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
    a.abs_diff_eq(b, ROUNDING * largest)
}
