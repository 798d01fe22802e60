//! The parsed document, with the look-ups that every reading step shares.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use roxmltree::NodeId;

use super::text::url::{by_url, has_file_part};
use super::text::xml::{
    self,
    trim::{ElementFilter, Scope, Treatment, Trimmed},
};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Place, Warnings, limits};

pub(crate) type XmlNode<'a> = roxmltree::Node<'a, 'a>;

/// Ids repeat in real files, so each kind of element has its own: the first with an id, then the
/// later ones in document order, which most ids need no allocation for.
type Ids<'k, 'a> = HashMap<(IdKind, &'k str), (XmlNode<'a>, Vec<XmlNode<'a>>)>;

/// About as in a library of animations, where ids are densest.
const NODES_PER_ID: usize = 3;
/// Room for more ids is only made when they turn up.
const MOST_EXPECTED_IDS: usize = 4096;

pub(crate) struct Document<'a> {
    pub root: XmlNode<'a>,
    trimmed: &'a Trimmed,
    pub text: &'a [u8],
    ids: Ids<'a, 'a>,
    warnings: RefCell<&'a mut Warnings>,
    values_read: Cell<usize>,
    /// Whether the faults of Blender 2.80 and later must be allowed for.
    pub is_from_new_blender: bool,
    /// Found when first needed.
    pub shared_arrays: OnceCell<SharedArrays>,
}

/// The arrays that several accessors read, each with its numbers once they have been parsed.
pub(crate) type SharedArrays = HashMap<NodeId, OnceCell<Vec<f64>>>;

/// What a reference is expected to lead to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum IdKind {
    VisualScene,
    Node,
    Controller,
    Animation,
    Sampler,
    Source,
    Array,
}

impl IdKind {
    pub(crate) fn of(element: XmlNode<'_>) -> Option<Self> {
        const KINDS: [(&str, IdKind); 11] = [
            ("node", IdKind::Node),
            ("source", IdKind::Source),
            ("float_array", IdKind::Array),
            ("Name_array", IdKind::Array),
            ("sampler", IdKind::Sampler),
            ("animation", IdKind::Animation),
            ("controller", IdKind::Controller),
            ("visual_scene", IdKind::VisualScene),
            ("IDREF_array", IdKind::Array),
            ("SIDREF_array", IdKind::Array),
            ("token_array", IdKind::Array),
        ];
        let name = element.tag_name().name();
        let known = KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map(|&(_, kind)| kind).or_else(|| (name == "int_array").then_some(Self::Array))
    }
}

/// Whether an element has this name, in any letter case and namespace.
pub(crate) fn is(element: XmlNode<'_>, name: &str) -> bool {
    element.tag_name().name().eq_ignore_ascii_case(name)
}

pub(crate) fn children<'a>(
    parent: XmlNode<'a>,
    name: &'static str,
) -> impl Iterator<Item = XmlNode<'a>> {
    parent.children().filter(move |&child| is(child, name))
}

pub(crate) fn child<'a>(parent: XmlNode<'a>, name: &'static str) -> Option<XmlNode<'a>> {
    children(parent, name).next()
}

/// An attribute's value, unless it is absent or empty.
pub(crate) fn attribute<'a>(element: XmlNode<'a>, name: &str) -> Option<&'a str> {
    element.attribute(name).filter(|value| !value.is_empty())
}

/// Whether text is this keyword, in any letter case and padding.
pub(crate) fn is_keyword(text: Option<&str>, keyword: &str) -> bool {
    text.is_some_and(|text| text.trim().eq_ignore_ascii_case(keyword))
}

impl<'a> Document<'a> {
    pub(crate) fn new(
        root: XmlNode<'a>,
        trimmed: &'a Trimmed,
        text: &'a [u8],
        warnings: &'a mut Warnings,
    ) -> Self {
        let expected_ids = (root.descendants().len() / NODES_PER_ID).min(MOST_EXPECTED_IDS);
        let mut ids = Ids::with_capacity_and_hasher(expected_ids, Default::default());
        for element in root.descendants() {
            if let Some((id, kind)) =
                attribute(element, "id").and_then(|id| Some((id, IdKind::of(element)?)))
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
            is_from_new_blender: false,
            shared_arrays: OnceCell::new(),
        }
    }

