//! Numbers as exporters spell them.
//!
//! Every list is read by [`push_numbers`]. Its callers differ only in what a wrong word costs.

use std::cell::LazyCell;
use std::convert::Infallible;

use super::document::{Document, XmlNode};
use super::text::decimals;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Place};

/// What blanks become in text that was copied from a web page.
pub(crate) const NO_BREAK_SPACE: &str = "\u{a0}";

/// Few arrays of a mesh are denser than this, so few have to grow.
const BYTES_PER_NUMBER: usize = 6;
/// A list starts with room for a matrix, however short its text is.
const LEAST_ROOM: usize = 16;

pub(crate) fn warn_of_no_break_space(document: &Document<'_>, element: XmlNode<'_>) {
    document.warn(Code::RepairedXml, element, || "a no-break space was read as a blank".into());
}

/// The numbers in an element's text. Each is finite as an f32.
pub(crate) fn of_element<'a>(
    document: &Document<'a>,
    element: XmlNode<'a>,
) -> Result<Vec<f64>, Finding> {
    if let Some(inner) = element.first_element_child() {
        return Err(document.error(Code::BadNumber, inner, "an element stands among numbers"));
    }
    of_text(document, element, document.content(element))
}

/// The single number in an attribute, if the attribute is there.
pub(crate) fn of_attribute(
    document: &Document<'_>,
    element: XmlNode<'_>,
    name: &str,
) -> Result<Option<f64>, Finding> {
    let Some(text) = element.attribute(name) else { return Ok(None) };
    // Most are counts and strides, which need no list.
    if let Ok(number) = text.parse::<u16>() {
        document.count_values(1, element)?;
        return Ok(Some(number.into()));
    }
    match of_text(document, element, text.as_bytes())?[..] {
        [number] => Ok(Some(number)),
        _ => Err(document.error(
            Code::BadNumber,
            element,
            format!("{name}={} is not one number", quoted(text)),
        )),
    }
}

fn of_text(
    document: &Document<'_>,
    element: XmlNode<'_>,
    text: &[u8],
) -> Result<Vec<f64>, Finding> {
    let most = document.values_left();
    if text.len() / 2 > most {
        // Counting is far quicker than storing, if a refusal is all that would come of it.
        let starts = |(blank, next): &(&u8, &u8)| (**blank <= b' ') & (**next > b' ');
        let words = text.iter().zip(&text[1..]).filter(starts).count();
        if words > most {
            document.count_values(words, element)?;
        }
    }
    let mut numbers = Vec::with_capacity((text.len() / 8).clamp(LEAST_ROOM, 1 << 16).min(most + 1));
    push_numbers(
        document,
        element,
        text,
        &mut numbers,
        most,
        |number| number,
        |word, fault| {
            let message = format!("{} {}", quoted(word), fault.cause);
            Err(Finding::new(fault.code, place_of(document, element, word.as_bytes()), message))
        },
    )?;
    // Blanks cost time too, if many channels share them.
    document.count_values(numbers.len().max(text.len() / 64), element)?;
    Ok(numbers)
}

/// The numbers in an element's text, with NaN for each word that [`of_element`] would refuse.
pub(crate) fn lenient<'a>(document: &Document<'a>, element: XmlNode<'a>) -> Vec<f32> {
    let text = document.content(element);
    let mut numbers = Vec::with_capacity((text.len() / BYTES_PER_NUMBER).max(LEAST_ROOM));
    let narrow = |number| number as f32;
    let spoil = |word: &str, fault: Fault| {
        if fault.code == Code::AmbiguousNumber {
            document
                .warn(Code::DecimalComma, element, || format!("{} {}", quoted(word), fault.cause));
        }
        Ok::<_, Infallible>(f64::NAN)
    };
    let Ok(()) = push_numbers(document, element, text, &mut numbers, text.len(), narrow, spoil);
    numbers
}

/// Why a word is no number.
struct Fault {
    code: Code,
    cause: &'static str,
}

