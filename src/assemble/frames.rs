//! Samples another file's clip on a body, densely enough that straight lines can join the frames.
//!
//! The frames start as the times of the clip's keys. A transfer is not linear, so the pose halfway
//! between two frames is compared with their blend. Where the two differ, it becomes a frame too.

use glam::DAffine3;

use crate::math::{Decomposed, proper_rotation, rotation_angle};
use crate::model::blend;
use crate::runtime::{Clip, Playback, Pose, Skeleton, Transfer, block};

/// The stretch between two keys is halved at most this often.
const MOST_HALVINGS: u32 = 6;
/// Planting bends a retargeted clip's motion afterwards, so its frames are at most this many seconds apart.
const LONGEST_RETARGETED_STRETCH: f32 = 0.034;

pub(super) struct Frame {
    /// A repeated time is a jump.
    pub time: f32,
    /// When the clip was sampled. That is just before `time` on the near side of a jump.
    pub sampled_at: f32,
    pub locals: Vec<Decomposed>,
}

/// How far a blend of two frames may lie from the true pose, in world space.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub distance: f64,
    pub radians: f64,
}

struct BodySampler<'a> {
    transfer: &'a Transfer,
    clip: Clip<'a>,
    body: Skeleton<'a>,
    tolerance: Tolerance,
    pose: Pose<'static>,
}

pub(super) fn sample(
    transfer: &Transfer,
    clip: Clip<'_>,
    body: Skeleton<'_>,
    tolerance: Tolerance,
) -> Vec<Frame> {
    let mut sampler = BodySampler { transfer, clip, body, tolerance, pose: Pose::rest(body) };
    let mut frames = vec![sampler.at(0.0)];
    for time in clip.key_times().into_iter().skip(1) {
        let next = sampler.at(time);
        if let Some(middle) = sampler.stray_middle(&frames[frames.len() - 1], &next) {
            let before = Frame { time, ..sampler.at(time.next_down()) };
            if sampler.differ(&before.locals, &next.locals) {
                sampler.join(&mut frames, before, MOST_HALVINGS);
                frames.push(next);
            } else {
                sampler.join(&mut frames, middle, MOST_HALVINGS - 1);
                sampler.join(&mut frames, next, MOST_HALVINGS - 1);
            }
        } else {
            frames.push(next);
        }
    }
    frames
}

pub(super) fn locals_of(pose: &Pose<'_>) -> Vec<Decomposed> {
    let local = |joint| Decomposed::from_f32(block::get(pose.blocks(), joint));
    (0..pose.joint_count()).map(local).collect()
}

pub(super) fn worlds_of(skeleton: Skeleton<'_>, locals: &[Decomposed]) -> Vec<DAffine3> {
    let mut worlds: Vec<DAffine3> = Vec::with_capacity(locals.len());
    for (local, &parent) in locals.iter().zip(skeleton.parents()) {
        let local = local.to_affine();
        worlds.push(worlds.get(usize::from(parent)).map_or(local, |parent| *parent * local));
    }
    worlds
}

impl BodySampler<'_> {
    fn at(&mut self, time: f32) -> Frame {
        let sampled = self.transfer.sample(self.clip, time, Playback::Clamp, &mut self.pose);
        sampled.expect("the transfer was made for this clip and this body");
        Frame { time, sampled_at: time, locals: locals_of(&self.pose) }
    }

    /// Appends a frame, after those that are needed on the way to it.
    fn join(&mut self, frames: &mut Vec<Frame>, to: Frame, halvings: u32) {
        if halvings > 0
            && let Some(middle) = self.stray_middle(&frames[frames.len() - 1], &to)
        {
            self.join(frames, middle, halvings - 1);
            self.join(frames, to, halvings - 1);
        } else {
            frames.push(to);
        }
    }

    /// The frame halfway between two, unless their blend is as good.
    fn stray_middle(&mut self, from: &Frame, to: &Frame) -> Option<Frame> {
        let time = from.time.midpoint(to.time);
        if time <= from.time || time >= to.time {
            return None;
        }
        let middle = self.at(time);
        if self.transfer.is_retargeted() && to.time - from.time > LONGEST_RETARGETED_STRETCH {
            return Some(middle);
        }
        let halfway = |(from, &(mut to)): (&Decomposed, &Decomposed)| {
            to.rotation *= 1.0_f64.copysign(to.rotation.dot(from.rotation));
            blend(from, &to, 0.5)
        };
        let blended: Vec<_> = from.locals.iter().zip(&to.locals).map(halfway).collect();
        self.differ(&blended, &middle.locals).then_some(middle)
    }

    fn differ(&self, one: &[Decomposed], other: &[Decomposed]) -> bool {
        let Tolerance { distance, radians } = self.tolerance;
        let turn = |world: &DAffine3| proper_rotation(world.matrix3).into();
        worlds_of(self.body, one).iter().zip(&worlds_of(self.body, other)).any(|(a, b)| {
            // Axes that have hardly moved spare taking the matrices apart.
            let has_turned = || {
                let close = radians / 2.0 * a.matrix3.x_axis.length();
                !a.matrix3.abs_diff_eq(b.matrix3, close)
                    && rotation_angle(turn(a), turn(b)) > radians
            };
            a.translation.distance(b.translation) > distance || has_turned()
        })
    }
}
