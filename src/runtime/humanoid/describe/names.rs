//! What a joint's name says: its side, the parts that it may be, and whether it is only a control.

use std::ops::Range;
use std::sync::LazyLock;

use crate::runtime::humanoid::part::{BodySide, LimbKind};
use crate::runtime::retarget::names::{characters, without_prefixes};
use crate::runtime::skeleton::Skeleton;

/// What a name is worth for a part that it rules out.
pub(super) const RULED_OUT: f64 = -3.0;
/// A word that is worth this much means only one part.
pub(super) const SURE: f64 = 3.0;
/// What a control loses.
const CONTROL: f64 = 2.5;
/// A word in more than this share of the names is a prefix, such as `Bip01`.
const EVERYWHERE: f64 = 0.7;
/// No more of a name than this many letters is read.
const MOST_LETTERS: usize = 96;

/// A name's worth as thigh, shin and foot, and as upper arm, forearm and hand.
type Worth = [[f64; 3]; 2];

const NO: f64 = RULED_OUT;
/// The first row with a word that a name contains decides.
const WORDS: [(&str, Worth); 14] = [
    (
        "finger thumb index pinky toe ball heel clavic collar scapula buttock pelvis eye breast wing tail skirt hair",
        [[NO; 3]; 2],
    ),
    ("forearm lowerarm lowarm loarm armlow elbow ulna radius", [[NO; 3], [NO, SURE, NO]]),
    ("upperarm uparm uprarm armup humerus", [[NO; 3], [SURE, NO, NO]]),
    ("thigh upperleg upleg uprleg legup femur", [[SURE, NO, NO], [NO; 3]]),
    ("knee shin calf lowerleg lowleg loleg leglow foreleg shank tibia", [[NO, SURE, NO], [NO; 3]]),
    ("ankle", [[NO, NO, 3.5], [NO; 3]]),
    ("foot feet", [[NO, NO, SURE], [NO; 3]]),
    ("wrist", [[NO; 3], [NO, NO, 3.5]]),
    ("hand", [[NO; 3], [NO, NO, SURE]]),
    ("palm", [[NO; 3], [NO, NO, 2.0]]),
    ("shoulder shldr bicep", [[NO; 3], [1.0, NO, NO]]),
    ("hip", [[1.0, NO, NO], [NO; 3]]),
    ("arm", [[NO; 3], [2.0, 1.0, 0.0]]),
    ("leg", [[1.5, 1.5, 0.0], [NO; 3]]),
];

/// Each word with the set of its letters, which rules most names out at once, and its worth.
static KNOWN_WORDS: LazyLock<Vec<(u32, &str, &Worth)>> = LazyLock::new(|| {
    let row = |(words, worth): &'static (&str, Worth)| {
        words.split(' ').map(move |word| (letter_set(word), word, worth))
    };
    WORDS.iter().flat_map(row).collect()
});

fn letter_set(text: &str) -> u32 {
    text.bytes().fold(0, |set, letter| set | 1 << (letter % 32))
}

fn side_of(word: &str) -> Option<BodySide> {
    match word {
        "l" | "left" | "lf" | "lft" | "lt" | "links" => Some(BodySide::Left),
        "r" | "right" | "rt" | "rgt" | "rechts" => Some(BodySide::Right),
        _ => None,
    }
}

#[rustfmt::skip]
fn is_control_word(word: &str) -> bool {
    matches!(
        word,
        "ik" | "fk" | "pole" | "target" | "ctrl" | "control" | "ctl" | "mch" | "twist" | "roll" | "tweak"
            | "prop" | "nub" | "end" | "top" | "site" | "dummy" | "helper" | "aux" | "effector" | "eff"
    )
}

#[derive(Default)]
pub(super) struct JointName {
    pub side: Option<BodySide>,
    /// Its other words, in lower case and without gaps.
    pub text: String,
    pub is_control: bool,
    worth: Option<&'static Worth>,
    /// The limb and the position in it that the user gave the joint.
    pub given_as: Option<(LimbKind, usize)>,
}

