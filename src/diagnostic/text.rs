//! Keeps text from a file from acting on a terminal or on Cargo's line protocol.

use std::borrow::Borrow;
use std::fmt::Write;
use std::path::Path;

/// The text with every control, line-breaking and reordering character spelled as an escape.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_printable(c) {
            safe.push(c);
        } else {
            let _ = write!(safe, "{}", c.escape_default());
        }
    }
    safe
}

pub(crate) fn is_printable(c: char) -> bool {
    let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    !(c.is_control() || reorders || matches!(c, '\u{fffe}' | '\u{ffff}'))
}

pub(crate) fn printable_path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// A name or token for a message: in quotes, and cut if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// `1 joint`, `2 joints`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("sh") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// The first few names, for a message.
pub(crate) fn listed(names: &[&str]) -> String {
    if names.is_empty() { "none".into() } else { first_few(names, 12) }
}

/// `a, b and 3 more`.
pub(crate) fn first_few(names: &[impl Borrow<str>], count: usize) -> String {
    match names.split_at_checked(count) {
        Some((shown, more @ [_, ..])) => format!("{} and {} more", shown.join(", "), more.len()),
        _ => names.join(", "),
    }
}
