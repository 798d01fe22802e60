//! Errors and warnings while a source is converted, before their lines are counted.

use std::path::Path;
use std::sync::Arc;

use super::code::Code;
use super::location::Location;
use super::message::Diagnostic;

/// A byte offset into a file's decoded text. Lines are counted only for what is reported.
pub(crate) type Place = Option<usize>;

/// A diagnostic without its line.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub code: Code,
    /// `None` until it is passed to someone who knows which file was being read.
    file: Option<Arc<Path>>,
    pub place: Place,
    pub message: String,
}

impl Finding {
    #[cold]
    pub(crate) fn new(code: Code, place: Place, message: impl Into<String>) -> Self {
        Self { code, file: None, place, message: message.into() }
    }

    /// The diagnostic, for someone who is reading this file. The text tells the line, unless the
    /// finding is about another file.
    pub(crate) fn locate(&self, file: &Path, text: &[u8]) -> Diagnostic {
        let own_file = self.file.as_deref().unwrap_or(file);
        let place = if own_file == file { self.place } else { None };
        let location = place.map(|offset| Location::of(text, offset));
        Diagnostic { location, ..Diagnostic::error(self.code, own_file, &self.message) }
    }
}

/// The first warning of each kind in each file, with how many there were.
#[derive(Default)]
pub(crate) struct Warnings {
    /// The file that is being read. Without one, warnings get the file of those that they join.
    file: Option<Arc<Path>>,
    pub firsts: Vec<(Finding, usize)>,
}

impl Warnings {
    pub(crate) fn about(file: &Path) -> Self {
        Self { file: Some(file.into()), firsts: Vec::new() }
    }

    pub(crate) fn add(&mut self, code: Code, place: Place, message: impl FnOnce() -> String) {
        self.count(code, self.file.clone(), 1, || Finding::new(code, place, message()));
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (finding, count) in other.firsts {
            let file = finding.file.clone().or(self.file.clone());
            self.count(finding.code, file, count, || finding);
        }
    }

    fn count(
        &mut self,
        code: Code,
        file: Option<Arc<Path>>,
        more: usize,
        new: impl FnOnce() -> Finding,
    ) {
        match self.firsts.iter_mut().find(|(first, _)| first.code == code && first.file == file) {
            Some((_, count)) => *count += more,
            None => self.firsts.push((Finding { file, ..new() }, more)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warnings_of_one_kind_merge_only_within_a_file() {
        let body = Path::new("body.dae");
        let mut all = Warnings::about(body);
        for mut part in
            [Warnings::default(), Warnings::about("run.bvh".as_ref()), Warnings::about(body)]
        {
            part.add(Code::LostMotion, Some(2), || "lost".into());
            all.merge(part);
        }
        let show =
            |(first, count): &(Finding, _)| (first.locate(body, b"a\nb").to_string(), *count);
        let expected = [
            ("body.dae:2:1: error[lost-motion]: lost", 2),
            ("run.bvh: error[lost-motion]: lost", 1),
        ];
        assert!(all.firsts.iter().map(show).eq(expected.map(|(text, count)| (text.into(), count))));
    }
}