impl JointName {
    fn of<'w>(words: impl Iterator<Item = &'w str> + Clone) -> Self {
        let mut name = Self { side: words.clone().find_map(side_of), ..Self::default() };
        for mut word in words.filter(|word| side_of(word).is_none()) {
            if name.side.is_none()
                && let Some((side, rest)) = glued_side(word)
            {
                (name.side, word) = (Some(side), rest);
            }
            name.is_control |= is_control_word(word);
            name.text += word;
        }
        let letters = letter_set(&name.text);
        let mut possible = KNOWN_WORDS.iter().filter(|(needed, ..)| letters & needed == *needed);
        name.worth =
            possible.find(|(_, word, _)| name.text.contains(word)).map(|&(.., worth)| worth);
        name
    }

    /// How much the name speaks for a limb's first, second or third joint.
    pub(super) fn as_part(&self, kind: LimbKind, position: usize) -> f64 {
        /// More than everything else together.
        const GIVEN: f64 = 100.0;

        if let Some(given) = self.given_as {
            return if given == (kind, position) { GIVEN } else { RULED_OUT };
        }
        let worth = self.worth.map_or(0.0, |worth| worth[kind as usize][position]);
        if self.is_control { worth - CONTROL } else { worth }
    }

    pub(super) fn is_pelvis(&self) -> bool {
        self.side.is_none() && self.has_any(&["hip", "pelvis"])
    }

    pub(super) fn has_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.text.contains(word))
    }
}

/// The side and the rest of a word such as `lefthand` or `lfemur`.
fn glued_side(word: &str) -> Option<(BodySide, &str)> {
    ["left", "right", "l", "r"].into_iter().find_map(|prefix| {
        let rest = word.strip_prefix(prefix)?;
        let is_known = || KNOWN_WORDS.iter().any(|(_, known, _)| rest.starts_with(known));
        side_of(prefix).filter(|_| prefix.len() > 1 || is_known()).map(|side| (side, rest))
    })
}

pub(super) fn read(skeleton: Skeleton<'_>) -> Vec<JointName> {
    let (mut letters, mut words, mut words_by_joint) = (String::new(), Vec::new(), Vec::new());
    for joint in skeleton.joints() {
        let first = words.len();
        split(joint.label(), &mut letters, &mut words);
        words_by_joint.push(first..words.len());
    }
    let words: Vec<&str> = words.into_iter().map(|range| &letters[range]).collect();
    let of_joints = || words_by_joint.iter().map(|range| &words[range.clone()]);

    // A word that most names have is in one of any few.
    let mut prefixes: Vec<&str> =
        of_joints().step_by(words_by_joint.len() / 4 + 1).flatten().copied().collect();
    prefixes.sort_unstable();
    prefixes.dedup();
    prefixes.retain(|word| {
        let count = of_joints().filter(|own| own.contains(word)).count();
        count as f64 > EVERYWHERE * words_by_joint.len() as f64
    });
    prefixes.push("armature");
    let name =
        |own: &[&str]| JointName::of(own.iter().copied().filter(|it| !prefixes.contains(it)));
    let mut names: Vec<_> = of_joints().map(name).collect();
    mark_later_pieces(&mut names);
    names
}

/// Appends a name's words in lower case. A word ends at anything but a letter or a digit, between
/// the two, and where a capital starts one: `mLToe0` is m, L, Toe, 0.
fn split(name: &str, letters: &mut String, words: &mut Vec<Range<usize>>) {
    let mut rest = characters(without_prefixes(name)).take(MOST_LETTERS).peekable();
    let mut before = ' ';
    while let Some(next) = rest.next() {
        let is_last_capital = rest.peek().is_some_and(char::is_ascii_lowercase);
        let starts_word = !before.is_ascii_alphanumeric()
            || before.is_ascii_digit() != next.is_ascii_digit()
            || (next.is_ascii_uppercase() && (before.is_ascii_lowercase() || is_last_capital));
        before = next;
        if !next.is_ascii_alphanumeric() {
            continue;
        }
        if starts_word {
            words.push(letters.len()..letters.len());
        }
        letters.push(next.to_ascii_lowercase());
        if let Some(word) = words.last_mut() {
            word.end = letters.len();
        }
    }
}

/// `thigh.02` is the second piece of `thigh.01`. But `leg_2` may well be the knee of `leg_1`, so
/// this holds only for sure words.
fn mark_later_pieces(names: &mut [JointName]) {
    let is_sure = |name: &&mut JointName| {
        name.worth.is_some_and(|worth| worth.as_flattened().iter().any(|&it| it >= SURE))
    };
    let stem = |name: &JointName| (name.side, name.text.replace(|c: char| c.is_ascii_digit(), ""));
    let mut sure: Vec<_> =
        names.iter_mut().filter(is_sure).map(|name| (stem(name), name)).collect();
    sure.sort_by(|(a_stem, a), (b_stem, b)| (a_stem, &a.text).cmp(&(b_stem, &b.text)));
    for pieces in sure.chunk_by_mut(|(a, _), (b, _)| a == b) {
        let Some(((_, first), later)) = pieces.split_first_mut() else { continue };
        later.iter_mut().for_each(|(_, piece)| piece.is_control |= piece.text != first.text);
    }
}
