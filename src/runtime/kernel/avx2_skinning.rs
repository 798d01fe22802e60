//! Skins eight vertices at a time. A matrix is two registers of two columns each.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::avx2_lanes::Eight;
use super::portable_skinning::skin_groups;
use super::skinning::{Set, SkinningInput, WEIGHT_UNIT, deform, used_places};
use crate::math::Columns;
use crate::math::columns::times;

type Vectors = [Eight; 3];
/// The four columns of eight matrices.
type Matrices = [Vectors; 4];

#[target_feature(enable = "avx2,fma")]
pub(crate) fn skin(input: SkinningInput<'_>, positions: &mut [[f32; 3]], normals: &mut [[f32; 3]]) {
    let sources = input.positions.as_chunks::<8>().0.iter().zip(input.normals.as_chunks::<8>().0);
    let targets = positions.as_chunks_mut::<8>().0.iter_mut().zip(normals.as_chunks_mut::<8>().0);
    let mut done = 0;
    for ((position, normal), (position_out, normal_out)) in sources.zip(targets) {
        let Some(set @ (_, weights)) = input.set_from(done) else { break };
        let mut matrices = match used_places(weights) {
            0 | 1 => blend::<1>(input.palette, set),
            2 => blend::<2>(input.palette, set),
            3 => blend::<3>(input.palette, set),
            _ => blend::<4>(input.palette, set),
        };
        let mut later = done + input.set_stride;
        while let Some(set @ (_, weights)) = input.set_from(later) {
            if used_places(weights) > 0 {
                matrices = with_set(matrices, input.palette, set);
            }
            later += input.set_stride;
        }
        let deformed = deform(matrices, split(position), split(normal));
        *position_out = join(deformed.position);
        let squared = _mm256_max_ps(deformed.squared_length.0, _mm256_set1_ps(f32::MIN_POSITIVE));
        let sign = _mm256_and_ps(deformed.determinant.0, _mm256_set1_ps(-0.0));
        let factor =
            _mm256_div_ps(_mm256_or_ps(_mm256_set1_ps(1.0), sign), _mm256_sqrt_ps(squared));
        *normal_out = join(times(deformed.normal, Eight(factor)));
        done += 8;
    }
    skin_groups::<1>(done, input, positions, normals);
}

/// Adds a set of influences beyond the first, which few vertices have.
#[cold]
#[target_feature(enable = "avx2,fma")]
fn with_set(mut sums: Matrices, palette: &[Columns], set: Set<'_, 8>) -> Matrices {
    // All places. Were this `blend::<4>` too, the compiler would inline that in neither caller.
    let more = blend::<{ usize::MAX }>(palette, set);
    for (sum, &more) in sums.as_flattened_mut().iter_mut().zip(more.as_flattened()) {
        *sum = *sum + more;
    }
    sums
}

/// Each vertex's weighted sum of the matrices in the first `PLACES` places of a set.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn blend<const PLACES: usize>(palette: &[Columns], (slots, weights): Set<'_, 8>) -> Matrices {
    let [mut fronts, mut backs] = [[_mm256_setzero_ps(); 8]; 2];
    let palette = if palette.is_empty() { &[[[0.0; 4]; 4]] } else { palette };
    let last_slot = palette.len() - 1;
    let limit = _mm256_set1_epi16(last_slot.min(u16::MAX.into()) as i16);
    let [low, high]: [__m256i; 2] = cast(*slots);
    let slots: &[[u16; 4]; 8] =
        &cast([_mm256_min_epu16(low, limit), _mm256_min_epu16(high, limit)]);
    let unit = _mm256_set1_ps(WEIGHT_UNIT);
    let widen = |weights| _mm256_mul_ps(_mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(weights)), unit);
    let [a, b, c, d]: [__m128i; 4] = cast(*weights);
    let weights: &[[f32; 4]; 8] = &cast([widen(a), widen(b), widen(c), widen(d)]);
    // Kept in memory, from where a broadcast costs no shuffle.
    let (slots, weights) = core::hint::black_box((slots, weights));
    for ((front, back), (slots, weights)) in
        fronts.iter_mut().zip(&mut backs).zip(slots.iter().zip(weights))
    {
        for (&slot, &weight) in slots.iter().zip(weights).take(PLACES) {
            // SAFETY: each slot has been limited to the palette's last.
            let [matrix_front, matrix_back]: [__m256; 2] =
                cast(*unsafe { palette.get_unchecked(usize::from(slot)) });
            *front = _mm256_fmadd_ps(matrix_front, _mm256_set1_ps(weight), *front);
            *back = _mm256_fmadd_ps(matrix_back, _mm256_set1_ps(weight), *back);
        }
    }
    let ([x, y], [z, origin]) = (transpose(fronts), transpose(backs));
    [x, y, z, origin]
}

/// From two columns of each of eight matrices, to the top three rows of those two columns.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn transpose([a, b, c, d, e, f, g, h]: [__m256; 8]) -> [Vectors; 2] {
    let four = |a, b, c, d| {
        let (low_ab, low_cd) = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
        let (high_ab, high_cd) = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
        [
            _mm256_shuffle_ps::<0x44>(low_ab, low_cd),
            _mm256_shuffle_ps::<0xEE>(low_ab, low_cd),
            _mm256_shuffle_ps::<0x44>(high_ab, high_cd),
        ]
    };
    let ([x0, y0, z0], [x1, y1, z1]) = (four(a, b, c, d), four(e, f, g, h));
    let lows = |a, b| Eight(_mm256_permute2f128_ps::<0x20>(a, b));
    let highs = |a, b| Eight(_mm256_permute2f128_ps::<0x31>(a, b));
    [[lows(x0, x1), lows(y0, y1), lows(z0, z1)], [highs(x0, x1), highs(y0, y1), highs(z0, z1)]]
}

/// Takes lanes 0, 3 and 6 from `a`, lanes 1, 4 and 7 from `b`, and the other two from `c`.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn every_third(a: __m256, b: __m256, c: __m256) -> __m256 {
    _mm256_blend_ps::<0b0010_0100>(_mm256_blend_ps::<0b1001_0010>(a, b), c)
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn reorder(vector: __m256, lanes: [u32; 8]) -> __m256 {
    _mm256_permutevar8x32_ps(vector, cast(lanes))
}

/// Eight points as all x, all y and all z.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn split(points: &[[f32; 3]; 8]) -> Vectors {
    let [a, b, c]: [__m256; 3] = cast(*points);
    [
        Eight(reorder(every_third(a, b, c), [0, 3, 6, 1, 4, 7, 2, 5])),
        Eight(reorder(every_third(c, a, b), [1, 4, 7, 2, 5, 0, 3, 6])),
        Eight(reorder(every_third(b, c, a), [2, 5, 0, 3, 6, 1, 4, 7])),
    ]
}

/// The reverse of [`split`].
#[inline]
#[target_feature(enable = "avx2,fma")]
fn join([x, y, z]: Vectors) -> [[f32; 3]; 8] {
    let x = reorder(x.0, [0, 3, 6, 1, 4, 7, 2, 5]);
    let y = reorder(y.0, [5, 0, 3, 6, 1, 4, 7, 2]);
    let z = reorder(z.0, [2, 5, 0, 3, 6, 1, 4, 7]);
    cast([every_third(x, y, z), every_third(z, x, y), every_third(y, z, x)])
}
