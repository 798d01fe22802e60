//! Plays a segment with the runtime's own code, and compares it with the samples in world space.

use std::ops::Range;

use glam::{DAffine3, Mat4};

use super::budget::{Budget, LocalError, WorldError};
use super::sampling::{Window, pace_error, turn};
use super::section::SegmentData;
use crate::diagnostic::Finding;
use crate::encode::skeleton::OrderedSkeleton;
use crate::format::records::NO_JOINT;
use crate::math::{Columns, Decomposed, widen};
use crate::runtime::Kernel;
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::sink::OwnPose;
use crate::runtime::kernel::lanes::PortableLanes;

/// Where a chain turns by more radians than this between two samples, its joints' errors can line
/// up in between, so times in between are compared too.
const MOST_TURN: f64 = 0.6;
const MOST_STEPS: f64 = 8.0;
/// The same holds where a line over two intervals would be off pace by this share of the bound.
const PACE_SHARE: f64 = 0.05;

/// The skeleton as the runtime will see it.
pub(crate) struct PlayedSkeleton<'m> {
    pub skeleton: &'m OrderedSkeleton<'m>,
    parents: Vec<u16>,
    rest: Vec<PoseBlock>,
    rest_locals: Vec<DAffine3>,
    /// The square of the least axis length that a joint's angle error is relative to.
    least_axes: Vec<f64>,
}

/// The true world matrices at one time.
pub(crate) struct TruePose {
    time: f32,
    world: Vec<DAffine3>,
}

impl<'m> PlayedSkeleton<'m> {
    pub(crate) fn new(skeleton: &'m OrderedSkeleton<'m>) -> Self {
        let joints = &skeleton.joints;
        let mut rest = vec![PoseBlock::EMPTY; PoseBlock::needed_for(joints.len())];
        for (index, joint) in joints.iter().enumerate() {
            block::set_all(&mut rest, index, joint.rest.to_f32());
        }
        // A joint that rests collapsed is measured as if it were of its file's own size.
        let least_axis = |world| {
            Some(longest_axis(world)).filter(|&length| length > 1e-24).unwrap_or(1.0) * 1e-4
        };
        Self {
            skeleton,
            parents: joints
                .iter()
                .map(|joint| joint.parent.map_or(NO_JOINT, |parent| parent as u16))
                .collect(),
            rest,
            rest_locals: joints.iter().map(|joint| joint.local).collect(),
            least_axes: joints.iter().map(|joint| least_axis(&joint.world)).collect(),
        }
    }

    /// The poses to compare within a range of samples. The moment before a jump cannot be played,
    /// so it is compared at the time just before.
    pub(crate) fn true_poses(
        &self,
        window: &Window,
        samples: Range<usize>,
        budget: &Budget,
    ) -> Result<Vec<TruePose>, Finding> {
        let mut poses = Vec::with_capacity(samples.len());
        for [from, to] in window.samples[samples.clone()].array_windows() {
            if from.time == to.time {
                continue;
            }
            let pairs = || from.transforms.iter().zip(&to.transforms);
            let summed = |size: fn(&Decomposed, &Decomposed) -> f64| {
                budget.worst_case(
                    pairs()
                        .map(|(from, to)| LocalError { translation: 0.0, angle: size(from, to) }),
                )
            };
            let is_uneven = 8.0 * summed(pace_error).ratio_to(budget.bound) > PACE_SHARE;
            let steps = (summed(turn).angle / MOST_TURN)
                .ceil()
                .clamp(if is_uneven { 2.0 } else { 1.0 }, MOST_STEPS)
                as usize;
            poses.push(self.true_pose(from.time, budget, from.transforms.iter().copied())?);
            let between = (1..steps)
                .map(|step| from.time + (to.time - from.time) * step as f32 / steps as f32);
            let next = window.samples.partition_point(|sample| sample.time <= to.time);
            let jumps = window.samples[next - 2].time == to.time;
            for time in
                between.chain(jumps.then_some(to.time.next_down())).filter(|&time| time < to.time)
            {
                let progress = f64::from(time - from.time) / f64::from(to.time - from.time);
                poses.push(self.true_pose(
                    time,
                    budget,
                    pairs().map(|(from, to)| from.lerp(to, progress)),
                )?);
            }
        }
        let last = &window.samples[samples.end - 1];
        poses.push(self.true_pose(last.time, budget, last.transforms.iter().copied())?);
        Ok(poses)
    }

