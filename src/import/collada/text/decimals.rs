//! Reads runs of the short decimals that exporters write, such as `-12.345678`.
//!
//! A short decimal has an optional minus sign, one to seven digits, and perhaps a point with up to
//! eight more. In units of 10⁻⁸ it is a whole number that an f64 holds exactly, so one division
//! rounds it correctly. Any other spelling ends the run, and is left to a general parser.
//!
//! Each word's length is found before its digits are read. The next word then need not wait for
//! this one's value, and the processor works on several at once.
//!
//! With `fast_float2` alone, a whole run of `--meshes --no-clips` on real files takes 1.26 times
//! as long. That is the reason for this module, and for [`groups`](super::groups).

use super::groups::{GROUP, TOP_BITS, are_digits, digit_values, every_byte, group_at, number_of};

const MOST_WHOLE_DIGITS: usize = 7;
/// How many units of the last possible digit make 1.
const UNITS: u64 = 100_000_000;
/// How many bytes are looked at for one word: the longest short decimal, and the blank after it.
const WINDOW: usize = "-".len() + MOST_WHOLE_DIGITS + ".".len() + GROUP + " ".len();

/// Appends the short decimals at the start of a text, as far as the list has room without growing.
/// Returns the text from the first word that was not read.
#[inline(always)]
pub(crate) fn push_run<'t, T>(
    text: &'t [u8],
    list: &mut Vec<T>,
    convert: impl Fn(f64) -> T + Copy,
) -> &'t [u8] {
    let rest = push_while_window_fits(text, list, convert);
    if rest.is_empty() || rest.len() >= WINDOW {
        return rest;
    }
    // Blanks give the last words a whole window too.
    let mut padded = [b' '; 2 * WINDOW];
    padded[..rest.len()].copy_from_slice(rest);
    let padded = &padded[..rest.len() + WINDOW - 1];
    let read = padded.len() - push_while_window_fits(padded, list, convert).len();
    rest.get(read..).unwrap_or_default()
}

/// [`push_run`] for the words that have a whole window.
#[inline(never)]
fn push_while_window_fits<'t, T>(
    mut text: &'t [u8],
    list: &mut Vec<T>,
    convert: impl Fn(f64) -> T,
) -> &'t [u8] {
    while let Some(window) = text.first_chunk::<WINDOW>() {
        // Matrices are full of lone zeros and ones, in a pattern that the processor learns.
        if let [digit @ b'0'..=b'9', b' ', ..] = *window
            && list.len() < list.capacity()
        {
            list.push(convert(exact_f64((digit - b'0').into())));
            text = &text[2..];
            continue;
        }
        let length = word_length(window);
        if window[length] != b' ' {
            std::hint::cold_path();
            if !window[length].is_ascii_whitespace() {
                break;
            }
        }
        match short_decimal(window, length) {
            Some(number) if list.len() < list.capacity() => list.push(convert(number)),
            // A second blank in a row.
            None if length == 0 => {}
            _ => break,
        }
        text = &text[1..][length..];
    }
    text
}

/// The place of the first blank or control character, or 16 if there is none before that. A byte
/// outside ASCII may count as one too.
#[inline(always)]
fn word_length(window: &[u8; WINDOW]) -> usize {
    // A byte that is too small borrows, which sets its top bit and can only disturb later bytes.
    let blanks = |start| group_at(window, start).wrapping_sub(every_byte(b' ' + 1)) & TOP_BITS;
    let both = u128::from(blanks(0)) | u128::from(blanks(GROUP)) << u64::BITS;
    both.trailing_zeros() as usize / 8
}

