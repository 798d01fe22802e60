//! The text of a file's card: what it holds, what is wrong with it, and what to do.

use std::fmt::Write;

use crate::batch::{FileReport, Outcome};
use crate::cli::inspect;
use crate::cli::preview::markup::escaped;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::runtime::Rig;

/// The last column of its tables says what to do about each code.
const MANUAL: &str = include_str!("../../../../docs/diagnostics.md");

/// What the page counts and filters by. `script/cards.js` has the same words.
pub(super) fn statuses(file: &FileReport, has_rig: bool) -> Vec<&'static str> {
    let mut statuses = Vec::new();
    if file.outcome == Outcome::Failed {
        statuses.push("failed");
    } else if !has_rig {
        statuses.push("without a skeleton");
    }
    if file.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Warning) {
        statuses.push("with warnings");
    }
    statuses
}

pub(super) fn text(
    name: &str,
    file: &FileReport,
    rig: Option<Rig<'_>>,
    notes: &[String],
) -> String {
    let mut html = format!("<h2>{}</h2>", escaped(name));
    if let Some(rig) = rig {
        let clips: Vec<_> =
            rig.clips().map(|clip| format!("{} ({:.2} s)", clip.name(), clip.duration())).collect();
        html += &paragraph("summary", &inspect::summary(rig));
        html += &paragraph("clips", &clips.join(", "));
    } else if file.outcome != Outcome::Failed {
        html += &paragraph("advice", "It has no joints. To keep plain nodes, use --all-nodes.");
    }
    for diagnostic in &file.diagnostics {
        let Diagnostic { severity, code, message, location, count, .. } = diagnostic;
        let mut line = format!("{severity}[{code}]");
        if *count > 1 {
            let _ = write!(line, " {count} times, first");
        }
        if let Some(location) = location {
            let _ = write!(line, " at line {}", location.line);
        }
        html +=
            &with_advice(diagnostic, &format!("{}: {message}", line.trim_end_matches(", first")));
    }
    html.extend(notes.iter().map(|note| paragraph("note", &format!("note: {note}"))));
    html
}

/// The diagnostics that belong to no file.
pub(super) fn general(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| with_advice(diagnostic, &diagnostic.to_string())).collect()
}

pub(super) fn paragraph(class: &str, text: &str) -> String {
    format!("<p class=\"{class}\">{}</p>", escaped(text))
}

fn with_advice(diagnostic: &Diagnostic, text: &str) -> String {
    let mut html = paragraph(&diagnostic.severity.to_string(), text);
    if let Some(advice) = advice(diagnostic.code) {
        html += &paragraph("advice", &format!("What to do: {advice}."));
    }
    html
}

fn advice(code: Code) -> Option<String> {
    let start = format!("| `{code}` |");
    let row = MANUAL.lines().find(|line| line.starts_with(&start))?;
    let mut cell = row.trim_end().trim_end_matches('|').rsplit('|').next()?.trim();
    // Markdown links keep their text.
    let mut plain = String::new();
    while let Some((before, after)) = cell.split_once("](") {
        plain += &before.replace('[', "");
        cell = after.split_once(')')?.1;
    }
    Some((plain + cell).replace('`', ""))
}
