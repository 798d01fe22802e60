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
use crate::batch::files::{folder_of, real_path, relative_to, without_dot};
use crate::batch::kinds::is_blob;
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
    let mut mends: BTreeMap<&Mend, Vec<&Path>> = BTreeMap::new();
    for (path, note) in &findings.notes {
        // No rule changes a blob, and an excluded file needs no other rule.
        let is_wanted =
            !is_blob(path) && (note.kind == "output-clash" || !findings.spare.contains(path));
        if is_wanted && let Some(mend) = &note.mend {
            mends.entry(mend).or_default().push(path);
        }
    }
    let casts = casts(findings);
    let paths = |files: &[usize]| Vec::from_iter(files.iter().map(|&file| findings.path(file)));

    let folders = inputs.iter().map(|input| if input.is_dir() { input } else { folder_of(input) });
    let folders = BTreeSet::from_iter(folders);
    let mut lines = Vec::new();
    // An input within another has its rules with that one's.
    for folder in
        folders.iter().filter(|&own| !folders.iter().any(|it| it != own && is_within(it, own)))
    {
        let sheet = RuleSheet::new(folder, config, &findings.report.configs);
        let mut rules =
            Vec::from_iter(mends.iter().flat_map(|(mend, files)| sheet.mending(mend, files)));
        for (cast, bodies) in &casts {
            let setting = || list("clips-from", &sheet.clip_paths(&paths(&cast.files)));
            rules.extend(sheet.rule(reason_for(cast), &paths(bodies), setting));
        }
        if !rules.is_empty() {
            // The file may not end with a line break.
            lines.extend([String::new(), format!("# For the end of {}", sheet.config.display())]);
            lines.extend(rules);
        }
    }
    lines
}

/// By the paths as they are spelled.
fn is_within(folder: &Path, path: &Path) -> bool {
    path.starts_with(folder)
        || (folder == Path::new(".") && path.is_relative() && !path.starts_with(".."))
}

fn reason_for(cast: &Cast) -> &'static str {
    if cast.is_retargeted {
        "No clip file fits these humanoids as it is, but those of other humanoids can be retargeted."
    } else {
        "These clips play on this skeleton as they are."
    }
}

/// The rules for one input folder.
struct RuleSheet<'s> {
    folder: &'s Path,
    config: PathBuf,
    /// The folder that its globs start from. Its paths start from its own.
    glob_base: PathBuf,
    /// The configurations in subfolders, which win over this one.
    inner_configs: Vec<&'s Path>,
}

impl<'s> RuleSheet<'s> {
    fn new(folder: &'s Path, named: Option<&Path>, read: &'s [PathBuf]) -> Self {
        let config = named.map_or_else(|| folder.join(CONFIG_NAME), Path::to_owned);
        let holds_input = real(folder).starts_with(real(folder_of(&config)));
        let glob_base = if holds_input { folder_of(&config) } else { folder }.to_owned();
        let is_inner = |it: &&Path| {
            real(folder_of(it)).parent().is_some_and(|above| above.starts_with(real(folder)))
        };
        let inner_configs = read
            .iter()
            .map(PathBuf::as_path)
            .filter(|it| named.is_none() && is_inner(it))
            .collect();
        Self { folder, config, glob_base, inner_configs }
    }

    /// A rule, and a comment for each file on which it may have no effect.
    fn mending(&self, mend: &Mend, files: &[&Path]) -> Vec<String> {
        let mut lines = self.rule(mend.reason, files, || vec![mend.setting.clone()]);
        for file in BTreeSet::from_iter(files.iter().filter(|_| mend.replaces_own)) {
            if let Some(inner) =
                self.inner_configs.iter().rfind(|it| is_within(folder_of(it), file))
            {
                lines.push(format!(
                    "# If {} sets this for {}, it wins: change it there.",
                    inner.display(),
                    file.display()
                ));
            }
        }
        lines
    }

    /// It has no lines if none of the files is in this folder.
    fn rule(
        &self,
        reason: &str,
        files: &[&Path],
        setting: impl FnOnce() -> Vec<String>,
    ) -> Vec<String> {
        let files: Vec<_> =
            files.iter().copied().filter(|file| is_within(self.folder, file)).collect();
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
        let globs = Vec::from_iter(shortened(&files).into_iter().map(glob));
        let head = vec![String::new(), format!("# {reason}"), "[[files]]".into()];
        [head, list("glob", &globs), setting()].concat()
    }

    fn clip_paths(&self, files: &[&Path]) -> Vec<String> {
        shortened(files)
            .iter()
            .map(|(path, _)| from_folder(folder_of(&self.config), path))
            .collect()
    }
}

/// The files' paths, each with whether its name is a pattern such as `*.dae`.
fn shortened(files: &[&Path]) -> Vec<(PathBuf, bool)> {
    let mut by_kind: BTreeMap<_, BTreeSet<&Path>> = BTreeMap::new();
    for path in files.iter().map(|path| without_dot(path)) {
        by_kind.entry((folder_of(path), extension(path))).or_default().insert(path);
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
