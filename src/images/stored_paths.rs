//! The paths that a blob stores for its images.
//!
//! A relative path that stays below the source is kept whole. Any other tells how the artist's
//! machine was laid out, so only its end is kept: as many names as tell it from the blob's other
//! images. Each name is one that Windows allows, since the path is also where the copy goes.

use std::collections::{HashMap, HashSet};

use super::names::allowed_on_windows;
use super::written_path::{PathAnchor, split};

/// The name that follows one of these is a person's, and is never kept.
const FOLDERS_OF_USERS: [&str; 3] = ["users", "home", "documents and settings"];

/// The stored path for each of one source's paths.
pub(crate) fn stored_paths(paths: &[&str]) -> Vec<String> {
    let paths: Vec<_> = paths.iter().map(|path| SplitPath::new(path)).collect();
    let mut images_by_end: HashMap<String, HashSet<&str>> = HashMap::new();
    for path in &paths {
        for end in path.ends() {
            images_by_end.entry(end.to_lowercase()).or_default().insert(&path.identity);
        }
    }
    let is_distinct = |end: &String| images_by_end[&end.to_lowercase()].len() == 1;

    // Some paths differ only in what cannot be kept, such as a drive. Those get numbered folders,
    // and the paths that are kept whole choose first.
    let mut order: Vec<usize> = (0..paths.len()).collect();
    order.sort_by_key(|&index| !paths[index].is_below_source);
    let mut owners: HashMap<String, &str> = HashMap::new();
    let mut stored = vec![String::new(); paths.len()];
    let mut last_number = 1;
    for index in order {
        let path = &paths[index];
        let shortest = path.ends().next().unwrap_or_default();
        let mut choice = path.ends().find(is_distinct).unwrap_or_else(|| shortest.clone());
        while *owners.entry(choice.to_lowercase()).or_insert(&path.identity) != path.identity {
            last_number += 1;
            choice = format!("{last_number}/{shortest}");
        }
        stored[index] = choice;
    }
    stored
}

struct SplitPath {
    is_below_source: bool,
    /// As Windows allows them.
    names: Vec<String>,
    /// Equal for two paths to one image.
    identity: String,
}

impl SplitPath {
    fn new(path: &str) -> Self {
        let (start, mut names) = split(path);
        let is_below_source = start == PathAnchor::Above(0);
        let identity = format!("{start:?}/{}", names.join("/")).to_lowercase();
        let holds_users = |name: &&str| FOLDERS_OF_USERS.contains(&&*name.to_lowercase());
        if !is_below_source && let Some(users) = names.iter().position(holds_users) {
            names.drain(..(users + 2).min(names.len() - 1));
        }
        Self {
            is_below_source,
            identity,
            names: names.into_iter().map(allowed_on_windows).collect(),
        }
    }

    /// What may be stored, shortest first.
    fn ends(&self) -> impl Iterator<Item = String> {
        let first_names = if self.is_below_source { 0..1 } else { 0..self.names.len() };
        first_names.rev().map(|first| self.names[first..].join("/"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_as_much_is_kept_as_tells_the_images_apart() {
        for (written, stored) in [
            (&["maps/a.png", "C:/Users/ann/b.png"][..], &["maps/a.png", "b.png"][..]),
            (&["/x/body/d.png", "../head/D.png"], &["body/d.png", "head/D.png"]),
            (
                &["/x/a/d.png", "/y/a/d.png", "maps/d.png"],
                &["x/a/d.png", "y/a/d.png", "maps/d.png"],
            ),
            (&["C:/art/d.png", "c:/Art/d.png"], &["d.png", "d.png"]),
            (&["../d.png", "d.png", "D:/d.png"], &["2/d.png", "d.png", "3/d.png"]),
            (&["C:/Users/ann/d.png", "d.png"], &["2/d.png", "d.png"]),
            (&["aux/a?.png", "aux/a*.png"], &["_aux/a_.png", "2/_aux/a_.png"]),
        ] {
            assert_eq!(stored_paths(written), stored);
        }
    }
}
