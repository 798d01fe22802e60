//! What a bound joint needs when its parent is not paired with its source's parent.

use bytemuck::{Pod, Zeroable};
use glam::DAffine3;

use super::matching::{JointMap, matched_ancestor};
use super::spaces::{SpaceRelation, scale_of};
use crate::math::{compose, invert};
use crate::runtime::skeleton::Joint;

/// A matrix whose numbers are all this near to the identity's changes nothing in `f32`.
const NEGLIGIBLE: f64 = 1e-7;
/// The armature node only places the character if that leaves this share of the root's distance
/// from its rest position, and moves its axes by at most this share of their length more.
const PLACEMENT_DISTANCE: f64 = 0.5;
const PLACEMENT_TURN: f64 = 0.1;

/// The matrix that undoes a target joint's unmatched ancestors, laid out for a binding's `u16`s.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(2))]
pub(super) struct Correction {
    pub joint: u16,
    columns: [f64; 12],
}

impl Correction {
    pub(super) const WORDS: usize = size_of::<Self>() / size_of::<u16>();

    /// The correction for a pair, unless copying alone is right.
    pub(super) fn of(
        from: Joint<'_>,
        to: Joint<'_>,
        map: JointMap<'_>,
        relation: &SpaceRelation,
    ) -> Option<Self> {
        let source_anchor = matched_ancestor(map.targets, from).map(Joint::position);
        let target_anchor = matched_ancestor(map.sources, to).map(Joint::position);
        if target_anchor.and_then(|anchor| map.source_of(anchor)) != source_anchor {
            return None;
        }
        let skipped =
            to.ancestors().take_while(|ancestor| Some(ancestor.position()) != target_anchor);
        let above = skipped
            .fold(DAffine3::IDENTITY, |below, ancestor| compose(&ancestor.local_affine(), &below));
        let mut needed = invert(&above)?;
        if target_anchor.is_none() {
            needed = compose(&needed, &DAffine3::from_mat3(relation.at_root));
            needed = keeping_placement(from, to, needed, relation).unwrap_or(needed);
        }
        let skips_source_joints = from.parent().map(Joint::position) != source_anchor;
        let is_needed = skips_source_joints || !needed.abs_diff_eq(DAffine3::IDENTITY, NEGLIGIBLE);
        is_needed.then(|| Self { joint: to.position() as u16, columns: needed.to_cols_array() })
    }

    pub(super) fn matrix(self) -> DAffine3 {
        let columns = self.columns;
        DAffine3::from_cols_array(&columns)
    }
}

/// Two files can agree on where a root is in the scene, or on where it is below its armature node.
/// In the second case that node only places the character, and the target's stays in force. The rest
/// poses tell which it is. Gives the correction for the second case, if it fits them better.
fn keeping_placement(
    from: Joint<'_>,
    to: Joint<'_>,
    in_scene: DAffine3,
    relation: &SpaceRelation,
) -> Option<DAffine3> {
    // Two roots of the scene have no such node. What lies below them can have other axes or another
    // unit, as in Blender's COLLADA, glTF and FBX, and only the correction in the scene undoes that.
    if from.parent().is_none() && to.parent().is_none() {
        return None;
    }
    let changed = |joint: Joint<'_>| relation.change.of_matrix(joint.world_affine());
    let is_bone = |joint: &Joint<'_>| joint.is_typed_joint();
    let below_armature = match from.parent().filter(is_bone).and(to.parent().filter(is_bone)) {
        None => invert(&from.parent().map_or(DAffine3::IDENTITY, changed))?,
        // Root bones with different names carry the body, and a clip file's rests in its first frame.
        // So they place nothing, and the armature nodes are those above them.
        Some(root_bone) => {
            let [source, target] =
                [from, to].map(|it| it.ancestors().find(|above| !is_bone(above)));
            let placed = target.map_or(DAffine3::IDENTITY, Joint::world_affine);
            let into_root_bone = compose(&invert(&root_bone.world_affine())?, &placed);
            compose(&into_root_bone, &invert(&source.map_or(DAffine3::IDENTITY, changed))?)
        }
    };
    let wanted = to.local_affine();
    let [(own_distance, own_turn), (scene_distance, scene_turn)] =
        [below_armature, in_scene].map(|correction| {
            let bound = compose(&correction, &changed(from));
            let turn = scale_of(bound.matrix3 - wanted.matrix3) / scale_of(wanted.matrix3);
            (bound.translation.distance(wanted.translation), turn)
        });
    (own_distance <= PLACEMENT_DISTANCE * scene_distance && own_turn <= scene_turn + PLACEMENT_TURN)
        .then_some(below_armature)
}
