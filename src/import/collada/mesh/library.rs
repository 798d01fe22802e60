//! Finds the entries of a library that the first pass left out.

use foldhash::HashMap;

use crate::diagnostic::{Finding, Warnings};
use crate::import::collada::document::{Document, children};
use crate::import::collada::text::xml::{self, trim::Treatment};

/// Where the first entry with each id starts.
pub(crate) struct Library(HashMap<String, usize>);

impl Library {
    pub(crate) fn new(document: &Document<'_>, name: &'static str) -> Self {
        let mut entries = HashMap::default();
        for start in children(document.root, name).filter_map(|stub| document.place(stub)) {
            for (id, place) in xml::entries(document.text, start) {
                entries.entry(id).or_insert(place);
            }
        }
        Self(entries)
    }

    /// In no particular order.
    pub(crate) fn places(&self) -> impl Iterator<Item = usize> {
        self.0.values().copied()
    }

    pub(crate) fn get(&self, id: &str) -> Option<usize> {
        self.0.get(id).copied()
    }
}

/// Parses the element at a place, and keeps its warnings.
pub(crate) fn parse<T>(
    document: &Document<'_>,
    start: usize,
    read: impl FnOnce(&Document<'_>) -> Result<T, Finding>,
) -> Result<T, Finding> {
    let mut warnings = Warnings::default();
    let result = document.fragment(start, &|_, _| Treatment::Keep, &mut warnings, read);
    document.merge_warnings(warnings);
    result
}
