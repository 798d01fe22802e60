//! Errors and warnings, as values.

use std::fmt;
use std::path::PathBuf;

use super::text::{printable, printable_path};

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $text:literal,)*) => {
        /// The kind of a [`Diagnostic`]. `docs/diagnostics.md` says what to do about each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code { $($(#[$doc])* $variant,)* }

        impl Code {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// The stable spelling that messages and reports use.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }
    };
}

codes! {
    /// A file or folder could not be read.
    ReadFailed = "read-failed",
    /// An output could not be written or removed.
    WriteFailed = "write-failed",
    /// A symbolic link leads back to a folder that contains it.
    LinkLoop = "link-loop",
    /// Two sources would write one output.
    OutputClash = "output-clash",
    /// An option, or `rigbake.toml`, is wrong.
    BadOption = "bad-option",
    /// A rule of a `rigbake.toml` matches no file.
    UnusedConfig = "unused-config",
    /// The inputs hold no file to work on.
    NoSources = "no-sources",
    /// A fault in rigbake itself.
    Internal = "internal",
    /// The file is empty.
    EmptyFile = "empty-file",
    /// The file is a Git LFS pointer.
    GitLfsPointer = "git-lfs-pointer",
    /// Xcode compressed the file into a binary property list.
    BinaryPlist = "binary-plist",
    /// The file is something else than COLLADA.
    NotCollada = "not-collada",
    /// The file is cut short.
    Truncated = "truncated",
    /// The XML is broken beyond a safe repair.
    BadXml = "bad-xml",
    /// A `.zae` is damaged, or does not say which document to read.
    BadArchive = "bad-archive",
    /// Text stands where a number should.
    BadNumber = "bad-number",
    /// Commas in numbers can be read in more than one way.
    AmbiguousNumber = "ambiguous-number",
    /// A number is NaN, infinite or too large for 32 bits.
    NotFinite = "not-finite",
    /// A transform has too few or too many numbers.
    WrongCount = "wrong-count",
    /// The unit is not a positive number.
    BadUnit = "bad-unit",
    /// The up axis is not X, Y or Z.
    BadUpAxis = "bad-up-axis",
    /// A node instances itself.
    InstanceCycle = "instance-cycle",
    /// The file is past one of the limits.
    Limit = "limit",
    /// The name given as the root matches no node, or several.
    BadRoot = "bad-root",
    /// A skeleton was required, and the file has none.
    NoSkeleton = "no-skeleton",
    /// A blob could not be loaded.
    BadBlob = "bad-blob",
    /// The text is not in the encoding that the file declares.
    RepairedEncoding = "repaired-encoding",
    /// The XML was not well formed, and was repaired.
    RepairedXml = "repaired-xml",
    /// Numbers have decimal commas.
    DecimalComma = "decimal-comma",
    /// The scene declares another up axis or unit than its file.
    SceneAsset = "scene-asset",
    /// A reference leads into another file.
    ExternalReference = "external-reference",
    /// A reference leads nowhere.
    MissingReference = "missing-reference",
    /// A joint holds an element that COLLADA does not allow there.
    UnknownElement = "unknown-element",
    /// The last row of a matrix is not 0 0 0 1.
    MatrixLastRow = "matrix-last-row",
    /// The node that holds a skinned mesh has a broken transform.
    BadMeshNode = "bad-mesh-node",
    /// A skin has more or fewer joint names than inverse binds.
    SlotCount = "slot-count",
    /// A joint name of a skin matches no node.
    UnboundSlot = "unbound-slot",
    /// A skin was left out.
    SkinDropped = "skin-dropped",
    /// An animation channel was left out because it is broken.
    BrokenChannel = "broken-channel",
    /// Some or all of what an animation channel holds drives no joint.
    LostMotion = "lost-motion",
    /// A curve is played as linear.
    PlayedAsLinear = "played-as-linear",
    /// A clip's range is backwards, unreadable or outside its keys.
    ClipRange = "clip-range",
    /// A clip could not be kept within the error bound.
    ClipError = "clip-error",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Whether a [`Diagnostic`] fails its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The file was converted, but an artist might be surprised.
    Warning,
    /// The file was not converted.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// A printable window of the line, around the place.
    pub excerpt: String,
    /// The byte of the excerpt at which the place starts.
    pub excerpt_offset: usize,
}

