//! The kernel for x86-64 with AVX2 and FMA. A matrix is two registers of two columns each.
//!
//! All memory is reached through checked slices; `unsafe` only vouches for the instruction set.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::affine;
pub(crate) use super::avx2_lanes::run;
use super::avx2_lanes::{Eight, align_stack};
pub(crate) use super::avx2_skinning::skin;
use super::lanes::load_four;
use super::palette::PaletteInput;
use crate::math::{Columns, Rows3x4};
use crate::runtime::block::{self, LANES, PoseBlock};

// Every CPU with these also counts bits with `popcnt` and `lzcnt`.
cpufeatures::new!(cpu, "avx2", "fma", "bmi1", "bmi2");

#[inline]
pub(crate) fn is_supported() -> bool {
    cpu::get()
}

/// Shuffle controls that fill each half of a register with one of its four numbers.
const FIRST: i32 = 0x00;
const SECOND: i32 = 0x55;
const THIRD: i32 = 0xAA;
const FOURTH: i32 = 0xFF;

/// Works out a block's eight local matrices side by side, then multiplies each by its parent's.
#[target_feature(enable = "avx2,fma")]
pub(crate) fn world(blocks: &[PoseBlock], parents: &[u16], root: &Columns, world: &mut [Columns]) {
    for (index, (block, parents)) in blocks.iter().zip(parents.chunks(LANES)).enumerate() {
        let one = Eight(_mm256_set1_ps(1.0));
        let [x, y, z, w] = load_four(&block.0.rotation);
        let rotations = [without_noise(x), without_noise(y), without_noise(z), w];
        let is_sheared = block::is_sheared(block);
        let [x, y, z, origin] =
            affine::terms_with_rotations(block, rotations, is_sheared, one, |row| {
                Eight(cast(*row))
            });
        let (low, high) = parents.split_at(parents.len().min(LANES / 2));
        let terms = [pair::<0x20>(x, y), pair::<0x20>(z, origin)];
        place_four(terms, low, index * LANES, root, world);
        let terms = [pair::<0x31>(x, y), pair::<0x31>(z, origin)];
        place_four(terms, high, index * LANES + LANES / 2, root, world);
    }
    align_stack();
}

/// Exporters leave numbers such as 1e-23 where they mean zero. Their products are subnormal, and
/// Intel's processors are very slow on those. A sum with a larger number has no bits left for such
/// noise, so adding one and taking it away again gives zero.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn without_noise(numbers: Eight) -> Eight {
    /// Its last bit is about 1e-10, a far smaller turn than an `f32` matrix can show.
    const LARGER: f32 = 1.0 / 1024.0;

    let larger = Eight(_mm256_set1_ps(LARGER));
    (numbers + larger) - larger
}

/// Four joints' numbers of column `a` beside the same joints' numbers of column `b`, per row.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn pair<const HALVES: i32>([a0, a1, a2]: [Eight; 3], [b0, b1, b2]: [Eight; 3]) -> [__m256; 3] {
    let join = |a: Eight, b: Eight| _mm256_permute2f128_ps::<HALVES>(a.0, b.0);
    [join(a0, b0), join(a1, b1), join(a2, b2)]
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn place_four(
    [front, back]: [[__m256; 3]; 2],
    parents: &[u16],
    first: usize,
    root: &Columns,
    world: &mut [Columns],
) {
    let mut place = |lane: usize, front, back| {
        let Some(&parent) = parents.get(lane) else { return };
        let product = multiply(world.get(usize::from(parent)).unwrap_or(root), front, back);
        if let Some(out) = world.get_mut(first + lane) {
            *out = cast(product);
        }
    };
    place(0, spread::<FIRST>(front), spread::<FIRST>(back));
    place(1, spread::<SECOND>(front), spread::<SECOND>(back));
    place(2, spread::<THIRD>(front), spread::<THIRD>(back));
    place(3, spread::<FOURTH>(front), spread::<FOURTH>(back));
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn spread<const WHICH: i32>([a, b, c]: [__m256; 3]) -> [__m256; 3] {
    [_mm256_permute_ps::<WHICH>(a), _mm256_permute_ps::<WHICH>(b), _mm256_permute_ps::<WHICH>(c)]
}

/// `left` × an affine matrix, given as the spread rows of its front and back two columns.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn multiply(left: &Columns, front: [__m256; 3], back: [__m256; 3]) -> [__m256; 2] {
    let twice = |column: [f32; 4]| _mm256_set_m128(cast(column), cast(column));
    let [x, y, z, origin] = *left;
    let (x, y, z) = (twice(x), twice(y), twice(z));
    let origin = _mm256_blend_ps::<0xF0>(_mm256_setzero_ps(), twice(origin));
    let ([f0, f1, f2], [b0, b1, b2]) = (front, back);
    [
        _mm256_fmadd_ps(z, f2, _mm256_fmadd_ps(y, f1, _mm256_mul_ps(x, f0))),
        _mm256_fmadd_ps(z, b2, _mm256_fmadd_ps(y, b1, _mm256_fmadd_ps(x, b0, origin))),
    ]
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn multiply_stored(left: &Columns, right: &Columns) -> [__m256; 2] {
    let rows = |columns| {
        [
            _mm256_permute_ps::<FIRST>(columns),
            _mm256_permute_ps::<SECOND>(columns),
            _mm256_permute_ps::<THIRD>(columns),
        ]
    };
    let [front, back]: [__m256; 2] = cast(*right);
    multiply(left, rows(front), rows(back))
}

#[target_feature(enable = "avx2,fma")]
pub(crate) fn palette(slots: PaletteInput<'_>, palette: &mut [Columns]) {
    for (out, (world, local)) in palette.iter_mut().zip(slots.factors()) {
        *out = cast(multiply_stored(world, local));
    }
}

#[target_feature(enable = "avx2,fma")]
pub(crate) fn palette_rows(slots: PaletteInput<'_>, palette: &mut [Rows3x4]) {
    for (out, (world, local)) in palette.iter_mut().zip(slots.factors()) {
        let [mut x, mut y, mut z, mut origin]: [__m128; 4] = cast(multiply_stored(world, local));
        _MM_TRANSPOSE4_PS(&mut x, &mut y, &mut z, &mut origin);
        *out = cast([x, y, z]);
    }
}
