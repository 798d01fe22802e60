//! Finds the node that a skin's joint name means.
//!
//! A crowd can have a thousand skins and a thousand nodes with each id and SID. Skins with the same
//! starts therefore share one search, and only the last choice, by nearness, is made for each.

use std::cell::{Cell, OnceCell};

use foldhash::HashMap;

use super::document::{Document, Node, by_url, has_file_part, is};
use super::names::{Names, within};
use super::scene::{ID, NAME, SID};
use super::starts::Starts;
use crate::model::{Finding, limits};

/// What a look-up by hash, or the storing of a start, costs beside looking at one node.
const SLOW_STEP: usize = 8;

/// What the searches of a file's skins share. A set of matches is known by its first node.
pub(super) struct Resolver<'n, 'a> {
    document: &'n Document<'a>,
    names: &'n Names<'n, 'a>,
    namesakes: HashMap<usize, Namesakes>,
    searches: HashMap<Vec<Origin>, Shared>,
    steps: Cell<usize>,
}

/// The nodes with one id.
#[derive(Default)]
struct Namesakes {
    /// Those that stand in the scene once. Each is a start.
    single: Vec<usize>,
    /// The `instance_node` copies of each of the others. The nearest copy is a start.
    copied: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Origin {
    SinglesOf(usize),
    Copy(usize),
}

struct Shared {
    starts: Starts,
    /// For each SID that several nodes have.
    first_met: HashMap<usize, Vec<usize>>,
}

/// The search for the joints of one `<instance_controller>`.
pub(super) struct Search<'r, 'a> {
    shared: &'r mut Shared,
    holder: Holder<'r, 'a>,
}

/// The node that holds an `<instance_controller>`, from which nearness is judged.
struct Holder<'r, 'a> {
    document: &'r Document<'a>,
    names: &'r Names<'r, 'a>,
    steps: &'r Cell<usize>,
    node: usize,
    instance: Node<'a>,
    /// The node and its ancestors, upwards.
    lineage: OnceCell<Vec<usize>>,
}

impl<'n, 'a> Resolver<'n, 'a> {
    pub(super) fn new(document: &'n Document<'a>, names: &'n Names<'n, 'a>) -> Self {
        let (namesakes, searches, steps) = Default::default();
        Self { document, names, namesakes, searches, steps }
    }

    /// Begins the search of an instance, and marks its starts among the `seeds`.
    pub(super) fn search(
        &mut self,
        node: usize,
        instance: Node<'a>,
        seeds: &mut [bool],
    ) -> Result<Search<'_, 'a>, Finding> {
        let Self { document, names, namesakes, searches, steps } = self;
        let holder = Holder { document, names, steps, node, instance, lineage: OnceCell::new() };
        let origins = holder.origins(namesakes)?;
        let shared = searches.entry(origins).or_insert_with_key(|origins| {
            let nodes = origins.iter().flat_map(|origin| match origin {
                Origin::SinglesOf(id) => &namesakes[id].single,
                Origin::Copy(node) => std::slice::from_ref(node),
            });
            let starts: Vec<usize> = nodes.copied().collect();
            starts.iter().for_each(|&start| seeds[start] = true);
            holder.spend(starts.len() * SLOW_STEP);
            Shared { starts: Starts::new(names.scene, starts), first_met: HashMap::default() }
        });
        holder.check()?;
        Ok(Search { shared, holder })
    }
}

impl Namesakes {
    fn of(names: &Names<'_, '_>, nodes: &[usize]) -> Self {
        let definition = |&node: &usize| names.scene.nodes[node].definition;
        let (mut nodes, mut namesakes) = (nodes.to_vec(), Self::default());
        nodes.sort_by_key(definition);
        for copies in nodes.chunk_by(|a, b| definition(a) == definition(b)) {
            match *copies {
                [only] => namesakes.single.push(only),
                _ => namesakes.copied.push(copies.into()),
            }
        }
        namesakes
    }
}

impl Search<'_, '_> {
    pub(super) fn find(&mut self, name: &str, ids_first: bool) -> Result<Option<usize>, Finding> {
        let found = (ids_first.then(|| self.holder.anywhere(ID, name)).flatten())
            .or_else(|| self.below_starts(name))
            .or_else(|| [SID, ID, NAME].into_iter().find_map(|by| self.holder.anywhere(by, name)))
            .or_else(|| self.holder.at_path(name));
        self.holder.check().map(|()| found)
    }

