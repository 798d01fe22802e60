//! The parsed document, with the look-ups that every reading step shares.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::xml::Trimmed;
use crate::model::text::quoted;
use crate::model::{Code, Finding, Place, Warnings, limits};

pub(super) type Node<'a> = roxmltree::Node<'a, 'a>;

/// Ids repeat in real files, so each kind of element has its own: the first with an id, then the
/// later ones in document order, which most ids need no allocation for.
type Ids<'k, 'a> = HashMap<(Kind, &'k str), (Node<'a>, Vec<Node<'a>>)>;

pub(super) struct Document<'a> {
    pub root: Node<'a>,
    trimmed: &'a Trimmed,
    pub text: &'a [u8],
    ids: Ids<'a, 'a>,
    warnings: RefCell<&'a mut Warnings>,
    values_read: Cell<usize>,
}

/// What a reference is expected to lead to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    VisualScene,
    Node,
    Controller,
    Animation,
    Sampler,
    Source,
    Array,
}

impl Kind {
    pub(super) fn of(element: Node<'_>) -> Option<Self> {
        const KINDS: [(&str, Kind); 11] = [
            ("node", Kind::Node),
            ("source", Kind::Source),
            ("float_array", Kind::Array),
            ("Name_array", Kind::Array),
            ("sampler", Kind::Sampler),
            ("animation", Kind::Animation),
            ("controller", Kind::Controller),
            ("visual_scene", Kind::VisualScene),
            ("IDREF_array", Kind::Array),
            ("SIDREF_array", Kind::Array),
            ("token_array", Kind::Array),
        ];
        let name = element.tag_name().name();
        let known = KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map(|&(_, kind)| kind).or_else(|| (name == "int_array").then_some(Self::Array))
    }
}

/// Whether an element has this name, in any letter case and namespace.
pub(super) fn is(element: Node<'_>, name: &str) -> bool {
    element.tag_name().name().eq_ignore_ascii_case(name)
}

pub(super) fn children<'a>(parent: Node<'a>, name: &'static str) -> impl Iterator<Item = Node<'a>> {
    parent.children().filter(move |&child| is(child, name))
}

pub(super) fn child<'a>(parent: Node<'a>, name: &'static str) -> Option<Node<'a>> {
    children(parent, name).next()
}

/// An attribute's value, unless it is absent or empty.
pub(super) fn attribute<'a>(element: Node<'a>, name: &str) -> Option<&'a str> {
    element.attribute(name).filter(|value| !value.is_empty())
}

/// Whether text is this keyword, in any letter case and padding.
pub(super) fn is_keyword(text: Option<&str>, keyword: &str) -> bool {
    text.is_some_and(|text| text.trim().eq_ignore_ascii_case(keyword))
}

pub(super) fn decode_url(url: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(url).decode_utf8().unwrap_or(Cow::Borrowed(url))
}

/// Looks up the id that a URL names: as it is written, then percent-decoded. The `#` is optional.
pub(super) fn by_url<T>(url: &str, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    let id = url_id(url);
    find(id).or_else(|| find(&decode_url(id))).or_else(|| find(url.strip_prefix('#')?))
}

/// Whether something stands before a URL's `#`.
pub(super) fn has_file_part(url: &str) -> bool {
    url.trim().find('#').is_some_and(|at| at > 0)
}

pub(super) fn url_id(url: &str) -> &str {
    url.trim().strip_prefix('#').unwrap_or(url.trim())
}

impl<'a> Document<'a> {
    pub(super) fn new(
        root: Node<'a>,
        trimmed: &'a Trimmed,
        text: &'a [u8],
        warnings: &'a mut Warnings,
    ) -> Self {
        let mut ids = Ids::default();
        for element in root.descendants() {
            if let Some((id, kind)) =
                attribute(element, "id").and_then(|id| Some((id, Kind::of(element)?)))
            {
                ids.entry((kind, id))
                    .and_modify(|(_, later)| later.push(element))
                    .or_insert((element, Vec::new()));
            }
        }
        Self {
            root,
            trimmed,
            text,
            ids,
            warnings: RefCell::new(warnings),
            values_read: Cell::new(0),
        }
    }

