//! How a conversion gets at files other than its source. It opens none itself, so its caller knows
//! every input of the blob.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::text::{printable_path, quoted};
use crate::diagnostic::{Code, Diagnostic, Finding};
use crate::model::RawImage;
use crate::options::NamedFile;
use crate::runtime::OwnedRig;
use crate::threads::{OneThread, Threads};

/// The images of a source as it names them, by the paths that its blob stores.
pub(crate) type SourceImages = BTreeMap<String, RawImage>;

/// A file that an option names, as a rig.
#[derive(Clone)]
pub(crate) struct LentFile {
    /// As the user would spell it.
    pub path: PathBuf,
    pub rig: Arc<OwnedRig>,
    pub warnings: Vec<Diagnostic>,
    /// The way to its folder, from that of the file that asked for it.
    pub folder: PathBuf,
    /// A blob has none.
    pub images: Arc<SourceImages>,
    /// Whether its images lie in an archive with it.
    pub is_archive: bool,
}

/// What a conversion may ask of its caller, from any thread.
pub(crate) trait OtherFiles: Sync {
    /// The bytes of a file that the source names, by a path with `/` between its folders.
    fn side_file(&self, written: &str) -> Result<Vec<u8>, Finding>;

    /// A file that an option names: a blob, or a source baked losslessly with its own settings.
    /// It is `None` if that file is the source itself, as under a rule for a whole folder.
    fn rig(&self, file: &NamedFile) -> Result<Option<Arc<OwnedRig>>, Diagnostic>;

    /// Like [`rig`](Self::rig), for a file or a glob. Matches are sorted by path, and the source
    /// itself is left out.
    fn rigs(&self, files: &NamedFile) -> Result<Vec<LentFile>, Diagnostic>;

    /// Like [`rigs`](Self::rigs), which bakes no source's meshes, but with them.
    fn rigs_with_meshes(&self, files: &NamedFile) -> Result<Vec<LentFile>, Diagnostic>;

    fn threads(&self) -> &dyn Threads;
}

/// The caller of a conversion in memory, with the path that labels its source.
pub(super) struct NoFiles<'p>(pub &'p Path);

const CURE: &str = "`convert` opens no file: bake the source with a `Batch`";

impl OtherFiles for NoFiles<'_> {
    fn side_file(&self, written: &str) -> Result<Vec<u8>, Finding> {
        let message = format!("it needs the file {}, and {CURE}", quoted(written));
        Err(Finding::new(Code::ReadFailed, None, message))
    }

    fn rig(&self, file: &NamedFile) -> Result<Option<Arc<OwnedRig>>, Diagnostic> {
        let message = format!("an option names {}, and {CURE}", printable_path(&file.path));
        Err(Diagnostic::error(Code::ReadFailed, self.0, message))
    }

    fn rigs(&self, files: &NamedFile) -> Result<Vec<LentFile>, Diagnostic> {
        self.rig(files).map(|_| Vec::new())
    }

    fn rigs_with_meshes(&self, files: &NamedFile) -> Result<Vec<LentFile>, Diagnostic> {
        self.rigs(files)
    }

    fn threads(&self) -> &dyn Threads {
        &OneThread
    }
}
