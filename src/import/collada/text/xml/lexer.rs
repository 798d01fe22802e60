//! Splits text into markup and character data, and jumps over whole elements.

use std::ops::Range;

use memchr::{memchr, memmem};

use crate::diagnostic::{Code, Finding};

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

fn name_at(text: &[u8]) -> &[u8] {
    let ends = |&byte: &u8| byte <= b' ' || matches!(byte, b'>' | b'/' | b'<');
    &text[..text.iter().position(ends).unwrap_or(text.len())]
}

fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || byte >= 0x80
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, searches_to_end: 0 }
    }

    #[inline]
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

    /// Moves past the end tag of the element that has just been opened, looking at nothing but
    /// `<`. Without such a tag it returns false, and stops at the next top-level section, if any.
    pub(crate) fn skip_element(&mut self, name: &[u8]) -> bool {
        let (mut depth, mut next_section) = (1_usize, None);
        let prefix = name.len() - local(name).len();
        while let Some(found) = memchr(b'<', &self.text[self.at..]) {
            let start = self.at + found;
            let rest = &self.text[start..];
            self.at = start + 1;
            let is_ours = |tail: &[u8]| {
                tail.first() == name.first() && tail.starts_with(name) && name_at(tail) == name
            };
            match rest {
                [_, b'!', b'-', b'-', ..] => self.skip_aside(rest, b"<!--", b"-->"),
                [_, b'!', b'[', ..] => self.skip_aside(rest, b"<![CDATA[", b"]]>"),
                [_, b'?', ..] => self.skip_aside(rest, b"<?", b"?>"),
                [_, b'/', tail @ ..] if is_ours(tail) => {
                    let Some(end) = memchr(b'>', rest) else { break };
                    self.at = start + end + 1;
                    depth -= 1;
                    if depth == 0 {
                        return true;
                    }
                }
                [_, tail @ ..] if is_ours(tail) => {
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
        let may_resume = self.may_search_again();
        self.at = next_section.filter(|_| may_resume).unwrap_or(self.text.len());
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
