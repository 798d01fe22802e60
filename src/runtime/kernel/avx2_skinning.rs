//! Skins eight vertices at a time.
//!
//! Each vertex's matrices are blended as they lie in memory, two columns to a register. The eight
//! results are then transposed, so that the rest of the work has one vertex in each lane.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::palette::{SkinningInput, WEIGHT_UNIT};
use super::portable;

type Vectors = [__m256; 3];

#[target_feature(enable = "avx2,fma")]
pub(crate) fn skin(input: SkinningInput<'_>, positions: &mut [[f32; 3]], normals: &mut [[f32; 3]]) {
    let sources = input.positions.as_chunks::<8>().0.iter().zip(input.normals.as_chunks::<8>().0);
    let targets = positions.as_chunks_mut::<8>().0.iter_mut().zip(normals.as_chunks_mut::<8>().0);
    let mut done = 0;
    for ((position, normal), (position_out, normal_out)) in sources.zip(targets) {
        let [x, y, z, origin] = blended_matrices(input, done);
        *position_out = join(combine([x, y, z], split(position), origin));

        // The cofactors are the inverse transpose, but for the determinant as a factor.
        let cofactors = [cross(y, z), cross(z, x), cross(x, y)];
        let turned = combine(cofactors, split(normal), [_mm256_setzero_ps(); 3]);
        let length =
            _mm256_sqrt_ps(_mm256_max_ps(dot(turned, turned), _mm256_set1_ps(f32::MIN_POSITIVE)));
        let sign = _mm256_and_ps(dot(x, cofactors[0]), _mm256_set1_ps(-0.0));
        let factor = _mm256_div_ps(_mm256_or_ps(_mm256_set1_ps(1.0), sign), length);
        *normal_out = join([
            _mm256_mul_ps(turned[0], factor),
            _mm256_mul_ps(turned[1], factor),
            _mm256_mul_ps(turned[2], factor),
        ]);
        done += 8;
    }
    portable::skin_from(done, input, positions, normals);
}

/// The four columns of the matrices of the eight vertices from `first` on.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn blended_matrices(input: SkinningInput<'_>, first: usize) -> [Vectors; 4] {
    let mut fronts = [_mm256_setzero_ps(); 8];
    let mut backs = fronts;
    let mut start = first;
    while let Some(last_slot) = input.palette.len().checked_sub(1)
        && let Some(slots) = input.slots.get(start..).and_then(<[_]>::first_chunk::<8>)
        && let Some(weights) = input.weights.get(start..).and_then(<[_]>::first_chunk::<8>)
    {
        let limit = _mm256_set1_epi16(last_slot.min(u16::MAX.into()) as i16);
        let [low, high]: [__m256i; 2] = cast(*slots);
        // Kept in memory, from where a broadcast costs no shuffle.
        let slots: &[[u16; 4]; 8] =
            &cast([_mm256_min_epu16(low, limit), _mm256_min_epu16(high, limit)]);
        let widen = |weights| {
            _mm256_mul_ps(
                _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(weights)),
                _mm256_set1_ps(WEIGHT_UNIT),
            )
        };
        let [a, b, c, d]: [__m128i; 4] = cast(*weights);
        let weights: &[[f32; 4]; 8] = &cast([widen(a), widen(b), widen(c), widen(d)]);
        let (slots, weights) = core::hint::black_box((slots, weights));
        for ((front, back), (slots, weights)) in
            fronts.iter_mut().zip(&mut backs).zip(slots.iter().zip(weights))
        {
            for (&slot, &weight) in slots.iter().zip(weights) {
                // SAFETY: each slot has been limited to the palette's last.
                let [matrix_front, matrix_back]: [__m256; 2] =
                    cast(*unsafe { input.palette.get_unchecked(usize::from(slot)) });
                *front = _mm256_fmadd_ps(matrix_front, _mm256_set1_ps(weight), *front);
                *back = _mm256_fmadd_ps(matrix_back, _mm256_set1_ps(weight), *back);
            }
        }
        start += input.positions.len();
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
    let lows = |a, b| _mm256_permute2f128_ps::<0x20>(a, b);
    let highs = |a, b| _mm256_permute2f128_ps::<0x31>(a, b);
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
    let [a, b, c]: Vectors = cast(*points);
    [
        reorder(every_third(a, b, c), [0, 3, 6, 1, 4, 7, 2, 5]),
        reorder(every_third(c, a, b), [1, 4, 7, 2, 5, 0, 3, 6]),
        reorder(every_third(b, c, a), [2, 5, 0, 3, 6, 1, 4, 7]),
    ]
}

/// The reverse of [`split`].
#[inline]
#[target_feature(enable = "avx2,fma")]
fn join([x, y, z]: Vectors) -> [[f32; 3]; 8] {
    let x = reorder(x, [0, 3, 6, 1, 4, 7, 2, 5]);
    let y = reorder(y, [5, 0, 3, 6, 1, 4, 7, 2]);
    let z = reorder(z, [2, 5, 0, 3, 6, 1, 4, 7]);
    cast([every_third(x, y, z), every_third(z, x, y), every_third(y, z, x)])
}

/// `start` plus the columns times the factors.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn combine([x, y, z]: [Vectors; 3], [a, b, c]: Vectors, start: Vectors) -> Vectors {
    let row =
        |x, y, z, start| _mm256_fmadd_ps(z, c, _mm256_fmadd_ps(y, b, _mm256_fmadd_ps(x, a, start)));
    [
        row(x[0], y[0], z[0], start[0]),
        row(x[1], y[1], z[1], start[1]),
        row(x[2], y[2], z[2], start[2]),
    ]
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn cross(a: Vectors, b: Vectors) -> Vectors {
    let minor = |a, b, c, d| _mm256_fmsub_ps(a, b, _mm256_mul_ps(c, d));
    [minor(a[1], b[2], a[2], b[1]), minor(a[2], b[0], a[0], b[2]), minor(a[0], b[1], a[1], b[0])]
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn dot(a: Vectors, b: Vectors) -> __m256 {
    _mm256_fmadd_ps(a[2], b[2], _mm256_fmadd_ps(a[1], b[1], _mm256_mul_ps(a[0], b[0])))
}
