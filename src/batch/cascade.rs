//! The `rigbake.toml` files that apply to an input: those in each source's folder and above it, so
//! that a source converts alike whether it is given alone or with its folder.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::config::Config;
use super::files::{folder_of, read_failed, real_path, relative_to};
use crate::diagnostic::Diagnostic;
use crate::options::Options;

pub(crate) const CONFIG_NAME: &str = "rigbake.toml";

pub(crate) struct Cascade {
    /// The input folder, absolute.
    root: PathBuf,
    /// By the absolute folder that their globs are relative to.
    configs: BTreeMap<PathBuf, Config>,
}

/// The absolute path with the links that it is spelled through, since a search of the folder above
/// goes through them too. Only a `..` needs the file system to be understood.
fn absolute(folder: &Path) -> Result<PathBuf, Diagnostic> {
    let is_start = |path: &&Path| path.ends_with("..") || path.parent().is_none();
    let climbs = folder.ancestors().find(is_start).unwrap_or(Path::new(""));
    let start =
        real_path(&Path::new(".").join(climbs)).map_err(|cause| read_failed(folder, cause))?;
    Ok(start.join(folder.strip_prefix(climbs).unwrap_or(folder)).components().collect())
}

impl Cascade {
    /// One configuration that the user named, in place of all others. Its path goes into `read`.
    pub(crate) fn named(
        path: &Path,
        folder: &Path,
        read: &mut Vec<PathBuf>,
    ) -> Result<Self, Diagnostic> {
        read.push(path.into());
        let root = absolute(folder)?;
        let own_folder =
            absolute(folder_of(path)).map_err(|error| Diagnostic { path: path.into(), ..error })?;
        let way = relative_to(&root, &own_folder).join(path.file_name().unwrap_or_default());
        let config = Config::read(path, way)?;
        let base = if root.starts_with(&own_folder) { own_folder } else { root.clone() };
        Ok(Self { configs: [(base, config)].into(), root })
    }

    /// The configurations at and above the input `folder`, and in the given subfolders of it.
    /// Their paths go into `read`, spelled from `folder`, so that a depfile stays relative.
    pub(crate) fn found(
        folder: &Path,
        subfolders: &[PathBuf],
        read: &mut Vec<PathBuf>,
    ) -> Result<Self, Diagnostic> {
        let root = absolute(folder)?;
        let above = |folder: &PathBuf| match (folder.file_name(), folder.parent()) {
            (Some(_), Some(parent)) => Some(parent.to_owned()),
            _ => Some(folder.join("..")),
        };
        let start = folder.components().filter(|&part| part != Component::CurDir).collect();
        let outer = std::iter::successors(Some(start), above).zip(root.ancestors().map(Into::into));
        let inner = subfolders.iter().map(|relative| (folder.join(relative), root.join(relative)));
        let mut configs = BTreeMap::new();
        for (spelled, base) in outer.chain(inner) {
            let path = spelled.join(CONFIG_NAME);
            if path.symlink_metadata().is_ok() {
                read.push(path.clone());
                let config = Config::read(&path, relative_to(&root, &base).join(CONFIG_NAME))?;
                configs.insert(base, config);
            }
        }
        Ok(Self { root, configs })
    }

    /// The options for a path within the input folder, and whether it is excluded. An inner
    /// configuration wins over an outer one.
    pub(crate) fn options_for(&mut self, relative: &Path) -> (Options, bool) {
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

    /// The configurations that apply to a path within the input folder, innermost first, each with
    /// the path from its own folder.
    fn applying_to(&self, relative: &Path) -> Vec<(&Config, PathBuf)> {
        let path = self.root.join(relative);
        let with_way =
            |folder| Some((self.configs.get(folder)?, path.strip_prefix(folder).ok()?.into()));
        if self.configs.is_empty() {
            Vec::new()
        } else {
            path.ancestors().filter_map(with_way).collect()
        }
    }

    /// The paths of those configurations, from the input folder.
    pub(crate) fn configs_for(&self, relative: &Path) -> impl Iterator<Item = &Path> {
        self.applying_to(relative).into_iter().map(|(config, _)| config.way.as_path())
    }

    /// The absolute folder of a configuration, given the way to it from the input folder.
    pub(crate) fn folder_at(&self, way: &Path) -> PathBuf {
        let mut folder = self.root.clone();
        for step in way.components() {
            if step == Component::ParentDir {
                folder.pop();
            } else {
                folder.push(step);
            }
        }
        folder
    }

    pub(crate) fn excludes_folder(&self, relative: &Path) -> bool {
        let configs = self.applying_to(relative);
        configs.iter().find_map(|(config, way)| config.excludes_folder(way)) == Some(true)
    }

    /// The folders at and above the input that have a configuration, without links.
    pub(crate) fn outer_folders(&self) -> Vec<PathBuf> {
        let outer = self.configs.keys().filter(|folder| self.root.starts_with(folder));
        outer.filter_map(|folder| real_path(folder).ok()).collect()
    }

    /// Only of configurations within the input: one above it may well have rules for other folders.
    pub(crate) fn unused_rules(&self) -> impl Iterator<Item = Diagnostic> {
        let inner = self.configs.iter().filter(|(folder, _)| folder.starts_with(&self.root));
        inner.flat_map(|(_, config)| config.unused_rules())
    }
}
