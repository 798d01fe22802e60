//! Gives each clip a name by which it can be found.

use foldhash::{HashMap, HashSet};

use crate::model::RawClip;

/// The second clip called "walk" becomes "walk 2", or the next such name that is free.
pub(super) fn make_unique(clips: &mut [RawClip]) {
    let mut taken: HashSet<String> = clips.iter().map(|clip| clip.name.clone()).collect();
    let mut last_numbers: HashMap<String, usize> = HashMap::default();
    for clip in clips {
        let Some(number) = last_numbers.get_mut(&clip.name) else {
            last_numbers.insert(clip.name.clone(), 1);
            continue;
        };
        clip.name = loop {
            *number += 1;
            let numbered = format!("{} {number}", clip.name);
            if taken.insert(numbered.clone()) {
                break numbered;
            }
        };
    }
}
