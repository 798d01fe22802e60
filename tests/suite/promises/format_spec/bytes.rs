//! Numbers, spans, strings and the table of sections.

use rigbake::glam::Mat4;

/// The bytes of each element.
pub(super) type Array<'b> = Vec<&'b [u8]>;

pub(super) fn number(bytes: &[u8], at: usize, size: usize) -> u64 {
    bytes[at..at + size].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

pub(super) fn u16_at(bytes: &[u8], at: usize) -> usize {
    number(bytes, at, 2) as usize
}

pub(super) fn u32_at(bytes: &[u8], at: usize) -> usize {
    number(bytes, at, 4) as usize
}

pub(super) fn floats<const N: usize>(bytes: &[u8], at: usize) -> [f32; N] {
    std::array::from_fn(|index| f32::from_bits(number(bytes, at + 4 * index, 4) as u32))
}

pub(super) fn matrix(bytes: &[u8]) -> Mat4 {
    Mat4::from_cols_array(&floats(bytes, 0))
}

pub(super) fn span<'t, T>(record: &[u8], at: usize, items: &'t [T]) -> &'t [T] {
    &items[u32_at(record, at)..u32_at(record, at + 4)]
}

pub(super) fn string(record: &[u8], at: usize, text: &[&[u8]]) -> String {
    String::from_utf8(span(record, at, text).concat()).unwrap()
}

pub(super) fn float(bytes: &[u8], at: usize) -> f32 {
    floats::<1>(bytes, at)[0]
}

/// A `u32` position, unless it is the one that means none.
pub(super) fn position(bytes: &[u8], at: usize) -> Option<usize> {
    let position = u32_at(bytes, at);
    (position != 0xFFFF_FFFF).then_some(position)
}

/// A section's leading facts, and its arrays given the size of each one's elements.
pub(super) fn section<const N: usize>(
    blob: &[u8],
    (kind, version): (usize, usize),
    facts: usize,
    sizes: [usize; N],
) -> Option<(&[u8], [Array<'_>; N])> {
    let mut entries = blob[32..].chunks(16).take(u32_at(blob, 20));
    let entry = entries.find(|entry| (u32_at(entry, 0), u16_at(entry, 4)) == (kind, version))?;
    let is_required = kind <= 3;
    assert_eq!(u16_at(entry, 6), usize::from(is_required));
    assert_eq!(u32_at(entry, 8) % 16, 0);
    let root = u32_at(entry, 8) + u32_at(entry, 12) - facts - 8 * N;
    let array = |index: usize| {
        let at = root + facts + 8 * index;
        let start = at.wrapping_add_signed(u32_at(blob, at) as i32 as isize);
        blob[start..].chunks(sizes[index]).take(u32_at(blob, at + 4)).collect()
    };
    Some((&blob[root..], std::array::from_fn(array)))
}

/// The arrays of a section without facts. They are empty if the blob lacks the section.
pub(super) fn arrays<const N: usize>(
    blob: &[u8],
    kind_and_version: (usize, usize),
    sizes: [usize; N],
) -> [Array<'_>; N] {
    section(blob, kind_and_version, 0, sizes).map_or([const { Vec::new() }; N], |found| found.1)
}
