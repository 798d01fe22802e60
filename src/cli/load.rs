//! Gets rigs from blobs and sources alike.

use std::path::Path;

use super::args::Conversion;
use super::output::{self, Done, Failed};
use crate::batch::kinds::Wanted;
use crate::batch::{FileReport, Outcome};
use crate::runtime::OwnedRig;

/// The rig of one file. Diagnostics are printed.
pub(crate) fn one(path: &Path, conversion: &Conversion) -> Done<OwnedRig> {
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
    rigs.into_iter().flatten().next().map(|loaded| loaded.owned).ok_or(Failed)
}
