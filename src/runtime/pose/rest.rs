//! Fills a pose with a skeleton's rest transforms.

use glam::Vec3;

use crate::format::skeleton_v1::REST_PLANES;
use crate::math::Component;
use crate::runtime::block::{self, LANES, PoseBlock, Row};
use crate::runtime::kernel::lanes::Lanes;
use crate::runtime::skeleton::Skeleton;

/// Copies the rest pose out of the blob, a row at a time.
#[inline(always)]
pub(crate) fn write_rest<L: Lanes>(skeleton: Skeleton<'_>, blocks: &mut [PoseBlock]) {
    let planes = RestPlanes::of(skeleton);
    if let Some((last, others)) = blocks.split_last_mut() {
        for (index, block) in others.iter_mut().enumerate() {
            if let Some(rows) = planes.rows_from(index * LANES) {
                fill(block, rows);
            }
        }
        planes.fill_last::<L>(others.len() * LANES, last);
    }
    for sheared in skeleton.shears() {
        let shear = Vec3::from(sheared.shear).extend(0.0);
        block::set(blocks, sheared.joint as usize, Component::Shear, shear);
    }
}

/// Gives a block these translations, rotations and scales, and no shear.
#[inline(always)]
pub(crate) fn fill(block: &mut PoseBlock, rows: [&Row; REST_PLANES]) {
    for (to, from) in block.rows_mut().iter_mut().zip(rows) {
        *to = *from;
    }
    block.0.shear = [[0.0; LANES]; 3];
}

/// A skeleton's rest transforms: one plane per number, each with an element per joint.
#[derive(Clone, Copy)]
pub(crate) struct RestPlanes<'a> {
    numbers: &'a [f32],
    /// Narrow, so that the compiler sees that no offset can overflow.
    joint_count: u16,
}

impl<'a> RestPlanes<'a> {
    #[inline(always)]
    pub(crate) fn of(skeleton: Skeleton<'a>) -> Self {
        Self { numbers: skeleton.rest_planes(), joint_count: skeleton.joint_count() as u16 }
    }

    /// The rows of the first `N` planes for the eight joints from `first` on, unless one of them
    /// would run past the end of the array. The first check lets the compiler drop the others.
    #[inline(always)]
    pub(crate) fn rows_from<const N: usize>(self, first: usize) -> Option<[&'a Row; N]> {
        let count = usize::from(self.joint_count);
        let numbers = self.numbers.get(first..first + (N - 1) * count + LANES)?;
        let mut rows = [&[0.0; LANES]; N];
        for (plane, row) in rows.iter_mut().enumerate() {
            *row = numbers.get(plane * count..plane * count + LANES)?.first_chunk()?;
        }
        Some(rows)
    }

    /// Fills a pose's last block with the joints from `first` on, which may be fewer than eight.
    /// Its spare lanes take numbers of the next plane, and are never used. The last plane has no
    /// next one, and in a tiny skeleton earlier rows run past the end too.
    #[inline(always)]
    pub(crate) fn fill_last<L: Lanes>(self, first: usize, block: &mut PoseBlock) {
        let [rows @ .., last_row, _, _, _] = block.rows_mut();
        match self.rows_from::<{ REST_PLANES - 1 }>(first) {
            Some(whole) => rows.iter_mut().zip(whole).for_each(|(to, from)| *to = *from),
            None => copy_tiny(self.numbers, first, self.joint_count.into(), rows),
        }
        *last_row = row_at::<L>(self.numbers, first + rows.len() * usize::from(self.joint_count));
        block.0.shear = [[0.0; LANES]; 3];
    }
}

#[cold]
#[inline(never)]
fn copy_tiny(numbers: &[f32], first: usize, joint_count: usize, rows: &mut [Row]) {
    for (plane, row) in rows.iter_mut().enumerate() {
        *row = tiny_row_at(numbers, first + plane * joint_count);
    }
}

/// Eight numbers from `start` on. Those past the end are others from the array, and never used.
#[inline(always)]
pub(crate) fn row_at<L: Lanes>(numbers: &[f32], start: usize) -> Row {
    if let Some(whole) = numbers.get(start..start + LANES).and_then(<[f32]>::first_chunk) {
        return *whole;
    }
    short_row_at::<L>(numbers, start)
}

#[inline(always)]
fn short_row_at<L: Lanes>(numbers: &[f32], start: usize) -> Row {
    let Some(&last) = numbers.last_chunk() else { return tiny_row_at(numbers, start) };
    let mut row = last;
    let first_lane = start.wrapping_sub(numbers.len()) % LANES;
    L::load(last).expand_into(L::expansion(first_lane as u32, 0xFF), &mut row);
    row
}

#[cold]
#[inline(never)]
fn tiny_row_at(numbers: &[f32], start: usize) -> Row {
    core::array::from_fn(|lane| numbers.get(start + lane).copied().unwrap_or(1.0))
}
