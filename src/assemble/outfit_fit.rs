//! Tells which joint of a body carries each joint of an outfit's file, and how their spaces relate.
//!
//! A binding pairs the joints. Two exports of one skeleton can still differ in their unit, and in a
//! turn of every joint's own axes. One matrix undoes both, and it is found from the paired bones.
//! Vertices are placed relative to joints, so it does not matter how either scene is turned or posed.
//! Where both files were bound alike, their bind poses give each joint a matrix of its own.

use glam::{DAffine3, DMat3, DVec3};

use super::outfit_bind::joint_changes;
use crate::math::invert;
use crate::runtime::retarget::spaces::{PointFit, declared_turn, offset, scale_of};
use crate::runtime::{Binding, Joint, Rig};

/// Two offsets are the same if they differ by less than this share of their length.
const SAME_OFFSET: f64 = 0.01;
/// Two nodes have the same axes if no number of those differs by more.
const SAME_AXES: f64 = 1e-3;
/// This many equal bones, and no other, show that a file holds a part of the body's skeleton.
const LEAST_BONES: usize = 3;

/// A joint of the outfit's file, and the body's.
type Pair<'a> = (Joint<'a>, Joint<'a>);

/// How a joint of the outfit's file rides on the body.
#[derive(Clone, Copy)]
pub(super) struct Mount {
    /// The model's joint. There is none if the body lacks the joint and all its ancestors.
    pub joint: Option<usize>,
    /// From the space of the outfit's joint to that joint's, or else to the body's scene.
    pub matrix: DAffine3,
    /// Whether the outfit's own clips move the joint in a way that the body cannot follow.
    pub loses_motion: bool,
}

pub(crate) struct OutfitFit {
    /// By a joint's position in the outfit's rig.
    pub(super) mounts: Vec<Mount>,
    /// From the outfit's scene to the body's.
    pub(super) scene: DAffine3,
}

impl OutfitFit {
    /// It is `None` for another body. `order` has the model's joint for each position in the body's
    /// rig, and `is_moved` says for each of the outfit's joints whether a clip moves it.
    pub(crate) fn new(rigs: [Rig<'_>; 2], order: &[usize], is_moved: &[bool]) -> Option<Self> {
        let [outfit, body] = rigs.map(|rig| rig.skeleton());
        let binding = Binding::new(outfit, body);
        let partner = |joint: Joint<'_>| body.joint(binding.target_of(joint.index())?);
        let has_same_parent = |&(from, to): &Pair<'_>| {
            let parent = from.parent().and_then(partner).map(Joint::index);
            parent.is_some() && parent == to.parent().map(Joint::index)
        };
        let pairs = outfit.joints().filter_map(|joint| Some((joint, partner(joint)?)));
        let pairs: Vec<Pair<'_>> = pairs.collect();
        let bones: Vec<_> = pairs.iter().copied().filter(has_same_parent).collect();
        let &(top, body_top) =
            pairs.iter().find(|(joint, _)| joint.is_typed_joint()).or(pairs.first())?;

        let declared_scale = f64::from(outfit.meters_per_unit() / body.meters_per_unit())
            * scale_of(top.world_affine().matrix3)
            / scale_of(body_top.world_affine().matrix3);
        let scale = binding.bone_length_ratio().map_or(declared_scale, f64::from);
        let axes = joint_axes(&pairs, &bones, declared_turn(outfit, body));
        let change = DAffine3::from_mat3(axes * scale);
        let has_same_axes = binding.is_same_body() || is_part_of_body(&bones, change);
        let by_bind_pose = joint_changes(rigs, &pairs).or(has_same_axes.then(Default::default))?;
        let change_of = |joint: Joint<'_>| {
            by_bind_pose.get(&joint.position()).copied().or(has_same_axes.then_some(change))
        };
        let scene = body_top.world_affine()
            * change_of(top).unwrap_or(change)
            * invert(&top.world_affine())?;

        let mut mounts: Vec<Mount> = Vec::new();
        for joint in outfit.joints() {
            // The nodes of two props can share a name such as `Cube`, and nothing else.
            let is_prop = !joint.is_typed_joint() && joint.children().next().is_none();
            let is_same = |&to: &Joint<'_>| {
                !is_prop || (has_same_parent(&(joint, to)) && has_same_place((joint, to), change))
            };
            mounts.push(
                if let Some((to, matrix)) = partner(joint).filter(is_same).zip(change_of(joint)) {
                    Mount { joint: Some(order[to.position()]), matrix, loses_motion: false }
                } else {
                    // The body has the joint and may move it, but nothing says how their axes relate.
                    let is_unrelated = joint.is_typed_joint() && partner(joint).is_some();
                    let above =
                        joint.parent().and_then(|parent| mounts.get(parent.position()).copied());
                    let above =
                        above.unwrap_or(Mount { joint: None, matrix: scene, loses_motion: false });
                    Mount {
                        joint: above.joint,
                        matrix: above.matrix * joint.local_affine(),
                        loses_motion: above.loses_motion
                            || is_moved[joint.position()]
                            || is_unrelated,
                    }
                },
            );
        }
        Some(Self { mounts, scene })
    }
}

/// The turn from the outfit's joint axes to the body's. The bones decide, since no pose changes
/// them. Where they all lie along one axis, the joints' rotations at rest do.
fn joint_axes(pairs: &[Pair<'_>], bones: &[Pair<'_>], scene_turn: DMat3) -> DMat3 {
    let rest_axes = |&(from, to): &Pair<'_>| {
        let in_outfit = (scene_turn * from.world_affine().matrix3).transpose();
        let in_body = to.world_affine().matrix3.transpose();
        DVec3::AXES
            .map(|it| ((in_outfit * it).normalize_or_zero(), (in_body * it).normalize_or_zero()))
    };
    let by_rest = PointFit::of(&mut pairs.iter().flat_map(rest_axes));
    let expected = by_rest.best_turn(DMat3::IDENTITY, &|_| true);
    // The first bone carries the body through the scene, and can point anywhere.
    let is_inner = |(from, _): &&Pair<'_>| from.parent().is_some_and(Joint::is_typed_joint);
    let direction = |joint: Joint<'_>| offset(joint).normalize_or_zero();
    let directions = |&(from, to): &Pair<'_>| (direction(from), direction(to));
    PointFit::of(&mut bones.iter().filter(is_inner).map(directions)).best_turn(expected, &|_| true)
}

/// Hair often comes with only the spine and the head, which is too little for a binding's verdict.
fn is_part_of_body(bones: &[Pair<'_>], change: DAffine3) -> bool {
    let measured = bones.iter().filter(|(_, to)| to.is_typed_joint() && offset(*to) != DVec3::ZERO);
    measured.clone().count() >= LEAST_BONES
        && measured.copied().all(|it| has_same_offset(it, change))
}

fn has_same_offset((from, to): Pair<'_>, change: DAffine3) -> bool {
    change.transform_vector3(offset(from)).distance(offset(to)) <= SAME_OFFSET * offset(to).length()
}

fn has_same_place((from, to): Pair<'_>, change: DAffine3) -> bool {
    let axes = change.matrix3 * from.local_affine().matrix3 * change.matrix3.inverse();
    has_same_offset((from, to), change) && axes.abs_diff_eq(to.local_affine().matrix3, SAME_AXES)
}
