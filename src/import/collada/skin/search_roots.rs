//! A breadth-first search from the nodes that a skin's `<skeleton>` elements name, without the walk.

use std::ops::Range;

use crate::import::collada::scene::graph::SceneGraph;
use crate::import::collada::scene::names::within;

pub(crate) struct SearchRoots {
    /// Sorted and disjoint: the nodes at or below a start, with the depth of the closest one.
    runs: Vec<(Range<usize>, usize)>,
}

impl SearchRoots {
    pub(crate) fn new(scene: &SceneGraph<'_>, mut starts: Vec<usize>) -> Self {
        starts.sort_unstable();
        starts.dedup();
        let (mut runs, mut open, mut from) = (Vec::new(), Vec::<usize>::new(), 0);
        // The last round, past every node, closes the starts that are still open.
        for next in starts.into_iter().chain([scene.nodes.len()]) {
            while let Some(&closest) = open.last() {
                let end = scene.subtree(closest).end;
                let run = from..end.min(next);
                from = run.end;
                runs.extend((!run.is_empty()).then_some((run, scene.nodes[closest].depth)));
                if end > next {
                    break;
                }
                open.pop();
            }
            open.push(next);
            from = next;
        }
        Self { runs }
    }

    /// Of sorted nodes, those that the search meets first, typed joints before others, and how
    /// many steps it took to tell.
    pub(crate) fn first_met(&self, scene: &SceneGraph<'_>, nodes: &[usize]) -> (Vec<usize>, usize) {
        let (mut first, mut best) = (Vec::new(), (usize::MAX, true));
        let mut steps = nodes.len().min(self.runs.len());
        let mut meet = |node: usize, start_depth: usize| {
            let distance = scene.nodes[node].depth - start_depth;
            let rank = (distance, !scene.definition(node).is_typed_joint);
            if rank < best {
                best = rank;
                first.clear();
            }
            first.extend((rank == best).then_some(node));
            steps += 1;
        };
        // Whichever list is shorter drives the intersection.
        if nodes.len() <= self.runs.len() {
            for &node in nodes {
                let run = self.runs.get(self.runs.partition_point(|(run, _)| run.end <= node));
                if let Some(&(_, depth)) = run.filter(|(run, _)| run.contains(&node)) {
                    meet(node, depth);
                }
            }
        } else {
            for (run, depth) in &self.runs {
                within(nodes, run).iter().for_each(|&node| meet(node, *depth));
            }
        }
        (first, steps)
    }
}
