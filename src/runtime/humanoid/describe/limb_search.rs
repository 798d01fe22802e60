//! Scores every three joints that could be a limb, and pairs the best of them left and right.

use glam::{DAffine3, DVec3};

use super::names::{JointName, RULED_OUT};
use super::posed::off_segment;
use super::tree::JointTree;
use crate::runtime::humanoid::figure::angle;
use crate::runtime::humanoid::part::{BodySide, LimbKind};

/// What a joint gains by being in a skin, and by being typed as a joint.
const SKINNED: f64 = 3.0;
const TYPED: f64 = 0.2;
/// A bone leads at most this many steps down the tree.
const MOST_STEPS: usize = 4;
/// What each joint that it skips costs, and what that costs more for each bone length off the line.
const SKIP: f64 = 0.4;
const OFF_LINE: f64 = 3.0;
/// What a bone costs whose joints do not hang from each other. If it were less, knee targets would win.
const LOOSE_LINK: f64 = 2.5;
/// A bone is at least this share of the figure's size long.
const SHORTEST_BONE: f64 = 0.02;
/// What a limb gains for a reach of the figure's size, and loses for unequal bones or a missing end.
const REACH: f64 = 4.0;
const UNEQUAL_BONES: f64 = 2.0;
const NO_END: f64 = 1.0;
/// The logarithms of the two sides' bone lengths differ by less than this: a factor of 1.5.
const MOST_UNLIKE: f64 = 0.4;
/// What a pair loses for that difference, gains for each two equal names, and loses for starting
/// within this share of a bone of each other.
const UNLIKE: f64 = 10.0;
const TWINS: f64 = 0.5;
const CRAMPED: f64 = 2.0;
const CRAMPED_DISTANCE: f64 = 0.15;
/// How many limbs, and how many pairs, go on to the next step.
const MOST_LIMBS: usize = 120;
const MOST_PAIRS: usize = 60;
/// A limb that scores this much less than the best on each side cannot be part of the best pair.
const HOPELESS: f64 = 9.0;
/// Loose links are looked for among this many joints, which keeps the search linear.
const MOST_NAMED_JOINTS: usize = 32;
const MOST_LOOSE_ENDS: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct LimbCandidate {
    pub upper: usize,
    pub middle: usize,
    pub end: Option<usize>,
    score: f64,
    /// The logarithms of its bones' lengths.
    lengths: [f64; 2],
}

impl LimbCandidate {
    pub(super) fn joints(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        [self.upper, self.middle].into_iter().chain(self.end)
    }
}

#[derive(Clone, Copy)]
pub(super) struct LimbPair {
    pub score: f64,
    /// The left one comes first, as far as the names tell.
    pub limbs: [LimbCandidate; 2],
}

pub(super) struct LimbSearch<'s> {
    pub tree: &'s JointTree<'s>,
    pub names: &'s [JointName],
    pub worlds: &'s [DAffine3],
    pub size: f64,
    pub kind: LimbKind,
}

/// A joint that a bone can lead to, and what that costs.
type BoneEnd = (usize, f64);

