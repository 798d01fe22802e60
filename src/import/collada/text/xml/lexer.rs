//! Splits text into markup and character data, and jumps over whole elements.

use std::ops::Range;

use memchr::{memchr, memmem};

use crate::diagnostic::{Code, Finding};
use crate::import::collada::text::groups::{GROUP, every_byte};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Text,
    CData,
    /// A comment or a processing instruction.
    Aside,
    Doctype,
    Start {
        name: &'a [u8],
        attributes: usize,
        is_empty: bool,
    },
    End {
        name: &'a [u8],
    },
}

pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    pub at: usize,
    /// How often an unclosed construct has sent a search to the end of the text.
    searches_to_end: usize,
}

/// Past this many searches to the end, a file is not repaired: that keeps the work linear.
const MOST_SEARCHES_TO_END: usize = 8;

/// A name without its namespace prefix.
pub(crate) fn local(name: &[u8]) -> &[u8] {
    name.iter().rposition(|&byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

#[inline]
fn name_at(text: &[u8]) -> &[u8] {
    let ends = |&byte: &u8| byte <= b' ' || matches!(byte, b'>' | b'/' | b'<');
    let letters = leading_letters(text);
    &text[..text[letters..].iter().position(ends).map_or(text.len(), |more| letters + more)]
}

/// The first letter settles most tags, without a call to compare the rest.
#[inline(always)]
fn has_name(tag: &[u8], name: &[u8]) -> bool {
    tag.first() == name.first() && tag.starts_with(name) && name_at(tag) == name
}

/// A length of text that holds only letters and the like, and so no markup. It may be less than
/// the whole run of them.
#[inline]
fn leading_letters(text: &[u8]) -> usize {
    /// This bit is set in letters and `_`, and clear in blanks, quotes and all of `<>/=`.
    const LETTER_BIT: u64 = every_byte(0x40);
    leading_bytes(text, |group| !group & LETTER_BIT)
}

/// How many bytes come before the first that `stops` leaves a bit in, a group at a time. What is
/// left after the last whole group is not looked at.
#[inline]
fn leading_bytes(text: &[u8], stops: impl Fn(u64) -> u64) -> usize {
    let mut length = 0;
    for &group in text.as_chunks::<GROUP>().0 {
        let stops = stops(u64::from_le_bytes(group));
        if stops != 0 {
            return length + stops.trailing_zeros() as usize / 8;
        }
        length += GROUP;
    }
    length
}

fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || byte >= 0x80
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, searches_to_end: 0 }
    }

    #[inline(always)]
    pub(crate) fn next(&mut self) -> Result<Option<(Token<'a>, Range<usize>)>, Finding> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let (token, length, what) = match rest {
            [] => return Ok(None),
            [b'<'] => (Token::Text, None, "a tag"),
            [b'<', b'/', tail @ ..] => {
                let end = tail.iter().position(|&byte| byte == b'>');
                (Token::End { name: name_at(tail) }, end.map(|at| at + 3), "a tag")
            }
            [b'<', b'?', ..] => (Token::Aside, through(rest, 2, b"?>"), "a processing instruction"),
            [b'<', b'!', b'-', b'-', ..] => (Token::Aside, through(rest, 4, b"-->"), "a comment"),
            [b'<', b'!', b'[', ..] => (Token::CData, through(rest, 3, b"]]>"), "a CDATA section"),
            [b'<', b'!', ..] => (Token::Doctype, doctype_length(rest), "a DOCTYPE"),
            [b'<', first, ..] if starts_name(*first) => match start_tag(rest) {
                Some((token, length)) => (token, Some(length), ""),
                None => (Token::Text, None, "a tag"),
            },
            [_, tail @ ..] => (Token::Text, Some(1 + memchr(b'<', tail).unwrap_or(tail.len())), ""),
        };
        let Some(length) = length else {
            let message = format!("the file is cut short: it ends inside {what} that starts here");
            return Err(Finding::new(Code::Truncated, Some(start), message));
        };
        self.at += length;
        Ok(Some((token, start..self.at)))
    }

    /// Moves past text that is only blanks, unless a comment or the like follows it, after which
    /// the same text may go on. Returns whether there was such text.
    #[inline]
    pub(crate) fn skip_indentation(&mut self) -> bool {
        let mut rest = &self.text[self.at..];
        while let Some((&blank, tail)) = rest.split_first()
            && blank.is_ascii_whitespace()
        {
            rest = &tail[leading_bytes(tail, |group| group ^ every_byte(blank))..];
        }
        let end = self.text.len() - rest.len();
        let is_indentation = match rest {
            [b'<', b'!' | b'?', ..] => false,
            [] | [b'<', ..] => end > self.at,
            _ => false,
        };
        if is_indentation {
            self.at = end;
        }
        is_indentation
    }

    /// Moves past the end tag with this name, if it comes next and holds nothing but the name.
    #[inline]
    pub(crate) fn take_plain_end_tag(&mut self, name: &[u8]) -> Option<Range<usize>> {
        let start = self.at;
        let after_name = self.text[start..].strip_prefix(b"</")?.strip_prefix(name)?;
        self.at = self.text.len() - after_name.strip_prefix(b">")?.len();
        Some(start..self.at)
    }

    /// Moves past the end tag of the element that has just been opened, looking at nothing but
    /// `<`. Without such a tag it returns false, and stops at the next top-level section, if any.
    pub(crate) fn skip_element(&mut self, name: &[u8]) -> bool {
        let (mut depth, mut next_section) = (1_usize, None);
        let prefix = name.len() - local(name).len();
        while let Some(found) = memchr(b'<', &self.text[self.at..]) {
            let start = self.at + found;
            let rest = &self.text[start..];
            self.at = start + 1;
            match rest {
                [_, b'!', b'-', b'-', ..] => self.skip_aside(rest, b"<!--", b"-->"),
                [_, b'!', b'[', ..] => self.skip_aside(rest, b"<![CDATA[", b"]]>"),
                [_, b'?', ..] => self.skip_aside(rest, b"<?", b"?>"),
                [_, b'/', tail @ ..] if has_name(tail, name) => {
                    let Some(end) = memchr(b'>', rest) else { break };
                    self.at = start + end + 1;
                    depth -= 1;
                    if depth == 0 {
                        return true;
                    }
                }
                [_, tail @ ..] if has_name(tail, name) => {
                    next_section.get_or_insert(start);
                    let Some((tag, length)) = start_tag(rest) else { break };
                    self.at = start + length;
                    depth += usize::from(matches!(tag, Token::Start { is_empty: false, .. }));
                }
                [_, tail @ ..] if next_section.is_none() && starts_section(tail, prefix) => {
                    next_section = Some(start);
                }
                _ => {}
            }
        }
        if !self.may_search_again() {
            next_section = None;
        }
        self.at = next_section.unwrap_or(self.text.len());
        false
    }

    /// Skips a comment or the like. One that is never closed is damage, and hides nothing.
    fn skip_aside(&mut self, rest: &[u8], opening: &[u8], closing: &[u8]) {
        let start = self.at - 1;
        // A second opening before the first closing: comments do not nest, so that one is not ours.
        let is_closed = |&length: &usize| {
            opening != b"<!--" || memmem::find(&rest[opening.len()..length], opening).is_none()
        };
        match through(rest, opening.len(), closing).filter(is_closed) {
            Some(length) => self.at = start + length,
            None if self.may_search_again() => {}
            None => self.at = self.text.len(),
        }
    }

    fn may_search_again(&mut self) -> bool {
        self.searches_to_end += 1;
        self.searches_to_end <= MOST_SEARCHES_TO_END
    }
}

