//! Finds the sources of a run, and each one's options and blob.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobSet;
use walkdir::WalkDir;

use super::cascade::{CONFIG_NAME, Cascade};
use super::config::globs;
use super::files::{folder_of, read_failed};
use super::report::{Report, promote_warnings};
use super::settings::Batch;
use crate::diagnostic::{Code, Diagnostic};
use crate::options::Options;

/// Which files of a folder to take.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only commands read blobs"))]
pub(crate) enum Wanted {
    Sources,
    Blobs,
    Both,
}

impl Wanted {
    fn takes(self, path: &Path) -> bool {
        (self != Self::Blobs && is_source(path)) || (self != Self::Sources && is_blob(path))
    }
}

pub(crate) fn is_blob(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rig"))
}

pub(crate) fn is_source(path: &Path) -> bool {
    // macOS leaves a `._name` beside each file that it copies to another file system.
    let is_fork = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    let is_collada = |extension: &OsStr| {
        extension.eq_ignore_ascii_case("dae") || extension.eq_ignore_ascii_case("zae")
    };
    path.extension().is_some_and(is_collada) && !is_fork
}

/// Whether the path is that of a source, a blob or a configuration.
#[cfg(feature = "cli")]
pub(crate) fn is_read_by_rigbake(path: &Path) -> bool {
    Wanted::Both.takes(path)
        || path.extension().is_some_and(|found| found.eq_ignore_ascii_case("toml"))
}

/// An input folder, or the folder of a file that was given directly.
pub(crate) struct InputFolder {
    pub canonical: PathBuf,
    /// Whether the folder was searched without a fault, so that what was not found is gone.
    pub is_complete: bool,
    /// The sources that a configuration excludes, which unlike a flag is meant to last.
    pub excluded: HashSet<PathBuf>,
}

pub(crate) struct SourceFile {
    pub path: PathBuf,
    pub root: usize,
    /// Relative to the root.
    pub relative: PathBuf,
    /// Relative to the output folder.
    pub blob: PathBuf,
    /// Neighbours mostly share theirs.
    pub options: Arc<Options>,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub roots: Vec<InputFolder>,
    /// In the order of their blobs' paths.
    pub sources: Vec<SourceFile>,
}

struct Planner<'p> {
    batch: &'p Batch,
    wanted: Wanted,
    include: GlobSet,
    exclude: GlobSet,
    report: &'p mut Report,
    plan: Plan,
}

/// Faults that cost one input go to the report. An error stops the run: it would go wrong as a whole.
pub(crate) fn plan(batch: &Batch, wanted: Wanted, report: &mut Report) -> Result<Plan, Diagnostic> {
    let bad_option = |cause| Diagnostic::error(Code::BadOption, "options", cause);
    batch.options.validate().map_err(bad_option)?;
    let (include, exclude) =
        (globs(&batch.include).map_err(bad_option)?, globs(&batch.exclude).map_err(bad_option)?);
    let mut planner = Planner { batch, wanted, include, exclude, report, plan: Plan::default() };
    for input in &batch.inputs {
        match fs::metadata(input) {
            Ok(metadata) => planner.add_input(input, metadata.is_dir())?,
            Err(cause) => planner.report.general.push(read_failed(input, cause)),
        }
    }
    let Planner { mut plan, report, .. } = planner;
    plan.sources
        .sort_by(|a, b| (a.blob.as_os_str(), &a.relative).cmp(&(b.blob.as_os_str(), &b.relative)));
    let Plan { roots, sources } = &mut plan;
    sources.dedup_by(|a, b| {
        a.blob.as_os_str() == b.blob.as_os_str()
            && a.relative == b.relative
            && roots[a.root].canonical == roots[b.root].canonical
    });
    report.configs.sort();
    report.configs.dedup();
    if let Some(input) = batch
        .inputs
        .first()
        .filter(|_| sources.is_empty() && report.is_success() && wanted != Wanted::Blobs)
    {
        let message = "no file was found and chosen; globs are relative to the input folder";
        report.general.push(Diagnostic::warning(Code::NoSources, input, message));
    }
    report.general = promote_warnings(std::mem::take(&mut report.general), batch.is_strict);
    Ok(plan)
}

/// What an input holds.
#[derive(Default)]
struct FoundFiles {
    /// Each wanted file, with its path relative to the input folder.
    files: Vec<(PathBuf, PathBuf)>,
    /// The subfolders that have a configuration of their own.
    configured: Vec<PathBuf>,
    is_complete: bool,
}

