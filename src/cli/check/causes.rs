//! What needs a decision: errors, warnings and notes, by their causes.
//!
//! A cause shows its first file in full, and names a few of the others.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use super::findings::Findings;
use crate::batch::Report;
use crate::cli::audit::Note;
use crate::cli::output;
use crate::diagnostic::text::{counted, first_few};
use crate::diagnostic::{Diagnostic, Severity};

/// An error costs its file, so this many of one kind are shown in full.
const SHOWN_ERRORS: usize = 3;
const NAMED_FILES: usize = 3;

/// Errors come first, and then the warnings that most files have.
pub(super) fn print_diagnostics(report: &Report) {
    let mut by_cause: BTreeMap<_, Vec<&Diagnostic>> = BTreeMap::new();
    for diagnostic in report.diagnostics() {
        let cause = (diagnostic.severity == Severity::Warning, diagnostic.code.as_str());
        by_cause.entry(cause).or_default().push(diagnostic);
    }
    let mut causes = Vec::from_iter(by_cause);
    causes.sort_by_key(|((is_warning, _), all)| (*is_warning, Reverse(all.len())));
    for ((is_warning, _), all) in causes {
        let (shown, others) =
            all.split_at(all.len().min(if is_warning { 1 } else { SHOWN_ERRORS }));
        shown.iter().for_each(output::note);
        likewise(others.iter().map(|it| it.path.as_path())).into_iter().for_each(output::note);
    }
}

pub(super) fn grouped_notes(findings: &Findings<'_>) -> Vec<String> {
    let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in &findings.notes {
        by_kind.entry(entry.1.kind).or_default().push(entry);
    }
    let mut lines = Vec::new();
    for all in by_kind.values() {
        lines.push(note_line(all[0]));
        lines.extend(likewise(all[1..].iter().map(|(path, _)| *path)));
    }
    if !lines.is_empty() {
        lines.push(
            "`--suggest` prints rules for rigbake.toml, and `--verbose` every note and warning"
                .into(),
        );
        lines.push(String::new());
    }
    lines
}

pub(super) fn each_note(findings: &Findings<'_>) -> Vec<String> {
    findings.notes.iter().map(note_line).collect()
}

fn note_line((path, note): &(&Path, Note)) -> String {
    format!("{}: note: {}", path.display(), note.text)
}

/// Only the files' names are given, which keeps the line short.
fn likewise<'p>(paths: impl Iterator<Item = &'p Path>) -> Option<String> {
    let name = |path: &'p Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    let names: Vec<_> = paths.map(name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "  likewise in {}: {}",
            counted(names.len(), "more file"),
            first_few(&names, NAMED_FILES)
        )
    })
}
