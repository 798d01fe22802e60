//! Numbers as exporters spell them.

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
    let (mut rest, mut has_point) = (text, None);
    loop {
        // Runs of short decimals never make the list grow, so they stay within the limit.
        rest = decimals::push_run(rest, &mut numbers, |number| number);
        let Some(start) = rest.iter().position(|&byte| byte > b' ') else { break };
        if numbers.len() > most {
            break;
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
                let ends = |&at: &usize| {
                    rest[at].is_ascii_whitespace()
                        || rest[at..].starts_with(NO_BREAK_SPACE.as_bytes())
                };
                let token = &rest[..(0..rest.len()).find(ends).unwrap_or(rest.len())];
                let has_point = *has_point.get_or_insert_with(|| text.contains(&b'.'));
                (unusual(document, element, token, has_point)?, token.len())
            }
        };
        if numbers.len() == numbers.capacity() {
            // Doubling alone would take nearly twice the memory that the limit allows.
            numbers.reserve_exact(numbers.len().min(most + 1 - numbers.len()));
        }
        numbers.push(number);
        rest = &rest[length..];
    }
    // Blanks cost time too, if many channels share them.
    document.count_values(numbers.len().max(text.len() / 64), element)?;
    Ok(numbers)
}

/// The numbers in an element's text, with NaN for each word that is no finite number.
pub(crate) fn lenient<'a>(document: &Document<'a>, element: XmlNode<'a>) -> Vec<f32> {
    let text = document.content(element);
    let mut numbers = Vec::with_capacity((text.len() / BYTES_PER_NUMBER).max(LEAST_ROOM));
    let mut rest = text;
    loop {
        rest = decimals::push_run(rest, &mut numbers, |number| number as f32).trim_ascii_start();
        if rest.is_empty() {
            return numbers;
        }
        let length = match fast_float2::parse_partial(rest).ok() {
            Some((number, length)) if rest.get(length).is_none_or(u8::is_ascii_whitespace) => {
                numbers.push(if is_storable(number) { number as f32 } else { f32::NAN });
                length
            }
            _ => {
                let length = rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
                for word in String::from_utf8_lossy(&rest[..length]).split_whitespace() {
                    let number = fast_float2::parse(word.replace(',', "."))
                        .ok()
                        .filter(|number: &f32| number.is_finite());
                    if number.is_some() && word.contains(',') {
                        warn_of_comma(document, element, word);
                    }
                    numbers.push(number.unwrap_or(f32::NAN));
                }
                length
            }
        };
        rest = &rest[length..];
    }
}

fn warn_of_comma(document: &Document<'_>, element: XmlNode<'_>, number: &str) {
    document.warn(Code::DecimalComma, element, || {
        format!("the comma in {} was read as a decimal point", quoted(number))
    });
}

fn is_storable(number: f64) -> bool {
    (number as f32).is_finite()
}

#[cold]
fn unusual(
    document: &Document<'_>,
    element: XmlNode<'_>,
    token: &[u8],
    list_has_point: bool,
) -> Result<f64, Finding> {
    let written = String::from_utf8_lossy(token);
    let written = written.trim_matches(|c: char| c.is_control() || c.is_whitespace());
    let fault = |code, cause: &str| {
        Finding::new(
            code,
            place_of(document, element, token),
            format!("{} {cause}", quoted(written)),
        )
    };
    let lower = written.to_ascii_lowercase();
    // Microsoft's C library prints 1.#IND, 1.#INF and -nan(ind).
    if lower.contains(".#")
        || lower.contains(",#")
        || lower.trim_start_matches(['-', '+']).starts_with("nan")
    {
        return Err(fault(Code::NotFinite, "is not a finite number"));
    }
    let is_numeric = written.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,eE".contains(&byte));
    if let Some((whole, fraction)) = written.split_once(',').filter(|_| is_numeric) {
        let digits = whole.trim_start_matches(['-', '+']);
        let could_be_thousands =
            (1..=3).contains(&digits.len()) && !digits.starts_with('0') && fraction.len() == 3;
        let is_decimal = fraction.starts_with(|c: char| c.is_ascii_digit())
            && !(fraction.contains(',')
                || written.contains('.')
                || (list_has_point && could_be_thousands));
        if !is_decimal {
            let cause = "is ambiguous: a comma could be a decimal mark, group thousands or separate numbers";
            return Err(fault(Code::AmbiguousNumber, cause));
        }
        warn_of_comma(document, element, written);
    }
    match fast_float2::parse::<f64, _>(written.replace(',', ".")) {
        Ok(number) if is_storable(number) => Ok(number),
        Ok(_) => Err(fault(Code::NotFinite, "is not a finite 32-bit number")),
        Err(_) => Err(fault(Code::BadNumber, "is not a number")),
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
