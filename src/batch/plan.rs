//! Finds the sources of a run, and each one's options and blob.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::cascade::{CONFIG_NAME, Cascade};
use super::files::{folder_of, read_failed, real_path};
use super::globs::Globs;
use super::kinds::{Wanted, is_source};
use super::report::{Report, promote_warnings};
use super::settings::Batch;
use super::source::SourceFile;
use crate::diagnostic::{Code, Diagnostic};
use crate::images::names::is_hidden;
use crate::options::{Formats, Options, SourceFormat};

/// An input folder, or the folder of a file that was given directly.
pub(crate) struct InputFolder {
    /// The input, which may be a file.
    pub given: PathBuf,
    /// The folder, as the user spelled it.
    pub spelled: PathBuf,
    pub canonical: PathBuf,
    /// Whether it holds any source, chosen or not.
    pub has_sources: bool,
    /// Whether the folder was searched without a fault, so that what was not found is gone.
    pub is_complete: bool,
    /// The sources that a configuration excludes, which unlike a flag is meant to last.
    pub excluded: HashSet<PathBuf>,
    pub cascade: Cascade,
    excluded_by_flag: Globs,
}

impl InputFolder {
    /// Whether a flag or a configuration excludes a subfolder.
    pub(crate) fn excludes_folder(&self, relative: &Path) -> bool {
        // A glob such as `drafts/*` matches the folder's files, whatever their names, and not the folder.
        let any_file = relative.join("\0");
        self.excluded_by_flag.is_match(&any_file) || self.cascade.excludes_folder(&any_file)
    }

    /// A path from the canonical folder, spelled so that it is relative if the input is.
    pub(crate) fn spell(&self, relative: &Path) -> PathBuf {
        let path = self.spelled.join(relative);
        let plain: PathBuf = path.components().filter(|&part| part != Component::CurDir).collect();
        if plain.as_os_str().is_empty() { ".".into() } else { plain }
    }
}

#[derive(Default)]
pub(crate) struct Plan {
    pub roots: Vec<InputFolder>,
    /// In the order of their blobs' paths.
    pub sources: Vec<SourceFile>,
    /// What holds for the input folders as a whole.
    folder_options: Options,
}

/// An empty folder may be a drive that is not mounted.
pub(crate) const NO_SOURCE_AT_ALL: &str = "no .dae or .zae file was found, so no blob was removed; --force removes the blobs of an empty folder";

impl Plan {
    /// Diagnostics about the run without the accepted ones, and as errors if the run is strict.
    pub(crate) fn filtered(
        &self,
        mut diagnostics: Vec<Diagnostic>,
        batch: &Batch,
    ) -> Vec<Diagnostic> {
        let options = batch.options.over(&self.folder_options);
        diagnostics.retain(|diagnostic| !options.allows(diagnostic.code));
        promote_warnings(diagnostics, batch.is_strict)
    }
}

struct Planner<'p> {
    batch: &'p Batch,
    wanted: Wanted,
    include: Globs,
    exclude: Globs,
    /// Warnings that are accepted for some files only.
    allowances: Vec<(Globs, Options)>,
    report: &'p mut Report,
    plan: Plan,
}