/// Appends the numbers in a text, and stops once the list has more than `most`.
/// `on_fault` gives the number that stands for a wrong word, or ends the reading.
fn push_numbers<T, E>(
    document: &Document<'_>,
    element: XmlNode<'_>,
    text: &[u8],
    numbers: &mut Vec<T>,
    most: usize,
    convert: impl Fn(f64) -> T + Copy,
    on_fault: impl Fn(&str, Fault) -> Result<f64, E>,
) -> Result<(), E> {
    let has_point =
        LazyCell::new(|| text.windows(2).any(|pair| matches!(pair, [b'.', b'0'..=b'9'])));
    let mut rest = text;
    loop {
        // Runs of short decimals never make the list grow, so they stay within the limit.
        rest = decimals::push_run(rest, numbers, convert);
        let Some(start) = rest.iter().position(|&byte| byte > b' ') else { return Ok(()) };
        if numbers.len() > most {
            return Ok(());
        }
        rest = &rest[start..];
        let (number, length) = match fast_float2::parse_partial(rest).ok() {
            Some((number, length))
                if is_storable(number) && rest.get(length).is_none_or(u8::is_ascii_whitespace) =>
            {
                (number, length)
            }
            _ if rest.starts_with(NO_BREAK_SPACE.as_bytes()) => {
                warn_of_no_break_space(document, element);
                rest = &rest[NO_BREAK_SPACE.len()..];
                continue;
            }
            _ => {
                let length = word_length(rest);
                let word = String::from_utf8_lossy(&rest[..length]);
                let word = word.trim_matches(|c: char| c.is_control() || c.is_whitespace());
                let number = unusual(document, element, word, *has_point);
                (number.or_else(|fault| on_fault(word, fault))?, length)
            }
        };
        if numbers.len() == numbers.capacity() {
            // Doubling alone would take nearly twice the memory that the limit allows.
            numbers.reserve_exact(numbers.len().min(most + 1 - numbers.len()));
        }
        numbers.push(convert(number));
        rest = &rest[length..];
    }
}

fn word_length(text: &[u8]) -> usize {
    let is_blank = |&at: &usize| {
        text[at].is_ascii_whitespace() || text[at..].starts_with(NO_BREAK_SPACE.as_bytes())
    };
    (0..text.len()).find(is_blank).unwrap_or(text.len())
}

fn is_storable(number: f64) -> bool {
    (number as f32).is_finite()
}

/// Reads a word with a decimal comma, or says what is wrong with it.
#[cold]
fn unusual(
    document: &Document<'_>,
    element: XmlNode<'_>,
    word: &str,
    list_has_point: bool,
) -> Result<f64, Fault> {
    let lower = word.to_ascii_lowercase();
    // Microsoft's C library prints 1.#IND, 1.#INF and -nan(ind).
    if lower.contains(".#")
        || lower.contains(",#")
        || lower.trim_start_matches(['-', '+']).starts_with("nan")
    {
        return Err(Fault { code: Code::NotFinite, cause: "is not a finite number" });
    }
    let is_numeric = word.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,eE".contains(&byte));
    if is_numeric && let Some((whole, fraction)) = word.split_once(',') {
        let digits = whole.trim_start_matches(['-', '+']);
        let could_be_thousands =
            (1..=3).contains(&digits.len()) && !digits.starts_with('0') && fraction.len() == 3;
        let is_decimal = fraction.starts_with(|c: char| c.is_ascii_digit())
            && !(fraction.contains(',')
                || word.contains('.')
                || (list_has_point && could_be_thousands));
        if !is_decimal {
            let cause = "is ambiguous: a comma could be a decimal mark, group thousands or separate numbers";
            return Err(Fault { code: Code::AmbiguousNumber, cause });
        }
        document.warn(Code::DecimalComma, element, || {
            format!("the comma in {} was read as a decimal point", quoted(word))
        });
    }
    match fast_float2::parse::<f64, _>(word.replace(',', ".")) {
        Ok(number) if is_storable(number) => Ok(number),
        Ok(_) => Err(Fault { code: Code::NotFinite, cause: "is not a finite 32-bit number" }),
        Err(_) => Err(Fault { code: Code::BadNumber, cause: "is not a number" }),
    }
}

/// The token's own place, or its element's if references or comments changed its spelling.
fn place_of(document: &Document<'_>, element: XmlNode<'_>, token: &[u8]) -> Place {
    let start = document.place(element)?;
    let tail = &document.text[start..];
    let inside = &tail[..memchr::memmem::find(tail, b"</").unwrap_or(0)];
    let is_whole = |&at: &usize| {
        inside[..at].last().is_some_and(|byte| *byte <= b' ' || b">\"'".contains(byte))
    };
    Some(start + memchr::memmem::find_iter(inside, token).find(is_whole).unwrap_or(0))
}
