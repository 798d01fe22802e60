//! Fills a pose with a skeleton's rest transforms.

use glam::Vec3;

use crate::math::Component;
use crate::runtime::block::{self, LANES, PoseBlock, Row};
use crate::runtime::skeleton::Skeleton;

/// Copies the rest pose out of the blob, a row at a time.
#[inline(always)]
pub(crate) fn write_rest(skeleton: Skeleton<'_>, blocks: &mut [PoseBlock]) {
    let (planes, count) = (skeleton.rest_planes(), usize::from(skeleton.joint_count() as u16));
    for (index, block) in blocks.iter_mut().enumerate() {
        let [rows @ .., xy, xz, yz] = block.rows_mut();
        let numbers = planes.get(index * LANES..).unwrap_or_default();
        for (plane, row) in rows.iter_mut().enumerate() {
            // The last block's spare lanes take numbers of the next plane, and are never used.
            match numbers.get(plane * count..plane * count + LANES).and_then(<[f32]>::first_chunk) {
                Some(whole) => *row = *whole,
                None => copy_short(row, numbers.get(plane * count..).unwrap_or_default()),
            }
        }
        [*xy, *xz, *yz] = [[0.0; LANES]; 3];
    }
    for sheared in skeleton.shears() {
        let shear = Vec3::from(sheared.shear).extend(0.0);
        block::set(blocks, sheared.joint as usize, Component::Shear, shear);
    }
}

#[inline(never)]
fn copy_short(row: &mut Row, numbers: &[f32]) {
    row.iter_mut().zip(numbers).for_each(|(lane, number)| *lane = *number);
}