impl Planner<'_> {
    fn add_input(&mut self, input: &Path, is_folder: bool) -> Result<(), Diagnostic> {
        let folder = if is_folder { input } else { folder_of(input) };
        let root = fs::canonicalize(folder).map_err(|cause| read_failed(folder, cause))?;
        let alone = || (input.to_owned(), input.file_name().unwrap_or_default().into());
        let FoundFiles { files, configured, is_complete } = if is_folder {
            self.walk(input)
        } else {
            FoundFiles { files: vec![alone()], ..FoundFiles::default() }
        };
        let mut cascade = match &self.batch.config {
            Some(path) => Cascade::named(path, folder, &mut self.report.configs)?,
            None => Cascade::found(folder, &configured, &mut self.report.configs)?,
        };

        let (found_sources, mut excluded) =
            (files.iter().any(|(path, _)| is_source(path)), HashSet::new());
        for (path, relative) in files {
            let (configured, is_excluded) = cascade.options_for(&relative);
            let is_chosen = !is_excluded
                && (self.include.is_empty() || self.include.is_match(&relative))
                && !self.exclude.is_match(&relative);
            // A file that is named outright is wanted, whatever the globs say.
            if is_folder && !is_chosen {
                excluded.extend(is_excluded.then_some(relative));
                continue;
            }
            let options = self.batch.options.over(&configured);
            let shared = self
                .plan
                .sources
                .last()
                .map(|last| &last.options)
                .filter(|&last| **last == options);
            let options = shared.cloned().unwrap_or_else(|| Arc::new(options));
            let (root, blob) = (self.plan.roots.len(), relative.with_extension("rig"));
            self.plan.sources.push(SourceFile { path, root, relative, blob, options });
        }
        if is_complete && found_sources && self.batch.config.is_none() && self.exclude.is_empty() {
            self.report.general.extend(cascade.unused_rules());
        }
        self.plan.roots.push(InputFolder { canonical: root, is_complete, excluded });
        Ok(())
    }

    fn walk(&mut self, folder: &Path) -> FoundFiles {
        let (mut found, mut faults, mut notes) = (FoundFiles::default(), Vec::new(), Vec::new());
        let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let is_excluded =
            |path: &Path| !self.exclude.is_empty() && self.exclude.is_match(relative(path));
        let entries = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
        for entry in
            entries.filter_entry(|entry| !(entry.file_type().is_dir() && is_excluded(entry.path())))
        {
            match entry {
                Ok(entry) if !entry.file_type().is_file() => {}
                Ok(entry) if self.wanted.takes(entry.path()) => {
                    let relative = relative(entry.path());
                    found.files.push((entry.into_path(), relative));
                }
                Ok(entry) if entry.file_name() == CONFIG_NAME && entry.depth() > 1 => {
                    found.configured.push(relative(folder_of(entry.path())));
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(folder);
                    match (error.loop_ancestor(), error.io_error()) {
                        _ if is_excluded(path) => {}
                        // Reading it then stops the run, as it should.
                        _ if path.ends_with(CONFIG_NAME) => {
                            found.configured.push(relative(folder_of(path)));
                        }
                        (Some(ancestor), _) => {
                            let message = format!(
                                "this link loops back to {}, and was not followed",
                                ancestor.display()
                            );
                            notes.push(Diagnostic::warning(Code::LinkLoop, path, message));
                        }
                        // A dangling link to a texture is none of our business. One without an
                        // extension may have been a folder of sources.
                        _ if path.is_symlink()
                            && !path.exists()
                            && path.extension().is_some()
                            && !self.wanted.takes(path) => {}
                        (None, Some(cause)) => faults.push(read_failed(path, cause)),
                        (None, None) => faults.push(read_failed(path, &error)),
                    }
                }
            }
        }
        found.is_complete = faults.is_empty();
        faults.append(&mut notes);
        faults.sort_by(|a, b| a.path.cmp(&b.path));
        self.report.general.append(&mut faults);
        found
    }
}

/// The sources that would write one output on a file system that ignores letter case, or whose
/// blob would stand where another's folder must.
pub(crate) fn clashes(sources: &[SourceFile]) -> Vec<Diagnostic> {
    let folded: Vec<Vec<u8>> = sources.iter().map(|source| fold(&source.blob)).collect();
    let mut owners: HashMap<&[u8], &SourceFile> = HashMap::with_capacity(sources.len());
    let clash = |source: &SourceFile, other: &SourceFile| {
        let (blob, other) = (other.blob.display(), other.path.display());
        Diagnostic::error(
            Code::OutputClash,
            &source.path,
            format!("its output clashes with {blob} from {other}: rename or exclude one"),
        )
    };
    let mut found: Vec<_> = sources
        .iter()
        .zip(&folded)
        .filter_map(|(s, name)| Some(clash(s, owners.insert(name, s)?)))
        .collect();
    let mut folders = HashSet::new();
    for (source, name) in sources.iter().zip(&folded) {
        let ends = memchr::memrchr_iter(std::path::MAIN_SEPARATOR as u8, name);
        let new_folders = ends.map(|end| &name[..end]).take_while(|&folder| folders.insert(folder));
        found.extend(
            new_folders.filter_map(|folder| owners.get(folder)).map(|other| clash(source, other)),
        );
    }
    found
}

fn fold(path: &Path) -> Vec<u8> {
    path.to_str().map_or_else(
        || path.as_os_str().as_encoded_bytes().to_ascii_lowercase(),
        |text| text.to_lowercase().into(),
    )
}
