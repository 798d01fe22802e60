//! Converts files and folders. Nothing here prints: diagnostics are values.
//!
//! ```
//! use rigbake::batch::{Batch, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path();
//! let report = Batch::new().input("samples").options(Options::new().meters(true)).bake_into(out);
//! for diagnostic in report.diagnostics() {
//!     eprintln!("{diagnostic}");
//! }
//! assert!(report.is_success());
//! # Ok::<(), std::io::Error>(())
//! ```

mod borrower;
pub(crate) mod cascade;
pub(crate) mod clashes;
mod config;
mod delivery;
#[cfg(feature = "export")]
mod exporting;
mod file_glob;
mod file_library;
pub(crate) mod files;
mod folder;
pub(crate) mod globs;
mod guards;
pub(crate) mod images;
mod job;
pub(crate) mod kinds;
#[cfg(feature = "cli")]
pub(crate) mod load;
pub(crate) mod manifest;
mod output_folder;
pub(crate) mod plan;
mod reader;
mod report;
mod revision;
mod settings;
mod side_files;
mod single;
mod source;
mod stamp;
mod succession;
mod workers;

use std::path::Path;

use kinds::Wanted;
pub use report::{FileReport, Outcome, Report};
pub use settings::Batch;

pub use crate::convert::{Converted, convert};
pub use crate::diagnostic::{Code, Diagnostic, Location, Severity};
pub use crate::options::{
    ClipFiles, ClipSettings, Cut, Formats, ForwardAxis, MaterialSettings, NeutralPose, Options,
    RestPose, Socket,
};

impl Batch {
    /// Brings a folder of blobs up to date: `INPUT/a/b.dae` becomes `folder/a/b.rig`.
    ///
    /// Only changed sources are converted, the blobs of deleted ones are removed, and a source that
    /// fails keeps its last good blob.
    pub fn bake_into(&self, folder: impl AsRef<Path>) -> Report {
        folder::bake(self, Wanted::Sources, folder.as_ref())
    }

    /// Converts the only input, a file, to exactly this blob. A source without a skeleton is an
    /// error. Nothing else is written, unless images are copied: those go beside the blob, with a manifest.
    pub fn bake_file(&self, blob: impl AsRef<Path>) -> Report {
        single::bake(self, Wanted::Sources, blob.as_ref())
    }

    /// Like [`bake_into`](Self::bake_into), but writes a GLB for each source and each blob. It implies
    /// the options `meshes` and `all_nodes`, and replaces no GLB that rigbake did not write.
    #[cfg(feature = "export")]
    pub fn export_into(&self, folder: impl AsRef<Path>) -> Report {
        folder::bake(self, Wanted::Exports, folder.as_ref())
    }

    /// Exports the only input, a file, to exactly this GLB.
    #[cfg(feature = "export")]
    pub fn export_file(&self, glb: impl AsRef<Path>) -> Report {
        single::bake(self, Wanted::Exports, glb.as_ref())
    }

    /// Converts sources and loads blobs in memory. The rigs are in the order of the report's files.
    #[cfg(feature = "cli")]
    pub(crate) fn load(&self, wanted: Wanted) -> (Report, Vec<Option<load::LoadedRig>>) {
        load::load(self, wanted)
    }
}
