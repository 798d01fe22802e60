//! The kernel for every CPU, on glam's `Vec4`.

use glam::{Mat4, Vec4};

use super::affine::{self, MulAdd};
use super::lanes::{KernelJob, PortableLanes};
use super::palette::PaletteInput;
pub(crate) use super::portable_skinning::skin;
use crate::math::{Columns, Rows3x4};
use crate::runtime::block::{self, LANES, PoseBlock};

impl MulAdd for Vec4 {}

pub(crate) fn world(blocks: &[PoseBlock], parents: &[u16], root: &Columns, world: &mut [Columns]) {
    for (index, (block, parents)) in blocks.iter().zip(parents.chunks(LANES)).enumerate() {
        let is_sheared = block::is_sheared(block);
        let (low, high) = parents.split_at(parents.len().min(LANES / 2));
        let terms =
            affine::terms(block, is_sheared, Vec4::ONE, |&[a, b, c, d, ..]| Vec4::new(a, b, c, d));
        place_four(terms, low, index * LANES, root, world);
        if !high.is_empty() {
            let terms = affine::terms(block, is_sheared, Vec4::ONE, |&[.., a, b, c, d]| {
                Vec4::new(a, b, c, d)
            });
            place_four(terms, high, index * LANES + LANES / 2, root, world);
        }
    }
}

#[inline(always)]
fn place_four(
    terms: [[Vec4; 3]; 4],
    parents: &[u16],
    first: usize,
    root: &Columns,
    world: &mut [Columns],
) {
    let mut place = |lane: usize, splat: fn(Vec4) -> Vec4| {
        let Some(&parent) = parents.get(lane) else { return };
        let parent = world.get(usize::from(parent)).unwrap_or(root);
        let product = multiply(parent, terms.map(|column| column.map(splat)));
        if let Some(out) = world.get_mut(first + lane) {
            *out = product.to_cols_array_2d();
        }
    };
    place(0, |v| Vec4::splat(v.x));
    place(1, |v| Vec4::splat(v.y));
    place(2, |v| Vec4::splat(v.z));
    place(3, |v| Vec4::splat(v.w));
}

pub(crate) fn palette(slots: PaletteInput<'_>, palette: &mut [Columns]) {
    for (out, (world, local)) in palette.iter_mut().zip(slots.factors()) {
        *out = multiply(world, splats(local)).to_cols_array_2d();
    }
}

pub(crate) fn palette_rows(slots: PaletteInput<'_>, palette: &mut [Rows3x4]) {
    for (out, (world, local)) in palette.iter_mut().zip(slots.factors()) {
        let [rows @ .., _] = multiply(world, splats(local)).transpose().to_cols_array_2d();
        *out = rows;
    }
}

#[inline(always)]
fn splats(matrix: &Columns) -> [[Vec4; 3]; 4] {
    matrix.map(|[x, y, z, _]| [Vec4::splat(x), Vec4::splat(y), Vec4::splat(z)])
}

/// `left` × an affine matrix whose every number fills a vector.
#[inline(always)]
fn multiply(left: &Columns, [x, y, z, origin]: [[Vec4; 3]; 4]) -> Mat4 {
    let left = Mat4::from_cols_array_2d(left);
    let turn = |[x, y, z]: [Vec4; 3]| left.x_axis * x + left.y_axis * y + left.z_axis * z;
    Mat4::from_cols(turn(x), turn(y), turn(z), turn(origin) + left.w_axis)
}

#[inline(never)]
pub(crate) fn run(job: impl KernelJob) {
    job.run::<PortableLanes>();
}
