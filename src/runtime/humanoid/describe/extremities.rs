//! Finds the fingers and the toes.

use super::names::JointName;
use super::posed::PosedBody;
use super::tree::JointTree;
use crate::runtime::humanoid::description::Parts;
use crate::runtime::humanoid::part::{BodyPart, BodySide, FINGER_JOINTS, FINGERS};

/// The words for each finger.
const FINGER_WORDS: [&[&str]; 5] =
    [&["thumb"], &["index", "point"], &["mid"], &["ring"], &["pink", "little", "small"]];
/// A bone with one of these words lies in the palm, before its finger.
const PALM_WORDS: [&str; 3] = ["carpal", "palm", "inhand"];
/// So many branches of a hand, and so many joints of each, are looked at.
const MOST_BRANCHES: usize = 12;
const MOST_BRANCH_JOINTS: usize = 6;

pub(super) fn add(
    parts: &mut Parts,
    tree: &JointTree<'_>,
    names: &[JointName],
    shape: &PosedBody<'_>,
) {
    for side in BodySide::BOTH {
        if let Some(foot) = parts.get(BodyPart::Foot(side)) {
            parts.set(BodyPart::Toes(side), toes(foot, tree, names, shape));
        }
        let Some(hand) = parts.get(BodyPart::Hand(side)) else { continue };
        for (finger, chain) in fingers(hand, tree, names, shape) {
            for (position, joint) in (0..FINGER_JOINTS).zip(chain) {
                parts.set(BodyPart::Finger(side, finger as u8, position), Some(joint));
            }
        }
    }
}

/// The foot's child that is named so, or else its only one.
fn toes(
    foot: usize,
    tree: &JointTree<'_>,
    names: &[JointName],
    shape: &PosedBody<'_>,
) -> Option<usize> {
    let is_named = |&joint: &usize| names[joint].has_any(&["toe", "ball", "thumb"]);
    let distance = |joint: usize| shape.at(joint).distance(shape.at(foot));
    let named = tree.children(foot).filter(|&it| !names[it].is_control).filter(is_named);
    let only =
        || tree.only_child(foot).filter(|&joint| !names[joint].is_control && tree.is_typed(joint));
    named.max_by(|&a, &b| distance(a).total_cmp(&distance(b))).or_else(only)
}

/// Each finger's number and joints. Names decide if every finger has its own. Otherwise the thumb
/// starts nearest to the wrist, and the others follow by their distance from it.
fn fingers(
    hand: usize,
    tree: &JointTree<'_>,
    names: &[JointName],
    shape: &PosedBody<'_>,
) -> Vec<(usize, Vec<usize>)> {
    let chain_from = |first| std::iter::successors(Some(first), |&joint| tree.only_child(joint));
    let palm = chain_from(hand).last().unwrap_or(hand);
    let number_of =
        |joint: usize| FINGER_WORDS.iter().position(|words| names[joint].has_any(words));
    let finger_from = |first: usize| {
        let mut chain: Vec<_> = chain_from(first).take(MOST_BRANCH_JOINTS).collect();
        let is_named = number_of(first).is_some() || names[first].text.contains("finger");
        if names[first].is_control || (chain.len() < usize::from(FINGER_JOINTS) && !is_named) {
            return None;
        }
        let is_spacer = |&second: &usize| {
            names[second].text == names[first].text
                || (names[first].has_any(&PALM_WORDS) && number_of(second) != Some(0))
        };
        if chain.get(1).is_some_and(is_spacer) {
            chain.remove(0);
        }
        Some(chain)
    };
    // A bone of the palm can fork into two fingers.
    let starts = tree.children(palm).flat_map(|child| {
        let forks = tree.children(child).filter(|&it| !tree.is_leaf(it)).nth(1).is_some();
        if forks { tree.children(child).collect() } else { vec![child] }
    });
    let mut chains: Vec<_> = starts.take(MOST_BRANCHES).filter_map(finger_from).collect();
    if chains.len() < 2 {
        return Vec::new();
    }

    let numbers: Vec<_> = chains.iter().filter_map(|chain| number_of(chain[0])).collect();
    let distinct = numbers.iter().fold(0_u8, |set, number| set | 1 << number).count_ones();
    if distinct as usize == chains.len() {
        return numbers.into_iter().zip(chains).collect();
    }
    let distance = |chain: &[usize], from: usize| shape.at(chain[0]).distance(shape.at(from));
    let is_no_thumb = |chain: &[usize]| number_of(chain[0]) != Some(0);
    chains.sort_by(|a, b| {
        is_no_thumb(a).cmp(&is_no_thumb(b)).then(distance(a, hand).total_cmp(&distance(b, hand)))
    });
    let thumb = chains[0][0];
    chains.sort_by(|a, b| distance(a, thumb).total_cmp(&distance(b, thumb)));
    chains.into_iter().take(FINGERS.len()).enumerate().collect()
}
