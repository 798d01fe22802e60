//! Decodes up to eight tracks at once.

use crate::format::clips_v2::{GroupHeader, Placement, RANGE_UNIT, READ_AHEAD, RowLayout};
use crate::runtime::block::LANES;
use crate::runtime::kernel::lanes::{Lanes, scaled};

/// A time within a segment.
#[derive(Clone, Copy)]
pub(crate) struct FramePosition<'a> {
    pub times: &'a [f32],
    /// Bit n is set if frame n is at or before the time, but never for the segment's last frame.
    pub reached: u64,
    pub time: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct Group<'a> {
    header: &'a [u8; size_of::<GroupHeader>()],
    /// The bytes after the header, which start with the ranges.
    ranges: &'a [u8; READ_AHEAD],
    /// From the group's start to the end of the section's data.
    pub bytes: &'a [u8],
}

/// The three rows of a key take at most this many bytes, and the last is read as sixteen.
type KeyBytes = [u8; 48];

impl<'a> Group<'a> {
    /// Takes the group at the start of `data`, and moves `data` past it.
    #[inline(always)]
    pub(crate) fn take(data: &mut &'a [u8]) -> Option<Self> {
        let bytes = *data;
        let (header, after) = bytes.split_first_chunk()?;
        let group = Self { header, ranges: after.first_chunk()?, bytes };
        let length = usize::from(group.header().bytes);
        if length < size_of::<GroupHeader>() {
            return None;
        }
        *data = bytes.get(length..)?;
        Some(group)
    }

    #[inline(always)]
    pub(crate) fn header(self) -> &'a GroupHeader {
        bytemuck::cast_ref(self.header)
    }

    #[inline(always)]
    pub(crate) fn placements(self) -> Option<&'a [Placement]> {
        let bytes = self.bytes.get(self.header().placements.into()..self.header().keys.into())?;
        Some(bytemuck::cast_slice(bytes.as_chunks::<4>().0))
    }

    /// The header's [`rows`](GroupHeader::rows). Loading each byte alone is faster than taking
    /// apart a copy of the array.
    #[inline(always)]
    fn rows(self) -> [RowLayout; 3] {
        self.header().rows.each_ref().map(|&row| row)
    }

    #[inline(always)]
    pub(crate) fn key_bytes(self) -> usize {
        let [x, y, z] = self.rows();
        x.bytes() + y.bytes() + z.bytes()
    }

    /// The first three rows of ranges, each with a number per track. Spare lanes are cleared, since
    /// the bytes there could be subnormal numbers, which are slow.
    #[inline(always)]
    pub(crate) fn ranges<L: Lanes>(self) -> Option<[L; 3]> {
        static ONES_THEN_ZEROS: [[u32; LANES]; 2] = [[u32::MAX; LANES], [0; LANES]];

        let lanes = usize::from(self.header().lanes);
        let spare_lanes = LANES.checked_sub(lanes)?;
        let mask = *ONES_THEN_ZEROS.as_flattened().get(spare_lanes..)?.first_chunk()?;
        let row = |index: usize| {
            Some(bytemuck::cast(*self.ranges.get(4 * lanes * index..)?.first_chunk::<32>()?))
        };
        Some([L::load(row(0)?).and(mask), L::load(row(1)?).and(mask), L::load(row(2)?).and(mask)])
    }

    /// The keys around a time, and how far it is from the one to the other. Counting the mask's
    /// bits finds them without a search.
    #[inline(always)]
    fn keys_around(
        self,
        at: FramePosition<'_>,
        key_bytes: usize,
    ) -> Option<([&'a KeyBytes; 2], f32)> {
        let passed = self.header().key_mask & at.reached;
        let ahead = self.header().key_mask & !at.reached;
        let from = at.times.get((u64::BITS - 1).wrapping_sub(passed.leading_zeros()) as usize)?;
        let to = at.times.get(ahead.trailing_zeros() as usize)?;
        let earlier_keys = passed.count_ones().checked_sub(1)? as usize;
        let start = usize::from(self.header().keys) + earlier_keys * key_bytes;
        let both: &[u8; READ_AHEAD] = self.bytes.get(start..start + READ_AHEAD)?.first_chunk()?;
        let keys = [both.first_chunk()?, both.get(key_bytes..)?.first_chunk()?];
        Some((keys, progress(*from, *to, at.time)))
    }

    #[inline(always)]
    pub(crate) fn scalars<L: Lanes>(self, at: FramePosition<'_>) -> Option<L> {
        let row = self.header().rows[0];
        let ([from, to], progress) = self.keys_around(at, row.bytes())?;
        let [least, step, _] = self.ranges::<L>()?;
        let from = L::unpack(from.first_chunk()?, row.bits_per_number());
        let to = L::unpack(to.first_chunk()?, row.bits_per_number());
        Some((to - from).fused(L::splat(progress), from).fused(step, least))
    }

    #[inline(always)]
    pub(crate) fn rotations<L: Lanes>(self, at: FramePosition<'_>) -> Option<[L; 4]> {
        let (keys, progress) = self.keys_around(at, self.key_bytes())?;
        let [x_row, y_row, z_row] = self.rows();
        let [x_range, y_range, z_range] = self.ranges()?;
        let [x0, x1] = coordinates::<L>(keys, 0, x_row, x_range)?;
        let [y0, y1] = coordinates::<L>(keys, x_row.bytes(), y_row, y_range)?;
        let [z0, z1] = coordinates::<L>(keys, x_row.bytes() + y_row.bytes(), z_row, z_range)?;
        Some(interpolate([x0, y0, z0], [x1, y1, z1], progress))
    }
}

