//! Finds the limbs of a humanoid, whatever its naming scheme.
//!
//! Only hands, feet and the head are found by name alone. `shoulder`, `hip` and `leg` mean different
//! joints in different schemes, so the others are looked for in turn along the way up from there.

use core::iter::successors;

use super::names::{characters, without_prefixes};
use super::spaces::origin;
use crate::runtime::skeleton::{Joint, Skeleton};

/// Words that say nothing about which joint it is.
const FILLERS: [&str; 9] = ["def", "org", "jnt", "joint", "bone", "bind", "bn", "sh", "mid"];
/// Words that mark a control or a helper.
const HELPERS: [&str; 14] = [
    "ik",
    "fk",
    "pole",
    "target",
    "ctrl",
    "mch",
    "end",
    "nub",
    "twist",
    "roll",
    "tweak",
    "metacarpal",
    "palm",
    "top",
];

/// From the end of the limb upwards.
const ARM: [&[&str]; 3] = [
    &["hand", "wrist"],
    &["forearm", "lowerarm", "elbow", "armlower", "loarm"],
    &["arm", "shoulder", "armupper", "bicep", "shldr"],
];
const CLAVICLE: &[&str] = &["clavicle", "collar", "shoulder", "scapula"];
const LEG: [&[&str]; 3] = [
    &["foot", "ankle"],
    &["leg", "calf", "shin", "knee", "leglower"],
    &["leg", "thigh", "hip", "legupper"],
];
/// HumanIK names the toes as it does the fingers, so a big toe is a `FootThumb`.
const TOES: [&[&str]; 2] = [&["toe", "toes", "toebase", "ball", "foot"], &["thumb"]];
/// The words above that name the place where a limb bends, and not the bone that starts there.
const MIDDLE_PIVOTS: [&str; 2] = ["elbow", "knee"];
const ROOT_PIVOTS: [&str; 2] = ["shoulder", "hip"];
/// A twist joint lies at least this far along its bone, and at most this far beside it, as shares
/// of the bone's length.
const TWIST_ALONG: f64 = 0.4;
const TWIST_BESIDE: f64 = 0.1;
const FINGER_JOINTS: usize = 3;
/// 3ds Max numbers the fingers instead, from 0.
const FINGERS: [&[&str]; 5] =
    [&["thumb"], &["index"], &["middle"], &["ring"], &["pinky", "little", "pinkie"]];

#[derive(Clone, Copy, PartialEq)]
enum BodySide {
    Left,
    Right,
}

/// A joint's name, taken apart.
struct ParsedName {
    side: Option<BodySide>,
    is_helper: bool,
    /// The last letters of its other words, in lower case and without gaps.
    letters: [u8; 16],
    /// The first digit after those.
    digit: Option<u8>,
}

impl ParsedName {
    /// A word ends at anything but a letter, and where a capital starts one: `mLToe` is m, L, Toe.
    fn of(joint: Joint<'_>) -> Self {
        let mut parsed = Self { side: None, is_helper: false, letters: [0; 16], digit: None };
        let mut word = [0; 16];
        let mut before = ' ';
        let mut rest = characters(without_prefixes(joint.label())).chain([' ']).peekable();
        while let Some(c) = rest.next() {
            let starts_word = c.is_ascii_uppercase()
                && (before.is_ascii_lowercase()
                    || rest.peek().is_some_and(char::is_ascii_lowercase));
            if starts_word || !c.is_ascii_alphabetic() {
                parsed.add_word(core::mem::take(&mut word));
            }
            if c.is_ascii_alphabetic() {
                push(&mut word, c.to_ascii_lowercase() as u8);
            }
            parsed.digit = parsed.digit.or(c.to_digit(10).map(|digit| digit as u8));
            before = c;
        }
        parsed
    }

    fn add_word(&mut self, word: [u8; 16]) {
        let word = word.rsplit(|&letter| letter == 0).next().unwrap_or_default();
        let is_any = |words: &[&str]| words.iter().any(|known| known.as_bytes() == word);
        if is_any(&["l", "left", "lf", "lt"]) {
            self.side = Some(BodySide::Left);
        } else if is_any(&["r", "right", "rt"]) {
            self.side = Some(BodySide::Right);
        } else if !word.is_empty() && !is_any(&FILLERS) {
            // A name in one letter case can run its side into the next word.
            self.side = self
                .side
                .or(word.starts_with(b"left").then_some(BodySide::Left))
                .or(word.starts_with(b"right").then_some(BodySide::Right));
            self.is_helper |= is_any(&HELPERS);
            self.digit = None;
            word.iter().for_each(|&letter| push(&mut self.letters, letter));
        }
    }

    #[inline(never)]
    fn is(&self, words: &[&str]) -> bool {
        !self.is_helper && words.iter().any(|word| self.letters.ends_with(word.as_bytes()))
    }
}

fn push(letters: &mut [u8; 16], letter: u8) {
    letters.rotate_left(1);
    letters[15] = letter;
}

