//! An error or a warning, as users get it.

use std::fmt;
use std::path::PathBuf;

use super::code::{Code, Severity};
use super::location::Location;
use super::text::{printable, printable_path};

/// An error or a warning about one file. It displays as
/// `path:line:column: severity[code]: message`, on one printable line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether the file failed.
    pub severity: Severity,
    /// The kind.
    pub code: Code,
    /// The file.
    pub path: PathBuf,
    /// The first place, if there is one.
    pub location: Option<Location>,
    /// The cause, in printable text.
    pub message: String,
    /// How often this kind occurs in the file. A kind is reported once.
    pub count: usize,
}

impl Diagnostic {
    pub(crate) fn error(code: Code, path: impl Into<PathBuf>, message: impl fmt::Display) -> Self {
        let message = printable(&message.to_string());
        Self {
            severity: Severity::Error,
            code,
            path: path.into(),
            location: None,
            message,
            count: 1,
        }
    }

    pub(crate) fn warning(
        code: Code,
        path: impl Into<PathBuf>,
        message: impl fmt::Display,
    ) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, path, message) }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable_path(&self.path))?;
        if let Some(Location { line, column, .. }) = self.location {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}[{}]: {}", self.severity, self.code, self.message)?;
        if self.count > 1 {
            write!(f, " (and {} more like it)", self.count - 1)?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}