    /// The node with this SID that a breadth-first search from the starts meets first.
    fn below_starts(&mut self, sid: &str) -> Option<usize> {
        let (holder, Shared { starts, first_met }) = (&self.holder, &mut *self.shared);
        let nodes = &holder.names.matches(SID, sid)?.all;
        let search = || {
            let (first, steps) = starts.first_met(holder.names.scene, nodes);
            holder.spend(steps);
            first
        };
        match nodes[..] {
            [_] => search().pop(),
            _ => holder.nearest(first_met.entry(nodes[0]).or_insert_with(search)),
        }
    }
}

impl Holder<'_, '_> {
    /// What the instance's `<skeleton>` elements name, sorted.
    fn origins(&self, known: &mut HashMap<usize, Namesakes>) -> Result<Vec<Origin>, Finding> {
        let mut origins = Vec::new();
        for child in self.instance.children() {
            let url = child.text().unwrap_or_default();
            self.spend(SLOW_STEP + url.len() / SLOW_STEP);
            self.check()?;
            if !is(child, "skeleton") {
                continue;
            }
            let Some(matches) = by_url(url, |id| self.names.matches(ID, id)) else {
                if has_file_part(url) {
                    self.document.warn_unresolved(child, url);
                }
                continue;
            };
            let id = matches.all[0];
            let Namesakes { copied, .. } =
                known.entry(id).or_insert_with(|| Namesakes::of(self.names, &matches.all));
            self.spend(copied.len() * SLOW_STEP);
            origins.push(Origin::SinglesOf(id));
            origins.extend(copied.iter().filter_map(|nodes| self.nearest(nodes)).map(Origin::Copy));
        }
        origins.sort_unstable();
        origins.dedup();
        Ok(origins)
    }

    fn anywhere(&self, field: usize, name: &str) -> Option<usize> {
        let matches = self.names.matches(field, name)?;
        self.nearest(&matches.typed_joints).or_else(|| self.nearest(&matches.all))
    }

    /// The node that a `SIDREF_array` can spell as `id/sid`, with more SIDs between.
    fn at_path(&self, path: &str) -> Option<usize> {
        let (id, sids) = path.split_once('/')?;
        let scene = self.names.scene;
        let start = self.nearest(&self.names.matches(ID, id)?.all)?;
        sids.split('/').try_fold(start, |above, sid| {
            let below = within(&self.names.matches(SID, sid)?.all, &scene.subtree(above));
            self.spend(SLOW_STEP + below.len());
            self.check().ok()?;
            below.iter().copied().min_by_key(|&node| scene.nodes[node].depth)
        })
    }

    /// Of sorted nodes, the first of those that share the most ancestors with the holder.
    fn nearest(&self, nodes: &[usize]) -> Option<usize> {
        if nodes.len() < 2 {
            return nodes.first().copied();
        }
        let scene = self.names.scene;
        let lineage = self.lineage.get_or_init(|| {
            self.spend(scene.nodes[self.node].depth);
            scene.lineage(self.node).collect()
        });
        let below = |&ancestor: &usize| within(nodes, &scene.subtree(ancestor));
        let lowest = lineage.get(lineage.partition_point(|ancestor| below(ancestor).is_empty()));
        lowest.map_or(nodes, below).first().copied()
    }

    fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps);
    }

    /// Sharing cannot help a file in which every skin has other starts among the same namesakes.
    fn check(&self) -> Result<(), Finding> {
        self.document.check(limits::SEARCH_STEPS, self.steps.get(), self.instance)
    }
}
