//! Errors and warnings while a file is converted, before they get its path and their line.

use std::path::PathBuf;

use super::code::Code;
use super::location::Location;
use super::message::Diagnostic;

/// A byte offset into a source's decoded text. Lines are counted only for what is reported.
pub(crate) type Place = Option<usize>;

/// A diagnostic that does not know its file yet.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub code: Code,
    pub place: Place,
    pub message: String,
}

impl Finding {
    #[cold]
    pub(crate) fn new(code: Code, place: Place, message: impl Into<String>) -> Self {
        Self { code, place, message: message.into() }
    }

    pub(crate) fn locate(&self, path: impl Into<PathBuf>, text: &[u8]) -> Diagnostic {
        let location = self.place.map(|offset| Location::of(text, offset));
        Diagnostic { location, ..Diagnostic::error(self.code, path, &self.message) }
    }
}

/// The first warning of each kind, with how many there were.
#[derive(Default)]
pub(crate) struct Warnings(pub Vec<(Finding, usize)>);

impl Warnings {
    pub(crate) fn add(&mut self, code: Code, place: Place, message: impl FnOnce() -> String) {
        match self.0.iter_mut().find(|(first, _)| first.code == code) {
            Some((_, count)) => *count += 1,
            None => self.0.push((Finding::new(code, place, message()), 1)),
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (finding, more) in other.0 {
            match self.0.iter_mut().find(|(first, _)| first.code == finding.code) {
                Some((_, count)) => *count += more,
                None => self.0.push((finding, more)),
            }
        }
    }
}
