//! A file that an option names.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(from = "PathBuf")]
pub(crate) struct NamedFile {
    /// As the user wrote it.
    pub path: PathBuf,
    /// The way from the input folder to the folder of the `rigbake.toml` that says it. Without one,
    /// the path starts at the working directory.
    pub config_folder: Option<PathBuf>,
}

impl From<PathBuf> for NamedFile {
    fn from(path: PathBuf) -> Self {
        Self { path, config_folder: None }
    }
}
