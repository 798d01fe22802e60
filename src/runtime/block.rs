//! How a pose is laid out in memory: eight joints side by side, one row per number.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Vec4};

use crate::format::skeleton_v1::REST_PLANES;
use crate::math::{Component, Decomposed, compose};

pub(crate) const LANES: usize = 8;
/// Translation, rotation and scale in the order of the blob's rest planes, then shear.
pub(crate) const ROWS: usize = REST_PLANES + 3;

pub(crate) type Row = [f32; LANES];

/// Opaque storage for a few joints of a [`Pose`](crate::Pose), for lending to
/// [`Pose::rest_in`](crate::Pose::rest_in).
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub struct PoseBlock(pub(crate) BlockRows);

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BlockRows {
    pub translation: [Row; 3],
    pub rotation: [Row; 4],
    pub scale: [Row; 3],
    pub shear: [Row; 3],
}

impl PoseBlock {
    /// A block to fill an array with.
    pub const EMPTY: Self = Self(BlockRows {
        translation: [[0.0; LANES]; 3],
        rotation: [[0.0; LANES], [0.0; LANES], [0.0; LANES], [1.0; LANES]],
        scale: [[1.0; LANES]; 3],
        shear: [[0.0; LANES]; 3],
    });

    /// How many blocks a pose of this many joints needs.
    pub const fn needed_for(joint_count: usize) -> usize {
        joint_count.div_ceil(LANES)
    }

    #[inline]
    pub(crate) fn rows_mut(&mut self) -> &mut [Row; ROWS] {
        bytemuck::cast_mut(&mut self.0)
    }

    /// `N` rows, from `first` on.
    #[inline(always)]
    pub(crate) fn rows_from<const N: usize>(&mut self, first: usize) -> Option<&mut [Row; N]> {
        self.rows_mut().get_mut(first..)?.first_chunk_mut()
    }
}

impl Default for PoseBlock {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// A joint's transform, by [`Component`].
#[inline]
pub(crate) fn get(blocks: &[PoseBlock], joint: usize) -> [Vec4; Component::ALL.len()] {
    let rows = &blocks.get(joint / LANES).unwrap_or(&PoseBlock::EMPTY).0;
    let lane = |row: &Row| row.get(joint % LANES).copied().unwrap_or_default();
    let three = |[x, y, z]: &[Row; 3]| Vec4::new(lane(x), lane(y), lane(z), 0.0);
    let rotation = Vec4::from_array(rows.rotation.each_ref().map(lane));
    [three(&rows.translation), rotation, three(&rows.scale), three(&rows.shear)]
}

#[inline(always)]
pub(crate) fn set(blocks: &mut [PoseBlock], joint: usize, component: Component, value: Vec4) {
    let Some(PoseBlock(rows)) = blocks.get_mut(joint / LANES) else { return };
    let rows: &mut [Row] = match component {
        Component::Translation => &mut rows.translation,
        Component::Rotation => &mut rows.rotation,
        Component::Scale => &mut rows.scale,
        Component::Shear => &mut rows.shear,
    };
    for (row, number) in rows.iter_mut().zip(value.to_array()) {
        if let Some(lane) = row.get_mut(joint % LANES) {
            *lane = number;
        }
    }
}

#[inline]
pub(crate) fn set_all(blocks: &mut [PoseBlock], joint: usize, parts: [Vec4; Component::ALL.len()]) {
    for (component, value) in Component::ALL.into_iter().zip(parts) {
        set(blocks, joint, component, value);
    }
}

/// Adds to a joint's translation, unless the shift is not finite.
#[inline(always)]
pub(crate) fn translate(blocks: &mut [PoseBlock], joint: usize, shift: DVec3) {
    let (Some(PoseBlock(rows)), true) = (blocks.get_mut(joint / LANES), shift.is_finite()) else {
        return;
    };
    for (row, shift) in rows.translation.iter_mut().zip(shift.to_array()) {
        if let Some(lane) = row.get_mut(joint % LANES) {
            *lane = (f64::from(*lane) + shift) as f32;
        }
    }
}

/// The product of the transforms of a joint and its ancestors, which are given upwards.
#[inline]
pub(crate) fn world(blocks: &[PoseBlock], lineage: impl Iterator<Item = usize>) -> DAffine3 {
    let locals = lineage.map(|joint| Decomposed::from_f32(get(blocks, joint)).to_affine());
    locals.reduce(|below, local| compose(&local, &below)).unwrap_or(DAffine3::IDENTITY)
}

#[inline(always)]
pub(crate) fn is_sheared(block: &PoseBlock) -> bool {
    block.0.shear.as_flattened().iter().fold(0, |bits, number| bits | number.to_bits()) != 0
}
