//! Names a clip that comes from another file.

use foldhash::HashSet;

/// What exporters call a clip when the artist has not named it, in lower case and without a number.
const SAYS_NOTHING: [&str; 14] = [
    "",
    "action",
    "anim",
    "animation",
    "animstack",
    "armatureaction",
    "baselayer",
    "clip",
    "default",
    "layer",
    "mixamocom",
    "scene",
    "take",
    "unrealtake",
];

/// Hands out names, each once.
pub(crate) struct ClipNames {
    taken: HashSet<String>,
}

impl ClipNames {
    pub(crate) fn beside(taken: impl IntoIterator<Item = String>) -> Self {
        Self { taken: taken.into_iter().collect() }
    }

    /// A clip keeps its name, unless that says nothing or is taken. Then its file's stem names it.
    /// One of several clips keeps a taken name after the stem, and a number is the last resort.
    pub(crate) fn give(&mut self, own: &str, stem: &str, is_alone: bool) -> String {
        let wanted = match (says_nothing(own), self.taken.contains(own)) {
            (false, false) => own.to_owned(),
            (false, true) if !is_alone => format!("{stem} {own}"),
            _ => stem.to_owned(),
        };
        let (mut name, mut number) = (wanted.clone(), 1);
        while !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{wanted} {number}");
        }
        name
    }
}

/// Blender writes an object's name and a bar before a take's, and may add a layer's after it.
fn says_nothing(name: &str) -> bool {
    name.split('|').skip(usize::from(name.contains('|'))).all(|piece| {
        let letters: String = piece.chars().filter(|c| c.is_alphabetic()).collect();
        SAYS_NOTHING.contains(&letters.to_lowercase().as_str())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_names_a_clip_whose_own_name_is_empty_talk_or_taken() {
        let mut names = ClipNames::beside(["walk".to_owned()]);
        assert_eq!(names.give("Armature|run", "a", true), "Armature|run");
        assert_eq!(names.give("mixamo.com", "jump", true), "jump");
        assert_eq!(names.give("Armature|mixamo.com|Layer0", "jump", true), "jump 2");
        assert_eq!(names.give("Take 001", "kick", true), "kick");
        assert_eq!(names.give("walk", "limp", true), "limp");
        assert_eq!(names.give("walk", "zombie", false), "zombie walk");
    }
}
