//! A BVH file as a run of words.

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Place};

/// Any line ends will do, and keywords may have any letter case.
#[derive(Clone, Copy)]
pub(super) struct Words<'t> {
    text: &'t str,
    /// Where the next word, or the blanks before it, start.
    offset: usize,
}

impl<'t> Words<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { text, offset: 0 }
    }

    /// That of the next word.
    pub(super) fn place(&self) -> Place {
        Some(self.text.len() - self.rest().len())
    }

    fn rest(&self) -> &'t str {
        // DOS ends a text file with the character 26.
        self.text[self.offset..].trim_start_matches(|c: char| c.is_whitespace() || c.is_control())
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.rest().is_empty()
    }

    /// Takes the text up to the first character that `is_end` accepts, or else all of it.
    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let length = rest.find(is_end).unwrap_or(rest.len());
        self.offset = self.text.len() - rest.len() + length;
        &rest[..length]
    }

    pub(super) fn word(&mut self) -> &'t str {
        self.take_until(|c| c.is_whitespace() || c.is_control())
    }

    /// A joint's name, which may hold blanks, and ends with its line or at a brace.
    pub(super) fn name(&mut self) -> &'t str {
        self.take_until(|c| matches!(c, '\n' | '\r' | '{')).trim_end()
    }

    /// Takes a keyword or a sign, if it is next.
    pub(super) fn take(&mut self, keyword: &str) -> bool {
        let rest = self.rest();
        let is_next =
            rest.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword));
        if is_next {
            self.offset = self.text.len() - rest.len() + keyword.len();
        }
        is_next
    }

    pub(super) fn expect(&mut self, keyword: &str) -> Result<(), Finding> {
        if self.take(keyword) { Ok(()) } else { Err(self.unexpected(keyword)) }
    }

    /// The error for a next word that is not what belongs there.
    pub(super) fn unexpected(mut self, expected: &str) -> Finding {
        let place = self.place();
        match self.word() {
            "" => Finding::new(
                Code::Truncated,
                place,
                format!("the file ends where {expected} should follow"),
            ),
            word => Finding::new(
                Code::BadBvh,
                place,
                format!("expected {expected}, and found {}", quoted(word)),
            ),
        }
    }

    /// A number that is finite in 32 bits.
    pub(super) fn number(&mut self) -> Result<f64, Finding> {
        let before = *self;
        let word = self.word();
        let (code, cause) = match fast_float2::parse::<f64, _>(word) {
            Ok(number) if (number as f32).is_finite() => return Ok(number),
            Ok(_) => (Code::NotFinite, "is not a finite 32-bit number"),
            Err(_) if word.is_empty() => return Err(before.unexpected("a number")),
            Err(_) if word.contains(',') => (
                Code::AmbiguousNumber,
                "has a comma: write points for decimals and blanks between numbers",
            ),
            Err(_) => (Code::BadNumber, "is not a number"),
        };
        Err(Finding::new(code, before.place(), format!("{} {cause}", quoted(word))))
    }

    /// Whether a line ends before the next word.
    pub(super) fn is_at_line_end(&self) -> bool {
        let blanks = &self.text[self.offset..self.text.len() - self.rest().len()];
        self.is_at_end() || blanks.contains(['\n', '\r'])
    }
}
