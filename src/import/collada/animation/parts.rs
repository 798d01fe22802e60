//! Reads the samplers of a large file one `<animation>` at a time.
//!
//! An XML tree takes about five times the bytes of its tags, and a library of clips is mostly the
//! tags of sources and samplers. So the tree of a large file has only the animations and their
//! channels. Each animation that holds channels is then parsed on its own, read, and dropped.
//!
//! An animation may name a sampler, a source or an array in another. Such a file is read again,
//! with all of its animations in one tree.

use std::cell::Cell;

use crate::diagnostic::{Finding, Warnings};
use crate::import::collada::document::{Document, IdKind, XmlNode, child, children, is};
use crate::import::collada::text::xml::trim::Treatment;

/// A smaller file is quicker to parse at once, and its tree stays below 200 MB.
const LARGE_FILE_BYTES: usize = 32 << 20;

const LIBRARY: &str = "library_animations";

/// Extends the filter of a document's first pass, to leave out what [`fold_channels`] parses later.
pub(crate) fn deferring_samplers(
    text: &[u8],
    filter: impl Fn(&[u8], usize) -> Treatment,
) -> impl Fn(&[u8], usize) -> Treatment {
    let is_large = text.len() >= LARGE_FILE_BYTES;
    let is_deferring = Cell::new(false);
    move |name, depth| {
        if depth == 1 {
            is_deferring.set(is_large && is_any(name, &[LIBRARY]));
        }
        if is_deferring.get() && is_any(name, &["source", "sampler"]) {
            return Treatment::Skip;
        }
        filter(name, depth)
    }
}

/// Every `<channel>`, in document order.
pub(super) fn channel_elements<'a>(document: &Document<'a>) -> impl Iterator<Item = XmlNode<'a>> {
    in_libraries(document).filter(|&node| is(node, "channel"))
}

/// Builds a result from each channel in turn. `visit` gets the channel's position among
/// [`channel_elements`], a document that has its sampler, and its element in that document.
pub(super) fn fold_channels<T: Default>(
    document: &Document<'_>,
    visit: impl for<'p> Fn(&mut T, usize, &Document<'p>, XmlNode<'p>) -> Result<(), Finding>,
) -> Result<T, Finding> {
    let fold_whole = |whole: &Document<'_>| {
        let mut result = T::default();
        for (position, channel) in channel_elements(whole).enumerate() {
            visit(&mut result, position, whole, channel)?;
        }
        Ok(result)
    };
    if document.text.len() < LARGE_FILE_BYTES {
        return fold_whole(document);
    }

    let (mut result, mut position) = (T::default(), 0);
    let mut warnings = Warnings::default();
    for animation in outermost_with_channels(document) {
        let was_read = document.part(animation, &part_treatment, &mut warnings, |part| {
            if !is_self_contained(part) {
                return Ok(false);
            }
            for channel in part.root.descendants().filter(|&node| is(node, "channel")) {
                visit(&mut result, position, part, channel)?;
                position += 1;
            }
            Ok(true)
        })?;
        if !was_read {
            warnings = Warnings::default();
            result = document.part(document.root, &whole_treatment, &mut warnings, fold_whole)?;
            break;
        }
    }
    document.merge_warnings(warnings);
    Ok(result)
}

fn in_libraries<'a>(document: &Document<'a>) -> impl Iterator<Item = XmlNode<'a>> {
    children(document.root, LIBRARY).flat_map(|library| library.descendants())
}

/// The elements that have a channel as a child, except those inside another such.
fn outermost_with_channels<'a>(document: &Document<'a>) -> Vec<XmlNode<'a>> {
    let has_channel = |&node: &XmlNode<'a>| child(node, "channel").is_some();
    let mut elements: Vec<_> = in_libraries(document).filter(has_channel).collect();
    elements.dedup_by(|later, earlier| later.range().start < earlier.range().end);
    elements
}

/// Whether all that a part's channels, samplers and sources name is in the part.
fn is_self_contained(part: &Document<'_>) -> bool {
    part.root.descendants().all(|node| {
        let finds =
            |kind| node.attribute("source").is_none_or(|url| part.find(kind, url, None).is_some());
        if is(node, "channel") {
            finds(IdKind::Sampler)
        } else if is(node, "input") {
            finds(IdKind::Source)
        } else if is(node, "source") {
            node.children().any(|inner| IdKind::of(inner) == Some(IdKind::Array))
        } else {
            true
        }
    })
}

fn part_treatment(name: &[u8], _depth: usize) -> Treatment {
    if is_any(name, &["technique"]) {
        Treatment::Stub
    } else if is_any(name, &["param", "extra"]) {
        Treatment::Skip
    } else {
        Treatment::Keep
    }
}

fn whole_treatment(name: &[u8], depth: usize) -> Treatment {
    if depth == 1 && !is_any(name, &[LIBRARY]) {
        Treatment::Skip
    } else {
        part_treatment(name, depth)
    }
}

fn is_any(name: &[u8], names: &[&str]) -> bool {
    names.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name))
}