impl Location {
    /// The place of a byte in UTF-8 text, which may be damaged and have any line ends.
    pub(crate) fn of(text: &[u8], offset: usize) -> Self {
        const WINDOW: usize = 56;
        let is_start = |byte: &u8| byte & 0xC0 != 0x80;
        let (before, after) = text.split_at(offset.min(text.len()));
        let lone_returns =
            memchr::memchr_iter(b'\r', before).filter(|&at| text.get(at + 1) != Some(&b'\n'));
        let line = 1 + memchr::memchr_iter(b'\n', before).count() + lone_returns.count();
        let left = &before[memchr::memrchr2(b'\n', b'\r', before).map_or(0, |at| at + 1)..];
        let right = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];

        let from = (left.len().saturating_sub(WINDOW)..left.len()).find(|&at| is_start(&left[at]));
        let from = from.unwrap_or(left.len());
        let to = (0..=right.len().min(WINDOW)).rfind(|&at| right.get(at).is_none_or(is_start));
        let to = to.unwrap_or(0);
        let show = |bytes| printable(&String::from_utf8_lossy(bytes).replace('\t', " "));
        let ellipsis = |is_cut| if is_cut { "…" } else { "" };
        let lead = format!("{}{}", ellipsis(from > 0), show(&left[from..]));
        Self {
            line,
            column: 1 + left.iter().filter(|byte| is_start(byte)).count(),
            excerpt_offset: lead.len(),
            excerpt: lead + &show(&right[..to]) + ellipsis(to < right.len()),
        }
    }
}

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

/// A byte offset into a source's decoded text. Lines are counted only for what is reported.
pub(crate) type Place = Option<usize>;

/// A diagnostic that does not know its file yet.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub code: Code,
    pub place: Place,
    pub message: String,
}

impl Finding {
    #[cold]
    pub(crate) fn new(code: Code, place: Place, message: impl Into<String>) -> Self {
        Self { code, place, message: message.into() }
    }

    pub(crate) fn locate(&self, path: impl Into<PathBuf>, text: &[u8]) -> Diagnostic {
        let location = self.place.map(|offset| Location::of(text, offset));
        Diagnostic { location, ..Diagnostic::error(self.code, path, &self.message) }
    }
}

/// The first warning of each kind, with how many there were.
#[derive(Default)]
pub(crate) struct Warnings(pub Vec<(Finding, usize)>);

impl Warnings {
    pub(crate) fn add(&mut self, code: Code, place: Place, message: impl FnOnce() -> String) {
        match self.0.iter_mut().find(|(first, _)| first.code == code) {
            Some((_, count)) => *count += 1,
            None => self.0.push((Finding::new(code, place, message()), 1)),
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (finding, more) in other.0 {
            match self.0.iter_mut().find(|(first, _)| first.code == finding.code) {
                Some((_, count)) => *count += more,
                None => self.0.push((finding, more)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_code() {
        let page = include_str!("../../docs/diagnostics.md");
        for code in Code::ALL {
            assert!(page.contains(&format!("| `{code}` |")), "{code} is not documented");
        }
    }

    #[test]
    fn lines_end_in_any_way_and_columns_count_characters() {
        let place = Location::of("a\nb\r\nc\r\u{e9}\u{e9}x".as_bytes(), 11);
        assert_eq!((place.line, place.column), (4, 3));
        assert_eq!(&place.excerpt[place.excerpt_offset..], "x");
    }
}