impl LimbSearch<'_> {
    /// The pairs of like limbs in separate branches, best first.
    pub(super) fn pairs(&self) -> Vec<LimbPair> {
        let mut limbs = self.candidates();
        keep_best(&mut limbs, MOST_LIMBS, |limb| limb.score);
        let best_of = |side| limbs.iter().find(|limb| self.names[limb.upper].side == Some(side));
        if let [Some(left), Some(right)] = BodySide::BOTH.map(best_of) {
            let least = left.score.min(right.score) - HOPELESS;
            limbs.retain(|limb| limb.score >= least);
        }
        let mut pairs = Vec::new();
        for (position, first) in limbs.iter().enumerate() {
            pairs
                .extend(limbs[position + 1..].iter().filter_map(|second| self.pair(first, second)));
        }
        keep_best(&mut pairs, MOST_PAIRS, |pair| pair.score);
        pairs
    }

    fn pair(&self, a: &LimbCandidate, b: &LimbCandidate) -> Option<LimbPair> {
        let unlike = (a.lengths[0] - b.lengths[0]).abs().max((a.lengths[1] - b.lengths[1]).abs());
        let sides = [a, b].map(|limb| self.names[limb.upper].side);
        let is_possible = unlike < MOST_UNLIKE
            && a.end.is_some() == b.end.is_some()
            && (sides[0].is_none() || sides[0] != sides[1])
            && !self.tree.are_in_line(a.upper, b.upper)
            && !a.joints().any(|joint| b.joints().any(|other| other == joint));
        if !is_possible {
            return None;
        }
        let are_twins = |a: usize, b: usize| {
            self.names[a].side.is_some() && self.names[a].text == self.names[b].text
        };
        let twins = u8::from(are_twins(a.upper, b.upper)) + u8::from(are_twins(a.middle, b.middle));
        let mut score = (a.score + b.score) / 2.0 - UNLIKE * unlike + TWINS * f64::from(twins);
        if self.distance(a.upper, b.upper) < CRAMPED_DISTANCE * self.distance(a.upper, a.middle) {
            score -= CRAMPED;
        }
        let limbs = if sides[0] == Some(BodySide::Right) { [*b, *a] } else { [*a, *b] };
        Some(LimbPair { score, limbs })
    }

    fn candidates(&self) -> Vec<LimbCandidate> {
        let [middles, ends] = [1, 2].map(|position| self.named_as(position));
        let (mut limbs, mut second_joints, mut third_joints) = (Vec::new(), Vec::new(), Vec::new());
        for upper in (0..self.tree.count()).filter(|&joint| self.may_be(joint, 0)) {
            self.bones_from(upper, 1, &middles, &mut second_joints);
            for &(middle, first_cost) in &second_joints {
                let first_length = self.distance(upper, middle);
                let score = self.worth(upper, 0) + self.worth(middle, 1) - first_cost;
                let lengths = [libm::log(first_length), 0.0];
                let stump_score = score + REACH * first_length / self.size - NO_END;
                limbs.push(LimbCandidate { upper, middle, end: None, score: stump_score, lengths });

                self.bones_from(middle, 2, &ends, &mut third_joints);
                if self.tree.is_leaf(middle) {
                    third_joints.extend(self.loose_ends(upper, middle));
                }
                for &(end, second_cost) in &third_joints {
                    let lengths = [lengths[0], libm::log(self.distance(middle, end))];
                    let score = score + self.worth(end, 2) - second_cost
                        + REACH * self.distance(upper, end) / self.size
                        - UNEQUAL_BONES * (lengths[0] - lengths[1]).abs();
                    limbs.push(LimbCandidate { upper, middle, end: Some(end), score, lengths });
                }
                if limbs.len() > 64 * MOST_LIMBS {
                    keep_best(&mut limbs, MOST_LIMBS, |limb| limb.score);
                }
            }
        }
        limbs
    }

    /// Lists the joints that can follow one in a limb: those a few steps below it, and those
    /// elsewhere on its side if both have fitting names.
    fn bones_from(&self, from: usize, position: usize, named: &[usize], ends: &mut Vec<BoneEnd>) {
        ends.clear();
        self.bones_below(from, from, position, 1, ends);
        let name = &self.names[from];
        if name.side.is_none() || name.as_part(self.kind, position - 1) < 1.0 {
            return;
        }
        let is_loose = |&&to: &&usize| {
            self.names[to].side == name.side
                && !self.tree.is_above(to, from)
                && !self.tree.ancestors(to).take(MOST_STEPS).any(|above| above == from)
                && self.may_follow(from, to, position)
        };
        ends.extend(named.iter().filter(is_loose).map(|&to| (to, LOOSE_LINK)));
    }

    fn bones_below(
        &self,
        from: usize,
        parent: usize,
        position: usize,
        steps: usize,
        ends: &mut Vec<BoneEnd>,
    ) {
        for to in self.tree.children(parent) {
            if self.may_follow(from, to, position) {
                let line = [self.at(from), self.at(to)];
                let skipping = |joint| {
                    SKIP + OFF_LINE * off_segment(self.at(joint), line) / self.distance(from, to)
                };
                ends.push((to, self.tree.ancestors(to).take(steps - 1).map(skipping).sum()));
            }
            if steps < MOST_STEPS {
                self.bones_below(from, to, position, steps + 1, ends);
            }
        }
    }

    /// The skinned joints that lie straight on from a chain that stops short, as a foot does that
    /// hangs from a control.
    fn loose_ends(&self, upper: usize, middle: usize) -> impl Iterator<Item = BoneEnd> {
        const LENGTHS: std::ops::Range<f64> = 0.6..1.6;
        const MOST_DEGREES: f64 = 25.0;

        let heading = self.at(middle) - self.at(upper);
        let is_straight_on = move |&end: &usize| {
            let bone = self.at(end) - self.at(middle);
            self.tree.is_skinned(end)
                && self.names[end].side == self.names[middle].side
                && bone.dot(heading) > 0.0
                && LENGTHS.contains(&(bone.length() / heading.length()))
                && angle(heading, bone) < MOST_DEGREES
                && !self.tree.is_above(end, middle)
                && self.may_follow(middle, end, 2)
        };
        (0..self.tree.count().min(MOST_LOOSE_ENDS))
            .filter(is_straight_on)
            .map(|end| (end, LOOSE_LINK))
    }

    fn named_as(&self, position: usize) -> Vec<usize> {
        let is_named = |&joint: &usize| self.names[joint].as_part(self.kind, position) >= 1.0;
        (0..self.tree.count()).filter(is_named).take(MOST_NAMED_JOINTS).collect()
    }

    fn may_be(&self, joint: usize, position: usize) -> bool {
        self.names[joint].as_part(self.kind, position) > RULED_OUT
    }

    fn may_follow(&self, from: usize, to: usize, position: usize) -> bool {
        let sides = self.names[from].side.zip(self.names[to].side);
        self.may_be(to, position)
            && sides.is_none_or(|(a, b)| a == b)
            && self.distance(from, to) > SHORTEST_BONE * self.size
    }

    fn worth(&self, joint: usize, position: usize) -> f64 {
        self.names[joint].as_part(self.kind, position)
            + if self.tree.is_skinned(joint) { SKINNED } else { 0.0 }
            + if self.tree.is_typed(joint) { TYPED } else { 0.0 }
    }

    fn at(&self, joint: usize) -> DVec3 {
        self.worlds[joint].translation
    }

    fn distance(&self, a: usize, b: usize) -> f64 {
        self.at(a).distance(self.at(b))
    }
}

/// Sorts the best first, and drops all but so many. Equal ones keep their order.
fn keep_best<T>(items: &mut Vec<T>, count: usize, score: impl Fn(&T) -> f64) {
    items.retain(|item| score(item).is_finite());
    if items.len() > count {
        let mut scores: Vec<f64> = items.iter().map(&score).collect();
        let least = *scores.select_nth_unstable_by(count, |a, b| b.total_cmp(a)).1;
        items.retain(|item| score(item) >= least);
    }
    items.sort_by(|a, b| score(b).total_cmp(&score(a)));
    items.truncate(count);
}
