//! The `rigbake.toml` files that apply to an input: those in each source's folder and above it, so
//! that a source converts alike whether it is given alone or with its folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::config::Config;
use super::files::{folder_of, read_failed};
use crate::model::diagnostic::Diagnostic;
use crate::model::options::Options;

pub(super) const CONFIG_NAME: &str = "rigbake.toml";

pub(super) struct Cascade {
    /// The input folder, canonical.
    root: PathBuf,
    /// By the folder that their globs are relative to, spelled from the root.
    configs: BTreeMap<PathBuf, Config>,
    /// The files that were read, spelled from the input, so that a depfile stays relative.
    pub paths: Vec<PathBuf>,
}

impl Cascade {
    /// One configuration that the user named, in place of all others.
    pub(super) fn named(path: &Path, root: &Path) -> Result<Self, Diagnostic> {
        let config = Config::read(path)?;
        let folder = fs::canonicalize(folder_of(path)).map_err(|cause| read_failed(path, cause))?;
        let folder = if root.starts_with(&folder) { folder } else { root.into() };
        Ok(Self { root: root.into(), configs: [(folder, config)].into(), paths: vec![path.into()] })
    }

    /// The configurations at and above the input `folder`, and in the given subfolders of it.
    pub(super) fn found(
        folder: &Path,
        root: &Path,
        subfolders: &[PathBuf],
    ) -> Result<Self, Diagnostic> {
        let above = |folder: &PathBuf| match (folder.file_name(), folder.parent()) {
            (Some(_), Some(parent)) if !folder.is_symlink() => Some(parent.to_owned()),
            _ => Some(folder.join("..")),
        };
        let start = folder.components().filter(|&part| part != Component::CurDir).collect();
        let outer = std::iter::successors(Some(start), above).zip(root.ancestors().map(Into::into));
        let inner = subfolders.iter().map(|relative| (folder.join(relative), root.join(relative)));
        let mut cascade = Self { root: root.into(), configs: BTreeMap::new(), paths: Vec::new() };
        for (spelled, base) in outer.chain(inner) {
            let path = spelled.join(CONFIG_NAME);
            if path.symlink_metadata().is_ok() {
                cascade.configs.insert(base, Config::read(&path)?);
                cascade.paths.push(path);
            }
        }
        Ok(cascade)
    }

    /// The options for a path within the input folder, and whether it is excluded. An inner
    /// configuration wins over an outer one.
    pub(super) fn options_for(&mut self, relative: &Path) -> (Options, bool) {
        let (mut options, mut is_excluded) = (Options::new(), false);
        if !self.configs.is_empty() {
            let source = self.root.join(relative);
            for folder in source.ancestors().collect::<Vec<_>>().into_iter().rev() {
                if let Some(config) = self.configs.get_mut(folder) {
                    let within = source.strip_prefix(folder).unwrap_or(relative);
                    config.apply(within, &mut options, &mut is_excluded);
                }
            }
        }
        (options, is_excluded)
    }

    /// A configuration from above the input may well have rules for other folders, so it has none.
    pub(super) fn unused_rules(self) -> impl Iterator<Item = Diagnostic> {
        let inner =
            self.configs.into_iter().filter(move |(folder, _)| folder.starts_with(&self.root));
        inner.flat_map(|(_, config)| config.unused_rules())
    }
}
