//! Samples the 16-bit rotation tracks, which are most of a clip, eight joints at a time.
//!
//! Eight joints on the clip's common frames need no search, and are blended at once. The keys of
//! the others are gathered for a run of blocks first, so that the loads of many tracks overlap.
//! The results have the portable kernel's bits.

use core::arch::x86_64::*;

use bytemuck::cast;

use crate::runtime::block::{self, LANES, PoseBlock};
use crate::runtime::clip::{KeyPair, Playhead};
use crate::runtime::format::{RotationTrack, Span};

const BLOCKS: usize = 8;
/// No key has this time, so it marks a joint without a track.
const UNTRACKED: [f32; 2] = [-1.0; 2];

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn write(
    playhead: &Playhead<'_>,
    mut tracks: &[RotationTrack],
    blocks: &mut [PoseBlock],
) {
    let mut keys = [[[[0_i16; 4]; 2]; LANES]; BLOCKS];
    let mut times = [[UNTRACKED; LANES]; BLOCKS];
    for (run, blocks) in blocks.chunks_mut(BLOCKS).enumerate() {
        let mut gathered = 0_u32;
        let columns = blocks.iter_mut().zip(&mut keys).zip(&mut times);
        for (index, ((block, keys), times)) in columns.enumerate() {
            let first_joint = (run * BLOCKS + index) * LANES;
            if let Some((eight, later)) = tracks.split_first_chunk()
                && let Some((keys, progress)) = playhead.common_keys(eight, first_joint)
            {
                blend(&keys, _mm256_set1_ps(progress), _mm256_setzero_ps(), block);
                tracks = later;
                continue;
            }
            *times = [UNTRACKED; LANES];
            // Tracks are sorted by joint.
            while let [rotation, later @ ..] = tracks
                && let lane = usize::from(rotation.track.target.joint).wrapping_sub(first_joint)
                && let (Some(keys), Some(times)) = (keys.get_mut(lane), times.get_mut(lane))
            {
                if let Some(found) = playhead.rotation_keys(rotation, |at, span| search(at, span)) {
                    (*keys, *times) = found;
                }
                (tracks, gathered) = (later, gathered | 1 << index);
            }
        }
        let columns = blocks.iter_mut().zip(&keys).zip(&times).enumerate();
        for (_, ((block, keys), times)) in columns.filter(|(index, _)| gathered >> index & 1 != 0) {
            let (progress, is_untracked) = progress(times, playhead.time);
            blend(keys, progress, is_untracked, block);
        }
    }
}

/// [`Playhead::search`], comparing the last 16 candidates at once.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn search(playhead: &Playhead<'_>, span: Span) -> Option<usize> {
    const WINDOW: u32 = 16;
    let frames = playhead.rotation_frames;
    // The answer is `key`, or one of the `later` keys after it.
    let mut key = span.start;
    let mut later = span.end.wrapping_sub(key).checked_sub(2)?;
    while later > WINDOW {
        let middle = key.wrapping_add(later.div_ceil(2));
        let is_reached = frames.get(middle as usize).is_some_and(|&frame| frame <= playhead.frame);
        key = core::hint::select_unpredictable(is_reached, middle, key);
        later /= 2;
    }
    let first = (key as usize).wrapping_add(1);
    let Some(window) = frames.get(first..).and_then(<[u16]>::first_chunk::<{ WINDOW as usize }>)
    else {
        return search_near_end(playhead, span);
    };
    // Frames have 15 bits, so a signed comparison will do.
    let now = _mm256_set1_epi16(playhead.frame as i16);
    let ahead = _mm256_movemask_epi8(_mm256_cmpgt_epi16(cast(*window), now));
    let reached = later.min(ahead.trailing_zeros() / 2);
    Some((key.wrapping_sub(span.start) + reached) as usize)
}

#[cold]
#[inline(never)]
fn search_near_end(playhead: &Playhead<'_>, span: Span) -> Option<usize> {
    playhead.search(span)
}

/// How far each joint is between its keys, and a number that is negative for one without a track.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn progress(times: &[[f32; 2]; LANES], time: f32) -> (__m256, __m256) {
    let [t01, t23, t45, t67]: [__m128; 4] = cast(*times);
    let (front, back) = (_mm256_set_m128(t45, t01), _mm256_set_m128(t67, t23));
    let from = _mm256_shuffle_ps::<0b10_00_10_00>(front, back);
    let to = _mm256_shuffle_ps::<0b11_01_11_01>(front, back);
    let share = _mm256_div_ps(_mm256_sub_ps(_mm256_set1_ps(time), from), _mm256_sub_ps(to, from));
    (_mm256_min_ps(share, _mm256_set1_ps(1.0)), to)
}

/// Writes the rotations between the keys, except where `is_untracked` has its sign bit set.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn blend(
    keys: &[KeyPair; LANES],
    progress: __m256,
    is_untracked: __m256,
    PoseBlock(rows): &mut PoseBlock,
) {
    let remainder = _mm256_sub_ps(_mm256_set1_ps(1.0), progress);

    // Transposes pairs of i16: x and y, then z and w, of the earlier and of the later key.
    let [k0, k1, k2, k3, k4, k5, k6, k7]: [__m128i; LANES] = cast(*keys);
    let (a, b, c, d) = (
        _mm256_set_m128i(k4, k0),
        _mm256_set_m128i(k5, k1),
        _mm256_set_m128i(k6, k2),
        _mm256_set_m128i(k7, k3),
    );
    let (from_ab, from_cd) = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
    let (to_ab, to_cd) = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
    let (from_xy, from_zw) =
        (_mm256_unpacklo_epi64(from_ab, from_cd), _mm256_unpackhi_epi64(from_ab, from_cd));
    let (to_xy, to_zw) = (_mm256_unpacklo_epi64(to_ab, to_cd), _mm256_unpackhi_epi64(to_ab, to_cd));

    let high = |pairs| _mm256_cvtepi32_ps(_mm256_srai_epi32::<16>(pairs));
    let low = |pairs| high(_mm256_slli_epi32::<16>(pairs));
    let mix = |row: &mut [f32; LANES], earlier, later| {
        let mixed =
            _mm256_add_ps(_mm256_mul_ps(earlier, remainder), _mm256_mul_ps(later, progress));
        *row = cast(_mm256_blendv_ps(mixed, cast(*row), is_untracked));
    };
    // On a copy: blending in place compiles to masked stores, which are slow on AMD.
    let mut rotation = rows.rotation;
    let [x, y, z, w] = &mut rotation;
    mix(x, low(from_xy), low(to_xy));
    mix(y, high(from_xy), high(to_xy));
    mix(z, low(from_zw), low(to_zw));
    mix(w, high(from_zw), high(to_zw));
    block::normalize(&mut rotation);
    rows.rotation = rotation;
}
