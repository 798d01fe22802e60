//! Copies the wanted elements of a document, and remembers where each piece came from.

use std::ops::Range;

use super::lexer::{Lexer, Token, local};
use super::repair::Repairer;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};

/// Room for a material or the tags around a geometry's arrays, which spares growing in steps.
const USUAL_FRAGMENT_BYTES: usize = 1000;
const USUAL_DEPTH: usize = 16;

/// What becomes of an element.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Treatment {
    Keep,
    /// An empty tag marks its place, from which it can be parsed later as a fragment.
    Stub,
    Skip,
}

/// Decides on the element with this local name and this many ancestors.
pub(crate) type ElementFilter<'a> = &'a dyn Fn(&[u8], usize) -> Treatment;

/// How much of a text is parsed.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    /// All of it. The root element must have this name.
    Document(&'a str),
    /// The one element that starts at this offset.
    Fragment(usize),
}

#[derive(Default)]
pub(crate) struct Trimmed {
    pub xml: Vec<u8>,
    /// Where each copied run starts, in `xml` and in the original.
    runs: Vec<(usize, usize)>,
    /// The text of arrays and transforms stays in the original, by the place of their element in
    /// `xml`. Most arrays are never read, and the others need no XML parser.
    arrays: Vec<(usize, Range<usize>)>,
}

impl Trimmed {
    pub(crate) fn original(&self, offset: usize) -> usize {
        let run = self.runs.partition_point(|&(start, _)| start <= offset).saturating_sub(1);
        self.runs.get(run).map_or(0, |(start, original)| original + (offset - start))
    }

    /// The original text of the element that starts at this offset, if it was left there.
    pub(crate) fn array(&self, element: usize) -> Option<Range<usize>> {
        let found = self.arrays.binary_search_by_key(&element, |(start, _)| *start).ok()?;
        Some(self.arrays[found].1.clone())
    }

    #[inline]
    fn mark(&mut self, original: usize) {
        if self.runs.last().is_none_or(|(start, from)| from + (self.xml.len() - start) != original)
        {
            self.runs.push((self.xml.len(), original));
        }
    }
}

/// An element whose end tag is still to come.
#[derive(Clone, Copy, Default)]
struct OpenElement<'a> {
    name: &'a [u8],
    /// Where its start tag ends in the copy.
    content_start: usize,
}

struct Trimmer<'a, 'w> {
    text: &'a [u8],
    lexer: Lexer<'a>,
    out: Trimmed,
    repairer: Option<Repairer<'a>>,
    warnings: &'w mut Warnings,
}

pub(crate) fn trim(
    text: &[u8],
    scope: Scope<'_>,
    filter: ElementFilter<'_>,
    with_repairs: bool,
    warnings: &mut Warnings,
) -> Result<Trimmed, Finding> {
    let repairer = with_repairs.then(Repairer::default);
    let lexer = Lexer::new(text);
    let mut trimmer = Trimmer { text, lexer, out: Trimmed::default(), repairer, warnings };
    match scope {
        Scope::Document(root) => {
            // Growing would copy, and pages that are never written cost nothing.
            trimmer.out.xml.reserve(text.len().min(1 << 20));
            trimmer.prolog(root)?;
            trimmer.elements(filter)?;
            trimmer.epilog()?;
        }
        Scope::Fragment(start) => {
            trimmer.out.xml.reserve(USUAL_FRAGMENT_BYTES);
            trimmer.enter_fragment(start)?;
            trimmer.elements(filter)?;
        }
    }
    Ok(trimmer.out)
}

fn holds_numbers(element: &[u8]) -> bool {
    element.ends_with(b"float_array") || matches!(element, b"p" | b"v" | b"vcount")
}

fn is_transform_or_names(element: &[u8]) -> bool {
    matches!(element, b"matrix" | b"rotate" | b"translate" | b"scale" | b"Name_array")
}

fn show(name: &[u8]) -> String {
    String::from_utf8_lossy(&name[..name.len().min(80)]).into_owned()
}

