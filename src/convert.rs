//! One source's bytes to one blob's bytes: import, then encode.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::diagnostic::{Code, Diagnostic, Finding, Severity, Warnings};
use crate::encode::assemble::to_blob;
use crate::import::Importer;
use crate::math::UpAxis;
use crate::options::Options;

/// What became of a source that could be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The blob, unless the source has no skeleton.
    pub blob: Option<Vec<u8>>,
    /// What was repaired or left out, each kind once.
    pub warnings: Vec<Diagnostic>,
    pub(crate) source_space: SourceSpace,
}

/// The up axis and unit that a source was taken to have, before `up` and `meters` converted them.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command gives advice"))]
pub(crate) struct SourceSpace {
    pub up_axis: UpAxis,
    pub meters_per_unit: f64,
}

/// Converts the bytes of a `.dae` or `.zae` in memory.
///
/// `path` is never opened. It labels the diagnostics, and its stem names an undeclared clip.
///
/// ```
/// let source = std::fs::read("samples/characters/humanoid.dae")?;
/// let converted = rigbake::convert(&source, "humanoid.dae", &rigbake::Options::new())?;
/// let rig = rigbake::OwnedRig::from_bytes(converted.blob.ok_or("no skeleton")?)?;
/// assert_eq!(rig.skins().len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If an option is wrong, or the source is no COLLADA, is broken beyond repair or is past a limit.
pub fn convert(
    source: &[u8],
    path: impl AsRef<Path>,
    options: &Options,
) -> Result<Converted, Diagnostic> {
    guarded(path.as_ref(), || run(source, path.as_ref(), options))
}

/// Turns a panic into an error, so that one file cannot stop a batch.
fn guarded<T>(path: &Path, work: impl FnOnce() -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let message = format!(
            "a fault in rigbake, please report it with this file: {}",
            cause.unwrap_or("panic")
        );
        Err(Diagnostic::error(Code::Internal, path, message))
    })
}

fn run(source: &[u8], path: &Path, options: &Options) -> Result<Converted, Diagnostic> {
    let mut warnings = Warnings::default();
    options.validate().map_err(|cause| Diagnostic::error(Code::BadOption, path, cause))?;
    let importer =
        Importer::open(source, &mut warnings).map_err(|fault| fault.locate(path, &[]))?;
    let text = importer.text();
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let located = |fault: Finding| fault.locate(path, text);
    let model = importer.read(&stem, options, &mut warnings).map_err(located)?;
    let mut blob = None;
    if !model.joints.is_empty() {
        blob = Some(to_blob(&model, options, &mut warnings).map_err(located)?);
    }
    let locate = |(warning, count): &(Finding, usize)| Diagnostic {
        severity: Severity::Warning,
        count: *count,
        ..warning.locate(path, text)
    };
    let reported = warnings.0.iter().filter(|(warning, _)| !options.allows(warning.code));
    let source_space =
        SourceSpace { up_axis: model.up_axis, meters_per_unit: model.meters_per_unit };
    Ok(Converted { blob, warnings: reported.map(locate).collect(), source_space })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_of_its_file() {
        let error = guarded::<()>(Path::new("a.dae"), || panic!("boom {}", 1)).unwrap_err();
        assert_eq!((error.code, error.path.as_path()), (Code::Internal, Path::new("a.dae")));
        assert!(error.message.ends_with("boom 1"));
    }
}
