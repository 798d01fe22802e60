//! The text of a file's card: what it holds, what is wrong with it, and what to do.

use std::fmt::Write;

use crate::batch::load::LoadedRig;
use crate::batch::{FileReport, Outcome};
use crate::cli::described::{doubt_lines, with_description};
use crate::cli::preview::markup::escaped;
use crate::cli::{audit, inspect};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::runtime::Clip;

/// The last column of its tables says what to do about each code.
const MANUAL: &str = include_str!("../../../../docs/diagnostics.md");

/// What the page counts and filters by. `script/filter.js` has the same words.
pub(super) fn statuses(file: &FileReport, has_rig: bool, is_incomplete: bool) -> Vec<&'static str> {
    let mut statuses = Vec::new();
    if file.outcome == Outcome::Failed {
        statuses.push("failed");
    } else if !has_rig {
        statuses.push("without a skeleton");
    }
    if file.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Warning) {
        statuses.push("with warnings");
    }
    if is_incomplete {
        statuses.push("left out");
    }
    statuses
}

pub(super) fn text(name: &str, file: &FileReport, loaded: Option<&LoadedRig>) -> String {
    let mut html = format!("<h2>{}</h2>", escaped(name));
    if let Some(loaded) = loaded {
        let rig = loaded.owned.rig();
        let clip_words = |clip: Clip<'_>| {
            let file =
                loaded.clip_origins.get(clip.name()).and_then(|origin| origin.path.file_name());
            let origin = file.map(|file| format!(", from {}", file.display())).unwrap_or_default();
            format!("{} ({:.2} s{origin})", clip.name(), clip.duration())
        };
        let clips: Vec<_> = rig.clips().map(clip_words).collect();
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
    if let Some(loaded) = loaded {
        let rig = loaded.owned.rig();
        let doubts = with_description(rig, |description| doubt_lines(rig, description));
        html.extend(
            audit::notes(loaded)
                .iter()
                .map(|note| sentence("note", &format!("note: {}", note.text))),
        );
        html.extend(doubts.iter().flatten().map(|doubt| sentence("doubt", doubt)));
    }
    html
}

/// The diagnostics that belong to no file.
pub(super) fn general(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| with_advice(diagnostic, &diagnostic.to_string())).collect()
}

pub(super) fn paragraph(class: &str, text: &str) -> String {
    format!("<p class=\"{class}\">{}</p>", escaped(text))
}

/// A paragraph of rigbake's own words, in which backticks mark code. A name from a file stands in
/// double quotes there, and keeps its backticks.
pub(super) fn sentence(class: &str, mut text: &str) -> String {
    let mut html = format!("<p class=\"{class}\">");
    while let Some(start) = text.find(['`', '"'])
        && let (before, rest) = text.split_at(start)
        && let Some((inside, after)) = rest[1..].split_once(&rest[..1])
    {
        let (open, close) =
            if rest.starts_with('`') { ("<code>", "</code>") } else { ("&quot;", "&quot;") };
        let _ = write!(html, "{}{open}{}{close}", escaped(before), escaped(inside));
        text = after;
    }
    html + &escaped(text) + "</p>"
}

fn with_advice(diagnostic: &Diagnostic, text: &str) -> String {
    let mut html = sentence(&diagnostic.severity.to_string(), text);
    if let Some(advice) = advice(diagnostic.code) {
        html += &sentence("advice", &format!("What to do: {advice}."));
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
    Some(plain + cell)
}