    /// The entries of every library of one kind, in document order.
    pub(super) fn library(
        &self,
        library: &'static str,
        entry: &'static str,
    ) -> impl Iterator<Item = Node<'a>> {
        children(self.root, library).flat_map(move |library| children(library, entry))
    }

    /// The element of this kind that a URL names: the one inside `scope` if there is one, else the
    /// one inside the scope's parent, else the first.
    pub(super) fn find(&self, kind: Kind, url: &str, scope: Option<Node<'a>>) -> Option<Node<'a>> {
        by_url(url, |id| {
            // The map's keys borrow from the tree, and a shorter borrow can only look through a view.
            let ids: &Ids<'_, 'a> = &self.ids;
            let (first, later) = ids.get(&(kind, id))?;
            if later.is_empty() {
                return Some(*first);
            }
            let inside = |scope: Node<'a>| {
                let is_before = |node: &Node<'a>| node.range().start < scope.range().start;
                let next = if is_before(first) {
                    later.get(later.partition_point(is_before))?
                } else {
                    first
                };
                (next.range().end <= scope.range().end).then_some(*next)
            };
            let mut scopes = scope.into_iter().flat_map(|scope| scope.ancestors().take(2));
            scopes.find_map(inside).or(Some(*first))
        })
    }

    /// Like [`find`](Self::find) for a URL in an attribute, with a warning where it leads nowhere.
    pub(super) fn follow(
        &self,
        kind: Kind,
        from: Node<'a>,
        url_attribute: &str,
    ) -> Option<Node<'a>> {
        let url = from.attribute(url_attribute).unwrap_or_default();
        let found = self.find(kind, url, None);
        if found.is_none() {
            self.warn_unresolved(from, url);
        }
        found
    }

    pub(super) fn warn_unresolved(&self, from: Node<'a>, url: &str) {
        let is_external = has_file_part(url) || url.to_ascii_lowercase().ends_with(".dae");
        let (code, cause) = match is_external {
            true => (Code::ExternalReference, "is in another file, which is not opened"),
            false => (Code::MissingReference, "does not exist"),
        };
        self.warn(code, from, || {
            format!("<{}> names {}, which {cause}", from.tag_name().name(), quoted(url))
        });
    }

    pub(super) fn place(&self, element: Node<'_>) -> Place {
        Some(self.trimmed.original(element.range().start))
    }

    pub(super) fn error(
        &self,
        code: Code,
        element: Node<'_>,
        message: impl Into<String>,
    ) -> Finding {
        Finding::new(code, self.place(element), message)
    }

    pub(super) fn warn(&self, code: Code, element: Node<'_>, message: impl FnOnce() -> String) {
        self.warn_at(code, self.place(element), message);
    }

    pub(super) fn warn_at(&self, code: Code, place: Place, message: impl FnOnce() -> String) {
        self.warnings.borrow_mut().add(code, place, message);
    }

    /// An element's text, wherever trimming left it.
    pub(super) fn content(&self, element: Node<'a>) -> &'a [u8] {
        let kept = element.text().map(str::as_bytes);
        kept.or_else(|| Some(&self.text[self.trimmed.array(element.range().start)?]))
            .unwrap_or_default()
    }

    /// How many more values may be read. Arrays can be shared, so the file's size is no bound.
    pub(super) fn values_left(&self) -> usize {
        limits::VALUES.most.saturating_sub(self.values_read.get())
    }

    pub(super) fn count_values(&self, count: usize, element: Node<'_>) -> Result<(), Finding> {
        self.values_read.set(self.values_read.get() + count);
        self.check(limits::VALUES, self.values_read.get(), element)
    }

    pub(super) fn check(
        &self,
        limit: limits::Limit,
        count: usize,
        element: Node<'_>,
    ) -> Result<(), Finding> {
        if count <= limit.most { Ok(()) } else { Err(limit.exceeded(self.place(element))) }
    }

    /// A name on its way into the model.
    pub(super) fn name(&self, name: Option<&str>, element: Node<'_>) -> Result<Rc<str>, Finding> {
        let name = name.unwrap_or_default();
        self.check(limits::NAME_BYTES, name.len(), element)?;
        Ok(name.into())
    }
}
