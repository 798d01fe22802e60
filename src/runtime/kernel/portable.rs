//! The kernel for every CPU, on glam's `Vec4`.

use glam::{Mat4, Vec3, Vec3A, Vec3Swizzles, Vec4};

use super::affine::{self, MulAdd};
use super::lanes::{KernelJob, PortableLanes};
use super::palette::{PaletteInput, SkinningInput, WEIGHT_UNIT};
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

pub(crate) fn skin(input: SkinningInput<'_>, positions: &mut [[f32; 3]], normals: &mut [[f32; 3]]) {
    skin_from(0, input, positions, normals);
}

/// Skins the vertices from `first` on. A slot past the palette counts as its last.
pub(crate) fn skin_from(
    first: usize,
    input: SkinningInput<'_>,
    positions: &mut [[f32; 3]],
    normals: &mut [[f32; 3]],
) {
    let Some(last) = input.palette.last() else { return };
    let sources = input.positions.iter().zip(input.normals);
    let vertices = sources.zip(positions.iter_mut().zip(normals)).enumerate().skip(first);
    for (vertex, ((position, normal), (position_out, normal_out))) in vertices {
        let mut blended = Mat4::ZERO;
        let mut at = vertex;
        while let Some((slots, weights)) = input.slots.get(at).zip(input.weights.get(at)) {
            for (&slot, &weight) in slots.iter().zip(weights) {
                blended +=
                    Mat4::from_cols_array_2d(input.palette.get(usize::from(slot)).unwrap_or(last))
                        * (f32::from(weight) * WEIGHT_UNIT);
            }
            at += input.positions.len();
        }
        let [x, y, z, origin] =
            [blended.x_axis, blended.y_axis, blended.z_axis, blended.w_axis].map(Vec3A::from_vec4);
        *position_out = (x * position[0] + y * position[1] + z * position[2] + origin).into();

        // The cofactors are the inverse transpose, but for the determinant as a factor. `Vec3` sums
        // in one order on every platform.
        let turned =
            Vec3::from(cross(y, z) * normal[0] + cross(z, x) * normal[1] + cross(x, y) * normal[2]);
        let sign = Vec3::from(x).dot(cross(y, z).into()).signum();
        *normal_out = (turned.normalize_or_zero() * sign).into();
    }
}

/// Not glam's, which fuses a multiplication and a subtraction on ARM.
#[inline(always)]
fn cross(a: Vec3A, b: Vec3A) -> Vec3A {
    (a.zxy() * b - a * b.zxy()).zxy()
}

#[inline(never)]
pub(crate) fn run(job: impl KernelJob) {
    job.run::<PortableLanes>();
}