#[derive(Clone, Copy)]
pub(crate) struct HumanoidSide<'a> {
    /// Hand, forearm and upper arm.
    pub arm: [Joint<'a>; 3],
    pub clavicle: Option<Joint<'a>>,
    /// Foot, shin and thigh.
    pub leg: [Joint<'a>; 3],
}

#[derive(Clone, Copy)]
pub(crate) struct Humanoid<'a> {
    pub hips: Joint<'a>,
    /// The joint that the arms hang from.
    chest: Joint<'a>,
    head: Option<Joint<'a>>,
    pub sides: [HumanoidSide<'a>; 2],
}

impl<'a> Humanoid<'a> {
    pub(crate) fn find(skeleton: Skeleton<'a>) -> Option<Self> {
        let side = |side| {
            let arm @ [.., upper_arm] = limb(skeleton, side, &ARM)?;
            let clavicle = named_ancestor(upper_arm, side, CLAVICLE);
            Some(HumanoidSide { arm, clavicle, leg: limb(skeleton, side, &LEG)? })
        };
        let sides @ [left, right] = [side(BodySide::Left)?, side(BodySide::Right)?];
        // In a Biped the legs hang from the first spine joint, and the arms from the neck.
        let fork = common_ancestor(left.thigh(), right.thigh())?;
        let hips = fork
            .lineage()
            .take(3)
            .find(|&joint| ParsedName::of(joint).is(&["hips", "pelvis", "hip"]))
            .unwrap_or(fork);
        let chest = common_ancestor(left.upper_arm(), right.upper_arm())?
            .lineage()
            .find(|&joint| !ParsedName::of(joint).is(&["neck"]))?;
        let head = skeleton
            .joints()
            .find(|&joint| ParsedName::of(joint).is(&["head"]) && joint.is_below(chest));
        // Rigify calls the neck and the head spine too.
        let is_central = |&joint: &Joint<'a>| ParsedName::of(joint).is(&["spine"]);
        let head = head
            .or(successors(Some(chest), |joint| joint.children().find(is_central)).skip(1).last());
        Some(Self { hips, chest, head, sides })
    }

    /// The hips and the limbs' joints, which every humanoid has.
    #[inline(never)]
    pub(crate) fn core(&self) -> [Joint<'a>; 13] {
        let [left, right] = &self.sides;
        let limbs = [left.arm, left.leg, right.arm, right.leg];
        core::array::from_fn(|at| *limbs.as_flattened().get(at).unwrap_or(&self.hips))
    }

    /// The joints at which the limbs start. They keep their places however the limbs swing.
    pub(crate) fn trunk(&self) -> [Joint<'a>; 4] {
        let [left, right] = &self.sides;
        [left.upper_arm(), left.thigh(), right.upper_arm(), right.thigh()]
    }

    /// Calls back with each of this humanoid's joints and its counterpart in another.
    #[inline(never)]
    pub(crate) fn pair_with(&self, other: &Self, pair: &mut dyn FnMut(Joint<'a>, Joint<'a>)) {
        pair_evenly(self.spine(), other.spine(), pair);
        pair_evenly(self.neck(), other.neck(), pair);
        pair_chains(self.head, other.head, 1, pair);
        core::iter::zip(&self.core(), &other.core()).for_each(|(&a, &b)| pair(a, b));
        for (own, others) in self.sides.iter().zip(&other.sides) {
            pair_chains(own.clavicle, others.clavicle, 1, pair);
            pair_chains(own.toe(), others.toe(), 1, pair);
            for finger in 0..FINGERS.len() {
                pair_chains(own.knuckle(finger), others.knuckle(finger), FINGER_JOINTS, pair);
            }
        }
    }

    /// From the chest down to above the hips.
    fn spine(&self) -> impl Iterator<Item = Joint<'a>> + Clone + use<'a> {
        let hips = self.hips;
        self.chest
            .lineage()
            .take_while(move |&joint| joint.position() != hips.position() && !hips.is_below(joint))
    }

    /// From below the head down to above the chest.
    fn neck(&self) -> impl Iterator<Item = Joint<'a>> + Clone + use<'a> {
        let chest = self.chest.position();
        let first = self.head.and_then(Joint::parent);
        successors(first, |joint| joint.parent()).take_while(move |joint| joint.position() != chest)
    }
}

impl<'a> HumanoidSide<'a> {
    fn upper_arm(&self) -> Joint<'a> {
        self.arm[2]
    }

    pub(crate) fn thigh(&self) -> Joint<'a> {
        self.leg[2]
    }

    #[inline(never)]
    fn toe(&self) -> Option<Joint<'a>> {
        let [foot, ..] = self.leg;
        let child_named = |words| foot.children().find(|&joint| ParsedName::of(joint).is(words));
        TOES.into_iter().find_map(child_named)
    }

    #[inline(never)]
    fn knuckle(&self, number: usize) -> Option<Joint<'a>> {
        let is_finger = |&joint: &Joint<'a>| {
            let name = ParsedName::of(joint);
            FINGERS.get(number).is_some_and(|words| name.is(words))
                || (name.is(&["finger"]) && name.digit == Some(number as u8))
        };
        let [hand, ..] = self.arm;
        let child_of = |joint: Joint<'a>| joint.children().find(is_finger);
        child_of(hand).or_else(|| hand.children().find_map(child_of))
    }
}

