//! Brings one blob up to date.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::cache::{CacheEntry, CachedResult, CachedWarning, FileFingerprint};
use super::clashes::InputFiles;
use super::files::{Stamp, draft_of, holds, replace, write_failed};
use super::reader::Reader;
use super::report::{FileReport, Outcome, promote_warnings};
use super::settings::Batch;
use super::source::SourceFile;
use crate::diagnostic::{Code, Diagnostic};
use crate::format::container::MAGIC;
use crate::options::Options;
use crate::runtime::OwnedRig;

/// Raise this when the same source and options give other bytes or warnings, so that caches notice
/// even between two builds with one version number.
const REVISION: u32 = 2;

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
    pub(crate) fn decide(&mut self, is_forced: bool) {
        self.stamp = Stamp::at(&self.source.path).unwrap_or_default();
        let is_current = self.entry.state.as_ref().is_some_and(|state| {
            let blob_is_current =
                state.blob.is_none_or(|blob| Stamp::at(&self.blob) == Some(blob.stamp));
            state.settings == self.settings && state.source.stamp == self.stamp && blob_is_current
        });
        self.is_due = is_forced || self.entry.is_pending || !is_current;
        if self.is_due && !self.entry.is_pending {
            self.entry.found = Stamp::at(&self.blob);
        }
    }

    pub(crate) fn run(&mut self, batch: &Batch, inputs: &InputFiles<'_>, reader: &mut Reader) {
        self.errors = self.update(batch, inputs, reader).err().unwrap_or_default();
    }

    fn update(
        &mut self,
        batch: &Batch,
        inputs: &InputFiles<'_>,
        reader: &mut Reader,
    ) -> Result<(), Vec<Diagnostic>> {
        let bytes = reader.read(&self.source.path).map_err(|error| vec![error])?;
        let source = FileFingerprint { stamp: self.stamp, hash: xxh3_64(bytes) };
        if !batch.is_forced && self.refresh_stamps(source) {
            return Ok(());
        }
        let converted = self.source.convert(bytes, batch.is_strict)?;
        let blob = match &converted.blob {
            Some(bytes) => self.write_blob(bytes, batch, inputs).map(Some),
            None => self.remove_blob().map(|()| None),
        };
        let blob = blob.map_err(|error| vec![error])?;
        let warnings = converted.warnings.iter().map(CachedWarning::of).collect();
        self.entry.state = Some(CachedResult { source, settings: self.settings, blob, warnings });
        self.entry.is_pending = false;
        self.outcome = Outcome::Converted;
        Ok(())
    }

    /// If only the times of the source and the blob have changed, records them and returns true.
    fn refresh_stamps(&mut self, source: FileFingerprint) -> bool {
        let Some(state) = &mut self.entry.state else { return false };
        if self.entry.is_pending
            || state.settings != self.settings
            || state.source.hash != source.hash
        {
            return false;
        }
        if let Some(written) = state.blob {
            let Some(found) = written.find_at(&self.blob) else { return false };
            state.blob = Some(found);
        }
        state.source = source;
        true
    }

    fn write_blob(
        &self,
        bytes: &[u8],
        batch: &Batch,
        inputs: &InputFiles<'_>,
    ) -> Result<FileFingerprint, Diagnostic> {
        let hash = xxh3_64(bytes);
        if let Some(stamp) = holds(&self.blob, bytes) {
            return Ok(FileFingerprint { stamp, hash });
        }
        if let Some(start) = first_bytes(&self.blob).filter(|start| *start != MAGIC) {
            inputs.check(&self.blob)?;
            let is_listed = self.entry.state.as_ref().is_some_and(|state| state.blob.is_some());
            if !(start.is_empty() || is_listed || batch.is_forced || batch.owns_output) {
                let message = "this file is no blob, and rigbake did not write it: move it, or replace it with --force";
                return Err(Diagnostic::error(Code::OutputClash, &self.blob, message));
            }
        }
        let stamp = replace(&self.blob, &draft_of(&self.blob), bytes)
            .map_err(|cause| write_failed(&self.blob, &cause))?;
        Ok(FileFingerprint { stamp, hash })
    }

    fn remove_blob(&mut self) -> Result<(), Diagnostic> {
        self.has_removed_blob = remove_own_blob(&self.entry, &self.blob)?;
        Ok(())
    }

    pub(crate) fn into_report(self, is_strict: bool) -> FileReport {
        let report = match &self.entry.state {
            Some(state) if self.errors.is_empty() => {
                let warnings =
                    state.warnings.iter().map(|warning| warning.to_diagnostic(&self.source.path));
                let outcome = if state.blob.is_some() { self.outcome } else { Outcome::Skipped };
                self.source.report(outcome, promote_warnings(warnings.collect(), is_strict))
            }
            _ => self.source.report(Outcome::Failed, self.errors),
        };
        FileReport { blob: self.blob, ..report }
    }
}

/// As many bytes as tell a blob, if there is a file. One that cannot be read counts as foreign.
fn first_bytes(path: &Path) -> Option<Vec<u8>> {
    if !path.is_file() {
        return None;
    }
    let mut start = Vec::new();
    let read =
        fs::File::open(path).and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start));
    Some(if read.is_ok() { start } else { vec![0] })
}

/// Removes an entry's blob if the file there is the one that rigbake wrote. Returns whether it did.
pub(crate) fn remove_own_blob(entry: &CacheEntry, blob: &Path) -> Result<bool, Diagnostic> {
    let written = entry.state.as_ref().and_then(|state| state.blob);
    let is_ours = written.is_some_and(|written| written.find_at(blob).is_some())
        || (entry.is_pending && Stamp::at(blob) != entry.found && OwnedRig::open(blob).is_ok());
    if is_ours {
        let failed = |cause| {
            Diagnostic::error(Code::WriteFailed, blob, format!("cannot remove it: {cause}"))
        };
        fs::remove_file(blob).map_err(failed)?;
    }
    Ok(is_ours)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::UpAxis;

    /// The same on every machine, since baking is deterministic.
    #[test]
    fn the_revision_follows_what_is_baked_and_reported() {
        let crane = include_str!("../../samples/characters/maya/crane.dae");
        let sources = [
            include_str!("../../samples/characters/humanoid.dae"),
            include_str!("../../samples/scenes/duel.dae"),
            include_str!("../../tests/cases/reading/untyped-beside-joints.dae"),
            crane,
            &crane.replace("0.01", "0,01"),
        ];
        let other = Options::new().up(UpAxis::X).meters(true).all_nodes(true).lossless(true);
        let mut hashed = Vec::new();
        let mut warning_count = 0;
        for options in [Options::new(), other] {
            for source in sources {
                let converted =
                    crate::convert::convert(source.as_bytes(), "a.dae", &options).unwrap();
                hashed.extend(converted.blob.unwrap());
                hashed.extend(
                    converted.warnings.iter().flat_map(|warning| warning.to_string().into_bytes()),
                );
                warning_count += converted.warnings.len();
            }
        }
        assert!(warning_count >= 3);
        assert_eq!(
            (REVISION, xxh3_64(&hashed)),
            (2, 3_133_956_993_508_369_823),
            "the results changed: raise REVISION, then this pair"
        );
    }
}
