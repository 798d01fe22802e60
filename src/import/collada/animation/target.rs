//! Finds the values that a channel's `target` means.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::matrix_parts;
use super::parts::channel_elements;
use crate::import::collada::document::{Document, attribute};
use crate::import::collada::scene::names::{NameField, Names};
use crate::import::collada::scene::paths::{self, PathStart};
use crate::import::collada::scene::transform;
use crate::import::collada::text::url::decode_url;
use crate::model::ElementKind;

/// Ids and SIDs can hold the characters that separate them. This many of those are tried.
const MOST_SEPARATORS: usize = 8;

/// A run of the values of one transform element of a node.
#[derive(Clone, Copy)]
pub(crate) struct ChannelTarget {
    pub node: usize,
    pub element: usize,
    pub kind: ElementKind,
    pub first_value: usize,
    pub width: usize,
    /// Whether another joint has the same id, and stays still.
    pub has_twin: bool,
    /// Whether the element belongs to a descendant of the node that the target names.
    pub is_indirect: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Drives(ChannelTarget),
    /// The node's only element is a matrix without a SID, which sixteen values would drive.
    DrivesIfMatrix(ChannelTarget),
    /// A node with no such element, or a transform of no node at all.
    Lost(Option<usize>),
    /// Something that is no part of a pose.
    Unrelated,
}

/// The node that an id means.
#[derive(Clone, Copy)]
struct IdOwner {
    node: usize,
    /// Of the nodes that share an id, one in the skeleton is meant, then one typed as a joint.
    rank: (bool, bool),
    /// Whether another node has the same id and rank.
    has_twin: bool,
}

/// The SID and the kind of each transform element of a node.
type ElementSids<'a> = Vec<(Option<&'a str>, ElementKind)>;

pub(crate) struct Targets<'t, 'a> {
    names: &'t Names<'t, 'a>,
    by_id: HashMap<&'a str, IdOwner>,
    /// Per definition.
    elements: Vec<ElementSids<'a>>,
    /// The nodes that have a transform element with each SID. Few files need it.
    by_element_sid: OnceCell<HashMap<&'a str, Vec<usize>>>,
    /// The definitions whose matrix is driven part by part. Targets count those parts as elements.
    pub split_definitions: Vec<usize>,
}

impl<'t, 'a> Targets<'t, 'a> {
    /// `is_joint` says which of the scene's nodes are in the skeleton.
    pub(crate) fn new(
        document: &Document<'a>,
        names: &'t Names<'t, 'a>,
        is_joint: &[bool],
    ) -> Self {
        let scene = names.scene;
        let mut by_id: HashMap<_, IdOwner> = HashMap::default();
        for (node, instance) in scene.nodes.iter().enumerate() {
            let definition = scene.definition(node);
            let Some(id) = definition.names.id else { continue };
            let candidate = IdOwner {
                node,
                rank: (is_joint[node], definition.is_typed_joint),
                has_twin: false,
            };
            let owner = by_id.entry(id).or_insert(candidate);
            if candidate.rank > owner.rank {
                *owner = candidate;
            } else if candidate.rank == owner.rank {
                owner.has_twin |= scene.nodes[owner.node].definition != instance.definition;
            }
        }
        let elements = scene.definitions.iter().map(|definition| {
            let elements = transform::elements(document, definition.element).into_iter();
            elements.map(|(element, kind)| (attribute(element, "sid"), kind)).collect()
        });
        let (by_element_sid, split_definitions) = Default::default();
        let mut targets =
            Self { names, by_id, elements: elements.collect(), by_element_sid, split_definitions };
        targets.split_definitions = targets.matrices_driven_by_parts(document);
        for &definition in &targets.split_definitions {
            targets.elements[definition] =
                matrix_parts::PARTS.map(|(sid, kind)| (Some(sid), kind)).into();
        }
        targets
    }

    /// The plain nodes that have only a matrix, whose channels all name parts of it instead.
    fn matrices_driven_by_parts(&self, document: &Document<'a>) -> Vec<usize> {
        let scene = self.names.scene;
        let has_only_matrix = |node: usize| {
            !scene.definition(node).is_typed_joint
                && matches!(self.elements_of(node)[..], [(_, ElementKind::Matrix)])
        };
        if !(0..scene.nodes.len()).any(has_only_matrix) {
            return Vec::new();
        }
        let texts = || channel_elements(document).filter_map(|channel| channel.attribute("target"));
        if !texts().any(matrix_parts::is_named_by) {
            return Vec::new();
        }
        let mut is_split: HashMap<usize, bool> = HashMap::default();
        for text in texts() {
            let Some((PathStart::Node(node), _, path)) = self.start(text.trim()) else { continue };
            if !has_only_matrix(node) || path.contains('/') {
                continue;
            }
            let definition = scene.nodes[node].definition;
            if self.element_of(node, path).is_some() {
                is_split.insert(definition, false);
            } else if matrix_parts::is_named_by(text) {
                is_split.entry(definition).or_insert(true);
            }
        }
        is_split.retain(|_, is_split| *is_split);
        is_split.into_keys().collect()
    }

