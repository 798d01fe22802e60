//! `rigbake.toml`: conversion options per glob.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::files::read_failed;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Diagnostic, Finding};
use crate::math::UpAxis;
use crate::options::{Cut, Options};

type Value<'a> = Spanned<DeValue<'a>>;

const KEYS: &str = "glob, exclude, source-up, source-unit, up, meters, root, all-nodes, clips, \
                    lossless, max-position-error, max-angle-error and cuts";

/// Globs as `.gitignore` has them: one without a slash matches at any depth, and a folder matches
/// everything in it. Letter case is ignored, as it is for `.dae`.
pub(crate) fn globs(patterns: &[impl AsRef<str>]) -> Result<GlobSet, String> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns.iter().map(AsRef::as_ref) {
        let trimmed = pattern.trim_end_matches('/');
        let anywhere = if trimmed.contains('/') { "" } else { "**/" };
        let trimmed = trimmed.trim_start_matches("./").trim_start_matches('/');
        for below in ["", "/**"] {
            let spelled = format!("{anywhere}{trimmed}{below}");
            let glob =
                GlobBuilder::new(&spelled).literal_separator(true).case_insensitive(true).build();
            set.add(glob.map_err(|error| {
                format!("the glob {} is wrong: {}", quoted(pattern), error.kind())
            })?);
        }
    }
    set.build().map_err(|error| error.to_string())
}

#[derive(Default)]
struct Rule {
    /// `None` for the keys at the top of the file, which apply to everything.
    globs: Option<GlobSet>,
    is_excluded: Option<bool>,
    options: Options,
    /// The warning to give if no file matches.
    unused: Option<Diagnostic>,
}

pub(crate) struct Config(Vec<Rule>);

impl Config {
    pub(crate) fn read(path: &Path) -> Result<Self, Diagnostic> {
        let bytes = std::fs::read(path).map_err(|cause| read_failed(path, cause))?;
        parse(&bytes, path).map(Self).map_err(|fault| fault.locate(path, &bytes))
    }

    /// Applies the rules that match a path within the configuration's folder, in order.
    pub(crate) fn apply(&mut self, relative: &Path, options: &mut Options, is_excluded: &mut bool) {
        let matches =
            |rule: &&mut Rule| rule.globs.as_ref().is_none_or(|set| set.is_match(relative));
        for rule in self.0.iter_mut().filter(matches) {
            rule.unused = None;
            *options = rule.options.over(options);
            *is_excluded = rule.is_excluded.unwrap_or(*is_excluded);
        }
    }

    /// A misspelt glob would otherwise leave files in the wrong unit without a word.
    pub(crate) fn unused_rules(self) -> impl Iterator<Item = Diagnostic> {
        self.0
            .into_iter()
            .filter(|rule| rule.is_excluded != Some(true))
            .filter_map(|rule| rule.unused)
    }
}

fn fault<T>(at: &Spanned<T>, message: impl Into<String>) -> Finding {
    Finding::new(Code::BadOption, Some(at.span().start), message)
}

fn parse(bytes: &[u8], path: &Path) -> Result<Vec<Rule>, Finding> {
    let text = str::from_utf8(bytes).map_err(|error| {
        Finding::new(Code::BadOption, Some(error.valid_up_to()), "the file is not UTF-8")
    })?;
    let table = DeTable::parse(text).map_err(|error| {
        Finding::new(Code::BadOption, error.span().map(|span| span.start), error.message())
    })?;
    let mut rules = vec![Rule::default()];
    for (key, value) in table.get_ref() {
        if key.get_ref() == "glob" {
            return Err(fault(key, "`glob` belongs under [[files]]"));
        }
        if key.get_ref() != "files" {
            set(&mut rules[0], key, value)?;
            continue;
        }
        for entry in expect(value, "a list of [[files]] tables", DeValue::as_array)? {
            let mut rule = Rule::default();
            for (key, value) in expect(entry, "a table", DeValue::as_table)? {
                set(&mut rule, key, value)?;
            }
            if rule.globs.is_none() {
                return Err(fault(entry, "[[files]] needs a `glob`"));
            }
            let location = fault(entry, "").locate(path, bytes).location;
            rule.unused = Some(Diagnostic {
                location,
                ..Diagnostic::warning(Code::UnusedConfig, path, "this rule matches no file")
            });
            rules.push(rule);
        }
    }
    Ok(rules)
}

