//! Gets rigs from blobs and sources alike.

use std::path::{Path, PathBuf};

use super::args::Conversion;
use super::{Done, Failed, output};
use crate::batch::{Batch, FileReport, Outcome, Wanted};
use crate::model::text::printable_path;
use crate::runtime::OwnedRig;

/// The rig of one file. Diagnostics are printed.
pub(super) fn one(path: &Path, conversion: &Conversion) -> Done<OwnedRig> {
    if path.is_dir() {
        return Err(output::fail(format_args!(
            "{} is a folder, and this needs one file",
            path.display()
        )));
    }
    let (mut report, rigs) = conversion.batch([path]).load(Wanted::Both);
    report.files.iter_mut().for_each(FileReport::require_skeleton);
    output::diagnostics(&report)?;
    if report.count(Outcome::Unchanged) > 0 && *conversion != Conversion::default() {
        output::note(format_args!(
            "warning: {} is already baked, so conversion flags do not apply to it",
            path.display()
        ));
    }
    rigs.into_iter().flatten().next().ok_or(Failed)
}

pub(super) fn verify(paths: &[PathBuf]) -> Done {
    let (report, _) = paths.iter().fold(Batch::new(), Batch::input).load(Wanted::Blobs);
    for file in report.files.iter().filter(|file| file.outcome != Outcome::Failed) {
        output::data(format_args!("{}: ok", printable_path(&file.source)))?;
    }
    output::diagnostics(&report)?;
    if report.files.is_empty() { Err(output::fail("there is no blob to verify")) } else { Ok(()) }
}
