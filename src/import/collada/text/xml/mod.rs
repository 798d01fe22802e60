//! Gets from a document's text to a tree of the parts that matter.
//!
//! Most of a file is geometry, so a light pass first copies out the wanted elements, and
//! roxmltree parses only those. If it refuses them, the pass runs again with repairs: a clean file
//! never pays for those, and a fault in a skipped section is never seen.

mod lexer;
mod repair;
pub(crate) mod trim;

use roxmltree::Node;

use crate::diagnostic::{Code, Finding, Warnings};
use lexer::{Lexer, Token, local};
use trim::{ElementFilter, Scope, Treatment, Trimmed};

/// Parses the wanted parts of a document or fragment, and hands them to `read`.
pub(crate) fn parse<T>(
    text: &[u8],
    scope: Scope<'_>,
    filter: ElementFilter<'_>,
    warnings: &mut Warnings,
    read: impl FnOnce(Node<'_, '_>, &Trimmed, &mut Warnings) -> Result<T, Finding>,
) -> Result<T, Finding> {
    let mut repairs = Warnings::default();
    let trimmed = trim::trim(text, scope, filter, false, &mut repairs)?;
    // roxmltree copies the namespaces in scope for each declaration, which repairs drop.
    let is_tame = memchr::memmem::find_iter(&trimmed.xml, b"xmlns").nth(256).is_none();
    if is_tame
        && let Ok(xml) = str::from_utf8(&trimmed.xml)
        && let Ok(tree) = roxmltree::Document::parse(xml)
    {
        warnings.merge(repairs);
        return read(tree.root_element(), &trimmed, warnings);
    }
    drop(trimmed);
    let trimmed = trim::trim(text, scope, filter, true, warnings)?;
    let xml = String::from_utf8_lossy(&trimmed.xml);
    let tree = roxmltree::Document::parse(&xml).map_err(|error| refusal(&error, &xml, &trimmed))?;
    read(tree.root_element(), &trimmed, warnings)
}

/// The id and the place of each child of the element that starts at a place. Their contents are
/// skipped, so a fault in one does not hide the others.
pub(crate) fn entries(text: &[u8], start: usize) -> Vec<(String, usize)> {
    let mut lexer = Lexer::new(text);
    lexer.at = start;
    let mut entries = Vec::new();
    if !matches!(lexer.next(), Ok(Some((Token::Start { is_empty: false, .. }, _)))) {
        return entries;
    }
    while let Ok(Some((token, range))) = lexer.next() {
        let (name, is_empty) = match token {
            Token::Start { name, is_empty, .. } if !local(name).starts_with(b"library_") => {
                (name, is_empty)
            }
            Token::Start { .. } | Token::End { .. } => break,
            _ => continue,
        };
        let tag = [&text[range.start..range.end - 1], if is_empty { b">" } else { b"/>" }].concat();
        let id = parse(
            &tag,
            Scope::Fragment(0),
            &|_, _| Treatment::Keep,
            &mut Warnings::default(),
            |element, _, _| Ok(element.attribute("id").map(str::to_owned)),
        );
        entries.extend(id.ok().flatten().map(|id| (id, range.start)));
        if !is_empty {
            lexer.skip_element(name);
        }
    }
    entries
}

/// roxmltree's error, with its place moved from the trimmed text into the file.
fn refusal(error: &roxmltree::Error, xml: &str, trimmed: &Trimmed) -> Finding {
    let position = error.pos();
    let line: usize = xml.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    let column = xml[line..].char_indices().nth(position.col as usize - 1).map_or(0, |(at, _)| at);
    let cause = error.to_string().replace(&format!(" at {position}"), "");
    Finding::new(
        Code::BadXml,
        Some(trimmed.original(line + column)),
        format!("broken XML: {cause}"),
    )
}
