//! Finds the node that a skin's joint name means.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use super::document::by_url;
use super::scene::{ID, NAME, SID, Scene};
use crate::model::limits;

/// The scene's nodes that share one string, depth first.
#[derive(Default)]
struct Matches {
    all: Vec<usize>,
    typed_joints: Vec<usize>,
}

/// The scene's nodes by SID, id and name.
pub(super) struct Names<'s, 'a> {
    pub scene: &'s Scene<'a>,
    /// Each is built when first needed: most skins are resolved by SID alone.
    indices: [OnceCell<Index<'a>>; 3],
}

struct Index<'a> {
    positions: HashMap<&'a str, usize>,
    matches: Vec<Matches>,
}

impl<'s, 'a> Names<'s, 'a> {
    pub(super) fn new(scene: &'s Scene<'a>) -> Self {
        Self { scene, indices: Default::default() }
    }

    fn matches(&self, field: usize, text: &str) -> Option<&Matches> {
        let index = self.indices[field].get_or_init(|| self.index(field));
        Some(&index.matches[*index.positions.get(text)?])
    }

    fn index(&self, field: usize) -> Index<'a> {
        let mut positions = HashMap::with_capacity(self.scene.definitions.len());
        // Strings are hashed per definition, not per instance.
        let mut position_of = |text| {
            let next = positions.len();
            *positions.entry(text).or_insert(next)
        };
        let of_definition: Vec<_> =
            self.scene.definitions.iter().map(|d| d.names[field].map(&mut position_of)).collect();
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
        Index { positions, matches }
    }

    pub(super) fn knows(&self, text: &str) -> bool {
        [SID, ID, NAME].into_iter().any(|field| self.matches(field, text).is_some())
    }

    /// The nodes with this name, else with this id, else with this SID.
    pub(super) fn nodes_called(&self, text: &str) -> &[usize] {
        [NAME, ID, SID]
            .into_iter()
            .find_map(|field| self.matches(field, text))
            .map_or(&[], |m| &m.all)
    }
}

/// The search for the joints of one `<instance_controller>`.
pub(super) struct Search<'n, 's, 'a> {
    names: &'n Names<'s, 'a>,
    holder: usize,
    /// The holder and its ancestors, upwards.
    lineage: OnceCell<Vec<usize>>,
    /// Sorted.
    pub starts: Vec<usize>,
    /// The subtrees of the starts that lie below no other start.
    reach: Vec<Range<usize>>,
}

impl<'n, 's, 'a> Search<'n, 's, 'a> {
    pub(super) fn new(names: &'n Names<'s, 'a>, holder: usize) -> Self {
        Self { names, holder, lineage: OnceCell::new(), starts: Vec::new(), reach: Vec::new() }
    }

    /// Adds the starts that a `<skeleton>` names, and returns how many nodes have that id.
    pub(super) fn start_at(&mut self, url: &str) -> usize {
        let Some(matches) = by_url(url, |id| self.names.matches(ID, id)) else { return 0 };
        let definition = |&node: &usize| self.names.scene.nodes[node].definition;
        let mut nodes = matches.all.clone();
        nodes.sort_by_key(definition);
        let copies = nodes.chunk_by(|a, b| definition(a) == definition(b));
        let nearest: Vec<_> = copies.filter_map(|copies| self.nearest(copies)).collect();
        self.starts.extend(nearest);
        nodes.len()
    }

    /// Ends the list of starts.
    pub(super) fn prepare(&mut self) {
        self.starts.sort_unstable();
        self.starts.dedup();
        for &start in &self.starts {
            if self.reach.last().is_none_or(|last| !last.contains(&start)) {
                self.reach.push(self.names.scene.subtree(start));
            }
        }
    }

    pub(super) fn find(&self, name: &str, ids_first: bool) -> Option<usize> {
        let anywhere = |field| {
            let Matches { all, typed_joints } = self.names.matches(field, name)?;
            self.nearest(typed_joints).or_else(|| self.nearest(all))
        };
        (ids_first.then(|| anywhere(ID)).flatten())
            .or_else(|| self.below_starts(name))
            .or_else(|| [SID, ID, NAME].into_iter().find_map(anywhere))
            .or_else(|| self.at_path(name))
    }

    /// The node that a `SIDREF_array` can spell as `id/sid`, with more SIDs between.
    fn at_path(&self, path: &str) -> Option<usize> {
        let (id, sids) = path.split_once('/')?;
        let scene = self.names.scene;
        let start = self.nearest(&self.names.matches(ID, id)?.all)?;
        sids.split('/').try_fold(start, |above, sid| {
            let below = within(&self.names.matches(SID, sid)?.all, &scene.subtree(above));
            below
                .iter()
                .copied()
                .take(limits::STACK.most)
                .min_by_key(|&node| scene.nodes[node].depth)
        })
    }

    /// The node with this SID that a breadth-first search from the starts meets first.
    fn below_starts(&self, sid: &str) -> Option<usize> {
        let (scene, all) = (self.names.scene, &self.names.matches(SID, sid)?.all);
        // Whichever list is shorter drives the intersection.
        let mut reached: Vec<usize> = if all.len() <= self.reach.len() {
            let is_reached = |node: &usize| {
                let range = self.reach.get(self.reach.partition_point(|range| range.end <= *node));
                range.is_some_and(|range| range.contains(node))
            };
            all.iter().copied().filter(is_reached).collect()
        } else {
            self.reach.iter().flat_map(|range| within(all, range)).copied().collect()
        };
        if reached.len() > 1 {
            let rank = |&node: &usize| {
                let distance = match self.starts[..] {
                    [_] => Some(scene.nodes[node].depth),
                    _ => scene
                        .lineage(node)
                        .position(|above| self.starts.binary_search(&above).is_ok()),
                };
                (distance, !scene.definition(node).is_typed_joint)
            };
            let best = reached.iter().map(rank).min();
            reached.retain(|node| Some(rank(node)) == best);
        }
        self.nearest(&reached)
    }

    /// Of sorted nodes, the first of those that share the most ancestors with the holder.
    fn nearest(&self, nodes: &[usize]) -> Option<usize> {
        if nodes.len() < 2 {
            return nodes.first().copied();
        }
        let scene = self.names.scene;
        let lineage = self.lineage.get_or_init(|| scene.lineage(self.holder).collect());
        let below = |&ancestor: &usize| within(nodes, &scene.subtree(ancestor));
        let lowest = lineage.get(lineage.partition_point(|ancestor| below(ancestor).is_empty()));
        lowest.map_or(nodes, below).first().copied()
    }
}

fn within<'n>(sorted: &'n [usize], range: &Range<usize>) -> &'n [usize] {
    let end_of = |bound: usize| sorted.partition_point(|&node| node < bound);
    &sorted[end_of(range.start)..end_of(range.end)]
}
