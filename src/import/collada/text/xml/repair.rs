//! Rewrites sloppy tags and text as well-formed XML, where only one meaning is possible.

use std::collections::HashMap;

use memchr::memmem;

use super::lexer::{Token, local};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};

#[derive(Default)]
pub(crate) struct Repairer<'a> {
    /// What the DOCTYPE declares. Only entities of plain text have a value: nothing nests, and
    /// nothing outside the file is opened.
    entities: HashMap<&'a [u8], Option<&'a [u8]>>,
    expanded: usize,
    prefixes: std::collections::HashSet<&'a [u8]>,
    /// In a fragment, prefixes are declared by ancestors that are not read.
    pub trusts_prefixes: bool,
}

/// Where repaired text goes.
struct RepairedText<'s> {
    out: &'s mut Vec<u8>,
    warnings: &'s mut Warnings,
    /// The place of the piece being copied.
    start: usize,
}

impl RepairedText<'_> {
    fn warn(&mut self, code: Code, offset: usize, message: &str) {
        self.warnings.add(code, Some(self.start + offset), || message.into());
    }
}

impl<'a> Repairer<'a> {
    pub(crate) fn declare_entities(&mut self, doctype: &'a [u8]) {
        let mut rest = doctype;
        while let Some(found) = memmem::find(rest, b"<!ENTITY") {
            let declaration = rest[found + 8..].trim_ascii_start();
            let name_length = declaration.iter().position(u8::is_ascii_whitespace);
            let (name, tail) = declaration.split_at(name_length.unwrap_or(declaration.len()));
            let value = quoted_value(tail.trim_ascii_start());
            rest = value.map_or(tail, |(_, after)| after);
            let is_plain = |value: &&[u8]| !value.iter().any(|byte| b"<&%".contains(byte));
            self.entities.entry(name).or_insert(value.map(|(value, _)| value).filter(is_plain));
        }
    }

    pub(crate) fn copy(
        &mut self,
        token: Token<'a>,
        piece: &'a [u8],
        start: usize,
        out: &mut Vec<u8>,
        warnings: &mut Warnings,
    ) -> Result<(), Finding> {
        let sink = &mut RepairedText { out, warnings, start };
        match token {
            Token::Start { name, is_empty, .. } => {
                sink.out.push(b'<');
                self.text(local(name), 1, false, sink)?;
                self.attributes(piece, 1 + name.len(), sink)?;
                self.check_prefix(name, sink);
                sink.out.extend_from_slice(if is_empty { b"/>" } else { b">" });
            }
            Token::End { name } => {
                sink.out.extend_from_slice(b"</");
                self.text(local(name), 2, false, sink)?;
                sink.out.push(b'>');
            }
            Token::CData => {
                let inner =
                    piece.strip_prefix(b"<![CDATA[").and_then(|rest| rest.strip_suffix(b"]]>"));
                let broken =
                    || Finding::new(Code::BadXml, Some(start), "broken XML: a stray `<![`");
                self.text(inner.ok_or_else(broken)?, 9, false, sink)?;
            }
            _ => self.text(piece, 0, true, sink)?,
        }
        Ok(())
    }

    /// Copies the attributes that have no prefix. Namespaces mean nothing to the reader.
    fn attributes(
        &mut self,
        tag: &'a [u8],
        from: usize,
        sink: &mut RepairedText<'_>,
    ) -> Result<(), Finding> {
        let mut seen: Vec<(&[u8], &[u8])> = Vec::new();
        let mut rest = skip_blanks(&tag[from..]);
        while !matches!(rest, b">" | b"/>") {
            let offset = tag.len() - rest.len();
            let broken = |cause: &str| {
                Finding::new(
                    Code::BadXml,
                    Some(sink.start + offset),
                    format!("broken XML: {cause}"),
                )
            };
            let (name, tail) =
                rest.split_at(rest.iter().position(|&b| b == b'=' || b <= b' ').unwrap_or(0));
            let value =
                skip_blanks(tail).strip_prefix(b"=").map(skip_blanks).and_then(quoted_value);
            let (value, after) =
                value.ok_or_else(|| broken("expected an attribute, as name=\"value\""))?;
            rest = skip_blanks(after);
            match seen.iter().find(|(earlier, _)| *earlier == name) {
                Some((_, earlier)) if *earlier != value => {
                    return Err(broken(
                        "this attribute is given twice, and it is not clear which value is meant",
                    ));
                }
                Some(_) => sink.warn(Code::RepairedXml, offset, "an attribute is given twice"),
                None if name == b"xmlns" => {}
                None if name.starts_with(b"xmlns:") => drop(self.prefixes.insert(&name[6..])),
                None if name.contains(&b':') => {}
                None => {
                    sink.out.push(b' ');
                    self.text(name, offset, false, sink)?;
                    sink.out.extend_from_slice(b"=\"");
                    self.text(value, tag.len() - after.len() - 1 - value.len(), true, sink)?;
                    sink.out.push(b'"');
                }
            }
            seen.push((name, value));
        }
        seen.iter().for_each(|(name, _)| self.check_prefix(name, sink));
        Ok(())
    }

