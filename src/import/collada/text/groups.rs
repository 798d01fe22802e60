//! Works on eight characters at once.
//!
//! A group is eight bytes of text in one little-endian `u64`, so its first character is its lowest
//! byte. Masks and multiplications then do the work of a loop over the characters, with no branch
//! that depends on how many there are.

/// How many characters a group has.
pub(crate) const GROUP: usize = 8;

/// The top bit of each byte, which is where tests of a group leave their answers.
pub(crate) const TOP_BITS: u64 = every_byte(0x80);

pub(crate) const fn every_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; GROUP])
}

/// The group that starts at an offset, which must leave room for it.
#[inline(always)]
pub(crate) fn group_at(text: &[u8], start: usize) -> u64 {
    u64::from_le_bytes(*text[start..].first_chunk().expect("the text has room for a group"))
}

/// Turns each digit of a group into its value. Any other character comes out above 9.
#[inline(always)]
pub(crate) fn digit_values(group: u64) -> u64 {
    group ^ every_byte(b'0')
}

/// Whether no byte is above 9.
#[inline(always)]
pub(crate) fn are_digits(values: u64) -> bool {
    /// Adding this carries a byte above 9 into its top bit.
    const PAST_NINE: u64 = every_byte(0x80 - 10);
    (values | values.wrapping_add(PAST_NINE)) & TOP_BITS == 0
}

/// The number that eight digit values spell.
///
/// Neighbours are joined three times: digits into pairs, pairs into fours, and fours into the
/// whole. Each multiplication adds the earlier neighbour, scaled, to the later one.
#[inline(always)]
pub(crate) fn number_of(values: u64) -> u32 {
    let pairs = (values.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}
