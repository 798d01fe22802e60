//! Keys the nodes of a sampled clip within the error bound.
//!
//! Errors add up along a chain of nodes, so a node gets the bound divided by a power of its chain's
//! length. Errors seldom peak together, so a low power is tried first. The keys are
//! then played, and measured in world space. While they miss the bound, the power rises.

use glam::{DAffine3, DVec4};

use super::budget::{NodeBudget, longest_axis};
use super::frames::NodeFrames;
use super::keys::{ChosenKeys, KeyedChannel};
use crate::export::tree::{GlbTree, PATHS};
use crate::math::{Component, Decomposed};
use crate::model::slerp;

const POWERS: [f64; 6] = [0.25, 0.5, 0.75, 1.0, 1.5, 2.5];
/// A number that is smaller than this share of its track's size is the noise of 32 bits.
const NOISE: f64 = 2e-7;

/// One component of one node, through all frames.
struct NodeTrack {
    column: usize,
    component: Component,
    /// Frame by frame.
    values: Vec<DVec4>,
    rest: DVec4,
}

impl NodeTrack {
    fn between(&self, from: usize, to: usize, progress: f64) -> DVec4 {
        let (from, to) = (self.values[from], self.values[to]);
        if self.component == Component::Rotation {
            // glTF takes the short way.
            let to = if from.dot(to) < 0.0 { -to } else { to };
            slerp(glam::DQuat::from_vec4(from), glam::DQuat::from_vec4(to), progress).into()
        } else {
            from + (to - from) * progress
        }
    }

    /// `allowed` is a distance and an angle.
    fn is_close(&self, value: DVec4, frame: usize, [shift, radians]: [f64; 2]) -> bool {
        let wanted = self.values[frame];
        let tolerance = match self.component {
            Component::Translation => shift,
            // A quaternion moves by half of its angle.
            Component::Rotation => radians / 2.0,
            _ => radians * wanted.abs().max_element() / 2.0,
        };
        value.distance_squared(wanted)
            <= (tolerance * tolerance).max(NOISE * NOISE * wanted.length_squared())
    }

    /// It is `None` if the rest pose serves.
    fn choose(&self, sampled: &NodeFrames, allowed: [f64; 2]) -> Option<ChosenKeys> {
        if (0..self.values.len()).all(|frame| self.is_close(self.rest, frame, allowed)) {
            return None;
        }
        Some(sampled.frames.choose(|from, to, frame| {
            let blended = || self.between(from, to, sampled.frames.progress(from, to, frame));
            self.is_close(if from == to { self.values[from] } else { blended() }, frame, allowed)
        }))
    }

    /// What the keys give at a frame. `passed` counts the keys up to the frame before.
    fn played(
        &self,
        sampled: &NodeFrames,
        keys: Option<&ChosenKeys>,
        frame: usize,
        passed: &mut usize,
    ) -> DVec4 {
        let Some(keys) = keys else { return self.rest };
        *passed += usize::from(keys.frames.get(*passed) == Some(&frame));
        let from = keys.frames[*passed - 1];
        match keys.frames.get(*passed) {
            Some(&to) if from < frame && !keys.is_stepped => {
                self.between(from, to, sampled.frames.progress(from, to, frame))
            }
            _ => self.values[from],
        }
    }
}

pub(super) fn channels(
    sampled: &NodeFrames,
    tree: &GlbTree,
    budget: &NodeBudget,
) -> Vec<KeyedChannel> {
    let tracks = tracks_of(sampled, tree);
    let distance = if budget.distance > 0.0 {
        budget.distance
    } else {
        moving_size(&tracks, sampled, budget) * budget.share_of_size
    };
    let lengths = chain_lengths(&tracks, sampled, tree);
    let mut keys = Vec::new();
    for power in POWERS {
        let choose = |track: &NodeTrack| {
            let node = sampled.nodes[track.column];
            let divisor = libm::pow(f64::from(lengths[node]) + 0.5, power);
            track.choose(sampled, budget.alone(node, distance).map(|bound| bound / divisor))
        };
        keys = tracks.iter().map(choose).collect();
        if is_within_bound(&tracks, &keys, sampled, tree, budget, distance) {
            break;
        }
    }
    let channel = |(track, keys): (&NodeTrack, Option<ChosenKeys>)| {
        let ChosenKeys { frames, is_stepped } = keys?;
        let (path, width) = PATHS[track.component as usize];
        let times = frames.iter().map(|&frame| sampled.frames.times[frame]).collect();
        let numbers =
            |&frame: &usize| track.values[frame].as_vec4().to_array().into_iter().take(width);
        let values = frames.iter().flat_map(numbers).collect();
        Some(KeyedChannel {
            node: sampled.nodes[track.column],
            path,
            width,
            is_stepped,
            times,
            values,
        })
    };
    tracks.iter().zip(keys).filter_map(channel).collect()
}

