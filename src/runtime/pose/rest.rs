//! Fills a pose with a skeleton's rest transforms.

use glam::Vec3;

use crate::math::Component;
use crate::runtime::block::{self, LANES, PoseBlock, Row};
use crate::runtime::skeleton::Skeleton;

/// Copies the rest pose out of the blob, a row at a time. The last block's spare lanes take
/// numbers of the next plane, and are never used.
#[inline(always)]
pub(crate) fn write_rest(skeleton: Skeleton<'_>, blocks: &mut [PoseBlock]) {
    let (planes, count) = (skeleton.rest_planes(), usize::from(skeleton.joint_count() as u16));
    for (index, block) in (0..u16::MAX).zip(blocks.iter_mut()) {
        let [rows @ .., xy, xz, yz] = block.rows_mut();
        for (plane, row) in rows.iter_mut().enumerate() {
            copy_row(planes, plane * count + usize::from(index) * LANES, row);
        }
        [*xy, *xz, *yz] = [[0.0; LANES]; 3];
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

/// Copies eight numbers from `start` on, or as many as there are.
#[inline(always)]
pub(crate) fn copy_row(numbers: &[f32], start: usize, row: &mut Row) {
    match numbers.get(start..start + LANES).and_then(<[f32]>::first_chunk) {
        Some(whole) => *row = *whole,
        None => copy_short(numbers, start, row),
    }
}

#[cold]
#[inline(never)]
fn copy_short(numbers: &[f32], start: usize, row: &mut Row) {
    *row = core::array::from_fn(|lane| numbers.get(start + lane).copied().unwrap_or(1.0));
}
