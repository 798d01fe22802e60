//! Turns any text into distinct Rust identifiers.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use xxhash_rust::xxh3::xxh3_64;

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// `LeftHand 2` as `left_hand_2`. Letters outside ASCII are spelled as code points: Rust allows
/// only some of them, and warns about those that look alike.
pub(crate) fn snake_case(text: &str) -> String {
    let mut words = String::new();
    let chars: Vec<char> = text.chars().collect();
    for (index, &c) in chars.iter().enumerate() {
        let before = index.checked_sub(1).map_or(' ', |before| chars[before]);
        let ends_acronym = before.is_ascii_uppercase()
            && chars.get(index + 1).is_some_and(char::is_ascii_lowercase);
        if c.is_ascii_uppercase()
            && (before.is_ascii_lowercase() || before.is_ascii_digit() || ends_acronym)
        {
            words.push(' ');
        }
        if c.is_ascii() || !c.is_alphanumeric() {
            words.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        } else {
            let _ = write!(words, " u{:04x} ", u32::from(c));
        }
    }
    let name = words.split_whitespace().collect::<Vec<_>>().join("_");
    match name.chars().next() {
        None => "unnamed".into(),
        Some('0'..='9') => format!("_{name}"),
        Some(_) => name,
    }
}

pub(crate) fn module_name(text: &str) -> String {
    let name = snake_case(text);
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { name + "_" } else { name }
}

/// Makes names distinct. Each comes with a hash of what it stands for, and *all* that collide get
/// that as a suffix: if the first kept the plain name, a reordering would silently rebind it.
pub(crate) fn distinct(names: Vec<(String, u64)>) -> Vec<String> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    names.iter().for_each(|(name, _)| *counts.entry(name.clone()).or_default() += 1);
    let mut taken: HashSet<String> = counts.keys().cloned().collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    let settle = |(name, identity): (String, u64)| {
        if counts[&name] == 1 {
            return name;
        }
        let base = format!("{}_{:06x}", name.trim_end_matches('_'), identity >> 40);
        let repeat = repeats.entry(base.clone()).or_default();
        loop {
            *repeat += 1;
            let candidate = if *repeat == 1 { base.clone() } else { format!("{base}_{repeat}") };
            if taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    };
    names.into_iter().map(settle).collect()
}

pub(crate) fn identity(text: &str, within: u64) -> u64 {
    xxh3_64(&[text.as_bytes(), &within.to_le_bytes()].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_an_identifier() {
        for (text, name) in [
            ("LeftForeArm", "left_fore_arm"),
            ("mixamorig:IKTarget.L", "mixamorig_ik_target_l"),
            ("Bip01 L Calf", "bip01_l_calf"),
            ("2nd\n\"toe\"", "_2nd_toe"),
            ("頭", "u982d"),
            ("--", "unnamed"),
            ("Self", "self_"),
        ] {
            assert_eq!(module_name(text), name);
        }
    }

    #[test]
    fn colliding_names_do_not_depend_on_their_order() {
        let named = |texts: &[&str]| {
            distinct(texts.iter().map(|t| (snake_case(t), identity(t, 0))).collect())
        };
        let (forward, backward) = (named(&["a.b", "a b", "c"]), named(&["c", "a b", "a.b"]));
        assert_eq!(forward, backward.into_iter().rev().collect::<Vec<_>>());
        assert!(forward[0] != forward[1] && forward[0] != "a_b" && forward[2] == "c");
    }
}