/// Those that ever leave the rest pose, in the order of their nodes.
fn tracks_of(sampled: &NodeFrames, tree: &GlbTree) -> Vec<NodeTrack> {
    let mut tracks = Vec::new();
    for (column, &node) in sampled.nodes.iter().enumerate() {
        for component in [Component::Translation, Component::Rotation, Component::Scale] {
            let transforms = sampled.transforms[column..].iter().step_by(sampled.nodes.len());
            let values = transforms.map(|transform| transform.get(component));
            let rest = tree.nodes[node].rest.get(component);
            if values.clone().any(|value| value != rest) {
                tracks.push(NodeTrack { column, component, values: values.collect(), rest });
            }
        }
    }
    tracks
}

/// What stands in for a skeleton's size: the furthest that a node travels or reaches.
fn moving_size(tracks: &[NodeTrack], sampled: &NodeFrames, budget: &NodeBudget) -> f64 {
    let moves = tracks.iter().filter(|track| track.component == Component::Translation);
    let travels = moves.flat_map(|track| track.values.iter().map(|it| it.distance(track.rest)));
    travels.chain(sampled.nodes.iter().map(|&node| budget.reaches[node])).fold(0.0, f64::max)
}

/// For each node, the most nodes with tracks on any way from a root through it to a tip.
fn chain_lengths(tracks: &[NodeTrack], sampled: &NodeFrames, tree: &GlbTree) -> Vec<u32> {
    let mut lengths = vec![0; tree.nodes.len()];
    tracks.iter().for_each(|track| lengths[sampled.nodes[track.column]] = 1);
    let children =
        tree.nodes.iter().enumerate().filter_map(|(number, node)| Some((number, node.parent?)));
    children.clone().for_each(|(child, parent)| lengths[child] += lengths[parent]);
    children
        .rev()
        .for_each(|(child, parent)| lengths[parent] = lengths[parent].max(lengths[child]));
    lengths
}

fn is_within_bound(
    tracks: &[NodeTrack],
    keys: &[Option<ChosenKeys>],
    sampled: &NodeFrames,
    tree: &GlbTree,
    budget: &NodeBudget,
    distance: f64,
) -> bool {
    let rests: Vec<_> = tree.nodes.iter().map(|node| node.rest.to_affine()).collect();
    let [mut exact, mut played] = [(); 2].map(|()| budget.rest_worlds.clone());
    let mut passed = vec![0; tracks.len()];
    (0..sampled.frames.times.len()).all(|frame| {
        let mut locals: Vec<_> = sampled.at(frame).iter().map(|it| it.to_vectors()).collect();
        for ((track, keys), passed) in tracks.iter().zip(keys).zip(&mut passed) {
            locals[track.column][track.component as usize] =
                track.played(sampled, keys.as_ref(), frame, passed);
        }
        let mut keyed = sampled.nodes.iter().zip(sampled.at(frame).iter().zip(locals)).peekable();
        tree.nodes.iter().enumerate().all(|(number, node)| {
            let own = keyed.next_if(|(keyed, _)| **keyed == number);
            let [wanted, found] = own.map_or([rests[number]; 2], |(_, (wanted, found))| {
                [wanted.to_affine(), Decomposed::from_vectors(found).to_affine()]
            });
            exact[number] = node.parent.map_or(wanted, |parent| exact[parent] * wanted);
            played[number] = node.parent.map_or(found, |parent| played[parent] * found);
            are_close(&exact[number], &played[number], distance, budget.radians)
        })
    })
}

fn are_close(wanted: &DAffine3, found: &DAffine3, distance: f64, radians: f64) -> bool {
    let change = DAffine3 { matrix3: wanted.matrix3 - found.matrix3, ..*found };
    let noise = 4.0 * NOISE * wanted.translation.abs().max_element();
    wanted.translation.distance(found.translation) <= distance.max(noise)
        && longest_axis(&change) <= radians * longest_axis(wanted)
}
