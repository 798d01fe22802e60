//! What a manifest holds. A change to these types needs a new `VERSION` in `store.rs`, and a reader
//! of the old one in `released.rs` if a release wrote it.

use std::path::{Component, Path};

use rkyv::{Archive, Deserialize, Serialize};

use crate::batch::stamp::{FileFingerprint, Stamp};
use crate::diagnostic::{Code, Diagnostic, Location};
use crate::images::written_path::WrittenPath;

#[derive(Default, Archive, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub blobs: Vec<BlobRecord>,
    pub copies: Vec<CopyRecord>,
}

/// A source, and the blob that it gives.
#[derive(Clone, Default, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct BlobRecord {
    /// Relative to the output folder.
    pub path: RecordedPath,
    /// The input folder, relative to the output folder, so that a project can move.
    pub root: RecordedPath,
    /// Relative to the root, as the other inputs are.
    pub source: RecordedPath,
    pub configs: Vec<RecordedPath>,
    /// The images that are copied for this blob.
    pub images: Vec<ImageUse>,
    /// Whether the user named the blob with `-o FILE`. It is listed for its images, and never removed.
    pub is_named: bool,
    /// Set before the blob is touched: if the run is killed, the next one knows whose it is.
    pub is_pending: bool,
    /// The file that stood in the blob's place then, which that run did not write.
    pub found: Option<Stamp>,
    /// The last conversion that succeeded.
    pub baked: Option<BakeRecord>,
}

#[derive(Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct BakeRecord {
    pub source: FileFingerprint,
    /// Whether the source is an archive, whose images cannot change without it.
    pub is_archive: bool,
    /// A hash of the tool's version and of the options, which the configurations went into.
    pub settings: u64,
    /// The other files that the conversion read, or looked for.
    pub inputs: Vec<InputRecord>,
    /// `None` for a source without a skeleton.
    pub blob: Option<FileFingerprint>,
    pub warnings: Vec<WarningRecord>,
    /// The images that went into a GLB, or were looked for.
    pub packed_images: Vec<ImageUse>,
}

/// A file that a source or an option names.
#[derive(Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct InputRecord {
    /// Relative to the blob's root.
    pub path: RecordedPath,
    /// `None` for a file that could not be read, and for a glob.
    pub content: Option<FileFingerprint>,
    /// The hash of its own options, if it was converted. For a glob, that of its matches' paths.
    pub settings: Option<u64>,
}

/// An image that a blob's materials name, and where it was found.
#[derive(Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct ImageUse {
    pub written: WrittenPath,
    /// The path that the source alone gives for the blob.
    pub own_path: String,
    /// The path in the blob, and that of the copy from the blob's folder. Only a substitute's
    /// extension makes it differ from `own_path`.
    pub stored_path: String,
    pub original: Original,
}

#[derive(Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) enum Original {
    Missing,
    /// There is a file, but nothing that could be copied. An earlier copy stays.
    Unusable,
    /// The path is relative to the blob's root.
    File {
        path: RecordedPath,
        fingerprint: FileFingerprint,
    },
    /// An entry of the source, which is an archive.
    Packed {
        entry: u32,
        hash: u64,
    },
    /// Bytes in the source's own text.
    Embedded {
        hash: u64,
    },
    /// Bytes in an outfit's text, or in an entry if it is an archive. Its path is relative to the blob's root.
    InOutfit {
        outfit: RecordedPath,
        entry: Option<u32>,
        hash: u64,
    },
}

impl Original {
    /// The hash of the image, if there is one to copy.
    pub(crate) fn hash(&self) -> Option<u64> {
        match self {
            Self::File { fingerprint, .. } => Some(fingerprint.hash),
            Self::Packed { hash, .. } | Self::Embedded { hash } | Self::InOutfit { hash, .. } => {
                Some(*hash)
            }
            Self::Missing | Self::Unusable => None,
        }
    }
}

/// An image that rigbake copied into the output folder.
#[derive(Clone, Default, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct CopyRecord {
    /// Relative to the output folder.
    pub path: RecordedPath,
    /// The image or the archive that it came from, relative to the output folder.
    pub original: Option<RecordedPath>,
    pub written: Option<FileFingerprint>,
    /// The hash of what a run is about to write. If it is killed, the next one knows whose that is.
    pub announced: Option<u64>,
    /// Whether a user may have come to rely on the file: it lies among the inputs, or something has
    /// put another file with the same content in its place.
    pub may_be_users: bool,
}

/// A path as this platform encodes it.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize)]
pub(crate) struct RecordedPath(pub Vec<u8>);

impl RecordedPath {
    pub(crate) fn of(path: &Path) -> Self {
        Self(path.as_os_str().as_encoded_bytes().into())
    }

    #[cfg(unix)]
    pub(crate) fn as_path(&self) -> &Path {
        Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(&self.0))
    }

    /// A name that is not Unicode comes back empty, and its record is forgotten.
    #[cfg(not(unix))]
    pub(crate) fn as_path(&self) -> &Path {
        Path::new(str::from_utf8(&self.0).unwrap_or_default())
    }
}

/// Whether a relative path names something inside its folder. A manifest can arrive with a
/// download, and must not name an output anywhere else.
pub(crate) fn stays_inside(path: &Path) -> bool {
    path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
}

#[derive(Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct WarningRecord {
    /// The file as it was shown, if that is not the source.
    other_file: Option<RecordedPath>,
    code: String,
    message: String,
    count: u64,
    /// Line, column, excerpt offset and excerpt.
    location: Option<(u64, u64, u64, String)>,
}

impl WarningRecord {
    pub(crate) fn of(diagnostic: &Diagnostic, source: &Path) -> Self {
        let location = diagnostic.location.as_ref().map(|at| {
            (at.line as u64, at.column as u64, at.excerpt_offset as u64, at.excerpt.clone())
        });
        Self {
            other_file: (diagnostic.path != source).then(|| RecordedPath::of(&diagnostic.path)),
            code: diagnostic.code.to_string(),
            message: diagnostic.message.clone(),
            count: diagnostic.count as u64,
            location,
        }
    }

    pub(crate) fn to_diagnostic(&self, source: &Path) -> Diagnostic {
        let path = self.other_file.as_ref().map_or(source, RecordedPath::as_path);
        let code = Code::named(&self.code).unwrap_or(Code::Internal);
        let location = self.location.clone().map(|(line, column, offset, excerpt)| Location {
            line: line as usize,
            column: column as usize,
            excerpt,
            excerpt_offset: offset as usize,
        });
        Diagnostic {
            location,
            count: self.count as usize,
            ..Diagnostic::warning(code, path, &self.message)
        }
    }
}
