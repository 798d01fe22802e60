//! Finds the node that a skin's joint name means.
//!
//! A crowd can have a thousand skins and a thousand nodes with each id and SID. Skins with the same
//! starts therefore share one search, and only the last choice, by nearness, is made for each.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::search_roots::SearchRoots;
use crate::diagnostic::{Finding, limits};
use crate::import::collada::document::{Document, XmlNode, is};
use crate::import::collada::scene::names::{NameField, Names, within};
use crate::import::collada::scene::paths::{self, PathStart};
use crate::import::collada::text::url::{by_url, has_file_part};

/// What a look-up by hash, or the storing of a start, costs beside looking at one node.
const SLOW_STEP: usize = 8;

/// What the searches of a file's skins share. A set of matches is known by its first node.
pub(crate) struct Resolver<'n, 'a> {
    document: &'n Document<'a>,
    names: &'n Names<'n, 'a>,
    nodes_with_id: HashMap<usize, NodesWithId>,
    searches: HashMap<Vec<SearchOrigin>, SharedSearch>,
}

/// The nodes with one id.
#[derive(Default)]
struct NodesWithId {
    /// Those that stand in the scene once. Each is a start.
    single: Vec<usize>,
    /// The `instance_node` copies of each of the others. The nearest copy is a start.
    copied: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum SearchOrigin {
    SinglesOf(usize),
    Copy(usize),
}

struct SharedSearch {
    starts: SearchRoots,
    /// For each SID that several nodes have.
    first_met: HashMap<usize, Vec<usize>>,
}

/// The search for the joints of one `<instance_controller>`.
pub(crate) struct Search<'r, 'a> {
    shared: &'r mut SharedSearch,
    mesh_node: MeshNode<'r, 'a>,
}

/// The node that holds an `<instance_controller>`, from which nearness is judged.
struct MeshNode<'r, 'a> {
    document: &'r Document<'a>,
    names: &'r Names<'r, 'a>,

    node: usize,
    instance: XmlNode<'a>,
    /// The node and its ancestors, upwards.
    lineage: OnceCell<Vec<usize>>,
}

impl<'n, 'a> Resolver<'n, 'a> {
    pub(crate) fn new(document: &'n Document<'a>, names: &'n Names<'n, 'a>) -> Self {
        Self { document, names, nodes_with_id: HashMap::default(), searches: HashMap::default() }
    }

    /// Begins the search of an instance, and marks its starts among the `seeds`.
    pub(crate) fn search(
        &mut self,
        node: usize,
        instance: XmlNode<'a>,
        seeds: &mut [bool],
    ) -> Result<Search<'_, 'a>, Finding> {
        let Self { document, names, nodes_with_id, searches } = self;
        let mesh_node = MeshNode { document, names, node, instance, lineage: OnceCell::new() };
        let origins = mesh_node.origins(nodes_with_id)?;
        let shared = searches.entry(origins).or_insert_with_key(|origins| {
            let nodes = origins.iter().flat_map(|origin| match origin {
                SearchOrigin::SinglesOf(id) => &nodes_with_id[id].single,
                SearchOrigin::Copy(node) => std::slice::from_ref(node),
            });
            let starts: Vec<usize> = nodes.copied().collect();
            starts.iter().for_each(|&start| seeds[start] = true);
            mesh_node.names.spend(starts.len() * SLOW_STEP);
            SharedSearch {
                starts: SearchRoots::new(names.scene, starts),
                first_met: HashMap::default(),
            }
        });
        mesh_node.check()?;
        Ok(Search { shared, mesh_node })
    }
}

impl NodesWithId {
    fn of(names: &Names<'_, '_>, nodes: &[usize]) -> Self {
        let definition = |&node: &usize| names.scene.nodes[node].definition;
        let (mut nodes, mut nodes_with_id) = (nodes.to_vec(), Self::default());
        nodes.sort_by_key(definition);
        for copies in nodes.chunk_by(|a, b| definition(a) == definition(b)) {
            match *copies {
                [only] => nodes_with_id.single.push(only),
                _ => nodes_with_id.copied.push(copies.into()),
            }
        }
        nodes_with_id
    }
}

impl Search<'_, '_> {
    pub(crate) fn find(&mut self, name: &str, ids_first: bool) -> Result<Option<usize>, Finding> {
        let found = (ids_first.then(|| self.mesh_node.anywhere(NameField::Id, name)).flatten())
            .or_else(|| self.below_starts(name))
            .or_else(|| {
                [NameField::Sid, NameField::Id, NameField::Name]
                    .into_iter()
                    .find_map(|by| self.mesh_node.anywhere(by, name))
            })
            .or_else(|| self.mesh_node.at_path(name));
        self.mesh_node.check().map(|()| found)
    }

