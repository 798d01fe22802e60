//! `rigbake.toml`: conversion options per glob.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::files::read_failed;
use super::globs::Globs;
use crate::diagnostic::{Code, Diagnostic, Finding};
use crate::math::UpAxis;
use crate::options::{
    ClipFileList, ClipSettings, Cut, Formats, ForwardAxis, MaterialSettings, MeshFileList,
    NeutralPose, OneOrMore, Options, RestPose, Socket, with_options,
};
use crate::runtime::humanoid::BodyPart;

macro_rules! declare_keys {
    ($($(#[doc = $doc:literal])* $field:ident($argument:ident: $given:ty) as $stored:ty;)*) => {
        /// The top of the file, or one `[[files]]` table.
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
        struct RuleTable {
            glob: Option<Spanned<OneOrMore>>,
            exclude: Option<bool>,
            $($field: Option<Spanned<$stored>>,)*
            files: Option<Spanned<Vec<Spanned<RuleTable>>>>,
        }

        impl RuleTable {
            fn options(self) -> Result<Options, Finding> {
                let mut options = Options::new();
                $(if let Some(written) = self.$field {
                    let place = Some(written.span().start);
                    options.$field = Some(written.into_inner());
                    options.validate().map_err(|cause| Finding::new(Code::BadOption, place, cause))?;
                })*
                Ok(options)
            }
        }
    };
}
with_options!(declare_keys);

struct Rule {
    /// `None` for the keys at the top of the file, which apply to everything.
    globs: Option<Globs>,
    is_excluded: Option<bool>,
    options: Options,
    /// The warning to give if no file matches.
    unused: Option<Diagnostic>,
}

pub(crate) struct Config {
    /// Its path from the input folder.
    pub way: PathBuf,
    rules: Vec<Rule>,
}

impl Config {
    /// `way` is its path from the input folder.
    pub(crate) fn read(path: &Path, way: PathBuf) -> Result<Self, Diagnostic> {
        let bytes = std::fs::read(path).map_err(|cause| read_failed(path, cause))?;
        let mut rules = parse(&bytes, path).map_err(|fault| fault.locate(path, &bytes))?;
        for file in rules.iter_mut().flat_map(|rule| rule.options.named_files_mut()) {
            file.config_folder = way.parent().map(Into::into);
        }
        Ok(Self { way, rules })
    }

    /// Applies the rules that match a path within the configuration's folder, in order.
    pub(crate) fn apply(&mut self, relative: &Path, options: &mut Options, is_excluded: &mut bool) {
        let matches =
            |rule: &&mut Rule| rule.globs.as_ref().is_none_or(|set| set.is_match(relative));
        for rule in self.rules.iter_mut().filter(matches) {
            rule.unused = None;
            *options = rule.options.over(options);
            *is_excluded = rule.is_excluded.unwrap_or(*is_excluded);
        }
    }

    /// What the last rule that has a glob for this folder says about excluding it.
    pub(crate) fn excludes_folder(&self, relative: &Path) -> Option<bool> {
        let matches = |rule: &&Rule| rule.globs.as_ref().is_some_and(|set| set.is_match(relative));
        self.rules.iter().rev().filter(matches).find_map(|rule| rule.is_excluded)
    }

    /// A misspelt glob would otherwise leave files in the wrong unit without a word.
    pub(crate) fn unused_rules(&self) -> impl Iterator<Item = Diagnostic> {
        self.rules
            .iter()
            .filter(|rule| rule.is_excluded != Some(true))
            .filter_map(|rule| rule.unused.clone())
    }
}

fn fault<T>(at: &Spanned<T>, message: impl Into<String>) -> Finding {
    Finding::new(Code::BadOption, Some(at.span().start), message)
}

/// Passes the parser's message on, except for a table that stands where a list belongs.
fn toml_fault(error: &toml::de::Error, text: &str) -> Finding {
    let place = error.span().map(|span| span.start);
    if error.message() != "invalid type: map, expected a sequence" {
        return Finding::new(Code::BadOption, place, error.message());
    }
    let written = error.span().and_then(|span| text.get(span)).unwrap_or_default();
    let message = match written.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((name, _)) => {
            format!("this is a list of tables: write `[[{name}]]`, with two brackets")
        }
        None => "expected a list in square brackets, not a table".into(),
    };
    Finding::new(Code::BadOption, place, message)
}

fn parse(bytes: &[u8], path: &Path) -> Result<Vec<Rule>, Finding> {
    let text = str::from_utf8(bytes).map_err(|error| {
        Finding::new(Code::BadOption, Some(error.valid_up_to()), "the file is not UTF-8")
    })?;
    let mut top: RuleTable = toml::from_str(text).map_err(|error| toml_fault(&error, text))?;
    if let Some(glob) = &top.glob {
        return Err(fault(glob, "`glob` belongs under [[files]]"));
    }
    let entries = top.files.take().map(Spanned::into_inner).unwrap_or_default();
    let mut rules =
        vec![Rule { globs: None, is_excluded: top.exclude, options: top.options()?, unused: None }];
    for entry in entries {
        if let Some(files) = &entry.get_ref().files {
            return Err(fault(files, "[[files]] cannot be nested"));
        }
        let Some(glob) = &entry.get_ref().glob else {
            return Err(fault(&entry, "[[files]] needs a `glob`"));
        };
        let globs = Globs::new(glob.get_ref().as_slice()).map_err(|cause| fault(glob, cause))?;
        let location = fault(&entry, "").locate(path, bytes).location;
        let unused = Diagnostic {
            location,
            ..Diagnostic::warning(Code::UnusedConfig, path, "this rule matches no file")
        };
        let table = entry.into_inner();
        rules.push(Rule {
            globs: Some(globs),
            is_excluded: table.exclude,
            options: table.options()?,
            unused: Some(unused),
        });
    }
    Ok(rules)
}
