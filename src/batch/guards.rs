//! Which files an output may replace, and which may be removed.

use std::fs;
use std::io::Read;
use std::path::Path;

use super::clashes::InputFiles;
use super::manifest::records::BlobRecord;
use super::settings::Batch;
use super::stamp::Stamp;
use crate::diagnostic::{Code, Diagnostic};
use crate::format::container::MAGIC;
use crate::runtime::OwnedRig;

pub(super) fn check_blob_place(
    blob: &Path,
    record: &BlobRecord,
    batch: &Batch,
    inputs: &InputFiles,
) -> Result<(), Diagnostic> {
    if record.is_named {
        return inputs.check(blob);
    }
    if let Some(start) = first_bytes(blob, MAGIC.len()).filter(|start| *start != MAGIC) {
        inputs.check(blob)?;
        let is_listed = record.baked.as_ref().is_some_and(|baked| baked.blob.is_some());
        if !(start.is_empty() || is_listed || batch.is_forced || batch.owns_output) {
            let message = "this file is no blob, and rigbake did not write it: move it, or replace it with --force";
            return Err(Diagnostic::error(Code::OutputClash, blob, message));
        }
    }
    Ok(())
}

/// Any GLB of another program may be somebody's source, so not even a forced run replaces one.
pub(super) fn check_glb_place(
    glb: &Path,
    record: &BlobRecord,
    batch: &Batch,
    inputs: &InputFiles,
) -> Result<(), Diagnostic> {
    let has_content = first_bytes(glb, 1).is_some_and(|start| !start.is_empty());
    let message = if inputs.contains(glb) {
        "the export would replace this input: choose another output"
    } else if has_content && !is_export(glb) {
        "rigbake did not write this file, so it may be a source: move it, or choose another output"
    } else if has_content && !(record.is_named || batch.is_forced || owns_blob(record, glb)) {
        "this export was not made by a run into this folder: move it, or replace it with --force"
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(Code::OutputClash, glb, message))
}

#[cfg(feature = "export")]
fn is_export(file: &Path) -> bool {
    use crate::export::container;
    first_bytes(file, container::SIGNATURE_BYTES).is_some_and(|start| container::is_export(&start))
}

#[cfg(not(feature = "export"))]
fn is_export(_: &Path) -> bool {
    false
}

/// The start of a file, if there is one. One that cannot be read counts as foreign.
fn first_bytes(path: &Path, count: usize) -> Option<Vec<u8>> {
    if !path.is_file() {
        return None;
    }
    let mut start = Vec::new();
    let read =
        fs::File::open(path).and_then(|file| file.take(count as u64).read_to_end(&mut start));
    Some(if read.is_ok() { start } else { vec![0] })
}

/// Whether the file in a blob's place is the one that rigbake wrote, and so may be removed.
pub(crate) fn owns_blob(record: &BlobRecord, blob: &Path) -> bool {
    let written = record.baked.as_ref().and_then(|baked| baked.blob);
    let was_found =
        || record.found.zip(Stamp::at(blob)).is_some_and(|(then, now)| then.is_same_file(now));
    let is_as_written = written.is_some_and(|written| written.find_at(blob).is_some());
    let is_from_killed_run =
        || record.is_pending && !was_found() && (is_export(blob) || OwnedRig::open(blob).is_ok());
    !record.is_named && (is_as_written || is_from_killed_run())
}
