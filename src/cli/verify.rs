//! `rigbake verify`.

use std::path::PathBuf;

use super::output::{self, Done};
use crate::batch::kinds::Wanted;
use crate::batch::{Batch, Outcome};
use crate::diagnostic::text::printable_path;

pub(crate) fn run(paths: &[PathBuf]) -> Done {
    let (report, _) = paths.iter().fold(Batch::new(), Batch::input).load(Wanted::Blobs);
    for file in report.files.iter().filter(|file| file.outcome != Outcome::Failed) {
        output::data(format_args!("{}: ok", printable_path(&file.source)))?;
    }
    output::diagnostics(&report)?;
    if report.files.is_empty() { Err(output::fail("there is no blob to verify")) } else { Ok(()) }
}
