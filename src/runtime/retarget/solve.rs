//! Computes one target joint's local transform in world space, from the source's pose.

use glam::{DQuat, Vec3, Vec4};

use super::plan::{
    JointLink, SceneTravel, WorldFactors, joint_or_none, mirror_turn, world_factors,
};
use super::schedule::is_attached;
use super::source_pose::SourcePose;
use crate::math::{arc, quaternion_product, rotate_f32, unit_quaternion};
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
    /// The joint's local translation, if that changes, and its local rotation. `scale` is its own.
    #[inline(never)]
    pub(super) fn local(&self, joint: usize, scale: Vec4) -> (Option<Vec3>, Vec4) {
        let parent = self.link(joint).parent();
        let into_parent =
            parent.map_or(Vec4::W, |it| self.rotation(it) * Vec4::new(-1.0, -1.0, -1.0, 1.0));
        let mut rotation = quaternion_product(into_parent, self.rotation(joint));
        if scale.truncate().min_element() < 0.0 {
            rotation = quaternion_product(rotation, mirror_turn(scale));
        }
        if is_attached(self.links, joint) {
            return (None, unit_quaternion(rotation));
        }
        let from_parent = self.position(joint) - parent.map_or(Vec3::ZERO, |it| self.position(it));
        let parents_scale = parent.map_or(Vec3::ONE, |parent| self.factors(parent).scale.into());
        let translation = rotate_f32(into_parent, from_parent) / parents_scale;
        (translation.is_finite().then_some(translation), unit_quaternion(rotation))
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

/// The rotation, swung the shortest way until it points its bone along a direction.
#[inline(never)]
fn aimed(rotation: Vec4, bone: Vec3, wanted: Vec3) -> Vec4 {
    let [now, wanted] =
        [rotate_f32(rotation, bone), wanted].map(|it| it.as_dvec3().try_normalize());
    let swing = now.zip(wanted).map_or(DQuat::IDENTITY, |(now, wanted)| arc(now, wanted));
    quaternion_product(swing.as_quat().into(), rotation)
}
