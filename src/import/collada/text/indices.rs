//! Reads the lists of whole numbers in a mesh.

/// Stands for an index that is negative, too large or no number.
const BAD_INDEX: u32 = u32::MAX;

/// Few lists are denser than this, so few have to grow.
const BYTES_PER_INDEX: usize = 3;

/// Appends the whole numbers in a text.
pub(crate) fn push_indices(text: &[u8], indices: &mut Vec<u32>) {
    indices.reserve(text.len() / BYTES_PER_INDEX);
    let text = str::from_utf8(text).expect("a document is decoded before it is read");
    for word in text.split_ascii_whitespace() {
        match word.parse() {
            Ok(index) => indices.push(index),
            Err(_) => {
                let parts = word.split(is_unusual_blank).filter(|part| !part.is_empty());
                indices.extend(parts.map(parse_index));
            }
        }
    }
}

/// Any spelling of an index: `+3` and `3.0` are 3.
pub(crate) fn parse_index(word: &str) -> u32 {
    word.parse().unwrap_or_else(|_| match word.parse::<f64>() {
        Ok(number) if number >= 0.0 && number.fract() == 0.0 => number as u32,
        _ => BAD_INDEX,
    })
}

/// A control character, or one of the blanks of Unicode, such as the no-break space.
fn is_unusual_blank(character: char) -> bool {
    character < ' ' || character.is_whitespace()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_gives_one_index() {
        let text = " +3 4.0\n1e2\t-0 -1 2.5 x 4294967296 7\u{a0}8\u{1}9 123456789 0005 6";
        let mut indices = Vec::new();
        push_indices(text.as_bytes(), &mut indices);
        let bad = BAD_INDEX;
        assert_eq!(indices, [3, 4, 100, 0, bad, bad, bad, bad, 7, 8, 9, 123_456_789, 5, 6]);
    }
}
