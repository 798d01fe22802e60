//! The files whose clips are added to a body.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::named_file::NamedFile;
use super::one_or_more::OneOrMore;

/// A file or a glob whose clips a body gets.
///
/// ```
/// use rigbake::batch::{ClipFiles, Options};
///
/// let fights = ClipFiles::new("fights.glb").pick("jab").pair("Tail", "tail_1");
/// let options = Options::new().clips_from([ClipFiles::new("moves/*.fbx"), fights]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ClipFiles {
    pub(crate) files: NamedFile,
    /// Empty for all clips.
    pub(crate) picks: Vec<String>,
    pub(crate) pairs: BTreeMap<String, String>,
}

impl ClipFiles {
    /// Every clip of a file, or of each file that a glob matches.
    pub fn new(files: impl Into<PathBuf>) -> Self {
        Self { files: files.into().into(), picks: Vec::new(), pairs: BTreeMap::new() }
    }

    /// Takes only the clips that are picked, by the names that they have in their files.
    #[must_use]
    pub fn pick(mut self, clip: impl Into<String>) -> Self {
        self.picks.push(clip.into());
        self
    }

    /// Lets a joint of these files drive a joint of the body, whatever the matching says.
    #[must_use]
    pub fn pair(mut self, joint: impl Into<String>, body_joint: impl Into<String>) -> Self {
        self.pairs.insert(joint.into(), body_joint.into());
        self
    }
}

/// The value of `clips-from`: one entry, or a list of them.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "WrittenList")]
pub(crate) struct ClipFileList(pub Vec<ClipFiles>);

impl<T: IntoIterator<Item = ClipFiles>> From<T> for ClipFileList {
    fn from(files: T) -> Self {
        Self(files.into_iter().collect())
    }
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a path, a table with `file` and perhaps `pick` and `pairs`, or a list of those"
)]
enum WrittenList {
    More(Vec<WrittenEntry>),
    One(WrittenEntry),
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum WrittenEntry {
    Path(PathBuf),
    Table {
        file: PathBuf,
        pick: Option<OneOrMore>,
        #[serde(default)]
        pairs: BTreeMap<String, String>,
    },
}

impl From<WrittenList> for ClipFileList {
    fn from(written: WrittenList) -> Self {
        let entries = match written {
            WrittenList::One(only) => vec![only],
            WrittenList::More(all) => all,
        };
        let files = |entry| match entry {
            WrittenEntry::Path(path) => ClipFiles::new(path),
            WrittenEntry::Table { file, pick, pairs } => {
                let picks = pick.map(|pick| pick.as_slice().to_vec()).unwrap_or_default();
                ClipFiles { picks, pairs, ..ClipFiles::new(file) }
            }
        };
        Self(entries.into_iter().map(files).collect())
    }
}
