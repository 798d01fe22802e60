//! Samples a clip on the GLB's nodes.
//!
//! The frames start as the times of the clip's keys. A jump gets a frame just before it. glTF blends
//! rotations at an even pace, and a blob does not, so a wide turn gets frames in between. So does a
//! joint with shear whose two nodes would stray between frames.

use std::collections::BTreeSet;

use glam::Vec4;

use super::keys::FrameTimes;
use crate::export::tree::{GlbTree, JointNodes};
use crate::math::Decomposed;
use crate::model::blend;
use crate::runtime::{Clip, Playback, Pose, block};

/// The cosine of half of 15°. Over that turn, the two paces differ by 0.004°.
const WIDE_TURN: f64 = 0.99144;
/// A number jumps if it changes by this share of its size in no time.
const JUMP: f32 = 1e-3;
/// The two nodes of a joint with shear stray if their product is off by this share of its size.
const STRAY: f64 = 2e-4;
const MOST_HALVINGS: u32 = 6;

pub(super) struct NodeFrames {
    pub frames: FrameTimes,
    /// The nodes that the clip keys, in ascending order.
    pub nodes: Vec<usize>,
    /// Frame by frame, a transform for each of those nodes.
    pub transforms: Vec<Decomposed>,
}

impl NodeFrames {
    pub(super) fn at(&self, frame: usize) -> &[Decomposed] {
        &self.transforms[frame * self.nodes.len()..][..self.nodes.len()]
    }
}

/// A joint that the clip keys.
struct KeyedJoint {
    position: usize,
    nodes: JointNodes,
    /// Where its first node is in a frame.
    column: usize,
}

struct NodeSampler<'a> {
    clip: Clip<'a>,
    tree: &'a GlbTree,
    joints: Vec<KeyedJoint>,
    pose: Pose<'static>,
    /// The latest frame, and at first the rest pose.
    latest: Vec<Decomposed>,
    sampled: NodeFrames,
}

/// The transforms of the keyed joints, as the blob has them.
type JointParts = Vec<[Vec4; 4]>;

pub(super) fn sample(clip: Clip<'_>, key_times: &[f32], tree: &GlbTree) -> NodeFrames {
    let (mut joints, mut nodes) = (Vec::new(), Vec::new());
    for position in BTreeSet::from_iter(clip.keyed_joints().map(|joint| joint.get())) {
        if let Some(own) = tree.joints[position] {
            joints.push(KeyedJoint { position, nodes: own, column: nodes.len() });
            nodes.extend(own.helper.into_iter().chain([own.own]));
        }
    }
    let latest = nodes.iter().map(|&node| tree.nodes[node].rest).collect();
    let sampled = NodeFrames { frames: FrameTimes::default(), nodes, transforms: Vec::new() };
    let mut sampler =
        NodeSampler { clip, tree, joints, pose: Pose::rest(clip.skeleton()), latest, sampled };
    for &time in key_times {
        let parts = sampler.parts_at(time);
        let is_jump = time > 0.0 && jumps(&sampler.parts_at(time.next_down()), &parts);
        if is_jump && let Some(before) = sampler.sampled.frames.before_jump(time) {
            let parts = sampler.parts_at(before);
            sampler.reach(before, &parts, MOST_HALVINGS);
        }
        if is_jump {
            sampler.push(time, sampler.converted(&parts), true);
        } else {
            sampler.reach(time, &parts, MOST_HALVINGS);
        }
    }
    sampler.sampled
}

fn jumps(before: &JointParts, after: &JointParts) -> bool {
    let differ = |(one, other): (&Vec4, &Vec4)| {
        (*one - *other).abs().max_element() > JUMP * one.abs().max(other.abs()).max_element()
    };
    before.as_flattened().iter().zip(after.as_flattened()).any(differ)
}

impl NodeSampler<'_> {
    fn parts_at(&mut self, time: f32) -> JointParts {
        self.clip
            .sample(time, Playback::Clamp, &mut self.pose)
            .expect("the pose is of the clip's rig");
        self.joints.iter().map(|joint| block::get(self.pose.blocks(), joint.position)).collect()
    }

    fn converted(&self, parts: &JointParts) -> Vec<Decomposed> {
        let mut transforms = Vec::with_capacity(self.latest.len());
        for (joint, &parts) in self.joints.iter().zip(parts) {
            self.tree.convert(parts, joint.nodes, &self.latest[joint.column..], &mut transforms);
        }
        transforms
    }

    fn push(&mut self, time: f32, transforms: Vec<Decomposed>, follows_jump: bool) {
        self.sampled.frames.push(time, follows_jump);
        self.sampled.transforms.extend_from_slice(&transforms);
        self.latest = transforms;
    }

    /// Appends a frame, after those that are needed on the way to it.
    fn reach(&mut self, time: f32, parts: &JointParts, halvings: u32) {
        let next = self.converted(parts);
        let last = self.sampled.frames.times.last().copied().unwrap_or(time);
        let middle = last.midpoint(time);
        if halvings > 0 && last < middle && middle < time && self.is_coarse(middle, &next) {
            let between = self.parts_at(middle);
            self.reach(middle, &between, halvings - 1);
            self.reach(time, parts, halvings - 1);
        } else {
            self.push(time, next, false);
        }
    }

    fn is_coarse(&mut self, middle: f32, next: &[Decomposed]) -> bool {
        if self.latest.iter().zip(next).any(|(from, to)| from.rotation.dot(to.rotation) < WIDE_TURN)
        {
            return true;
        }
        if !self.joints.iter().any(|joint| joint.nodes.helper.is_some()) {
            return false;
        }
        let parts = self.parts_at(middle);
        let exact = self.converted(&parts);
        self.joints.iter().filter(|joint| joint.nodes.helper.is_some()).any(|joint| {
            let [outer, inner] = [joint.column, joint.column + 1];
            let halfway =
                |column: usize| blend(&self.latest[column], &next[column], 0.5).to_affine();
            let wanted = exact[outer].to_affine() * exact[inner].to_affine();
            let size = exact[outer].scale.abs().max_element();
            !(halfway(outer) * halfway(inner)).matrix3.abs_diff_eq(wanted.matrix3, STRAY * size)
        })
    }
}
