//! Maya's `pre_infinity` and `post_infinity`, which say what a curve does outside its keys.
//!
//! They stand in a `<technique>` of the source of the key times. Most curves from Maya have one, so
//! its start is searched as text, which is much quicker than to parse it.

use memchr::memmem;

use crate::import::collada::document::{Document, XmlNode, children};
use crate::model::Behavior;

/// Room for the two elements, however they are indented.
const SEARCHED_BYTES: usize = 512;

const KEYWORDS: [(&str, Behavior); 4] = [
    ("CYCLE", Behavior::Cycle),
    ("CYCLE_RELATIVE", Behavior::CycleRelative),
    ("OSCILLATE", Behavior::Oscillate),
    ("LINEAR", Behavior::Gradient),
];

/// The behaviours before the first key and after the last.
pub(super) fn read<'a>(document: &Document<'a>, times: XmlNode<'a>) -> [Behavior; 2] {
    let starts = children(times, "technique").filter_map(|stub| document.place(stub));
    let techniques = starts.take(2).map(|start| technique_text(&document.text[start..]));
    let techniques: Vec<_> = techniques.collect();
    ["pre_infinity>", "post_infinity>"]
        .map(|tag| techniques.iter().find_map(|text| behavior(text, tag)).unwrap_or(Behavior::Hold))
}

/// An empty technique has no end tag, so the text is cut where its source ends.
fn technique_text(rest: &[u8]) -> &[u8] {
    let start = &rest[..rest.len().min(SEARCHED_BYTES)];
    &start[..memmem::find(start, b"source>").unwrap_or(start.len())]
}

fn behavior(technique: &[u8], tag: &str) -> Option<Behavior> {
    let content = &technique[memmem::find(technique, tag.as_bytes())? + tag.len()..];
    let word = content[..memchr::memchr(b'<', content)?].trim_ascii();
    let known = KEYWORDS.iter().find(|(keyword, _)| keyword.as_bytes().eq_ignore_ascii_case(word));
    known.map(|&(_, behavior)| behavior)
}