impl<'a> Trimmer<'a, '_> {
    /// Moves up to the root's start tag.
    fn prolog(&mut self, root: &str) -> Result<(), Finding> {
        let foreign = |at, what: &str| {
            Finding::new(Code::NotCollada, Some(at), format!("this is {what}, not COLLADA"))
        };
        let mut is_empty = true;
        while let Some((token, range)) = self.lexer.next()? {
            let piece = &self.text[range.clone()];
            match token {
                Token::Start { name, .. } if local(name).eq_ignore_ascii_case(root.as_bytes()) => {
                    self.lexer.at = range.start;
                    return Ok(());
                }
                Token::Start { name, .. } if name.eq_ignore_ascii_case(b"html") => {
                    return Err(foreign(
                        range.start,
                        "a web page (HTML), perhaps from a failed download",
                    ));
                }
                Token::Start { name, .. } => {
                    return Err(foreign(
                        range.start,
                        &format!("XML with the root <{}>", show(name)),
                    ));
                }
                Token::Text if is_padding(piece) => continue,
                Token::Text if piece.trim_ascii() == b"<" => {
                    return Err(Finding::new(
                        Code::BadXml,
                        Some(range.start),
                        "broken XML: a stray `<`",
                    ));
                }
                Token::Aside if piece.starts_with(b"<?xml ") && range.start > 0 => {
                    self.repaired(range.start, "the XML declaration is not at the very start");
                }
                Token::Aside => {}
                Token::Doctype => self.repairer.iter_mut().for_each(|r| r.declare_entities(piece)),
                _ => return Err(foreign(range.start, "something other than XML")),
            }
            is_empty = false;
        }
        if is_empty {
            return Err(Finding::new(Code::EmptyFile, None, "the file is empty"));
        }
        Err(self.cut_short(&format!("before <{root}>")))
    }

    /// Moves to an element within the document. Repairs need the entities of the prolog.
    fn enter_fragment(&mut self, start: usize) -> Result<(), Finding> {
        if let Some(repairer) = &mut self.repairer {
            repairer.trusts_prefixes = true;
            while let Some((token, range)) = self.lexer.next()? {
                match token {
                    Token::Doctype => repairer.declare_entities(&self.text[range]),
                    Token::Start { .. } => break,
                    _ => {}
                }
            }
        }
        self.lexer.at = start;
        Ok(())
    }

    fn elements(&mut self, filter: ElementFilter<'_>) -> Result<(), Finding> {
        let mut open: Vec<OpenElement<'a>> = Vec::with_capacity(USUAL_DEPTH);
        let (mut nodes, mut follows_tag) = (0, true);
        loop {
            if follows_tag && self.lexer.skip_indentation() {
                follows_tag = false;
            }
            if let Some(&innermost) = open.last()
                && let Some(end_tag) = self.lexer.take_plain_end_tag(innermost.name)
            {
                self.close(innermost, end_tag)?;
                open.pop();
                if open.is_empty() {
                    return Ok(());
                }
                follows_tag = true;
                continue;
            }
            let Some((token, range)) = self.lexer.next()? else {
                let innermost = open.pop().unwrap_or_default();
                return Err(self.cut_short(&format!("inside <{}>", show(innermost.name))));
            };
            let place = Some(range.start);
            let local_name = if let Token::Start { name, .. } = token { local(name) } else { &[] };
            let treatment = match token {
                Token::Start { .. } if !open.is_empty() => filter(local_name, open.len()),
                _ => Treatment::Keep,
            };
            match token {
                Token::Start { name, is_empty, .. } if treatment != Treatment::Keep => {
                    if treatment == Treatment::Stub {
                        nodes += 1;
                        limits::XML_NODES.check(nodes, place)?;
                        self.out.mark(range.start);
                        for piece in [b"<", local_name, b"/>"] {
                            self.out.xml.extend_from_slice(piece);
                        }
                    }
                    if !is_empty && !self.lexer.skip_element(name) {
                        self.unclosed(name, range.start, open.len())?;
                    }
                }
                Token::Start { name, attributes, is_empty } => {
                    nodes += 1 + attributes;
                    limits::ATTRIBUTES.check(attributes, place)?;
                    limits::XML_NODES.check(nodes, place)?;
                    let element = self.out.xml.len();
                    self.copy(token, range)?;
                    if !is_empty {
                        open.push(OpenElement { name, content_start: self.out.xml.len() });
                        limits::XML_DEPTH.check(open.len(), place)?;
                        if holds_numbers(local_name) {
                            self.leave_array(element);
                        } else if is_transform_or_names(local_name) {
                            self.leave_plain_text(element);
                        }
                    }
                }
                Token::End { name } => {
                    let expected = open.pop().unwrap_or_default().name;
                    if name != expected {
                        let message = format!(
                            "broken XML: </{}> stands where <{}> should be closed",
                            show(name),
                            show(expected)
                        );
                        return Err(Finding::new(Code::BadXml, place, message));
                    }
                    self.copy(token, range)?;
                }
                Token::Text | Token::CData => {
                    // Each piece that a comment or CDATA splits off costs memory, as an element does.
                    nodes += usize::from(!follows_tag);
                    limits::XML_NODES.check(nodes, place)?;
                    self.copy(token, range)?;
                }
                Token::Aside => {}
                Token::Doctype => {
                    return Err(Finding::new(Code::BadXml, place, "broken XML: a stray `<!`"));
                }
            }
            if open.is_empty() {
                return Ok(());
            }
            follows_tag = matches!(token, Token::Start { .. } | Token::End { .. });
        }
    }

    fn epilog(&mut self) -> Result<(), Finding> {
        let end = self.lexer.at;
        loop {
            match self.lexer.next() {
                Ok(None) => return Ok(()),
                Ok(Some((Token::Aside, _))) => {}
                Ok(Some((Token::Text, range)))
                    if self.text[range.clone()].trim_ascii().is_empty() => {}
                _ => break,
            }
        }
        if memchr::memmem::find(&self.text[end..], b"<COLLADA").is_some() {
            let message = "a second document follows here, and it is not clear which one is meant";
            return Err(Finding::new(Code::BadXml, Some(end), message));
        }
        self.repaired(end, "the bytes after the end of the document were ignored");
        Ok(())
    }

    /// A top-level section can do without its end tag. A deeper one might have swallowed joints.
    fn unclosed(&mut self, name: &[u8], start: usize, depth: usize) -> Result<(), Finding> {
        let is_whole = memchr::memmem::rfind(&self.text[start..], b"COLLADA>").is_some();
        if !is_whole {
            return Err(self.cut_short(&format!("inside <{}>", show(name))));
        }
        let message = format!("{} is never closed", quoted(&show(name)));
        if depth > 1 || self.lexer.at == self.text.len() {
            return Err(Finding::new(Code::BadXml, Some(start), format!("broken XML: {message}")));
        }
        self.repaired(start, &message);
        Ok(())
    }

    /// Copies an end tag that is known to be right. If it directly follows its start tag in the
    /// copy, that becomes an empty tag instead, which spares the parser a name.
    #[inline]
    fn close(&mut self, element: OpenElement<'a>, end_tag: Range<usize>) -> Result<(), Finding> {
        if self.repairer.is_some() || self.out.xml.len() > element.content_start {
            return self.copy(Token::End { name: element.name }, end_tag);
        }
        self.out.xml.pop();
        self.out.xml.extend(b"/>");
        Ok(())
    }

    /// Leaves the numbers that follow in the original. A run of `<p>` elements counts as one, since
    /// a mesh can have millions.
    fn leave_array(&mut self, element: usize) {
        let text = self.text;
        let end_from = |start: usize| {
            let end = start + memchr::memchr2(b'<', b'&', &text[start..])?;
            text[end..].starts_with(b"</").then_some(end)
        };
        let Some(mut end) = end_from(self.lexer.at) else { return };
        while let Some(after) = text[end..].strip_prefix(b"</p>")
            && let Some(next) = after.trim_ascii_start().strip_prefix(b"<p>")
            && let Some(next_end) = end_from(text.len() - next.len())
        {
            end = next_end;
        }
        self.out.arrays.push((element, self.lexer.at..end));
        self.lexer.at = end;
    }

    /// Leaves the text that follows in the original, if it is all of its element's content and an
    /// XML parser would find nothing in it to refuse or to expand.
    fn leave_plain_text(&mut self, element: usize) {
        let start = self.lexer.at;
        let rest = &self.text[start..];
        let (content, tag) = rest.split_at(memchr::memchr(b'<', rest).unwrap_or(0));
        let is_plain = |byte: u8| {
            let is_blank = (byte == b'\t') | (byte == b'\n') | (byte == b'\r');
            is_blank | (b' '..=b'~').contains(&byte) & (byte != b'&') & (byte != b'>')
        };
        if tag.starts_with(b"</") && content.iter().fold(true, |all, &byte| all & is_plain(byte)) {
            self.lexer.at += content.len();
            self.out.arrays.push((element, start..self.lexer.at));
        }
    }

    #[inline(always)]
    fn copy(&mut self, token: Token<'a>, range: Range<usize>) -> Result<(), Finding> {
        self.out.mark(range.start);
        let piece = &self.text[range.clone()];
        match &mut self.repairer {
            Some(repairer) => {
                repairer.copy(token, piece, range.start, &mut self.out.xml, self.warnings)?
            }
            None => self.out.xml.extend_from_slice(piece),
        }
        Ok(())
    }

    fn repaired(&mut self, at: usize, message: &str) {
        self.warnings.add(Code::RepairedXml, Some(at), || message.into());
    }

    fn cut_short(&self, where_: &str) -> Finding {
        let end = self.text.iter().rposition(|&byte| byte > b' ').map_or(0, |last| last + 1);
        Finding::new(Code::Truncated, Some(end), format!("the file is cut short: it ends {where_}"))
    }
}

