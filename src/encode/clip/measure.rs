//! Plays a segment with the runtime's own decoder, and compares it with the truth in world space.
//!
//! Each row holds one number of one joint at eight instants, as the truth's rows do. The world
//! matrices are computed step for step as the portable kernel computes them.

use glam::Vec4;

use super::budget::WorldError;
use super::section::SegmentData;
use super::truth::{Matrices, Truth, multiply, squared_length};
use super::unfused::Unfused;
use crate::encode::skeleton::OrderedSkeleton;
use crate::format::clips_v2::{FIRST_ROWS, Placement};
use crate::math::Component;
use crate::runtime::Kernel;
use crate::runtime::block::{self, LANES, PoseBlock};
use crate::runtime::clip::sink::Sink;
use crate::runtime::clip::v2::segment::Segment;
use crate::runtime::kernel::affine;
use crate::runtime::kernel::lanes::{KernelJob, Lanes, SetBits, copy_lane, stored};

/// The largest error of any joint at any of the truth's instants.
pub(crate) fn error(
    skeleton: &OrderedSkeleton<'_>,
    segment: &SegmentData,
    truth: &Truth<'_>,
    bound: WorldError,
) -> WorldError {
    let arrays = segment.alone();
    let segment = arrays.last_segment();
    let mut error = WorldError::default();
    Kernel::Auto.run(Comparison {
        skeleton,
        segment,
        truth,
        unit: bound.position,
        error: &mut error,
    });
    error
}

struct Comparison<'c> {
    skeleton: &'c OrderedSkeleton<'c>,
    segment: Segment<'c>,
    truth: &'c Truth<'c>,
    /// Distances are squared as multiples of this, which keeps them within 32-bit numbers.
    unit: f64,
    error: &'c mut WorldError,
}

impl KernelJob for Comparison<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        self.compare::<Unfused<L>>();
    }
}

impl Comparison<'_> {
    #[inline(always)]
    fn compare<L: Lanes + affine::MulAdd>(self) {
        let joints = &self.skeleton.joints;
        // A segment writes the same numbers at every time, so the rest pose is set only once.
        let mut locals = vec![PoseBlock::EMPTY; joints.len()];
        for (local, joint) in locals.iter_mut().zip(joints) {
            *local.rows_mut() = joint.rest.to_numbers().map(|number| [number as f32; LANES]);
        }
        let (zero, one) = (L::splat(0.0), L::splat(1.0));
        let identity: Matrices<L> =
            [[one, zero, zero], [zero, one, zero], [zero, zero, one], [zero; 3]];
        // The identity, and then each joint's.
        let mut worlds = vec![identity; 1 + joints.len()];
        let per_unit = L::splat(self.unit.recip() as f32);
        let (mut most_distance, mut most_tips) = (zero, zero);
        for (times, true_joints) in self.truth.poses() {
            for (lane, &time) in times.iter().enumerate() {
                self.segment.play::<L>(time, &mut OneInstant { locals: &mut locals, lane });
            }
            for (index, (local, truth)) in locals.iter().zip(true_joints).enumerate() {
                let (earlier, later) = worlds.split_at_mut(1 + index);
                let parent = &earlier[joints[index].parent.map_or(0, |parent| 1 + parent)];
                let played = &mut later[0];
                let local =
                    affine::terms(local, block::is_sheared(local), one, |row| L::load(*row));
                multiply(parent, &local, played);

                let per_axis_length = L::load(truth.per_axis_length);
                let mut moved = identity;
                for row in 0..3 {
                    for axis in 0..3 {
                        moved[axis][row] =
                            (L::load(truth.world[axis][row]) - played[axis][row]) * per_axis_length;
                    }
                    let rounded = L::load(truth.world[3][row]) - played[3][row];
                    moved[3][row] = (rounded + L::load(truth.origin_remainder[row])) * per_unit;
                }
                let tips =
                    squared_length(moved[0]) + squared_length(moved[1]) + squared_length(moved[2]);
                most_tips = tips.at_least(most_tips);
                most_distance = squared_length(moved[3]).at_least(most_distance);
            }
        }
        let largest =
            |row: [f32; LANES]| f64::from(row.into_iter().fold(0.0, f32::max).min(f32::MAX));
        *self.error = WorldError {
            position: largest(most_distance.to_row()).sqrt() * self.unit,
            // A turn by θ moves the tips of three unit axes by 2θ² in summed squares.
            angle: (largest(most_tips.to_row()) / 2.0).sqrt(),
        };
    }
}

/// Puts what the decoder gives into one lane of each joint's rows.
struct OneInstant<'l> {
    locals: &'l mut [PoseBlock],
    lane: usize,
}

impl Sink for OneInstant<'_> {
    #[inline(always)]
    fn put_group<L: Lanes, const N: usize>(&mut self, placements: &[Placement], rows: &[L; N]) {
        let rows = stored(rows);
        let mut track = 0;
        for placement in placements {
            for place in SetBits(placement.lanes) {
                let local = &mut self.locals[placement.block() * LANES + place];
                if let Some(targets) = local.rows_from(placement.row.into()) {
                    copy_lane(&rows, track, targets, self.lane);
                }
                track += 1;
            }
        }
    }

    #[inline(always)]
    fn put_one(&mut self, joint: usize, component: Component, value: Vec4) {
        let rows = FIRST_ROWS[component as usize]..FIRST_ROWS[component as usize + 1];
        for (row, number) in self.locals[joint].rows_mut()[rows].iter_mut().zip(value.to_array()) {
            row[self.lane % LANES] = number;
        }
    }
}
