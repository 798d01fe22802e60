//! The warnings about one source's images.

use std::path::{Path, PathBuf};

use crate::batch::files::relative_to;
use crate::batch::source::SourceFile;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Diagnostic};
use crate::images::search::SearchResult;

/// How many candidates a sentence names, and how many sentences a warning has.
const SHOWN_CANDIDATES: usize = 4;
const SHOWN_SENTENCES: usize = 8;

/// Images are called by the paths that the blob stores, and files by theirs from the input folder.
/// So a warning can stand on the review page without giving away anyone's folders.
pub(super) struct ImageTroubles<'r> {
    root: &'r Path,
    /// What was searched, in words.
    searched: &'static str,
    missing: Vec<String>,
    sentences: Vec<(Code, String)>,
}

impl<'r> ImageTroubles<'r> {
    pub(super) fn new(root: &'r Path, searched: &'static str) -> Self {
        Self { root, searched, missing: Vec::new(), sentences: Vec::new() }
    }

    pub(super) fn add_result(&mut self, image: &str, result: &SearchResult) {
        let image = quoted(image);
        let sentence = match result {
            SearchResult::Found(_) => return,
            SearchResult::Missing => return self.missing.push(image),
            SearchResult::Substitute(file) => {
                let sentence = format!("{} serves for {image}, which is missing", self.name(file));
                return self.sentences.push((Code::SubstitutedImage, sentence));
            }
            SearchResult::Outside => format!(
                "the path of {image} leads to a file outside the input folder, which was not taken: \
                 put a rigbake.toml into a folder that holds both, or move the image beside the source"
            ),
            SearchResult::Tie(files) => format!(
                "{} fit {image} equally well, so none was taken: put the right one beside the source",
                self.names(files)
            ),
            SearchResult::Strangers(files) => format!(
                "{image} is missing, and {} may be another character's: put the right image beside the source",
                self.names(files)
            ),
            SearchResult::Contested(file) => format!(
                "{} fits another image of this source as well as {image}, so it was not taken: put each image at its path",
                self.name(file)
            ),
        };
        self.sentences.push((Code::MissingImage, sentence));
    }

    /// `fault` continues a sentence about the file.
    pub(super) fn add_unusable(&mut self, file: &Path, fault: &str) {
        self.sentences.push((Code::BadImage, format!("the image {} {fault}", self.name(file))));
    }

    /// One warning of each kind that the source does not accept.
    pub(super) fn into_warnings(mut self, source: &SourceFile) -> Vec<Diagnostic> {
        if !self.missing.is_empty() {
            let names = self.missing.join(", ");
            let sentence = format!("no image file within the {} matches {names}", self.searched);
            self.sentences.insert(0, (Code::MissingImage, sentence));
        }
        let mut warnings = Vec::new();
        for code in [Code::MissingImage, Code::BadImage, Code::SubstitutedImage] {
            let of_kind = self.sentences.iter().filter(|(own, _)| *own == code);
            let mut sentences = of_kind.map(|(_, sentence)| sentence.as_str());
            let shown: Vec<_> = sentences.by_ref().take(SHOWN_SENTENCES).collect();
            if !shown.is_empty() && !source.options.allows(code) {
                let warning = Diagnostic::warning(code, &source.path, shown.join("; "));
                warnings.push(Diagnostic { count: 1 + sentences.count(), ..warning });
            }
        }
        warnings
    }

    fn name(&self, file: &Path) -> String {
        let relative = relative_to(self.root, file);
        quoted(&relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    }

    fn names(&self, files: &[PathBuf]) -> String {
        let shown: Vec<_> =
            files.iter().take(SHOWN_CANDIDATES).map(|file| self.name(file)).collect();
        shown.join(", ") + if files.len() > shown.len() { " and others" } else { "" }
    }
}
