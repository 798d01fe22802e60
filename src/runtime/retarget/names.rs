//! Which strings tell that joints of two files are the same joint.

use crate::runtime::identity::JointIndex;
use crate::runtime::skeleton::{Joint, Skeleton};

/// Prefixes that exporters join on with an underscore. Any prefix that ends in `:` or `|` is a
/// namespace or a path, and goes too.
const PREFIXES: [&str; 2] = ["Armature_", "mixamorig"];
/// How exporters spell a blank where their format forbids one.
const ESCAPED_BLANKS: [&str; 2] = ["_x0020_", "FBXASC032"];
/// What exporters put before a number that only counts nodes.
const COUNTER_WORDS: [&str; 10] =
    ["", "node", "joint", "bone", "id", "sid", "n", "j", "object", "visualscenenode"];

pub(crate) type NameKey = for<'a> fn(Joint<'a>) -> Option<&'a str>;

/// The strings to match joints by, surest first.
pub(crate) const KEYS: [NameKey; 3] = [
    |joint| joint.name().or(meaningful_id(joint)),
    |joint| meaningful_id(joint),
    // Without a list of every exporter's word, any SID that ends in a digit has to count as a counter.
    |joint| joint.sid().filter(|sid| !ends_in_digit(sid)),
];

impl<'a> Skeleton<'a> {
    /// Like [`find`](Self::find), but if nothing is spelled exactly so, it ignores letter case,
    /// blanks, punctuation and exporters' prefixes. `RightHand` finds `mixamorig:RightHand`. A typed
    /// joint comes before a plain node.
    pub fn find_loosely(self, text: &str) -> Option<JointIndex> {
        if !has_letters(text) {
            return self.find(text);
        }
        let names = |joint: &Joint<'a>| [joint.name(), joint.id(), joint.sid()];
        let is_alike = |name: &str| compare(name, text).is_eq();
        self.joints()
            .filter(|joint| names(joint).iter().any(|name| name.is_some_and(is_alike)))
            .min_by_key(|joint| (!names(joint).contains(&Some(text)), !joint.is_typed_joint()))
            .map(Joint::index)
    }
}

/// The order of two names once they are [folded].
#[inline(never)]
pub(crate) fn compare(a: &str, b: &str) -> core::cmp::Ordering {
    if a == b { core::cmp::Ordering::Equal } else { folded(a).cmp(folded(b)) }
}

/// Whether anything is left of a name once it is [folded].
pub(crate) fn has_letters(name: &str) -> bool {
    compare(name, "").is_ne()
}

/// A name's letters and digits in lower case, without its prefixes.
pub(crate) fn folded(name: &str) -> impl Iterator<Item = char> + Clone {
    characters(without_prefixes(name)).filter(|c| c.is_alphanumeric()).map(|c| {
        if c.is_ascii() { c.to_ascii_lowercase() } else { c.to_lowercase().next().unwrap_or(c) }
    })
}

/// A name's characters, with escaped blanks as blanks.
pub(crate) fn characters(name: &str) -> impl Iterator<Item = char> + Clone {
    let mut rest = name.chars();
    core::iter::from_fn(move || {
        // The first byte spares nearly every comparison.
        let text = rest.as_str();
        let mut blanks =
            ESCAPED_BLANKS.iter().filter(|it| it.as_bytes().first() == text.as_bytes().first());
        if let Some(after) = blanks.find_map(|blank| text.strip_prefix(blank)) {
            rest = after.chars();
            return Some(' ');
        }
        rest.next()
    })
}

#[inline(never)]
pub(crate) fn without_prefixes(name: &str) -> &str {
    let start = name
        .bytes()
        .rposition(|byte| matches!(byte, b':' | b'|'))
        .map_or(0, |separator| separator + 1);
    let mut bare = name.get(start..).unwrap_or(name);
    for prefix in PREFIXES {
        if prefix.as_bytes().first() != bare.as_bytes().first() {
            continue;
        }
        let Some(rest) = bare.strip_prefix(prefix) else { continue };
        // Mixamo numbers its prefix: `mixamorig1_Hips`.
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        bare = after_number.strip_prefix('_').unwrap_or(rest);
    }
    if bare.is_empty() { name } else { bare }
}

/// A joint's id, unless it is a counter. Exporters number nodes per file, so equal counters mean
/// nothing. A number is part of the name in `Spine1`, and a counter in `node-7` or in `x12` for `Hand`.
pub(crate) fn meaningful_id(joint: Joint<'_>) -> Option<&str> {
    let id = joint.id()?;
    if !ends_in_digit(id) {
        return Some(id);
    }
    let word = folded(id).filter(|c| !c.is_ascii_digit());
    let is_generic = COUNTER_WORDS.iter().any(|counter| word.clone().eq(counter.chars()));
    let ends_in_name = |name| {
        folded(id).skip(folded(id).count().saturating_sub(folded(name).count())).eq(folded(name))
    };
    (!is_generic && joint.name().is_none_or(ends_in_name)).then_some(id)
}

fn ends_in_digit(text: &str) -> bool {
    text.ends_with(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_leaves_the_letters_and_digits_after_any_prefix() {
        for name in ["L Toe0", "mixamorig:LToe0", "mixamorig12_l_toe0", "a|b|L_x0020_Toe0"] {
            assert!(folded(name).eq("ltoe0".chars()), "{name}");
        }
        assert!(compare("Spine1", "spine_2").is_lt());
        assert!(!has_letters("_.-"));
    }
}
