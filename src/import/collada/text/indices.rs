//! Reads long lists of whole numbers, a block of text at a time.
//!
//! A parser that finds the end of a number by reading its digits cannot start on the next number
//! until then, and the processor guesses many lengths wrong. So the blanks of a whole block are
//! found first, as the bits of one integer. Each word's place and length then come from counting
//! bits. A block with anything but blanks and short numbers is read word by word.
//!
//! With `str::parse` alone, a whole run of `--meshes --no-clips` on real files takes 1.17 times the
//! instructions, and 1.07 times as long. That is the reason for this module.

use super::groups::{GROUP, digit_values, group_at, number_of};

/// Stands for an index that is negative, too large or no number.
const BAD_INDEX: u32 = u32::MAX;

/// How many bytes are searched for blanks at once: one for each bit of a `u64`.
const BLOCK: usize = u64::BITS as usize;
/// A block, and room for a group that starts at its end.
const WINDOW: usize = BLOCK + GROUP;
/// Few lists are denser than this, so few have to grow.
const BYTES_PER_INDEX: usize = 3;

/// Appends the whole numbers in a text.
pub(crate) fn push_indices(mut text: &[u8], indices: &mut Vec<u32>) {
    indices.reserve(text.len() / BYTES_PER_INDEX);
    let mut padded: [u8; WINDOW];
    while !text.is_empty() {
        let window = match text.first_chunk() {
            Some(window) => window,
            None => {
                padded = [b' '; WINDOW];
                padded[..text.len()].copy_from_slice(text);
                &padded
            }
        };
        let read = push_block(window, indices).unwrap_or_else(|| push_words(text, indices));
        text = text.get(read..).unwrap_or_default();
    }
}

/// Any spelling of an index: `+3` and `3.0` are 3.
pub(crate) fn parse_index(word: &str) -> u32 {
    word.parse().unwrap_or_else(|_| match word.parse::<f64>() {
        Ok(number) if number >= 0.0 && number.fract() == 0.0 => number as u32,
        _ => BAD_INDEX,
    })
}

/// Control characters count as blanks.
fn is_blank(byte: u8) -> bool {
    byte <= b' '
}

/// Appends the words that end in a block, if it has only blanks and numbers that fit in a group.
/// Returns how many bytes were read, so that a word that runs past the block starts the next one.
#[inline(always)]
fn push_block(window: &[u8; WINDOW], indices: &mut Vec<u32>) -> Option<usize> {
    let is_plain = |byte: u8| is_blank(byte) | byte.is_ascii_digit();
    let blanks = blank_bits(window);
    if !window[..BLOCK].iter().fold(true, |all, &byte| all & is_plain(byte))
        || has_run_past_group(!blanks)
    {
        return None;
    }
    // A block never starts inside a word, so its first byte counts as following a blank.
    let follows_blank = blanks << 1 | 1;
    let mut starts = !blanks & follows_blank;
    let mut ends = blanks & !follows_blank;
    indices.extend((0..ends.count_ones()).map(move |_| {
        let start = take_lowest_bit(&mut starts);
        let length = take_lowest_bit(&mut ends) - start;
        // The shift drops what follows the word, and puts zeros before it.
        number_of(digit_values(group_at(window, start)) << (8 * (GROUP - length)))
    }));
    Some(BLOCK - blanks.leading_zeros() as usize)
}

/// Appends the words that start in the first block of a text. Returns how many bytes were read.
#[cold]
fn push_words(text: &[u8], indices: &mut Vec<u32>) -> usize {
    let end = (BLOCK..text.len()).find(|&at| is_blank(text[at])).unwrap_or(text.len());
    for word in text[..end].split(|&byte| is_blank(byte)) {
        // Unicode has more blanks, such as the no-break space.
        indices.extend(String::from_utf8_lossy(word).split_whitespace().map(parse_index));
    }
    end
}

/// Sets bit n if byte n of the block is a blank.
///
/// The compiler turns the comparisons into vector instructions, which give a byte of 0 or 1 each.
/// One multiplication then gathers eight such bytes into the top byte of the product.
#[inline(always)]
fn blank_bits(window: &[u8; WINDOW]) -> u64 {
    const GATHER: u64 = 0x0102_0408_1020_4080;
    const TOP_BYTE: u64 = 0xFF << 56;

    let flags: [u8; BLOCK] = std::array::from_fn(|at| is_blank(window[at]).into());
    let groups = flags.as_chunks().0.iter().map(|&group| u64::from_le_bytes(group));
    groups.fold(0, |bits, group| bits >> 8 | group.wrapping_mul(GATHER) & TOP_BYTE)
}

/// Whether more set bits stand in a row than a group has characters.
fn has_run_past_group(bits: u64) -> bool {
    let twos = bits & bits >> 1;
    let fours = twos & twos >> 2;
    let eights = fours & fours >> 4;
    eights & eights >> 1 != 0
}

/// Clears the lowest set bit, and returns its place.
#[inline(always)]
fn take_lowest_bit(bits: &mut u64) -> usize {
    let place = bits.trailing_zeros() as usize;
    *bits &= *bits - 1;
    place
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> Vec<u32> {
        let mut indices = Vec::new();
        push_indices(text.as_bytes(), &mut indices);
        indices
    }

    #[test]
    fn unusual_spellings_are_read_at_any_place_in_a_block() {
        let long = "0".repeat(2 * BLOCK) + "5";
        let words = format!("+3 4.0 1e2 -0 -1 2.5 x 4294967296 7\u{a0}8\u{1}9 123456789 {long} 6");
        let bad = BAD_INDEX;
        for blanks in 0..=2 * BLOCK {
            assert_eq!(
                read(&(" ".repeat(blanks) + &words)),
                [3, 4, 100, 0, bad, bad, bad, bad, 7, 8, 9, 123_456_789, 5, 6]
            );
        }
    }

    proptest! {
        #[test]
        fn lists_agree_with_the_standard_library(
            text in r"([0-9]{1,8}[ \t\r\n]{1,3}){0,60}[0-9]{0,9}( [0-9]{1,4}){0,60}"
        ) {
            let standard = text.split_whitespace().map(|word| word.parse::<u32>().unwrap());
            prop_assert_eq!(read(&text), standard.collect::<Vec<_>>());
        }
    }
}
