//! Computes one target joint's local transform in world space, from the source's pose.

use glam::{DAffine3, DMat3, DQuat, Vec3, Vec4};

use super::plan::{
    JointLink, SceneTravel, WorldFactors, joint_or_none, mirror_turn, world_factors,
};
use super::schedule::is_attached;
use super::source_pose::SourcePose;
use crate::math::{
    Decomposed, arc, quaternion_product, rotate_f32, rotation_axes, unit_quaternion,
};
use crate::runtime::block::PoseBlock;

/// A position adds up the offsets of at most this many anchors. Only damaged data has a cycle.
const MOST_ANCHORS: usize = 256;

pub(super) struct Solver<'s> {
    pub source: SourcePose<'s>,
    pub links: &'s [JointLink],
    /// The run of world factors.
    pub factors: &'s [PoseBlock],
    pub travel: &'s SceneTravel,
    /// The travel's turn as a quaternion.
    pub scene_turn: Vec4,
}

impl Solver<'_> {
    /// The joint's local transform, given the one that it has in the reference pose.
    #[inline]
    pub(super) fn local(&self, joint: usize, reference: [Vec4; 4]) -> [Vec4; 4] {
        let [mut translation, _, scale, shear] = reference;
        let parent = self.link(joint).parent();
        let into_parent =
            parent.map_or(Vec4::W, |it| self.rotation(it) * Vec4::new(-1.0, -1.0, -1.0, 1.0));
        let parents = parent.map(|parent| self.factors(parent));
        let parents_scale = parents.map_or(Vec3::ONE, |it| it.scale.into());
        if !is_attached(self.links, joint) {
            let from_parent =
                self.position(joint) - parent.map_or(Vec3::ZERO, |it| self.position(it));
            let moved = rotate_f32(into_parent, from_parent) / parents_scale;
            translation = if moved.is_finite() { moved.extend(0.0) } else { translation };
        }
        let mut rotation = quaternion_product(into_parent, self.rotation(joint));
        if parents.is_some_and(WorldFactors::is_uneven) {
            let scales = [parents_scale, self.factors(joint).scale.into()];
            return unstretched([translation, rotation, scale, shear], scales);
        }
        if scale.truncate().min_element() < 0.0 {
            rotation = quaternion_product(rotation, mirror_turn(scale));
        }
        [translation, unit_quaternion(rotation), scale, shear]
    }

    /// In world space.
    #[inline]
    fn rotation(&self, joint: usize) -> Vec4 {
        let link = self.link(joint);
        if link.driver().is_some() {
            return self.driven_rotation(joint);
        }
        let turn = Vec4::from(self.factors(joint).turn);
        link.anchor().map_or(turn, |anchor| quaternion_product(self.driven_rotation(anchor), turn))
    }

    fn driven_rotation(&self, joint: usize) -> Vec4 {
        let (link, factors) = (self.link(joint), self.factors(joint));
        let driver = self.source.world(link.driver.into());
        let mut rotation = quaternion_product(driver.rotation, factors.turn.into());
        if let Some(end) = joint_or_none(link.aim) {
            rotation = aimed(
                rotation,
                factors.bone.into(),
                self.source.world(end).position - driver.position,
            );
        }
        quaternion_product(self.scene_turn, rotation)
    }

    /// In world space. It is the position of the topmost anchor, plus the offsets down from there.
    fn position(&self, joint: usize) -> Vec3 {
        let (top, from_top) = self.below_top(joint);
        let Some(driver) = self.link(top).driver() else { return self.factors(top).offset.into() };
        let in_scene = |point: Vec3| {
            (self.travel.turn * point.as_dvec3() * self.travel.ratio + self.travel.shift).as_vec3()
        };
        if let Some([source_thighs, thighs]) = self.travel.thighs
            && let [(left_top, left), (_, right)] = thighs.map(|thigh| self.below_top(thigh))
            && left_top == top
        {
            let [source_left, source_right] =
                source_thighs.map(|it| self.source.world(it).position);
            return in_scene((source_left + source_right) * 0.5) - (left + right) * 0.5 + from_top;
        }
        in_scene(self.source.world(driver).position) + from_top
    }

    /// A joint's topmost anchor, or itself, and the way from there to the joint.
    fn below_top(&self, mut joint: usize) -> (usize, Vec3) {
        let mut way = Vec3::ZERO;
        for _ in 0..MOST_ANCHORS {
            let Some(anchor) = self.link(joint).anchor() else { break };
            way += rotate_f32(self.driven_rotation(anchor), self.factors(joint).offset.into());
            joint = anchor;
        }
        (joint, way)
    }

    #[inline]
    fn link(&self, joint: usize) -> JointLink {
        self.links.get(joint).copied().unwrap_or(JointLink::NONE)
    }

    #[inline]
    fn factors(&self, joint: usize) -> &WorldFactors {
        world_factors(self.factors, joint)
    }
}

/// The local transform that undoes a parent's uneven scale, so that the joint turns rigidly. The
/// scales are the parent's and the joint's own, in world space.
#[inline(never)]
fn unstretched(local: [Vec4; 4], [parents, own]: [Vec3; 2]) -> [Vec4; 4] {
    let near = Decomposed::from_f32(local);
    let [undone, own] = [parents.recip(), own].map(|it| DMat3::from_diagonal(it.as_dvec3()));
    let matrix3 = undone * rotation_axes(near.rotation) * own;
    let parts =
        Decomposed::from_affine(&DAffine3 { matrix3, translation: near.translation }, &near);
    if parts.fits_f32() { parts.to_f32() } else { local }
}

/// The rotation, swung the shortest way until it points its bone along a direction.
#[inline(never)]
fn aimed(rotation: Vec4, bone: Vec3, wanted: Vec3) -> Vec4 {
    let [now, wanted] =
        [rotate_f32(rotation, bone), wanted].map(|it| it.as_dvec3().try_normalize());
    let swing = now.zip(wanted).map_or(DQuat::IDENTITY, |(now, wanted)| arc(now, wanted));
    quaternion_product(swing.as_quat().into(), rotation)
}