/// Blanks, control characters and stray byte order marks.
fn is_padding(mut text: &[u8]) -> bool {
    while let [..=b' ', rest @ ..] | [0xEF, 0xBB, 0xBF, rest @ ..] = text {
        text = rest;
    }
    text.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trimmed(text: &str) -> String {
        let keep = |_: &[u8], _| Treatment::Keep;
        let trimmed =
            trim(text.as_bytes(), Scope::Fragment(0), &keep, false, &mut Warnings::default());
        String::from_utf8(trimmed.ok().unwrap().xml).unwrap()
    }

    #[test]
    fn indentation_and_plain_content_are_not_copied() {
        let text = "<a>\r\n          \t<b>  </b>\n<scale sid='s'>1 2\n3</scale> <c>d</c></a>";
        assert_eq!(trimmed(text), "<a><b/><scale sid='s'/><c>d</c></a>");
    }

    #[test]
    fn whatever_the_parser_could_expand_or_refuse_is_copied() {
        for content in ["1&#32;2", "1 ]]> 2", "1\u{1}2", "1\u{a0}2", "1<b/>", " <![CDATA[1]]>"] {
            let text = format!("<scale>{content}</scale>");
            assert_eq!(trimmed(&text), text);
        }
        assert_eq!(trimmed("<a></a b>"), "<a></a b>");
    }
}
