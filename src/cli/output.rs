//! Data goes to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::batch::Report;
use crate::batch::clashes::InputFiles;
use crate::batch::files::write_atomically;
use crate::diagnostic::text::printable;
use crate::diagnostic::{Diagnostic, Location, Severity};

pub(crate) fn data(text: impl Display) -> Done {
    part(format_args!("{text}\n"))
}

/// Data whose line goes on.
pub(crate) fn part(text: impl Display) -> Done {
    match write!(io::stdout().lock(), "{text}") {
        // A reader such as `head` has seen what it wanted.
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(fail(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Writes a file that the user named, unless it is one that the run has read.
pub(crate) fn write_file(path: &Path, bytes: &[u8], run: &Report) -> Result<(), Diagnostic> {
    InputFiles::new(run.read_files()).check(path)?;
    write_atomically(path, bytes)
}

pub(crate) fn note(text: impl Display) {
    // In one write, so that the lines of parallel runs do not mix.
    let _ = io::stderr().write_all((printable(&text.to_string()) + "\n").as_bytes());
}

pub(crate) fn fail(cause: impl Display) -> Failed {
    note(format_args!("error: {cause}"));
    Failed
}

pub(crate) fn fail_with(error: Diagnostic) -> Failed {
    diagnostic(&error);
    Failed
}

/// Prints a report's diagnostics, and fails if one is an error.
pub(crate) fn diagnostics(report: &Report) -> Done {
    report.diagnostics().for_each(diagnostic);
    if report.is_success() { Ok(()) } else { Err(Failed) }
}

fn diagnostic(diagnostic: &Diagnostic) {
    note(diagnostic);
    if let Some(location) = &diagnostic.location
        && io::stderr().is_terminal()
    {
        let _ = writeln!(anstream::stderr(), "{}", snippet(location, diagnostic.severity));
    }
}

/// The source line, with the word at the place marked.
fn snippet(location: &Location, severity: Severity) -> String {
    let Location { line, excerpt, excerpt_offset, .. } = location;
    let start = excerpt.floor_char_boundary(*excerpt_offset);
    let word = excerpt[start..].char_indices().skip(1).find(|(_, c)| " <>\"".contains(*c));
    let mark = AnnotationKind::Primary
        .span(start..word.map_or(excerpt.len(), |(length, _)| start + length));
    let level = if severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let source = Snippet::source(excerpt).line_start(*line).annotation(mark);
    Renderer::styled().render(&[Group::with_level(level).element(source)])
}

/// A failure that has been reported on stderr.
pub(crate) struct Failed;

pub(crate) type Done<T = ()> = Result<T, Failed>;