    pub(crate) fn meaning(&self, target: &str) -> Meaning {
        let Some((mut place, has_twin, mut path)) = self.start(target.trim()) else {
            let id = target.split('/').next().unwrap_or_default();
            let is_sid = self.names.matches(NameField::Sid, id).is_some();
            return if is_sid || names_a_transform(target) {
                Meaning::Lost(None)
            } else {
                Meaning::Unrelated
            };
        };
        while let Some((sid, rest)) = path.split_once('/')
            && let Some(node) = paths::step(self.names, place, sid)
        {
            (place, path) = (PathStart::Node(node), rest);
        }
        if let Some(own) = place.node().and_then(|node| self.element_of(node, path)) {
            return Meaning::Drives(ChannelTarget { has_twin, ..own });
        }
        if path.to_ascii_lowercase().contains("visib") {
            return Meaning::Unrelated;
        }
        if let Some(node) = place.node()
            && let [(None, kind @ ElementKind::Matrix)] = self.elements_of(node)[..]
            && !path.contains('/')
        {
            return Meaning::DrivesIfMatrix(ChannelTarget {
                node,
                element: 0,
                kind,
                first_value: 0,
                width: 16,
                has_twin,
                is_indirect: false,
            });
        }
        match self.element_below(place, path) {
            Some(below) => Meaning::Drives(ChannelTarget { is_indirect: true, ..below }),
            None if place.node().is_some() || names_a_transform(target) => {
                Meaning::Lost(place.node())
            }
            None => Meaning::Unrelated,
        }
    }

    /// What the id at a target's start names, whether that has a twin, and the rest of the target.
    /// An id can hold slashes, so the longest that is known wins.
    fn start<'p>(&self, target: &'p str) -> Option<(PathStart, bool, &'p str)> {
        let split = |at: usize| {
            let decoded = decode_url(target[..at].trim_start_matches('#'));
            let owner = self.by_id.get(&target[..at]).or_else(|| self.by_id.get(&*decoded));
            let start = paths::start(self.names, &decoded, owner.map(|owner| owner.node))?;
            Some((
                start,
                owner.is_some_and(|owner| owner.has_twin),
                target.get(at + 1..).unwrap_or_default(),
            ))
        };
        let slashes = target.rmatch_indices('/').take(MOST_SEPARATORS).map(|(at, _)| at);
        slashes.chain([target.len()]).find_map(split)
    }

    fn elements_of(&self, node: usize) -> &ElementSids<'a> {
        &self.elements[self.names.scene.nodes[node].definition]
    }

    /// The values of a node's own element that a path selects. The longest SID wins.
    fn element_of(&self, node: usize, path: &str) -> Option<ChannelTarget> {
        let matching =
            self.elements_of(node).iter().enumerate().filter_map(|(element, &(sid, kind))| {
                let member = path.strip_prefix(sid?)?;
                let (first_value, width) = values(member, kind)?;
                let target = ChannelTarget {
                    node,
                    element,
                    kind,
                    first_value,
                    width,
                    has_twin: false,
                    is_indirect: false,
                };
                Some((member.len(), target))
            });
        matching.min_by_key(|&(unmatched, _)| unmatched).map(|(_, target)| target)
    }

    /// The specification looks for a SID breadth first among all descendants.
    fn element_below(&self, above: PathStart, path: &str) -> Option<ChannelTarget> {
        let owners = self.by_element_sid.get_or_init(|| {
            let mut owners: HashMap<_, Vec<usize>> = HashMap::default();
            for node in 0..self.names.scene.nodes.len() {
                for sid in self.elements_of(node).iter().filter_map(|&(sid, _)| sid) {
                    owners.entry(sid).or_default().push(node);
                }
            }
            owners
        });
        let separators = path.rmatch_indices(['.', '(']).take(MOST_SEPARATORS).map(|(at, _)| at);
        [path.len()].into_iter().chain(separators).find_map(|end| {
            self.element_of(paths::shallowest(self.names, above, owners.get(&path[..end])?)?, path)
        })
    }
}

/// Whether a target without a node was meant for one. The ids of materials, cameras and morphs
/// are just as unknown here.
fn names_a_transform(target: &str) -> bool {
    let member = target.rsplit_once('/').unwrap_or_default().1.to_ascii_lowercase();
    let words = ["matrix", "trans", "location", "rot", "scale"];
    let is_material = member.contains("uv") || member.starts_with("transparen");
    !is_material
        && (words.iter().any(|word| member.starts_with(word))
            || [".x", ".y", ".z", ".angle"].iter().any(|end| member.ends_with(end)))
}

/// The first value and the number of values that what follows a SID selects.
fn values(member: &str, kind: ElementKind) -> Option<(usize, usize)> {
    let member = member.trim();
    if member.is_empty() {
        return Some((0, kind.value_count()));
    }
    let index = |text: &str| text.trim().parse::<usize>().ok();
    let value = if let Some(name) = member.strip_prefix('.') {
        let is_vector = !matches!(kind, ElementKind::Matrix | ElementKind::Skew);
        match ["X", "Y", "Z"].iter().position(|axis| axis.eq_ignore_ascii_case(name)) {
            Some(axis) if is_vector => axis,
            None if name.eq_ignore_ascii_case("ANGLE") => kind.angle()?,
            _ => return None,
        }
    } else {
        let inner = member.strip_prefix('(')?.strip_suffix(')')?;
        match inner.split_once(")(").map(|(column, row)| (index(column), index(row))) {
            Some((Some(column @ ..4), Some(row @ ..4))) if kind == ElementKind::Matrix => {
                row * 4 + column
            }
            Some(_) => return None,
            None => index(inner)?,
        }
    };
    (value < kind.value_count()).then_some((value, 1))
}