fn set(rule: &mut Rule, key: &Spanned<impl AsRef<str>>, value: &Value<'_>) -> Result<(), Finding> {
    let flag = || expect(value, "true or false", DeValue::as_bool).map(Some);
    let options = &mut rule.options;
    match key.get_ref().as_ref() {
        "glob" => {
            let list =
                value.get_ref().as_array().map_or(std::slice::from_ref(value), |list| &list[..]);
            let patterns: Vec<_> = list.iter().map(string).collect::<Result<_, _>>()?;
            rule.globs = Some(globs(&patterns).map_err(|cause| fault(value, cause))?);
        }
        "exclude" => rule.is_excluded = flag()?,
        "source-up" => options.source_up = Some(axis(value)?),
        "source-unit" => options.source_unit = Some(number(value)?),
        "up" => options.up = Some(axis(value)?),
        "meters" => options.meters = flag()?,
        "root" => options.root = Some(string(value)?),
        "all-nodes" => options.all_nodes = flag()?,
        "clips" => options.clips = flag()?,
        "lossless" => options.lossless = flag()?,
        "max-position-error" => options.max_position_error = Some(number(value)?),
        "max-angle-error" => options.max_angle_error = Some(number(value)?),
        "cuts" => {
            options.cuts = Some(
                expect(value, "a list of cuts", DeValue::as_array)?
                    .iter()
                    .map(cut)
                    .collect::<Result<_, _>>()?,
            )
        }
        other => {
            return Err(fault(key, format!("unknown key {}: the keys are {KEYS}", quoted(other))));
        }
    }
    options.validate().map_err(|cause| fault(value, cause))
}

fn cut(entry: &Value<'_>) -> Result<Cut, Finding> {
    let (mut name, mut start, mut end, mut from) = (None, None, None, None);
    for (key, value) in expect(entry, "a table", DeValue::as_table)? {
        match key.get_ref().as_ref() {
            "name" => name = Some(string(value)?),
            "start" => start = Some(number(value)?),
            "end" => end = Some(number(value)?),
            "from-clip" => from = Some(string(value)?),
            other => {
                return Err(fault(
                    key,
                    format!(
                        "unknown key {}: a cut has name, start, end and from-clip",
                        quoted(other)
                    ),
                ));
            }
        }
    }
    let (Some(name), Some(start), Some(end)) = (name, start, end) else {
        return Err(fault(entry, "a cut needs a name, a start and an end"));
    };
    Ok(Cut { name, start, end, from })
}

fn expect<'v, 'a, T>(
    value: &'v Value<'a>,
    what: &str,
    read: impl Fn(&'v DeValue<'a>) -> Option<T>,
) -> Result<T, Finding> {
    read(value.get_ref()).ok_or_else(|| fault(value, format!("expected {what}")))
}

fn string(value: &Value<'_>) -> Result<String, Finding> {
    expect(value, "a string", DeValue::as_str).map(Into::into)
}

fn number(value: &Value<'_>) -> Result<f64, Finding> {
    expect(value, "a number", |value| match value {
        DeValue::Integer(whole) => {
            i64::from_str_radix(whole.as_str(), whole.radix()).ok().map(|whole| whole as f64)
        }
        other => other.as_float()?.as_str().parse().ok(),
    })
}

fn axis(value: &Value<'_>) -> Result<UpAxis, Finding> {
    expect(value, "\"x\", \"y\" or \"z\"", |value| UpAxis::named(value.as_str()?))
}
