//! Samples a clip into a pose of another skeleton, eight joints at a time.

use glam::Vec3;

use super::axes::AxisChange;
use crate::format::records::NO_JOINT;
use crate::math::Component;
use crate::runtime::block::{self, LANES, PoseBlock, Row};
use crate::runtime::clip::sink::{MappedPose, Sink};
use crate::runtime::clip::view::Clip;
use crate::runtime::kernel::lanes::{KernelJob, Lanes, SetBits};
use crate::runtime::pose::rest::RestPlanes;

pub(crate) struct BoundSample<'j> {
    pub clip: &'j Clip<'j>,
    pub time: f32,
    /// The pose's joint for each of the clip's, and the reverse.
    pub targets: &'j [u16],
    pub sources: &'j [u16],
    pub change: AxisChange,
    pub blocks: &'j mut [PoseBlock],
}

impl KernelJob for BoundSample<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let cursor = self.clip.codec.seek(self.time);
        let skeleton = self.clip.skeleton();
        let planes = RestPlanes::of(skeleton);
        for (block, sources) in self.blocks.iter_mut().zip(self.sources.chunks(LANES)) {
            write_mapped_rest::<L>(planes, sources, block);
        }
        let mut sink = MappedPose { blocks: self.blocks, targets: self.targets };
        for sheared in skeleton.shears() {
            sink.put_one(
                sheared.joint as usize,
                Component::Shear,
                Vec3::from(sheared.shear).extend(0.0),
            );
        }
        cursor.play::<L>(&mut sink);
        if self.change != AxisChange::NONE {
            for (block, sources) in self.blocks.iter_mut().zip(self.sources.chunks(LANES)) {
                change_axes::<L>(self.change, sources, block);
            }
        }
    }
}

/// Two exports of one body have their joints in nearly the same order, so a block's sources are
/// mostly one or two runs of neighbours. Each run is copied with one load per row.
#[inline(always)]
fn write_mapped_rest<L: Lanes>(planes: RestPlanes<'_>, sources: &[u16], block: &mut PoseBlock) {
    if let Some(first) = whole_run(sources) {
        return planes.copy::<L>(first, block);
    }
    for run in Runs::of(sources) {
        let mut rest = PoseBlock::EMPTY;
        planes.copy::<L>(run.first, &mut rest);
        let expansion = L::expansion(0, run.lanes);
        for (row, numbers) in block.rows_mut().iter_mut().zip(rest.rows_mut()) {
            L::load(*numbers).expand_into(expansion, row);
        }
    }
}

/// The first joint, if these are eight joints in a row.
#[inline(always)]
fn whole_run(sources: &[u16]) -> Option<usize> {
    const ONES: u128 = 0x0001_0001_0001_0001_0001_0001_0001_0001;
    const STEPS: u128 = 0x0007_0006_0005_0004_0003_0002_0001_0000;
    let sources @ &[first, ..] = sources.first_chunk::<LANES>()?;
    (first < 0xFFF0 && bytemuck::cast::<_, u128>(*sources) == u128::from(first) * ONES + STEPS)
        .then_some(first.into())
}

/// Lanes of a block whose sources are neighbours.
struct Run {
    first: usize,
    lanes: u8,
}

struct Runs<'r> {
    sources: &'r [u16],
    lane: usize,
}

impl<'r> Runs<'r> {
    #[inline(always)]
    fn of(sources: &'r [u16]) -> Self {
        Self { sources, lane: 0 }
    }
}

impl Iterator for Runs<'_> {
    type Item = Run;

    #[inline(always)]
    fn next(&mut self) -> Option<Run> {
        while *self.sources.get(self.lane)? == NO_JOINT {
            self.lane += 1;
        }
        let mut run = Run { first: usize::from(*self.sources.get(self.lane)?), lanes: 0 };
        let mut expected = run.first;
        while let Some(&source) = self.sources.get(self.lane) {
            if source != NO_JOINT {
                if usize::from(source) != expected {
                    break;
                }
                run.lanes |= 1 << (self.lane % LANES);
                expected += 1;
            }
            self.lane += 1;
        }
        Some(run)
    }
}

#[inline(always)]
fn change_axes<L: Lanes>(change: AxisChange, sources: &[u16], block: &mut PoseBlock) {
    let mask =
        sources.iter().rev().fold(0, |mask, &source| mask << 1 | u8::from(source != NO_JOINT));
    if block::is_sheared(block) {
        return change_sheared(change, mask, block);
    }
    let mut is_matched = [0.0; LANES];
    L::splat(1.0).expand_into(L::expansion(0, mask), &mut is_matched);
    let is_matched = L::load(is_matched);
    let [x, y, z] = change.axes.signs;
    let PoseBlock(rows) = block;
    let [rotation_axis @ .., _] = &mut rows.rotation;
    reorder(
        &mut rows.translation,
        change.axes.order,
        [x, y, z].map(|sign| sign * change.scale),
        is_matched,
    );
    reorder(rotation_axis, change.axes.order, [x, y, z], is_matched);
    reorder(&mut rows.scale, change.axes.order, [1.0; 3], is_matched);
}

#[inline(always)]
fn reorder<L: Lanes>(rows: &mut [Row; 3], order: [u8; 3], factors: [f32; 3], is_matched: L) {
    let old = *rows;
    for ((row, axis), factor) in rows.iter_mut().zip(order).zip(factors) {
        let new = L::load(*old.get(usize::from(axis)).unwrap_or(row)) * L::splat(factor);
        *row = L::splat(0.0).if_less(is_matched, new, L::load(*row)).to_row();
    }
}

#[inline(never)]
fn change_sheared(change: AxisChange, mask: u8, block: &mut PoseBlock) {
    let blocks = core::slice::from_mut(block);
    for lane in SetBits(mask) {
        block::set_all(blocks, lane, change.of_components(block::get(blocks, lane)));
    }
}