    fn true_pose(
        &self,
        time: f32,
        budget: &Budget,
        transforms: impl Iterator<Item = Decomposed>,
    ) -> Result<TruePose, Finding> {
        let mut world = self.rest_locals.clone();
        for (animated, transform) in budget.joints.iter().zip(transforms) {
            world[animated.joint] = transform.to_affine();
        }
        for (index, joint) in self.skeleton.joints.iter().enumerate() {
            if let Some(parent) = joint.parent {
                world[index] = world[parent] * world[index];
            }
            let size = longest_axis(&world[index]) + world[index].translation.length_squared();
            if !(0.0..f64::from(f32::MAX) * f64::from(f32::MAX)).contains(&size) {
                return Err(joint.overflow("animated world matrix"));
            }
        }
        Ok(TruePose { time, world })
    }

    /// The largest error of any joint in any of the poses.
    pub(crate) fn error(&self, segment: &SegmentData, poses: &[TruePose]) -> WorldError {
        let arrays = segment.alone();
        let mut blocks = self.rest.clone();
        let mut played: Vec<Columns> = vec![Columns::default(); self.parents.len()];
        let (mut squared_position, mut squared_angle) = (0.0_f64, 0.0_f64);
        for pose in poses {
            // A segment writes the same numbers at every time, so the rest pose need not be restored.
            arrays.last_segment().play::<PortableLanes>(pose.time, &mut OwnPose(&mut blocks));
            Kernel::Portable.world(
                &blocks,
                &self.parents,
                &Mat4::IDENTITY.to_cols_array_2d(),
                &mut played,
            );
            for ((truth, played), &least_axis) in
                pose.world.iter().zip(&played).zip(&self.least_axes)
            {
                let played = widen(Mat4::from_cols_array_2d(played));
                // A turn by θ moves the tips of three unit axes by 2θ² in summed squares.
                let moved = truth.matrix3 - played.matrix3;
                let tips = (moved.x_axis * moved.x_axis
                    + moved.y_axis * moved.y_axis
                    + moved.z_axis * moved.z_axis)
                    .element_sum();
                squared_angle =
                    larger(squared_angle, tips / (2.0 * larger(longest_axis(truth), least_axis)));
                squared_position = larger(
                    squared_position,
                    truth.translation.distance_squared(played.translation),
                );
            }
        }
        WorldError { position: squared_position.sqrt(), angle: squared_angle.sqrt() }
    }

    /// About the most that posing in 32-bit numbers is off by, whatever the keys.
    pub(crate) fn rounding(&self, poses: &[TruePose]) -> WorldError {
        let origins = poses
            .iter()
            .flat_map(|pose| &pose.world)
            .map(|world| world.translation.abs().max_element());
        let depth = std::iter::successors(Some(self.parents.len() - 1), |&joint| {
            self.skeleton.joints[joint].parent
        })
        .count();
        let relative = 2.0 * f64::from(f32::EPSILON) * (depth as f64).sqrt();
        WorldError { position: relative * origins.fold(0.0, f64::max), angle: 4.0 * relative }
    }
}

#[inline]
fn larger(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

#[inline]
fn longest_axis(matrix: &DAffine3) -> f64 {
    let axes = matrix.matrix3;
    larger(
        larger(axes.x_axis.length_squared(), axes.y_axis.length_squared()),
        axes.z_axis.length_squared(),
    )
}