/// Faults that cost one input go to the report. An error stops the run: it would go wrong as a whole.
pub(crate) fn plan(batch: &Batch, wanted: Wanted, report: &mut Report) -> Result<Plan, Diagnostic> {
    let bad_option = |cause| Diagnostic::error(Code::BadOption, "options", cause);
    batch.options.validate().map_err(bad_option)?;
    let (include, exclude) = (
        Globs::new(&batch.include).map_err(bad_option)?,
        Globs::new(&batch.exclude).map_err(bad_option)?,
    );
    let mut allowances = Vec::new();
    for (code, glob) in &batch.allowances {
        let options = Options::new().allow([*code]);
        options.validate().map_err(bad_option)?;
        allowances.push((Globs::new(&[glob]).map_err(bad_option)?, options));
    }
    let mut planner =
        Planner { batch, wanted, include, exclude, allowances, report, plan: Plan::default() };
    for input in &batch.inputs {
        match fs::metadata(input) {
            Ok(metadata) => planner.add_input(input, metadata.is_dir())?,
            Err(cause) => planner.report.general.push(read_failed(input, cause)),
        }
    }
    let Planner { mut plan, report, .. } = planner;
    plan.sources
        .sort_by(|a, b| (a.blob.as_os_str(), &a.relative).cmp(&(b.blob.as_os_str(), &b.relative)));
    let Plan { roots, sources, .. } = &mut plan;
    sources.dedup_by(|a, b| {
        a.blob.as_os_str() == b.blob.as_os_str()
            && a.relative == b.relative
            && roots[a.root].canonical == roots[b.root].canonical
    });
    if matches!(wanted, Wanted::Both | Wanted::Exports) {
        // A blob beside its source would come twice.
        let paths = sources.iter().map(|source| &source.path).filter(|path| is_source(path));
        let baked: HashSet<_> = paths.map(|path| path.with_extension("rig")).collect();
        sources
            .retain(|source| !baked.contains(&source.path) || batch.inputs.contains(&source.path));
    }
    report.configs.sort();
    report.configs.dedup();
    let mut limited = sources.iter().filter(|source| source.options.max_influences.is_some());
    report.has_unused_max_influences =
        limited.clone().next().is_some() && !limited.any(|source| source.options.wants_meshes());
    if let Some(input) = batch.inputs.first()
        && sources.is_empty()
        && report.is_success()
        && wanted != Wanted::Blobs
    {
        let message = if roots.iter().any(|root| root.has_sources) {
            "no file was chosen; globs are relative to the input folder"
        } else if !report.passed_over.is_empty() {
            "no file has one of the chosen formats; `--formats all` takes glTF, FBX and BVH too"
        } else if wanted != Wanted::Sources {
            "no .dae, .zae or .rig file was found"
        } else {
            NO_SOURCE_AT_ALL
        };
        report.general.push(Diagnostic::warning(Code::NoSources, input, message));
    }
    report.general = plan.filtered(std::mem::take(&mut report.general), batch);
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
        let root = real_path(folder).map_err(|cause| read_failed(folder, cause))?;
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

        let mut found_sources = false;
        let mut excluded = HashSet::new();
        for (path, relative) in files {
            let (configured, is_excluded) = cascade.options_for(&relative);
            let is_chosen = !is_excluded
                && (self.include.is_empty() || self.include.is_match(&relative))
                && !self.exclude.is_match(&relative);
            let is_exported = self.wanted == Wanted::Exports;
            let mut options = self.batch.options.over(&configured);
            if is_exported {
                // These count as flags, which win over a configuration.
                options.meshes = self.batch.options.meshes.or(Some(true));
                options.all_nodes = self.batch.options.all_nodes.or(Some(true));
                options.copy_images = None;
            }
            // The formats only choose files, so a blob does not depend on them.
            let formats = options.formats.take().unwrap_or(Formats::COLLADA);
            if is_folder && SourceFormat::of(&path).is_some_and(|format| !formats.has(format)) {
                self.report.passed_over.extend(is_chosen.then_some(path));
                continue;
            }
            found_sources |= is_source(&path) || is_exported;
            // A file that is named outright is wanted, whatever the globs say.
            if is_folder && !is_chosen {
                if is_excluded {
                    excluded.insert(relative);
                }
                continue;
            }
            for (_, allowance) in
                self.allowances.iter().filter(|(globs, _)| globs.is_match(&relative))
            {
                options = allowance.over(&options);
            }
            let shared = self
                .plan
                .sources
                .last()
                .map(|last| &last.options)
                .filter(|&last| **last == options);
            let options = shared.cloned().unwrap_or_else(|| Arc::new(options));
            let blob = relative.with_extension(if is_exported { "glb" } else { "rig" });
            let root = self.plan.roots.len();
            self.plan.sources.push(SourceFile { path, root, relative, blob, options, is_exported });
        }
        self.plan.folder_options =
            cascade.options_for(Path::new("")).0.over(&self.plan.folder_options);
        if is_complete && found_sources && self.batch.config.is_none() && self.exclude.is_empty() {
            self.report.general.extend(cascade.unused_rules());
        }
        self.plan.roots.push(InputFolder {
            given: input.into(),
            spelled: folder.into(),
            cascade,
            excluded_by_flag: self.exclude.clone(),
            has_sources: found_sources,
            canonical: root,
            is_complete,
            excluded,
        });
        Ok(())
    }

    fn walk(&mut self, folder: &Path) -> FoundFiles {
        let (mut found, mut faults, mut notes) = (FoundFiles::default(), Vec::new(), Vec::new());
        let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let is_excluded =
            |path: &Path| !self.exclude.is_empty() && self.exclude.is_match(relative(path));
        // A hidden folder is searched only if it is the input, or an included glob names it.
        let is_named = |path: &Path| {
            let mut names = self.batch.include.iter().flat_map(|glob| glob.split('/'));
            path == folder || names.any(|name| path.file_name() == Some(name.as_ref()))
        };
        let is_passed_over =
            |path: &Path| is_excluded(path) || (is_hidden(path) && !is_named(path));
        let entries = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
        for entry in entries
            .filter_entry(|entry| !(entry.file_type().is_dir() && is_passed_over(entry.path())))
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
                        _ if is_passed_over(path) => {}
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
