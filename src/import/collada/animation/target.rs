//! Finds the values that a channel's `target` means.

use foldhash::HashMap;

use crate::diagnostic::limits;
use crate::import::collada::document::{XmlNode, attribute};
use crate::import::collada::scene::graph::SceneGraph;
use crate::import::collada::scene::transform;
use crate::import::collada::skeleton::ImportedSkeleton;
use crate::import::collada::text::url::decode_url;
use crate::model::ElementKind;

/// A run of the values of one element of a stack.
#[derive(Clone, Copy)]
pub(crate) struct ChannelTarget {
    pub stack: usize,
    pub element: usize,
    pub first_value: usize,
    pub width: usize,
    /// Whether another joint has the same id, and stays still.
    pub has_twin: bool,
}

pub(crate) enum Meaning {
    Drives(ChannelTarget),
    /// The node's only element is a matrix without a SID, which sixteen values would drive.
    DrivesIfMatrix(ChannelTarget),
    /// A joint with no such element, or a transform of no node at all.
    Lost,
    /// Something that is no part of a pose, or a node outside the skeleton.
    Unrelated,
}

struct Addressed<'a> {
    element: XmlNode<'a>,
    depth: usize,
    /// Of the nodes that share an id, one in the skeleton is meant, then one typed as a joint.
    rank: (bool, bool),
    /// Whether a later node of the skeleton has the same id and rank.
    has_twin: bool,
    stack: Option<usize>,
    elements: Vec<(Option<&'a str>, ElementKind)>,
}

pub(crate) struct Targets<'a> {
    nodes: Vec<Addressed<'a>>,
    by_id: HashMap<&'a str, usize>,
    /// In the order of their elements.
    by_sid: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Targets<'a> {
    pub(crate) fn new(scene: &SceneGraph<'a>, skeleton: &ImportedSkeleton) -> Self {
        let (mut nodes, mut by_id) = (Vec::<Addressed<'a>>::new(), HashMap::default());
        let mut by_sid: HashMap<_, Vec<usize>> = HashMap::default();
        for (index, (definition, &stack)) in
            scene.definitions.iter().zip(&skeleton.stack_of).enumerate()
        {
            let (element, rank) =
                (definition.element, (stack.is_some(), definition.is_typed_joint));
            let elements = transform::elements(element).filter(|_| stack.is_some());
            let elements = elements.map(|(node, kind)| (attribute(node, "sid"), kind)).collect();
            nodes.push(Addressed { element, depth: 0, rank, has_twin: false, stack, elements });
            if let Some(id) = definition.names.id {
                let chosen = by_id.entry(id).or_insert(index);
                let is_twin = *chosen != index && nodes[*chosen].rank == rank;
                nodes[*chosen].has_twin |= is_twin;
                *chosen = if rank > nodes[*chosen].rank { index } else { *chosen };
            }
            if let Some(sid) = definition.names.sid {
                by_sid.entry(sid).or_default().push(index);
            }
        }
        for instance in scene.nodes.iter().rev() {
            nodes[instance.definition].depth = instance.depth;
        }
        by_sid
            .values_mut()
            .for_each(|list| list.sort_by_key(|&node| nodes[node].element.range().start));
        Self { nodes, by_id, by_sid }
    }

    /// The node that a target names, and what is left of the target.
    fn node<'t>(&self, target: &'t str) -> Option<(&Addressed<'a>, &'t str)> {
        let split = |at: usize| {
            let id = &target[..at];
            let node = self
                .by_id
                .get(id)
                .or_else(|| self.by_id.get(&*decode_url(id.trim_start_matches('#'))))?;
            Some((&self.nodes[*node], target.get(at + 1..).unwrap_or_default()))
        };
        // An id can hold slashes too, so the longest that is known wins.
        let slashes = target.rmatch_indices('/').take(8).map(|(at, _)| at);
        let (mut node, mut path) = slashes.chain([target.len()]).find_map(split)?;
        // SIDs of nodes can lead further down.
        while let Some(inner) =
            path.split_once('/').and_then(|(sid, rest)| Some((self.below(node, sid)?, rest)))
        {
            (node, path) = inner;
        }
        Some((node, path))
    }

    fn below(&self, above: &Addressed<'a>, sid: &str) -> Option<&Addressed<'a>> {
        let (list, scope) = (self.by_sid.get(sid)?, above.element.range());
        let first =
            list.partition_point(|&node| self.nodes[node].element.range().start <= scope.start);
        let later = list[first..].iter().take(limits::STACK.most).map(|&node| &self.nodes[node]);
        later.take_while(|node| node.element.range().end <= scope.end).min_by_key(|node| node.depth)
    }

    pub(crate) fn meaning(&self, target: &str) -> Meaning {
        let Some((node, path)) = self.node(target.trim()) else {
            let is_sid = target.split('/').next().is_some_and(|id| self.by_sid.contains_key(id));
            return if is_sid || names_a_transform(target) {
                Meaning::Lost
            } else {
                Meaning::Unrelated
            };
        };
        let Some(stack) = node.stack else { return Meaning::Unrelated };
        let has_twin = node.has_twin;

        let matching = node.elements.iter().enumerate().filter_map(|(element, &(sid, kind))| {
            let member = path.strip_prefix(sid?)?;
            let (first_value, width) = values(member, kind)?;
            Some((member.len(), ChannelTarget { stack, element, first_value, width, has_twin }))
        });
        match (matching.min_by_key(|&(unmatched, _)| unmatched), &node.elements[..]) {
            (Some((_, target)), _) => Meaning::Drives(target),
            _ if path.to_ascii_lowercase().contains("visib") => Meaning::Unrelated,
            (None, [(None, ElementKind::Matrix)]) if !path.contains('/') => {
                Meaning::DrivesIfMatrix(ChannelTarget {
                    stack,
                    element: 0,
                    first_value: 0,
                    width: 16,
                    has_twin,
                })
            }
            _ => Meaning::Lost,
        }
    }
}

/// Whether a target without a node was meant for one. Materials, cameras and morphs are not read,
/// so their ids are just as unknown.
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
            Some(axis) => is_vector.then_some(axis)?,
            None => kind.angle().filter(|_| name.eq_ignore_ascii_case("ANGLE"))?,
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