/// How far a time is between two others. At a jump, where 0 is divided by 0, it has arrived.
#[inline(always)]
pub(crate) fn progress(from: f32, to: f32, time: f32) -> f32 {
    let progress = (time - from) / (to - from);
    if progress < 1.0 { progress } else { 1.0 }
}

/// One coordinate of both keys. A range is the step as an `f32`, and its low half the least value.
#[inline(always)]
fn coordinates<L: Lanes>(
    [from, to]: [&KeyBytes; 2],
    start: usize,
    row: RowLayout,
    step: L,
) -> Option<[L; 2]> {
    let least = step.low_halves() * L::splat(RANGE_UNIT);
    let bits = row.bits_per_number();
    let from = L::unpack(from.get(start..)?.first_chunk()?, bits);
    let to = L::unpack(to.get(start..)?.first_chunk()?, bits);
    Some([from.fused(step, least), to.fused(step, least)])
}

/// Blends two rotations linearly, the short way, and normalises the result.
///
/// Each is given by its stereographic coordinates p, and is (2p, 1 − p·p) / (1 + p·p). Each key is
/// multiplied by the other's denominator instead of divided by its own, since normalising removes
/// any common factor.
#[inline(always)]
fn interpolate<L: Lanes>(from: [L; 3], to: [L; 3], progress: f32) -> [L; 4] {
    let (from_squared, to_squared) = (dot3(from, from), dot3(to, to));
    let (half, minus_half) = (L::splat(0.5), L::splat(-0.5));
    let (from_w, to_w) = (from_squared.fused(minus_half, half), to_squared.fused(minus_half, half));
    let (from_share, to_share) = (L::splat(1.0 - progress), L::splat(progress));
    let from_factor = to_squared.fused(from_share, from_share);
    let to_factor = from_squared
        .fused(to_share, to_share)
        .flipped_by_sign_of(from_w.fused(to_w, dot3(from, to)));

    let [to_x, to_y, to_z, to_w] = scaled([to[0], to[1], to[2], to_w], to_factor);
    let [x, y, z] = [
        from[0].fused(from_factor, to_x),
        from[1].fused(from_factor, to_y),
        from[2].fused(from_factor, to_z),
    ];
    let w = from_w.fused(from_factor, to_w);
    scaled([x, y, z, w], L::splat(1.0) / L::squared_lengths([x, y, z, w]).sqrt())
}

#[inline(always)]
fn dot3<L: Lanes>([a, b, c]: [L; 3], [x, y, z]: [L; 3]) -> L {
    c.fused(z, b.fused(y, a * x))
}
