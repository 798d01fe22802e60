//! Globs as `.gitignore` has them.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::diagnostic::text::quoted;

/// A glob without a slash matches at any depth, and a folder matches everything in it. Letter case
/// is ignored, and `\` escapes on every platform.
#[derive(Clone)]
pub(crate) struct Globs(GlobSet);

impl Globs {
    pub(crate) fn new(patterns: &[impl AsRef<str>]) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns.iter().map(AsRef::as_ref) {
            let trimmed = pattern.trim_end_matches('/');
            let anywhere = if trimmed.contains('/') { "" } else { "**/" };
            let trimmed = fold_case(trimmed.trim_start_matches("./").trim_start_matches('/'));
            for below in ["", "/**"] {
                let spelled = format!("{anywhere}{trimmed}{below}");
                let glob = GlobBuilder::new(&spelled)
                    .literal_separator(true)
                    .case_insensitive(true)
                    .backslash_escape(true)
                    .build();
                set.add(glob.map_err(|error| {
                    format!("the glob {} is wrong: {}", quoted(pattern), error.kind())
                })?);
            }
        }
        set.build().map(Self).map_err(|error| error.to_string())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn is_match(&self, path: impl AsRef<Path>) -> bool {
        !self.is_empty() && self.0.is_match(fold_case(&path.as_ref().to_string_lossy()))
    }
}

/// globset ignores case only in ASCII. Going through upper case makes the two Greek sigmas alike.
fn fold_case(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii() {
            folded.push(c);
        } else {
            folded.extend(c.to_uppercase().flat_map(char::to_lowercase));
        }
    }
    folded
}