/// Whether a tag opens a top-level section or closes the document, after a prefix of this length.
#[inline]
fn starts_section(tag: &[u8], prefix: usize) -> bool {
    match tag {
        [b'/', name @ ..] => name.get(prefix..).is_some_and(|name| name.starts_with(b"COLLADA")),
        _ => tag
            .get(prefix..)
            .is_some_and(|n| n.starts_with(b"library_") || n.starts_with(b"scene>")),
    }
}

/// The length up to and including `closing`, searched from `from`.
fn through(text: &[u8], from: usize, closing: &[u8]) -> Option<usize> {
    Some(from + memmem::find(text.get(from..)?, closing)? + closing.len())
}

#[inline]
fn start_tag(text: &[u8]) -> Option<(Token<'_>, usize)> {
    let name = name_at(&text[1..]);
    let (mut at, mut attributes, mut last) = (1 + name.len(), 0, 0);
    loop {
        match *text.get(at)? {
            b'>' => {
                return Some((Token::Start { name, attributes, is_empty: last == b'/' }, at + 1));
            }
            quote @ (b'"' | b'\'') if last == b'=' => {
                at += 1 + memchr(quote, &text[at + 1..])?;
                last = quote;
            }
            b'=' => (attributes, last) = (attributes + 1, b'='),
            byte if byte.is_ascii_alphabetic() => {
                at += leading_letters(&text[at + 1..]);
                last = byte;
            }
            byte if byte > b' ' => last = byte,
            _ => {}
        }
        at += 1;
    }
}

fn doctype_length(text: &[u8]) -> Option<usize> {
    let (mut at, mut in_subset) = (2, false);
    loop {
        match &text[at..] {
            [] => return None,
            [b'>', ..] if !in_subset => return Some(at + 1),
            [b'<', b'!', b'-', b'-', ..] => at = through(text, at + 4, b"-->")? - 1,
            [quote @ (b'"' | b'\''), tail @ ..] => at += 1 + memchr(*quote, tail)?,
            [bracket @ (b'[' | b']'), ..] => in_subset = *bracket == b'[',
            _ => {}
        }
        at += 1;
    }
}