    /// The node with this SID that a breadth-first search from the starts meets first.
    fn below_starts(&mut self, sid: &str) -> Option<usize> {
        let (mesh_node, SharedSearch { starts, first_met }) = (&self.mesh_node, &mut *self.shared);
        let nodes = &mesh_node.names.matches(NameField::Sid, sid)?.all;
        let search = || {
            let (first, steps) = starts.first_met(mesh_node.names.scene, nodes);
            mesh_node.names.spend(steps);
            first
        };
        match nodes[..] {
            [_] => search().pop(),
            _ => mesh_node.nearest(first_met.entry(nodes[0]).or_insert_with(search)),
        }
    }
}

impl MeshNode<'_, '_> {
    /// What the instance's `<skeleton>` elements name, sorted.
    fn origins(
        &self,
        known: &mut HashMap<usize, NodesWithId>,
    ) -> Result<Vec<SearchOrigin>, Finding> {
        let mut origins = Vec::new();
        for child in self.instance.children() {
            let url = child.text().unwrap_or_default();
            self.names.spend(SLOW_STEP + url.len() / SLOW_STEP);
            self.check()?;
            if !is(child, "skeleton") {
                continue;
            }
            let Some(matches) = by_url(url, |id| self.names.matches(NameField::Id, id)) else {
                if has_file_part(url) {
                    self.document.warn_unresolved(child, url);
                }
                continue;
            };
            let id = matches.all[0];
            let NodesWithId { copied, .. } =
                known.entry(id).or_insert_with(|| NodesWithId::of(self.names, &matches.all));
            self.names.spend(copied.len() * SLOW_STEP);
            origins.push(SearchOrigin::SinglesOf(id));
            origins.extend(
                copied.iter().filter_map(|nodes| self.nearest(nodes)).map(SearchOrigin::Copy),
            );
        }
        origins.sort_unstable();
        origins.dedup();
        Ok(origins)
    }

    fn anywhere(&self, field: NameField, name: &str) -> Option<usize> {
        let matches = self.names.matches(field, name)?;
        self.nearest(&matches.typed_joints).or_else(|| self.nearest(&matches.all))
    }

    /// The node that a `SIDREF_array` can spell as `id/sid`, with more SIDs between.
    fn at_path(&self, path: &str) -> Option<usize> {
        let (id, sids) = path.split_once('/')?;
        let named = self.names.matches(NameField::Id, id).and_then(|id| self.nearest(&id.all));
        let start = paths::start(self.names, id, named)?;
        sids.split('/')
            .try_fold(start, |above, sid| {
                self.check().ok()?;
                paths::step(self.names, above, sid).map(PathStart::Node)
            })?
            .node()
    }

    /// Of sorted nodes, the first of those that share the most ancestors with this node.
    fn nearest(&self, nodes: &[usize]) -> Option<usize> {
        if nodes.len() < 2 {
            return nodes.first().copied();
        }
        let scene = self.names.scene;
        let lineage = self.lineage.get_or_init(|| {
            self.names.spend(scene.nodes[self.node].depth);
            scene.lineage(self.node).collect()
        });
        let below = |&ancestor: &usize| within(nodes, &scene.subtree(ancestor));
        let lowest = lineage.get(lineage.partition_point(|ancestor| below(ancestor).is_empty()));
        lowest.map_or(nodes, below).first().copied()
    }

    /// Searches are cached by their `<skeleton>` roots. If every skin has different roots and many
    /// nodes share an id, the cache never hits, so we cap the steps.
    fn check(&self) -> Result<(), Finding> {
        self.document.check(limits::SEARCH_STEPS, self.names.steps(), self.instance)
    }
}
