//! Copies a skeleton's rest pose into a pose of another skeleton.

use crate::format::records::NO_JOINT;
use crate::format::skeleton_v1::REST_PLANES;
use crate::runtime::block::{self, LANES, PoseBlock, ROWS};
use crate::runtime::kernel::lanes::Lanes;
use crate::runtime::pose::rest::{RestPlanes, fill};
use crate::runtime::skeleton::Skeleton;

/// Gives each joint of a pose the rest transform of its source joint, but for the shear, which the
/// caller adds. A joint without a source stays as it is.
///
/// Two exports of one body have their joints in nearly the same order. So most blocks are a plain
/// copy of a run of neighbours, and the sources of the others lie close together.
#[inline(always)]
pub(super) fn write_mapped_rest<L: Lanes>(
    skeleton: Skeleton<'_>,
    sources: &[u16],
    blocks: &mut [PoseBlock],
) {
    let Some(last_window) = skeleton.joint_count().checked_sub(LANES) else {
        return write_one_by_one(skeleton, sources, blocks);
    };
    let last_window = last_window as u16;
    let planes = RestPlanes::of(skeleton);
    let (whole, remainder) = sources.as_chunks();
    for (block, sources) in blocks.iter_mut().zip(whole) {
        if let Some(first) = start_of_whole_run(sources)
            && let Some(rows) = planes.rows_from(first)
        {
            fill(block, rows);
        } else {
            write_by_windows::<L>(planes, last_window, *sources, block);
        }
    }
    let Some(block) = blocks.get_mut(whole.len()) else { return };
    if let Some(first) = start_of_run(remainder) {
        planes.fill_last::<L>(first, block);
    } else {
        let sources = core::array::from_fn(|lane| remainder.get(lane).copied().unwrap_or(NO_JOINT));
        write_by_windows::<L>(planes, last_window, sources, block);
    }
}

/// From here on, a run could end in [`NO_JOINT`].
const END_OF_RUNS: u16 = NO_JOINT - LANES as u16;

/// The first joint, if each of the others is the one before it plus one.
#[inline(always)]
fn start_of_run(joints: &[u16]) -> Option<usize> {
    let &first = joints.first()?;
    let is_run = first < END_OF_RUNS
        && joints.iter().zip(first..).all(|(&joint, expected)| joint == expected);
    is_run.then_some(first.into())
}

/// Like [`start_of_run`], comparing four joints at a time.
#[inline(always)]
fn start_of_whole_run(joints: &[u16; LANES]) -> Option<usize> {
    let four = |numbers: [u16; 4]| bytemuck::cast::<_, u64>(numbers);
    let [low, high]: [u64; 2] = bytemuck::cast(*joints);
    let first = low as u16;
    let is_run = first < END_OF_RUNS
        && low == u64::from(first) * four([1; 4]) + four([0, 1, 2, 3])
        && high == low + four([4; 4]);
    is_run.then_some(first.into())
}

/// Loads a window of eight neighbours, from the lowest pending source on, and moves those that the
/// block wants into place. Repeats that until no source is pending.
///
/// No window starts after `last_window`, so that each lies within the skeleton.
#[inline(always)]
fn write_by_windows<L: Lanes>(
    planes: RestPlanes<'_>,
    last_window: u16,
    mut pending: [u16; LANES],
    block: &mut PoseBlock,
) {
    loop {
        let lowest = pending.into_iter().fold(NO_JOINT, u16::min);
        let first = lowest.min(last_window);
        let is_in_window = |joint: u16| usize::from(joint.wrapping_sub(first)) < LANES;
        if !is_in_window(lowest) {
            return;
        }
        let Some(rows) = planes.rows_from::<REST_PLANES>(first.into()) else { return };
        let mut window = [L::splat(0.0); ROWS];
        for (lanes, row) in window.iter_mut().zip(rows) {
            *lanes = L::load(*row);
        }
        L::pick_joints(&window, first, pending, block.rows_mut());
        for joint in &mut pending {
            *joint = if is_in_window(*joint) { NO_JOINT } else { *joint };
        }
    }
}

/// For a skeleton that does not fill one window.
#[cold]
#[inline(never)]
fn write_one_by_one(skeleton: Skeleton<'_>, sources: &[u16], blocks: &mut [PoseBlock]) {
    for (joint, &source) in sources.iter().enumerate() {
        if source != NO_JOINT {
            block::set_all(blocks, joint, skeleton.rest_components(source.into()));
        }
    }
}
