//! A `<skin>` as the file writes it, before its joint names are resolved.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use glam::DAffine3;

use crate::diagnostic::text::{counted, quoted};
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, IdKind, XmlNode, attribute, child};
use crate::import::collada::scene::graph::SceneGraph;
use crate::import::collada::scene::names::Names;
use crate::import::collada::scene::transform;
use crate::import::collada::source::DataSource;
use crate::import::collada::text::url::{decode_url, url_id};
use crate::model::ElementKind;

/// No real joint name has more words than this.
const MOST_WORDS: usize = 16;

pub(crate) struct Controller<'a> {
    pub element: XmlNode<'a>,
    pub id: Arc<str>,
    pub geometry_id: Arc<str>,
    pub bind_shape: DAffine3,
    /// The name and the inverse bind of each slot.
    pub slots: Vec<(Arc<str>, DAffine3)>,
    pub names_are_ids: bool,
}

/// A controller, then the controller that is its source, and so on.
pub(crate) fn chain<'a>(
    document: &Document<'a>,
    first: XmlNode<'a>,
) -> impl Iterator<Item = XmlNode<'a>> {
    let mut seen = HashSet::default();
    let next = |&controller: &XmlNode<'a>| {
        document.find(IdKind::Controller, source_url(controller)?, None)
    };
    std::iter::successors(Some(first), next)
        .take(limits::STACK.most)
        .take_while(move |c| seen.insert(c.id()))
}

/// The controllers that the scene places, and those that they lead to.
pub(crate) fn placed<'a>(document: &Document<'a>, scene: &SceneGraph<'a>) -> Vec<XmlNode<'a>> {
    let urls: HashSet<_> =
        scene.controllers.iter().filter_map(|(_, instance)| instance.attribute("url")).collect();
    let firsts = urls.iter().filter_map(|url| document.find(IdKind::Controller, url, None));
    firsts.flat_map(|first| chain(document, first)).collect()
}

pub(crate) fn source_url(controller: XmlNode<'_>) -> Option<&str> {
    child(controller, "skin").or_else(|| child(controller, "morph"))?.attribute("source")
}

impl<'a> Controller<'a> {
    /// The skin of a controller, or the one that its morphs lead to.
    pub(crate) fn read(
        document: &Document<'a>,
        names: &Names<'_, 'a>,
        first: XmlNode<'a>,
    ) -> Result<Option<Self>, Finding> {
        let found = chain(document, first)
            .find_map(|controller| Some((controller, child(controller, "skin")?)));
        let Some((element, skin)) = found else { return Ok(None) };
        let geometry =
            chain(document, element).last().and_then(source_url).map(|url| decode_url(url_id(url)));
        let is_filled = |&matrix: &XmlNode<'a>| matrix.has_children();
        let bind_shape = match child(skin, "bind_shape_matrix").filter(is_filled) {
            Some(matrix) => transform::element(document, matrix, ElementKind::Matrix)?.matrix(),
            None => DAffine3::IDENTITY,
        };
        let mut controller = Self {
            element,
            id: document.name(attribute(element, "id"), element)?,
            geometry_id: document.name(geometry.as_deref(), skin)?,
            bind_shape,
            slots: Vec::new(),
            names_are_ids: false,
        };
        let input = |semantic| {
            child(skin, "joints").map_or(Ok(None), |joints| {
                DataSource::of_input(document, joints, semantic, element)
            })
        };
        let (Some(joints), Some(binds)) = (input("JOINT")?, input("INV_BIND_MATRIX")?) else {
            return Ok(Some(controller));
        };
        let numbers = binds.numbers(document, 16)?;
        let matrices = numbers.chunks_exact(16);
        let words = joints.words(document, matrices.len())?;
        document.check(limits::SLOTS, words.len().max(matrices.len()), joints.array)?;
        words
            .iter()
            .try_for_each(|word| document.check(limits::NAME_BYTES, word.len(), joints.array))?;
        let slot_names = join_words(&words, matrices.len(), names);
        if words.len() != matrices.len() {
            document.warn(Code::SlotCount, joints.array, || {
                let remedy = if slot_names.len() == matrices.len() {
                    "words were joined into names with spaces"
                } else {
                    "the surplus was dropped"
                };
                let (words, binds) =
                    (counted(words.len(), "joint name"), counted(matrices.len(), "inverse bind"));
                format!("the skin {} has {words} and {binds}: {remedy}", quoted(&controller.id))
            });
        }
        for (name, rows) in slot_names.iter().zip(matrices) {
            let inverse_bind = transform::matrix(document, binds.array, rows)?;
            controller.slots.push((document.name(Some(name), joints.array)?, inverse_bind));
        }
        controller.names_are_ids = joints.holds_ids();
        Ok(Some(controller))
    }
}

/// Undoes the splitting of names that hold spaces (`Bip01 L Calf`), while there are too many.
fn join_words<'w>(words: &[&'w str], wanted: usize, names: &Names<'_, '_>) -> Vec<Cow<'w, str>> {
    let mut surplus = words.len().saturating_sub(wanted);
    let (mut joined, mut rest) = (Vec::new(), words);
    while !rest.is_empty() {
        let longest = rest.len().min(surplus + 1).min(MOST_WORDS);
        let count =
            (2..=longest).rfind(|&count| names.knows(&rest[..count].join(" "))).unwrap_or(1);
        joined.push(if count == 1 { rest[0].into() } else { rest[..count].join(" ").into() });
        (rest, surplus) = (&rest[count..], surplus - (count - 1));
    }
    joined
}
