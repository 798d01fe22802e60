//! The scene's nodes by SID, id and name.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::graph::SceneGraph;

/// One of a node's three strings, in the order of `NodeNames::in_order`.
#[derive(Clone, Copy)]
pub(crate) enum NameField {
    Sid,
    Id,
    Name,
}

/// The scene's nodes that share one string, depth first. There is at least one.
#[derive(Default)]
pub(crate) struct Matches {
    pub all: Vec<usize>,
    pub typed_joints: Vec<usize>,
}

pub(crate) struct Names<'s, 'a> {
    pub scene: &'s SceneGraph<'a>,
    /// Each is built when first needed: most skins are resolved by SID alone.
    indices: [OnceCell<NameIndex<'a>>; 3],
    /// How many nodes the searches by name have looked at.
    steps: Cell<usize>,
}

struct NameIndex<'a> {
    positions: HashMap<&'a str, usize>,
    matches: Vec<Matches>,
}

impl<'s, 'a> Names<'s, 'a> {
    pub(crate) fn new(scene: &'s SceneGraph<'a>) -> Self {
        Self { scene, indices: Default::default(), steps: Cell::new(0) }
    }

    pub(crate) fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps);
    }

    pub(crate) fn steps(&self) -> usize {
        self.steps.get()
    }

    pub(crate) fn matches(&self, field: NameField, text: &str) -> Option<&Matches> {
        let index = self.indices[field as usize].get_or_init(|| self.index(field));
        Some(&index.matches[*index.positions.get(text)?])
    }

    fn index(&self, field: NameField) -> NameIndex<'a> {
        let mut positions = HashMap::with_capacity(self.scene.definitions.len());
        // Strings are hashed per definition, not per instance.
        let mut position_of = |text| {
            let next = positions.len();
            *positions.entry(text).or_insert(next)
        };
        let of_definition: Vec<_> = self
            .scene
            .definitions
            .iter()
            .map(|d| d.names.in_order()[field as usize].map(&mut position_of))
            .collect();
        let mut matches: Vec<Matches> =
            std::iter::repeat_with(Matches::default).take(positions.len()).collect();
        for (node, instance) in self.scene.nodes.iter().enumerate() {
            if let Some(position) = of_definition[instance.definition] {
                matches[position].all.push(node);
                matches[position]
                    .typed_joints
                    .extend(self.scene.definition(node).is_typed_joint.then_some(node));
            }
        }
        NameIndex { positions, matches }
    }

    pub(crate) fn knows(&self, text: &str) -> bool {
        [NameField::Sid, NameField::Id, NameField::Name]
            .into_iter()
            .any(|field| self.matches(field, text).is_some())
    }
}

/// The part of a sorted list of nodes that lies in a range, such as a subtree.
pub(crate) fn within<'n>(sorted: &'n [usize], range: &Range<usize>) -> &'n [usize] {
    let end_of = |bound: usize| sorted.partition_point(|&node| node < bound);
    &sorted[end_of(range.start)..end_of(range.end)]
}
