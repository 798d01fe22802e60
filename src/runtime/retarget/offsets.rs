//! Works out how each target joint's axes relate to those of its source joint.
//!
//! The two reference poses are first turned to face the same way. Each target bone is then swung,
//! parents first, until it points as its source does. That takes an A pose to a T pose, and adds no
//! twist. What still differs between a pair's world rotations is its **offset**. At any time,
//! target world rotation = scene turn × source world rotation × offset.
//!
//! A mirrored joint is treated as the rotation that is left when all three of its axes are reversed.
//! Reversing all three commutes with every rotation, so it can be left where it is.

use glam::{DMat3, DQuat, DVec3, Vec4};

use super::humanoid::Humanoid;
use super::matching::{JointMap, matched_ancestor};
use super::reference_pose::ReferencePose;
use super::spaces::{PointFit, agreement, declared_turn, origin, same_up};
use crate::math::{Decomposed, arc, compose, invert, proper_rotation, rotation_axes};
use crate::runtime::skeleton::Joint;

/// Two children are each other's mirror image if their distances differ by less than this share.
const SYMMETRY: f64 = 0.02;
/// How many children are searched for such a pair.
const MOST_CHILDREN: usize = 8;

/// The half turn that a joint's negative scales amount to.
pub(crate) fn mirror_turn(scale: Vec4) -> DQuat {
    let [x, y, z] = [scale.x, scale.y, scale.z].map(|scale| scale < 0.0);
    let odd_one_out = |own: bool, a: bool, b: bool| f64::from(u8::from(a == b && own != a));
    DQuat::from_xyzw(
        odd_one_out(x, y, z),
        odd_one_out(y, x, z),
        odd_one_out(z, x, y),
        f64::from(u8::from(x == y && y == z)),
    )
}

/// A local transform's rotation, with its mirroring folded in.
pub(crate) fn full_rotation([_, rotation, scale, _]: [Vec4; 4]) -> DQuat {
    DQuat::from_vec4(rotation.as_dvec4()) * mirror_turn(scale)
}

pub(crate) struct BodyPair<'p, 'a> {
    pub source: &'p ReferencePose<'a>,
    pub target: &'p ReferencePose<'a>,
    pub map: JointMap<'p>,
    /// From the source's reference pose to the target's.
    facing: DMat3,
}

impl<'p, 'a> BodyPair<'p, 'a> {
    pub(crate) fn new(
        source: &'p ReferencePose<'a>,
        target: &'p ReferencePose<'a>,
        map: JointMap<'p>,
    ) -> Self {
        let points = map
            .pairs(source.skeleton, target.skeleton)
            .map(|(from, to)| (source.world(from).translation, target.world(to).translation));
        let facing =
            centered(points).best_turn(declared_turn(source.skeleton, target.skeleton), &|_| true);
        Self { source, target, map, facing }
    }

    /// From the source's scene to the target's. A bind pose can stand in another space than its
    /// scene, so this goes by the rest poses and the declared up axes.
    ///
    /// A rest pose can be any frame of a clip. Two humanoids with opposite legs in front fit best
    /// when one is turned sideways, so their trunks are also fitted alone. But a fighting stance
    /// twists the trunk. So where the two fits differ, the one nearer to the declared axes wins.
    pub(crate) fn scene_turn(&self, humanoids: Option<(Humanoid<'a>, Humanoid<'a>)>) -> DMat3 {
        let (source, target) = (self.source.skeleton, self.target.skeleton);
        let points = self.map.pairs(source, target).map(|(from, to)| (origin(from), origin(to)));
        let up = target.up_axis().direction();
        let upright =
            PointFit::of(&mut points.clone()).upright_turn(declared_turn(source, target), up);
        let keeps_up = |turn: DMat3| same_up(turn, upright, up);
        let by_all = centered(points).best_turn(upright, &keeps_up);
        let Some((from, to)) = humanoids else { return by_all };
        let trunks = from.trunk().map(origin).into_iter().zip(to.trunk().map(origin));
        let by_trunk = centered(trunks).best_turn(upright, &keeps_up);
        if agreement(by_trunk, upright) > agreement(by_all, upright) { by_trunk } else { by_all }
    }

