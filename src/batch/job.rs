//! Brings one blob up to date.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::cache::{CacheEntry, CachedResult, CachedWarning, FileFingerprint, to_path};
use super::files::{Stamp, draft_of, holds, replace, write_failed};
use super::plan::SourceFile;
use super::reader::Reader;
use super::report::{FileReport, Outcome, has_error, promote_warnings};
use super::settings::Batch;
use crate::convert::convert;
use crate::diagnostic::{Code, Diagnostic};
use crate::options::Options;
use crate::runtime::OwnedRig;

/// Raise this when the same source and options give other bytes or warnings, so that caches notice
/// even between two builds with one version number.
const REVISION: u32 = 1;

pub(crate) fn settings_hash(options: &Options) -> u64 {
    xxh3_64(format!("{} {REVISION} {options:?}", env!("CARGO_PKG_VERSION")).as_bytes())
}

pub(crate) struct Job<'p> {
    pub source: &'p SourceFile,
    pub blob: PathBuf,
    pub settings: u64,
    /// Taken before the source is read, so that an edit during the run is seen by the next.
    pub stamp: Stamp,
    pub entry: CacheEntry,
    pub is_due: bool,
    pub outcome: Outcome,
    pub errors: Vec<Diagnostic>,
    pub has_removed_blob: bool,
}

impl Job<'_> {
    /// Decides from sizes and times alone whether there is anything to do.
    pub(crate) fn look(&mut self, is_forced: bool) {
        self.stamp = Stamp::at(&self.source.path).unwrap_or_default();
        let is_current = |state: &CachedResult| {
            state.settings == self.settings
                && state.source.stamp == self.stamp
                && state.blob.is_none_or(|blob| Stamp::at(&self.blob) == Some(blob.stamp))
        };
        self.is_due = is_forced
            || self.entry.is_pending
            || !self.entry.state.as_ref().is_some_and(is_current);
        if self.is_due && !self.entry.is_pending {
            self.entry.found = Stamp::at(&self.blob);
        }
    }

    pub(crate) fn run(&mut self, batch: &Batch, reader: &mut Reader) {
        self.errors = self.update(batch, reader).err().unwrap_or_default();
    }

    fn update(&mut self, batch: &Batch, reader: &mut Reader) -> Result<(), Vec<Diagnostic>> {
        let path = &self.source.path;
        let bytes = reader.read(path).map_err(|error| vec![error])?;
        let source = FileFingerprint { stamp: self.stamp, hash: xxh3_64(bytes) };
        let is_same = |state: &&mut CachedResult| {
            !batch.is_forced && state.settings == self.settings && state.source.hash == source.hash
        };
        if let Some(state) = self.entry.state.as_mut().filter(is_same) {
            let blob = state.blob.map(|blob| intact(&self.blob, blob));
            if !matches!(blob, Some(None)) && !self.entry.is_pending {
                (state.source, state.blob) = (source, blob.flatten());
                return Ok(());
            }
        }

        let converted = convert(bytes, path, &self.source.options).map_err(|error| vec![error])?;
        if batch.is_strict && !converted.warnings.is_empty() {
            return Err(promote_warnings(converted.warnings, true));
        }
        let blob = match &converted.blob {
            Some(bytes) => {
                let stamp = holds(&self.blob, bytes)
                    .map_or_else(|| replace(&self.blob, &draft_of(&self.blob), bytes), Ok);
                let stamp = stamp.map_err(|cause| vec![write_failed(&self.blob, &cause)])?;
                Some(FileFingerprint { stamp, hash: xxh3_64(bytes) })
            }
            None => {
                self.has_removed_blob =
                    remove_own_blob(&self.entry, &self.blob).map_err(|error| vec![error])?;
                None
            }
        };
        let warnings = converted.warnings.iter().map(CachedWarning::of).collect();
        self.entry.state = Some(CachedResult { source, settings: self.settings, blob, warnings });
        (self.entry.is_pending, self.outcome) = (false, Outcome::Converted);
        Ok(())
    }

    pub(crate) fn into_report(self, is_strict: bool) -> FileReport {
        let source = self.source.path.clone();
        let (diagnostics, has_blob) = match &self.entry.state {
            Some(state) if self.errors.is_empty() => (
                promote_warnings(
                    state.warnings.iter().map(|w| w.to_diagnostic(&source)).collect(),
                    is_strict,
                ),
                state.blob.is_some(),
            ),
            _ => (self.errors, false),
        };
        let outcome = match (has_error(&diagnostics), has_blob) {
            (true, _) => Outcome::Failed,
            (false, true) => self.outcome,
            (false, false) => Outcome::Skipped,
        };
        FileReport { source, blob: self.blob, outcome, diagnostics }
    }
}

/// The file's fingerprint as of now, if it still has the content that was written.
fn intact(path: &Path, written: FileFingerprint) -> Option<FileFingerprint> {
    let stamp = Stamp::at(path).filter(|stamp| stamp.size == written.stamp.size)?;
    let is_same =
        stamp == written.stamp || fs::read(path).is_ok_and(|bytes| xxh3_64(&bytes) == written.hash);
    is_same.then_some(FileFingerprint { stamp, ..written })
}

/// Removes an entry's blob if the file there is the one that rigbake wrote. Returns whether it did.
pub(crate) fn remove_own_blob(entry: &CacheEntry, blob: &Path) -> Result<bool, Diagnostic> {
    let written = entry.state.as_ref().and_then(|state| state.blob);
    let is_ours = written.is_some_and(|written| intact(blob, written).is_some())
        || (entry.is_pending && Stamp::at(blob) != entry.found && OwnedRig::open(blob).is_ok());
    if is_ours {
        let failed = |cause| {
            Diagnostic::error(Code::WriteFailed, blob, format!("cannot remove it: {cause}"))
        };
        fs::remove_file(blob).map_err(failed)?;
    }
    Ok(is_ours)
}

impl CacheEntry {
    /// Relative to the output folder.
    pub(crate) fn blob(&self) -> PathBuf {
        to_path(&self.source).with_extension("rig")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The same on every machine, since baking is deterministic.
    #[test]
    fn the_revision_follows_what_is_baked() {
        let sources: [&[u8]; 3] = [
            include_bytes!("../../samples/characters/humanoid.dae"),
            include_bytes!("../../samples/characters/maya/crane.dae"),
            include_bytes!("../../samples/scenes/duel.dae"),
        ];
        let bake = |source| convert(source, "a.dae", &Options::new()).unwrap().blob.unwrap();
        let hash = xxh3_64(&sources.map(bake).concat());
        assert_eq!(
            (REVISION, hash),
            (1, 0xb2589e6dfb55741a),
            "the bytes changed: raise REVISION, then this pair"
        );
    }
}