/// A limb's end, its middle and its root.
fn limb<'a>(
    skeleton: Skeleton<'a>,
    side: BodySide,
    [ends, middles, roots]: &[&[&str]; 3],
) -> Option<[Joint<'a>; 3]> {
    let is_end = |&joint: &Joint<'a>| {
        let name = ParsedName::of(joint);
        name.side == Some(side) && name.is(ends)
    };
    let chain = |end: Joint<'a>| {
        let middle = middle_pivot(named_ancestor(end, side, middles)?, side);
        let root = root_pivot(named_ancestor(middle, side, roots)?, middle, side);
        Some([end, middle, root])
    };
    // Controls often repeat the names of the bones that they steer, so typed joints come first.
    let ends = skeleton.joints().filter(is_end);
    ends.clone().filter(|joint| joint.is_typed_joint()).chain(ends).find_map(chain)
}

/// The joint at which a limb bends in the middle.
///
/// Some rigs name both the pivots and the bones: shoulder, bicep, elbow, forearm, wrist. A joint that
/// hangs from an elbow or a knee only twists the bone, or rounds the bend, so the highest one counts.
fn middle_pivot(found: Joint<'_>, side: BodySide) -> Joint<'_> {
    pivots_above(found, side, &MIDDLE_PIVOTS).last().unwrap_or(found)
}

/// The joint at which a limb's upper bone starts.
///
/// Here the order is not enough, because `shoulder` and `hip` also name the bones that lead from
/// the spine to a limb. So the joint that was found gives way only if it lies where a twist joint
/// does. In a T pose an upper arm can lie there too, so a shoulder must also have a clavicle above it.
fn root_pivot<'a>(found: Joint<'a>, middle: Joint<'a>, side: BodySide) -> Joint<'a> {
    let Some(pivot) = pivots_above(found, side, &ROOT_PIVOTS).next() else { return found };
    let is_clavicle =
        ParsedName::of(pivot).is(CLAVICLE) && named_ancestor(pivot, side, CLAVICLE).is_none();
    let bone = origin(middle) - origin(pivot);
    let offset = origin(found) - origin(pivot);
    let along = offset.dot(bone) / bone.length_squared();
    let beside = offset.distance(bone * along) / bone.length();
    if !is_clavicle && along >= TWIST_ALONG && beside <= TWIST_BESIDE { pivot } else { found }
}

/// A joint's ancestors, for as long as they have such a name.
fn pivots_above<'a>(
    joint: Joint<'a>,
    side: BodySide,
    words: &[&str],
) -> impl Iterator<Item = Joint<'a>> {
    joint.ancestors().take_while(move |&above| {
        let name = ParsedName::of(above);
        name.side == Some(side) && name.is(words)
    })
}

/// The nearest ancestor with such a name. Of a bone that is cut into numbered pieces, the first.
fn named_ancestor<'a>(joint: Joint<'a>, side: BodySide, words: &[&str]) -> Option<Joint<'a>> {
    let mut ancestors = joint.ancestors().take(8).map(|joint| (joint, ParsedName::of(joint)));
    let (found, name) = ancestors.find(|(_, name)| name.side == Some(side) && name.is(words))?;
    let first_piece = ancestors
        .take_while(|(_, above)| above.letters == name.letters && above.digit.is_none())
        .last();
    Some(first_piece.map_or(found, |(joint, _)| joint))
}

pub(crate) fn common_ancestor<'a>(mut a: Joint<'a>, mut b: Joint<'a>) -> Option<Joint<'a>> {
    // A parent precedes its children, so the later of the two cannot be the other's ancestor.
    while a.position() != b.position() {
        if a.position() > b.position() { a = a.parent()? } else { b = b.parent()? }
    }
    Some(a)
}

/// Pairs two joints, then their first children, and so on: at most `length` pairs.
#[inline(never)]
fn pair_chains<'a>(
    a: Option<Joint<'a>>,
    b: Option<Joint<'a>>,
    length: usize,
    pair: &mut dyn FnMut(Joint<'a>, Joint<'a>),
) {
    let chain = successors(a.zip(b), |(a, b)| a.children().next().zip(b.children().next()));
    chain.take(length).for_each(|(a, b)| pair(a, b));
}

/// Pairs two chains of any lengths, first with first and last with last.
fn pair_evenly<'a>(
    a: impl Iterator<Item = Joint<'a>> + Clone,
    b: impl Iterator<Item = Joint<'a>> + Clone,
    pair: &mut dyn FnMut(Joint<'a>, Joint<'a>),
) {
    let (a_count, b_count) = (a.clone().count(), b.clone().count());
    let shorter = a_count.min(b_count);
    for step in 0..shorter {
        let place = |count: usize| (step * (count - 1)).checked_div(shorter - 1).unwrap_or(0);
        if let Some((a, b)) = a.clone().nth(place(a_count)).zip(b.clone().nth(place(b_count))) {
            pair(a, b);
        }
    }
}