    pub(crate) fn source_of(&self, joint: Joint<'_>) -> Option<Joint<'a>> {
        self.map.source_joint(self.source.skeleton, joint.position())
    }

    /// The swing of a matched joint in world space, given that of its matched ancestor.
    pub(crate) fn swing(&self, joint: Joint<'a>, inherited: DQuat) -> DQuat {
        let Some((from, to)) = self.guiding_directions(joint) else { return inherited };
        let (current, wanted) = (rotation_axes(inherited) * to, self.facing * from);
        current
            .try_normalize()
            .zip(wanted.try_normalize())
            .map_or(inherited, |(current, wanted)| arc(current, wanted) * inherited)
    }

    /// A direction that is fixed to a joint, in the source and in the target: towards its only
    /// matched child, or from one to the other of a symmetric pair, such as the thighs.
    fn guiding_directions(&self, joint: Joint<'a>) -> Option<(DVec3, DVec3)> {
        let from = self.source_of(joint)?;
        let source_origin = self.source.world(from).translation;
        let target_origin = self.target.world(joint).translation;
        let is_child = |child: Joint<'_>| {
            matched_ancestor(self.map.sources, child)
                .is_some_and(|ancestor| ancestor.position() == joint.position())
        };
        let pairs = self
            .map
            .pairs(self.source.skeleton, self.target.skeleton)
            .filter(|&(_, child)| child.position() > joint.position() && is_child(child));
        let ways = |(from, to)| {
            let in_source = self.source.world(from).translation - source_origin;
            (in_source, self.target.world(to).translation - target_origin)
        };
        let mut children = pairs.map(ways).take(MOST_CHILDREN);
        let first = children.next()?;
        if children.clone().next().is_none() {
            return Some(first);
        }
        let is_as_long =
            |a: DVec3, b: DVec3| (a.length() - b.length()).abs() < SYMMETRY * a.distance(b);
        let all = [first].into_iter().chain(children);
        all.clone().find_map(|(from, to)| {
            let (twin_from, twin_to) =
                all.clone().find(|&(a, b)| is_as_long(from, a) && is_as_long(to, b))?;
            Some((twin_from - from, twin_to - to))
        })
    }

    #[inline(never)]
    pub(crate) fn offset(&self, joint: Joint<'a>, swing: DQuat) -> Option<DQuat> {
        let source =
            proper_rotation(self.facing * self.source.world(self.source_of(joint)?).matrix3);
        Some(source.conjugate() * swing * proper_rotation(self.target.world(joint).matrix3))
    }

    /// A target joint's local transform in the reference pose, mirrored as it is at rest.
    pub(crate) fn reference_local(&self, joint: Joint<'_>) -> Option<[Vec4; 4]> {
        let into_parent = invert(&self.target.world(joint.parent()?))?;
        let local = compose(&into_parent, &self.target.world(joint));
        let rest = Decomposed::from_f32(joint.skeleton.rest_components(joint.position()));
        let mut parts = Decomposed::from_affine(&local, &rest);
        if parts.shear.abs().max_element() < 1e-4 {
            parts.shear = DVec3::ZERO;
        }
        parts.fits_f32().then(|| parts.to_f32())
    }
}

/// The fit of two sets of points around their own centres.
fn centered(points: impl Iterator<Item = (DVec3, DVec3)> + Clone) -> PointFit {
    let [from_center, to_center] = centers(&mut points.clone());
    PointFit::of(&mut points.map(|(from, to)| (from - from_center, to - to_center)))
}

#[inline(never)]
fn centers(points: &mut dyn Iterator<Item = (DVec3, DVec3)>) -> [DVec3; 2] {
    let (mut from_sum, mut to_sum, mut count) = (DVec3::ZERO, DVec3::ZERO, 0.0);
    for (from, to) in points {
        (from_sum, to_sum, count) = (from_sum + from, to_sum + to, count + 1.0);
    }
    [from_sum, to_sum].map(|sum| sum / f64::max(count, 1.0))
}