    fn check_prefix(&self, name: &[u8], sink: &mut RepairedText<'_>) {
        let prefix = name.strip_suffix(local(name)).and_then(|prefix| prefix.strip_suffix(b":"));
        if !self.trusts_prefixes
            && prefix.is_some_and(|p| !matches!(p, b"xml" | b"xmlns") && !self.prefixes.contains(p))
        {
            sink.warn(Code::RepairedXml, 0, "a namespace prefix is not declared");
        }
    }

    /// Copies character data. With `is_markup` a `&` may start a reference, and a `<` is a fault.
    fn text(
        &mut self,
        text: &[u8],
        mut offset: usize,
        is_markup: bool,
        sink: &mut RepairedText<'_>,
    ) -> Result<(), Finding> {
        let text = String::from_utf8_lossy(text);
        let mut rest = &*text;
        while let Some(c) = rest.chars().next() {
            let mut length = c.len_utf8();
            match c {
                '&' if is_markup => length = self.reference(rest, offset, sink)?,
                '<' | '&' | '>' | '"' => {
                    if is_markup && c == '<' {
                        sink.warn(Code::RepairedXml, offset, "a raw `<` was read as text");
                    }
                    sink.out.extend_from_slice(format!("&#{};", c as u32).as_bytes());
                }
                _ if is_allowed(c) => sink.out.extend_from_slice(&rest.as_bytes()[..length]),
                _ => sink.warn(Code::RepairedXml, offset, "a control character was dropped"),
            }
            (rest, offset) = (&rest[length..], offset + length);
        }
        Ok(())
    }

    /// Copies what starts with a `&`, and returns how many bytes that took.
    fn reference(
        &mut self,
        text: &str,
        offset: usize,
        sink: &mut RepairedText<'_>,
    ) -> Result<usize, Finding> {
        let end = text.bytes().take(64).position(|byte| byte == b';');
        let name = end.map_or("", |end| &text[1..end]);
        let number = match name.strip_prefix('#') {
            Some(digits) if digits.starts_with(['x', 'X']) => {
                u32::from_str_radix(&digits[1..], 16).ok()
            }
            digits => digits.and_then(|digits| digits.parse().ok()),
        };
        let place = Some(sink.start + offset);
        match (name, number, self.entities.get(name.as_bytes()).copied()) {
            ("amp" | "lt" | "gt" | "quot" | "apos", ..) => {
                sink.out.extend_from_slice(format!("&{name};").as_bytes())
            }
            (_, Some(number), _) if char::from_u32(number).is_some_and(is_allowed) => {
                sink.out.extend_from_slice(format!("&#{number};").as_bytes());
            }
            (_, Some(_), _) => {
                sink.warn(Code::RepairedXml, offset, "a control character was dropped")
            }
            (_, _, Some(Some(value))) => {
                self.expanded += value.len();
                limits::ENTITY_BYTES.check(self.expanded, place)?;
                self.text(value, offset, false, sink)?;
            }
            (_, _, Some(None)) => {
                let message = format!(
                    "the entity {} is nested or external, and is not expanded",
                    quoted(name)
                );
                return Err(Finding::new(Code::BadXml, place, message));
            }
            _ => {
                sink.warn(Code::RepairedXml, offset, "a bare `&` was read as text");
                sink.out.extend_from_slice(b"&amp;");
                return Ok(1);
            }
        }
        Ok(name.len() + 2)
    }
}

fn is_allowed(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().position(|&byte| byte > b' ').unwrap_or(text.len())..]
}

/// The text between the quotes that `text` starts with, and what follows them.
fn quoted_value(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let [quote @ (b'"' | b'\''), rest @ ..] = text else { return None };
    let length = memchr::memchr(*quote, rest)?;
    Some((&rest[..length], &rest[length + 1..]))
}
