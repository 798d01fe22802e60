//! Samples a clip into a pose of another skeleton, eight joints at a time.

use glam::Vec3;

use super::axes::AxisChange;
use super::mapped_rest::write_mapped_rest;
use super::matching::JointMap;
use crate::format::records::NO_JOINT;
use crate::math::Component;
use crate::runtime::block::{self, LANES, PoseBlock, Row};
use crate::runtime::clip::sink::{MappedPose, Sink};
use crate::runtime::clip::view::Clip;
use crate::runtime::kernel::lanes::{KernelJob, Lanes, SetBits};

pub(crate) struct BoundSample<'j> {
    pub clip: &'j Clip<'j>,
    pub time: f32,
    pub map: JointMap<'j>,
    pub change: AxisChange,
    pub blocks: &'j mut [PoseBlock],
}

impl KernelJob for BoundSample<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let cursor = self.clip.codec.seek(self.time);
        let skeleton = self.clip.skeleton();
        write_mapped_rest::<L>(skeleton, self.map.sources, self.blocks);
        let mut sink = MappedPose { blocks: self.blocks, targets: self.map.targets };
        for sheared in skeleton.shears() {
            let shear = Vec3::from(sheared.shear).extend(0.0);
            sink.put_one(sheared.joint as usize, Component::Shear, shear);
        }
        cursor.play::<L>(&mut sink);
        if self.change != AxisChange::NONE {
            for (block, sources) in self.blocks.iter_mut().zip(self.map.sources.chunks(LANES)) {
                change_axes::<L>(self.change, sources, block);
            }
        }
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
    let scaled_signs = [x, y, z].map(|sign| sign * change.scale);
    reorder(&mut rows.translation, change.axes.order, scaled_signs, is_matched);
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
