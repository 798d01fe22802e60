//! An image's path as a source gives it.

use super::names::NameKey;
use crate::runtime::Texture;

/// Where a path starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize))]
pub(crate) enum PathAnchor {
    /// This many folders above the source's own.
    Above(u32),
    /// At the root of the file system.
    Root,
    /// At the root of the Windows drive with this letter.
    Drive(u8),
    /// On another host, or at a place that only the artist's tool knew.
    Elsewhere,
}

/// Splits a path with `/` between its folders into its start and its names, without `.` and `..`.
/// The last name is the file's, which is empty if the path names a folder.
pub(crate) fn split(path: &str) -> (PathAnchor, Vec<&str>) {
    let (mut start, rest) = match path.as_bytes() {
        [b'/', b'/', ..] | [b'~' | b'$', ..] if path.contains('/') => (PathAnchor::Elsewhere, path),
        [b'/', ..] => (PathAnchor::Root, path),
        [letter, b':', b'/', rest @ ..] if !rest.contains(&b':') => {
            (PathAnchor::Drive(letter.to_ascii_uppercase()), &path[2..])
        }
        _ if path.contains(':') => (PathAnchor::Elsewhere, path),
        _ => (PathAnchor::Above(0), path),
    };
    let mut steps = rest.split(['/', ':']);
    let file_name = steps.next_back().unwrap_or_default();
    let mut names = Vec::new();
    for step in steps.filter(|&step| !step.is_empty() && step != ".") {
        if step != ".." {
            names.push(step);
        } else if let (None, PathAnchor::Above(count)) = (names.pop(), &mut start) {
            *count += 1;
        }
    }
    names.push(file_name);
    (start, names)
}

/// What the search needs of a path. Its folders are only keys, so a manifest can keep it without
/// giving away how the artist's machine was laid out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize))]
pub(crate) struct WrittenPath {
    pub start: PathAnchor,
    pub folders: Vec<NameKey>,
    pub file_name: String,
}

impl WrittenPath {
    pub(crate) fn new(path: &str) -> Self {
        let (start, mut names) = split(path);
        let file_name = names.pop().unwrap_or_default().to_owned();
        Self { start, folders: names.into_iter().map(NameKey::of).collect(), file_name }
    }

    /// A blob's path is followed only if it stays below the blob's folder.
    pub(crate) fn of_texture(texture: Texture<'_>) -> Self {
        let mut path = Self::new(texture.path);
        if texture.path != texture.relative_path() {
            path.start = PathAnchor::Elsewhere;
        }
        path
    }

    /// Whether two paths with one file name cannot mean the same file. An absolute path can mean
    /// the file of a relative path that it ends in.
    pub(crate) fn contradicts(&self, other: &Self) -> bool {
        let is_relative = |path: &Self| matches!(path.start, PathAnchor::Above(_));
        let differ_in_depth =
            self.start != other.start || self.folders.len() != other.folders.len();
        let mut pairs = self.folders.iter().rev().zip(other.folders.iter().rev());
        (is_relative(self) && is_relative(other) && differ_in_depth)
            || pairs.any(|(own, other)| own.loose != other.loose)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_a_start_and_plain_names() {
        for (path, start, names) in [
            ("./a//b/../c.png", PathAnchor::Above(0), &["a", "c.png"][..]),
            ("../../c.png", PathAnchor::Above(2), &["c.png"]),
            ("/Users/ann/c.png", PathAnchor::Root, &["Users", "ann", "c.png"]),
            ("C:/art/c.png", PathAnchor::Drive(b'C'), &["art", "c.png"]),
            ("//host/art/c.png", PathAnchor::Elsewhere, &["host", "art", "c.png"]),
            ("HD:ann:c.png", PathAnchor::Elsewhere, &["HD", "ann", "c.png"]),
            ("~ann/c.png", PathAnchor::Elsewhere, &["~ann", "c.png"]),
        ] {
            assert_eq!(split(path), (start, names.to_vec()), "{path}");
        }
    }
}
