//! The long lists of numbers in a mesh. A wrong one spoils only its own vertex or face.

use std::cell::Cell;

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, XmlNode};
use crate::import::collada::numbers;
use crate::import::collada::source::DataSource;
use crate::import::collada::text::indices::parse_index;

/// How many numbers a file's meshes have read and made. Sharing means that its size is no bound.
#[derive(Default)]
pub(crate) struct MeshBudget(Cell<usize>);

impl MeshBudget {
    pub(crate) fn spend(
        &self,
        count: usize,
        document: &Document<'_>,
        element: XmlNode<'_>,
    ) -> Result<(), Finding> {
        self.0.set(self.0.get().saturating_add(count));
        document.check(limits::MESH_VALUES, self.0.get(), element)
    }

    /// A source's values of `size` numbers each, packed. Text that is no finite number gives NaN.
    pub(crate) fn values<'a>(
        &self,
        document: &Document<'a>,
        source: &DataSource<'a>,
        size: usize,
    ) -> Result<Vec<f32>, Finding> {
        self.spend(document.content(source.array).len() / 8, document, source.array)?;
        Ok(source.select(document, numbers::lenient(document, source.array), size))
    }
}

/// The text of each `<p>` that an element stands for. Trimming leaves a run of them as one.
pub(crate) fn index_lists<'a>(
    document: &Document<'a>,
    element: XmlNode<'a>,
) -> impl Iterator<Item = &'a [u8]> {
    let mut rest = Some(document.content(element));
    std::iter::from_fn(move || {
        let text = rest?;
        let (list, tags) = text.split_at(memchr::memchr(b'<', text).unwrap_or(text.len()));
        rest = tags
            .strip_prefix(b"</p>")
            .and_then(|tags| tags.trim_ascii_start().strip_prefix(b"<p>"));
        Some(list)
    })
}

/// A whole number in an attribute, or 0.
pub(crate) fn index_attribute(element: XmlNode<'_>, name: &str) -> u32 {
    element.attribute(name).map(str::trim).filter(|text| !text.is_empty()).map_or(0, parse_index)
}

/// Which of a corner's indices an `<input>` takes.
pub(crate) fn input_offset(document: &Document<'_>, input: XmlNode<'_>) -> Result<usize, Finding> {
    let text = input.attribute("offset").unwrap_or_default().trim();
    let offset = index_attribute(input, "offset");
    let is_only_large = text.bytes().all(|byte| byte.is_ascii_digit());
    if offset == u32::MAX && !is_only_large {
        let message = format!(
            "an <input> has the offset {}, which is no whole number from 0 on",
            quoted(text)
        );
        return Err(document.error(Code::BadNumber, input, message));
    }
    Ok(offset as usize)
}
