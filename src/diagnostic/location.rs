//! Lines and columns.

use super::text::printable;

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// A printable window of the line, around the place.
    pub excerpt: String,
    /// The byte of the excerpt at which the place starts.
    pub excerpt_offset: usize,
}

impl Location {
    /// The place of a byte in UTF-8 text, which may be damaged and have any line ends.
    pub(crate) fn of(text: &[u8], offset: usize) -> Self {
        const WINDOW: usize = 56;
        let is_start = |byte: &u8| byte & 0xC0 != 0x80;
        let (before, after) = text.split_at(offset.min(text.len()));
        let lone_returns =
            memchr::memchr_iter(b'\r', before).filter(|&at| text.get(at + 1) != Some(&b'\n'));
        let line = 1 + memchr::memchr_iter(b'\n', before).count() + lone_returns.count();
        let left = &before[memchr::memrchr2(b'\n', b'\r', before).map_or(0, |at| at + 1)..];
        let right = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];

        let from = (left.len().saturating_sub(WINDOW)..left.len()).find(|&at| is_start(&left[at]));
        let from = from.unwrap_or(left.len());
        let to = (0..=right.len().min(WINDOW)).rfind(|&at| right.get(at).is_none_or(is_start));
        let to = to.unwrap_or(0);
        let show = |bytes| printable(&String::from_utf8_lossy(bytes).replace('\t', " "));
        let ellipsis = |is_cut| if is_cut { "…" } else { "" };
        let lead = format!("{}{}", ellipsis(from > 0), show(&left[from..]));
        Self {
            line,
            column: 1 + left.iter().filter(|byte| is_start(byte)).count(),
            excerpt_offset: lead.len(),
            excerpt: lead + &show(&right[..to]) + ellipsis(to < right.len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_end_in_any_way_and_columns_count_characters() {
        let place = Location::of("a\nb\r\nc\r\u{e9}\u{e9}x".as_bytes(), 11);
        assert_eq!((place.line, place.column), (4, 3));
        assert_eq!(&place.excerpt[place.excerpt_offset..], "x");
    }
}
