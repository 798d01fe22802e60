//! One source's bytes to one blob's bytes: import, prepare, assemble, then encode.

mod character;
mod clip_files;
mod from_scene;
mod other_files;
mod outfits;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic, Finding, Severity, Warnings};
use crate::encode::sections::to_blob;
use crate::images::stored_paths::stored_paths;
use crate::images::written_path::WrittenPath;
use crate::import::{Importer, ReadRequest};
use crate::math::UpAxis;
use crate::model::{ClipOrigin, HeldImage, Model};
use crate::options::{NeutralMoment, Options};
use crate::prepare::{choose_joints, prepare};
use crate::runtime::OwnedRig;
use character::Assembly;
use other_files::NoFiles;
pub(crate) use other_files::{LentFile, OtherFiles, SourceImages};

/// What became of a source that could be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The blob, unless the source has no skeleton.
    pub blob: Option<Vec<u8>>,
    /// What was repaired or left out, each kind once.
    pub warnings: Vec<Diagnostic>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command gives advice"))]
    pub(crate) source_space: SourceSpace,
    pub(crate) images: Arc<SourceImages>,
    /// By its name, the file that each added clip comes from.
    #[cfg_attr(
        not(feature = "cli"),
        expect(dead_code, reason = "only the review page shows them")
    )]
    pub(crate) clip_origins: BTreeMap<String, ClipOrigin>,
}

/// The up axis and unit that a source was taken to have, before `up` and `meters` converted them.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command gives advice"))]
pub(crate) struct SourceSpace {
    pub up_axis: UpAxis,
    pub meters_per_unit: f64,
}

/// Converts the bytes of a source of any format in memory.
///
/// `path` is never opened. It labels the diagnostics, its stem names an undeclared clip, and its
/// extension chooses the format.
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
/// If an option is wrong, or the source is not in its format, is broken beyond repair or is past a limit.
/// Also if the source or an option names another file, which only a [`Batch`](crate::batch::Batch) reads.
pub fn convert(
    source: &[u8],
    path: impl AsRef<Path>,
    options: &Options,
) -> Result<Converted, Diagnostic> {
    let path = path.as_ref();
    convert_with(source, path, options, &NoFiles(path), &mut |_| {})
}

/// An image that a source's materials name.
#[derive(Clone)]
pub(crate) struct NamedImage {
    pub written: WrittenPath,
    /// The path that the blob will store.
    pub stored: String,
    pub embedded: Option<HeldImage>,
}

/// Converts a source. It asks the caller for other files, and shows it the images, whose stored
/// paths the caller may change.
pub(crate) fn convert_with(
    source: &[u8],
    path: &Path,
    options: &Options,
    files: &dyn OtherFiles,
    on_images: &mut dyn FnMut(&mut [NamedImage]),
) -> Result<Converted, Diagnostic> {
    guarded(path, || run(source, path, options, files, on_images))
}

/// Replaces the path of each texture by the one to store.
fn name_images(model: &mut Model, on_images: &mut dyn FnMut(&mut [NamedImage])) -> SourceImages {
    let materials = model.surfaces.materials.iter_mut();
    let textures: Vec<_> =
        materials.flat_map(|material| &mut material.textures).flatten().collect();
    let images = textures.iter().map(|texture| &texture.image);
    let distinct: BTreeMap<_, _> =
        images.map(|image| (image.path.clone(), image.embedded.clone())).collect();
    let paths: Vec<&str> = distinct.keys().map(|path| &**path).collect();
    let mut images = Vec::new();
    for ((path, embedded), stored) in distinct.iter().zip(stored_paths(&paths)) {
        let embedded = embedded.clone();
        images.push(NamedImage { written: WrittenPath::new(path), stored, embedded });
    }
    on_images(&mut images);
    let mut originals = SourceImages::new();
    for texture in textures {
        let number = paths.partition_point(|&path| path < &*texture.image.path);
        originals.insert(images[number].stored.clone(), texture.image.clone());
        texture.image.path = images[number].stored.as_str().into();
    }
    originals
}

