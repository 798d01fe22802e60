//! Fills a pose with a skeleton's rest transforms.

use glam::Vec3;

use crate::math::Component;
use crate::runtime::block::{self, LANES, PoseBlock, Row};
use crate::runtime::kernel::lanes::Lanes;
use crate::runtime::skeleton::Skeleton;

/// Copies the rest pose out of the blob, a row at a time. The last block's spare lanes take
/// numbers of the next plane, and are never used.
#[inline(always)]
pub(crate) fn write_rest<L: Lanes>(skeleton: Skeleton<'_>, blocks: &mut [PoseBlock]) {
    let planes = RestPlanes::of(skeleton);
    for (index, block) in (0..u16::MAX).zip(blocks.iter_mut()) {
        planes.copy::<L>(usize::from(index) * LANES, block);
    }
    for sheared in skeleton.shears() {
        block::set(
            blocks,
            sheared.joint as usize,
            Component::Shear,
            Vec3::from(sheared.shear).extend(0.0),
        );
    }
}

/// A skeleton's rest transforms: one plane per number, each with an element per joint.
#[derive(Clone, Copy)]
pub(crate) struct RestPlanes<'a> {
    numbers: &'a [f32],
    joint_count: u16,
}

impl<'a> RestPlanes<'a> {
    #[inline(always)]
    pub(crate) fn of(skeleton: Skeleton<'a>) -> Self {
        Self { numbers: skeleton.rest_planes(), joint_count: skeleton.joint_count() as u16 }
    }

    /// Fills a block with the eight joints from `first` on, without their shear.
    #[inline(always)]
    pub(crate) fn copy<L: Lanes>(self, first: usize, block: &mut PoseBlock) {
        let count = usize::from(self.joint_count);
        let [rows @ .., last_row, xy, xz, yz] = block.rows_mut();
        // Only the last plane can run out, unless the skeleton is tiny.
        if let Some(numbers) = self.numbers.get(first..first + (rows.len() - 1) * count + LANES) {
            for (plane, row) in rows.iter_mut().enumerate() {
                *row = numbers
                    .get(plane * count..plane * count + LANES)
                    .and_then(<[f32]>::first_chunk)
                    .copied()
                    .unwrap_or_default();
            }
        } else {
            self.copy_tiny(first, rows);
        }
        *last_row = row_at::<L>(self.numbers, first + rows.len() * count);
        [*xy, *xz, *yz] = [[0.0; LANES]; 3];
    }

    #[cold]
    #[inline(never)]
    fn copy_tiny(self, first: usize, rows: &mut [Row]) {
        for (plane, row) in rows.iter_mut().enumerate() {
            *row = tiny_row_at(self.numbers, first + plane * usize::from(self.joint_count));
        }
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
    L::load(last).expand_into(
        L::expansion((start.wrapping_sub(numbers.len()) % LANES) as u32, 0xFF),
        &mut row,
    );
    row
}

#[cold]
#[inline(never)]
fn tiny_row_at(numbers: &[f32], start: usize) -> Row {
    core::array::from_fn(|lane| numbers.get(start + lane).copied().unwrap_or(1.0))
}
