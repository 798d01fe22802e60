//! Places in a file that has no lines, named in the format's own terms.

use std::sync::{Mutex, PoisonError};

use crate::diagnostic::Place;

/// A place is then a position in this list, and no offset in text.
#[derive(Default)]
pub(crate) struct NamedPlaces(Mutex<Vec<String>>);

impl NamedPlaces {
    /// Such as `/nodes/3` or `the take "Walk"`. Text from the file must be quoted.
    #[cfg_attr(
        not(any(feature = "gltf", feature = "fbx")),
        expect(dead_code, reason = "only those name places")
    )]
    pub(crate) fn add(&self, name: impl Into<String>) -> Place {
        let mut names = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        names.push(name.into());
        Some(names.len() - 1)
    }

    pub(crate) fn name(&self, place: Place) -> Option<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(place?).cloned()
    }
}