/// Turns a panic into an error, so that one file cannot stop a batch.
pub(crate) fn guarded<T>(
    path: &Path,
    work: impl FnOnce() -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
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

fn run(
    source: &[u8],
    path: &Path,
    options: &Options,
    files: &dyn OtherFiles,
    on_images: &mut dyn FnMut(&mut [NamedImage]),
) -> Result<Converted, Diagnostic> {
    let mut warnings = Warnings::about(path);
    options.validate().map_err(|cause| Diagnostic::error(Code::BadOption, path, cause))?;
    let importer =
        Importer::open(source, path, &mut warnings).map_err(|fault| fault.locate(path, &[]))?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let located = |fault: Finding| importer.locate(&fault, path);
    let request = ReadRequest {
        stem: &stem,
        wants_clips: options.clips != Some(false),
        wants_meshes: options.wants_meshes(),
        wants_up_axis: options.source_up.is_none(),
        wants_unit: options.source_unit.is_none(),
        choose_joints: &|outline| choose_joints(outline, options),
        side_file: &|written| files.side_file(written),
        places: &importer.places,
    };
    let mut model = importer.read(&request, &mut warnings).map_err(located)?;
    model.validate().map_err(located)?;
    let source_space = SourceSpace {
        up_axis: options.source_up.unwrap_or(model.up_axis),
        meters_per_unit: options.source_unit.unwrap_or(model.meters_per_unit),
    };
    let (mut blob, mut told, mut images) = (None, Vec::new(), Arc::default());
    if !model.joints.is_empty() {
        let rules = prepare(&mut model, options, &mut warnings).map_err(located)?;
        let posed = neutral_rig(source, path, options, files)?;
        let posed = posed.as_deref().map(OwnedRig::rig);
        let assembly = Assembly { path, options, files, posed, locate: &located };
        told = assembly.run(&mut model, &rules, &mut warnings)?;
        images = Arc::new(name_images(&mut model, on_images));
        blob =
            Some(to_blob(&model, options, posed, files.threads(), &mut warnings).map_err(located)?);
    }
    let locate = |(warning, count): &(Finding, usize)| Diagnostic {
        severity: Severity::Warning,
        count: *count,
        ..importer.locate(warning, path)
    };
    let reported = warnings.firsts.iter().map(locate).chain(told);
    let warnings = reported.filter(|warning| !options.allows(warning.code)).collect();
    let origins = model.clips.into_iter().filter_map(|clip| Some((clip.name, clip.origin?)));
    Ok(Converted { blob, warnings, source_space, images, clip_origins: origins.collect() })
}

/// The rig that holds the neutral pose, unless the blob itself will.
fn neutral_rig(
    source: &[u8],
    path: &Path,
    options: &Options,
    files: &dyn OtherFiles,
) -> Result<Option<Arc<OwnedRig>>, Diagnostic> {
    let Some(pose) = options.wanted_neutral_pose() else {
        return Ok(None);
    };
    if let Some(file) = &pose.file
        && let Some(rig) = files.rig(file)?
    {
        return Ok(Some(rig));
    }
    if options.clips != Some(false) || !matches!(pose.moment, NeutralMoment::Clip { .. }) {
        return Ok(None);
    }
    // The pose is in a clip that the blob leaves out.
    let with_clips =
        Options { clips_from: None, sockets: None, face: None, footsteps: None, ..options.clone() };
    let with_clips = with_clips.clips(true).meshes(false).humanoid(false);
    let blob = run(source, path, &with_clips, files, &mut |_| {})?.blob;
    let rig = blob.map(OwnedRig::from_bytes).transpose();
    Ok(rig.map_err(|cause| Diagnostic::error(Code::Internal, path, cause))?.map(Arc::new))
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