/// The value of the word in the first `length` bytes, if it is a short decimal.
#[inline(always)]
fn short_decimal(window: &[u8; WINDOW], length: usize) -> Option<f64> {
    /// Which bytes after the point are the word's, by the length of the point and the fraction.
    const FRACTION_MASKS: [u64; GROUP + 2] = [
        0,
        0,
        0xFF,
        0xFFFF,
        0xFF_FFFF,
        0xFFFF_FFFF,
        0xFF_FFFF_FFFF,
        0xFFFF_FFFF_FFFF,
        0xFF_FFFF_FFFF_FFFF,
        0xFFFF_FFFF_FFFF_FFFF,
    ];
    /// By the length of the sign. Signs are too random for a branch.
    const DIVISORS: [f64; 2] = [UNITS as f64, -(UNITS as f64)];

    let sign_length = usize::from(window[0] == b'-');
    let unsigned = &window[sign_length..];
    let digit = |at: usize| char::from(unsigned[at]).to_digit(10).map(u64::from);
    let mut whole = digit(0)?;
    let mut point = 1;
    while point < MOST_WHOLE_DIGITS
        && let Some(digit) = digit(point)
    {
        whole = whole * 10 + digit;
        point += 1;
    }

    let tail_length = length - sign_length - point;
    let longest_tail = if unsigned[point] == b'.' { 1 + GROUP } else { 0 };
    if tail_length > longest_tail {
        return None;
    }
    let fraction = digit_values(group_at(unsigned, point + 1)) & FRACTION_MASKS[tail_length];
    let units = whole * UNITS + u64::from(number_of(fraction));
    are_digits(fraction).then_some(exact_f64(units) / DIVISORS[sign_length])
}

/// Converts a number below 2⁵² by writing it into the last bits of 2⁵². The x86 instruction for
/// `as` merges into its register, which makes each number wait for the previous one's division.
#[inline(always)]
fn exact_f64(number: u64) -> f64 {
    const BIAS: f64 = (1_u64 << 52) as f64;
    f64::from_bits(BIAS.to_bits() + number) - BIAS
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The bits of the numbers in the run that a text starts with, and what follows them.
    fn run(text: &[u8]) -> (Vec<u64>, &[u8]) {
        let mut bits = Vec::with_capacity(text.len());
        let rest = push_run(text, &mut bits, f64::to_bits);
        (bits, rest)
    }

    fn standard(text: &[u8]) -> Vec<u64> {
        let words = str::from_utf8(text).unwrap().split_ascii_whitespace();
        words.map(|word| word.parse::<f64>().unwrap().to_bits()).collect()
    }

    /// Whatever is read must be whole words, with the standard library's values.
    fn assert_agrees(text: &[u8]) {
        let (bits, rest) = run(text);
        let read = &text[..text.len() - rest.len()];
        assert_eq!(bits, standard(read), "{}", text.escape_ascii());
        assert!(rest.is_empty() || read.last().is_none_or(u8::is_ascii_whitespace));
    }

    #[test]
    fn every_short_text_agrees_with_the_standard_library() {
        const ALPHABET: &[u8] = b"07-.e \n";
        for length in 0..=6 {
            for code in 0..ALPHABET.len().pow(length) {
                let letter = |place| ALPHABET[code / ALPHABET.len().pow(place) % ALPHABET.len()];
                assert_agrees(&(0..length).map(letter).collect::<Vec<_>>());
            }
        }
    }

    #[test]
    fn any_byte_in_any_place_is_read_rightly_or_not_at_all() {
        for word in ["0", "-0.5", "12.12345678", "-9999999.9999999", "-9999999.99999999"] {
            for place in 0..=word.len() {
                for byte in 0..=u8::MAX {
                    let mut text = format!("{word} 1 2 3 4 5 6 7 8 9").into_bytes();
                    text[place] = byte;
                    assert_agrees(&text);
                    assert_agrees(&text[..=word.len()]);
                }
            }
        }
    }

    #[test]
    fn a_full_list_ends_the_run() {
        let mut list = Vec::with_capacity(2);
        assert_eq!(push_run(b"1 2 3 4", &mut list, |number| number), b"3 4");
        assert_eq!(list, [1.0, 2.0]);
    }

    proptest! {
        #[test]
        fn short_decimals_are_all_read(
            text in r"([ \t\r\n]{1,3}(-?[0-9]{1,6}|[0-9]{7})(\.[0-9]{0,8})?){0,200}"
        ) {
            prop_assert_eq!(run(text.as_bytes()), (standard(text.as_bytes()), &[][..]));
        }

        #[test]
        fn other_spellings_are_read_rightly_or_not_at_all(
            words in prop::collection::vec(r"[-+]?[0-9]{0,10}[.,]?[0-9]{0,12}(e-?[0-9])?", 100)
        ) {
            words.iter().for_each(|word| assert_agrees(word.as_bytes()));
        }
    }
}