    /// Parses the element that starts at a place on its own, with limits of its own, and hands it
    /// to `read` as a document. This reaches what the first pass left out.
    pub(crate) fn fragment<T>(
        &self,
        start: usize,
        filter: ElementFilter<'_>,
        warnings: &mut Warnings,
        read: impl FnOnce(&Document<'_>) -> Result<T, Finding>,
    ) -> Result<T, Finding> {
        xml::parse(
            self.text,
            Scope::Fragment(start),
            filter,
            warnings,
            |root, trimmed, warnings| read(&Document::new(root, trimmed, self.text, warnings)),
        )
    }

    /// Like [`fragment`](Self::fragment), but what is read counts against this document's limit.
    pub(crate) fn part<T>(
        &self,
        element: XmlNode<'_>,
        filter: ElementFilter<'_>,
        warnings: &mut Warnings,
        read: impl FnOnce(&Document<'_>) -> Result<T, Finding>,
    ) -> Result<T, Finding> {
        self.fragment(self.trimmed.original(element.range().start), filter, warnings, |part| {
            part.values_read.set(self.values_read.get());
            let result = read(part);
            self.values_read.set(part.values_read.get());
            result
        })
    }

    /// Looks into an element whose faults do not matter. Gives `None` if it has any.
    pub(crate) fn peek<T>(
        &self,
        element: XmlNode<'_>,
        read: impl FnOnce(XmlNode<'_>) -> Option<T>,
    ) -> Option<T> {
        let (start, ignored) = (self.place(element)?, &mut Warnings::default());
        self.fragment(start, &|_, _| Treatment::Keep, ignored, |part| Ok(read(part.root))).ok()?
    }

    /// The entries of every library of one kind, in document order.
    pub(crate) fn library(
        &self,
        library: &'static str,
        entry: &'static str,
    ) -> impl Iterator<Item = XmlNode<'a>> {
        children(self.root, library).flat_map(move |library| children(library, entry))
    }

    /// The element of this kind that a URL names: the one inside `scope` if there is one, else the
    /// one inside the scope's parent, else the first.
    pub(crate) fn find(
        &self,
        kind: IdKind,
        url: &str,
        scope: Option<XmlNode<'a>>,
    ) -> Option<XmlNode<'a>> {
        by_url(url, |id| {
            // The map's keys borrow from the tree, and a shorter borrow can only look through a view.
            let ids: &Ids<'_, 'a> = &self.ids;
            let (first, later) = ids.get(&(kind, id))?;
            if later.is_empty() {
                return Some(*first);
            }
            let inside = |scope: XmlNode<'a>| {
                let is_before = |node: &XmlNode<'a>| node.range().start < scope.range().start;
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
    pub(crate) fn follow(
        &self,
        kind: IdKind,
        from: XmlNode<'a>,
        url_attribute: &str,
    ) -> Option<XmlNode<'a>> {
        let url = from.attribute(url_attribute).unwrap_or_default();
        let found = self.find(kind, url, None);
        if found.is_none() {
            self.warn_unresolved(from, url);
        }
        found
    }

    pub(crate) fn warn_unresolved(&self, from: XmlNode<'_>, url: &str) {
        let is_external = has_file_part(url) || url.to_ascii_lowercase().ends_with(".dae");
        let (code, cause) = if is_external {
            (Code::ExternalReference, "is in another file, which is not opened")
        } else {
            (Code::MissingReference, "does not exist")
        };
        self.warn(code, from, || {
            format!("<{}> names {}, which {cause}", from.tag_name().name(), quoted(url))
        });
    }

    pub(crate) fn place(&self, element: XmlNode<'_>) -> Place {
        Some(self.trimmed.original(element.range().start))
    }

    pub(crate) fn error(
        &self,
        code: Code,
        element: XmlNode<'_>,
        message: impl Into<String>,
    ) -> Finding {
        Finding::new(code, self.place(element), message)
    }

    pub(crate) fn warn(&self, code: Code, element: XmlNode<'_>, message: impl FnOnce() -> String) {
        self.warn_at(code, self.place(element), message);
    }

    pub(crate) fn warn_at(&self, code: Code, place: Place, message: impl FnOnce() -> String) {
        self.warnings.borrow_mut().add(code, place, message);
    }

    pub(crate) fn merge_warnings(&self, warnings: Warnings) {
        self.warnings.borrow_mut().merge(warnings);
    }

    /// An element's text, wherever trimming left it.
    pub(crate) fn content(&self, element: XmlNode<'a>) -> &'a [u8] {
        let kept = element.text().map(str::as_bytes);
        kept.or_else(|| Some(&self.text[self.trimmed.array(element.range().start)?]))
            .unwrap_or_default()
    }

    /// How many values the next array may have. Arrays can be shared, so the file's size is no bound.
    pub(crate) fn values_left(&self) -> usize {
        (limits::VALUES.most + self.text.len())
            .saturating_sub(self.values_read.get())
            .min(limits::VALUES.most)
    }

    pub(crate) fn count_values(&self, count: usize, element: XmlNode<'_>) -> Result<(), Finding> {
        self.values_read.set(self.values_read.get() + count);
        self.check(
            limits::VALUES,
            self.values_read.get().saturating_sub(self.text.len()).max(count),
            element,
        )
    }

    pub(crate) fn check(
        &self,
        limit: limits::Limit,
        count: usize,
        element: XmlNode<'_>,
    ) -> Result<(), Finding> {
        if count <= limit.most { Ok(()) } else { Err(limit.exceeded(self.place(element))) }
    }

    /// A name on its way into the model.
    pub(crate) fn name(
        &self,
        name: Option<&str>,
        element: XmlNode<'_>,
    ) -> Result<Arc<str>, Finding> {
        let name = name.unwrap_or_default();
        self.check(limits::NAME_BYTES, name.len(), element)?;
        Ok(name.into())
    }
}
