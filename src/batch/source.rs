//! One source of a run.

use std::path::PathBuf;
use std::sync::Arc;

use super::report::{FileReport, Outcome, has_error, promote_warnings};
use crate::convert::{Converted, NamedImage, OtherFiles, convert_with};
use crate::diagnostic::Diagnostic;
use crate::options::Options;

pub(crate) struct SourceFile {
    pub path: PathBuf,
    pub root: usize,
    /// Relative to the root.
    pub relative: PathBuf,
    /// Relative to the output folder.
    pub blob: PathBuf,
    /// Neighbours mostly share theirs.
    pub options: Arc<Options>,
    /// Whether its output is a GLB. The batch still calls that its blob.
    pub is_exported: bool,
}

/// What a source gives, before anything is written.
pub(crate) struct SourceOutput {
    /// There are none for a source without a skeleton.
    pub bytes: Option<Vec<u8>>,
    pub warnings: Vec<Diagnostic>,
}

impl SourceFile {
    pub(crate) fn copies_images(&self) -> bool {
        self.options.copy_images == Some(true)
    }

    /// Converts the source's bytes. In a strict run, warnings fail it.
    pub(crate) fn convert(
        &self,
        bytes: &[u8],
        is_strict: bool,
        files: &dyn OtherFiles,
        on_images: &mut dyn FnMut(&mut [NamedImage]),
    ) -> Result<Converted, Vec<Diagnostic>> {
        let converted = convert_with(bytes, &self.path, &self.options, files, on_images)
            .map_err(|error| vec![error])?;
        if is_strict && !converted.warnings.is_empty() {
            return Err(promote_warnings(converted.warnings, true));
        }
        Ok(converted)
    }

    /// `success` is the outcome if there is no error.
    pub(crate) fn report(&self, success: Outcome, diagnostics: Vec<Diagnostic>) -> FileReport {
        let outcome = if has_error(&diagnostics) { Outcome::Failed } else { success };
        FileReport { source: self.path.clone(), blob: self.blob.clone(), outcome, diagnostics }
    }
}
