//! `check --suggest`: writes rules for `rigbake.toml`.
//!
//! Files with the same trouble share a rule. Where a rule holds for all of a folder's files of one
//! extension, one glob stands for them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::casting::{Cast, casts};
use super::findings::Findings;
use crate::batch::cascade::CONFIG_NAME;
use crate::batch::files::{folder_of, real_path, relative_to};
use crate::cli::audit::Mend;
use crate::cli::json;

/// A longer list gets a line for each entry.
const LINE_WIDTH: usize = 100;

/// The lines of TOML, with a section for each configuration file that the inputs call for.
pub(super) fn suggest(
    findings: &Findings<'_>,
    inputs: &[PathBuf],
    config: Option<&Path>,
) -> Vec<String> {
    let mut mends: BTreeMap<&Mend, Vec<usize>> = BTreeMap::new();
    // No rule changes a blob.
    for (file, note) in
        findings.notes.iter().filter(|(file, _)| findings.rigs[*file].source_space.is_some())
    {
        if let Some(mend) = &note.mend {
            mends.entry(mend).or_default().push(*file);
        }
    }
    let casts = casts(findings);

    let folders = inputs.iter().map(|input| if input.is_dir() { input } else { folder_of(input) });
    let mut lines = Vec::new();
    let mut done = BTreeSet::new();
    for folder in BTreeSet::from_iter(folders) {
        let is_within =
            |file: usize| folder == Path::new(".") || findings.path(file).starts_with(folder);
        let own =
            (0..findings.rigs.len()).filter(|&file| is_within(file) && done.insert(file)).collect();
        let sheet = RuleSheet::new(findings, folder, config, own);
        let mended = mends
            .iter()
            .map(|(mend, files)| sheet.rule(mend.reason, files, || vec![mend.setting.clone()]));
        let cast = casts.iter().map(|(cast, bodies)| {
            sheet.rule(reason_for(cast), bodies, || {
                list("clips-from", &sheet.clip_paths(&cast.files))
            })
        });
        let rules: Vec<_> = mended.chain(cast).flatten().collect();
        if !rules.is_empty() {
            // The file may not end with a line break.
            lines.extend([String::new(), format!("# For the end of {}", sheet.config.display())]);
            lines.extend(rules);
        }
    }
    lines
}

fn reason_for(cast: &Cast) -> &'static str {
    if cast.is_retargeted {
        "No clip file fits these humanoids as it is, but those of other humanoids can be retargeted."
    } else {
        "These clips play on this skeleton as they are."
    }
}

/// The rules for one configuration file.
struct RuleSheet<'s, 'a> {
    findings: &'s Findings<'a>,
    /// The positions of the files that it applies to.
    own: BTreeSet<usize>,
    config: PathBuf,
    /// The folder that its globs start from. Its paths start from its own.
    glob_base: PathBuf,
}

impl<'s, 'a> RuleSheet<'s, 'a> {
    fn new(
        findings: &'s Findings<'a>,
        folder: &Path,
        config: Option<&Path>,
        own: BTreeSet<usize>,
    ) -> Self {
        let config = config.map_or_else(|| folder.join(CONFIG_NAME), Path::to_owned);
        let holds_input = real(folder).starts_with(real(folder_of(&config)));
        let glob_base = if holds_input { folder_of(&config) } else { folder }.to_owned();
        Self { findings, own, config, glob_base }
    }

    /// It has no lines if none of the files is this sheet's.
    fn rule(
        &self,
        reason: &str,
        files: &[usize],
        setting: impl FnOnce() -> Vec<String>,
    ) -> Vec<String> {
        let files: Vec<_> = files.iter().copied().filter(|file| self.own.contains(file)).collect();
        if files.is_empty() {
            return Vec::new();
        }
        let glob = |(path, is_pattern): (PathBuf, bool)| {
            let mut glob = escaped_glob(&from_folder(&self.glob_base, &path));
            if is_pattern && let Some(star) = glob.rfind("\\*") {
                glob.remove(star);
            }
            // Without a slash it would match in subfolders too.
            if glob.contains('/') { glob } else { format!("/{glob}") }
        };
        let globs = Vec::from_iter(self.shortened(&files).into_iter().map(glob));
        let head = vec![String::new(), format!("# {reason}"), "[[files]]".into()];
        [head, list("glob", &globs), setting()].concat()
    }

    fn clip_paths(&self, files: &[usize]) -> Vec<String> {
        let paths = self.shortened(files).into_iter();
        paths.map(|(path, _)| from_folder(folder_of(&self.config), &path)).collect()
    }

    /// The files' paths, each with whether its name is a pattern such as `*.dae`.
    fn shortened(&self, files: &[usize]) -> Vec<(PathBuf, bool)> {
        let mut by_kind: BTreeMap<_, Vec<&Path>> = BTreeMap::new();
        for path in files.iter().map(|&file| self.findings.path(file)) {
            by_kind.entry((folder_of(path), extension(path))).or_default().push(path);
        }
        let mut paths = Vec::new();
        for ((folder, wanted), alike) in by_kind {
            // Files that were excluded or have failed count too, since a pattern would match them.
            let entries = || folder.read_dir().into_iter().flatten().flatten();
            if alike.len() > 1
                && entries().filter(|it| extension(&it.path()) == wanted).count() == alike.len()
            {
                paths.push((folder.join("*").with_extension(wanted), true));
            } else {
                paths.extend(alike.into_iter().map(|path| (path.to_owned(), false)));
            }
        }
        paths
    }
}

fn extension(path: &Path) -> OsString {
    path.extension().unwrap_or_default().to_ascii_lowercase()
}

fn real(folder: &Path) -> PathBuf {
    real_path(folder).unwrap_or_else(|_| folder.into())
}

/// The way from a folder to a file, with `/` on every platform. Links within the folder are kept.
fn from_folder(folder: &Path, file: &Path) -> String {
    let way = file.strip_prefix(folder).map_or_else(
        |_| {
            relative_to(&real(folder), &real(folder_of(file)))
                .join(file.file_name().unwrap_or_default())
        },
        Path::to_owned,
    );
    let steps = way.iter().filter(|&step| step != ".").map(|step| step.to_string_lossy());
    Vec::from_iter(steps).join("/")
}

fn escaped_glob(path: &str) -> String {
    path.chars()
        .flat_map(|c| "*?[]{}\\".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

/// A key with one string, or with a list of them. A JSON string is a TOML string too.
fn list(key: &str, values: &[String]) -> Vec<String> {
    let values: Vec<_> = values.iter().map(|value| json::text(&value.as_str().into())).collect();
    if let [only] = &values[..] {
        return vec![format!("{key} = {only}")];
    }
    let line = format!("{key} = [{}]", values.join(", "));
    if line.len() <= LINE_WIDTH {
        return vec![line];
    }
    let entries = values.iter().map(|value| format!("    {value},"));
    [format!("{key} = [")].into_iter().chain(entries).chain(["]".into()]).collect()
}
