//! Turns a source or a blob into a GLB, with the images that a run finds for it.

use std::collections::HashMap;

use super::images::finder::{FoundImages, ImageFinder, images_of};
use super::images::originals::{ImagePlace, OriginalReader};
use super::kinds::is_blob;
use super::manifest::records::ImageUse;
use super::source::{SourceFile, SourceOutput};
use crate::convert::{OtherFiles, convert_with, guarded};
use crate::diagnostic::{Code, Diagnostic};
use crate::export;
use crate::format::container::MAGIC;
use crate::runtime::{OwnedRig, Texture};

/// `known` are the images of the last export.
pub(super) fn export(
    source: &SourceFile,
    bytes: &[u8],
    files: &dyn OtherFiles,
    finder: &ImageFinder<'_>,
    known: &[ImageUse],
) -> Result<(SourceOutput, FoundImages), Diagnostic> {
    let path = &source.path;
    let bad_blob = |cause| Diagnostic::error(Code::BadBlob, path, cause);
    let mut images = FoundImages::default();
    let mut warnings = Vec::new();
    let rig = if bytes.starts_with(&MAGIC) || is_blob(path) {
        let rig = OwnedRig::from_bytes(bytes).map_err(bad_blob)?;
        images = finder.of_blob(source, &images_of(&rig), known);
        if source.options.assembles() {
            let message = "a blob is exported as it is: give `clips-from`, `meshes-from`, `sockets` and `face` to its source";
            return Err(Diagnostic::error(Code::BadOption, path, message));
        }
        rig
    } else {
        // The error bound is spent on the GLB's keys.
        let lossless = (*source.options).clone().lossless(true);
        let converted = convert_with(bytes, path, &lossless, files, &mut |named| {
            images = finder.find(source, bytes, named, known);
        })?;
        warnings = converted.warnings;
        let Some(blob) = converted.blob else {
            return Ok((SourceOutput { bytes: None, warnings }, images));
        };
        OwnedRig::from_bytes(blob).map_err(bad_blob)?
    };

    let places: HashMap<String, ImagePlace> = finder.places(source, &images);
    let mut reader = OriginalReader::default();
    let mut failure = None;
    let mut read_image = |texture: Texture<'_>| {
        let place = places.get(texture.relative_path())?;
        reader.read(place).map_err(|error| failure = Some(error)).ok()
    };
    let (exported, _) = guarded(path, || {
        export::write(rig.rig(), &source.options, &mut read_image)
            .map_err(|fault| fault.locate(path, &[]))
    })?;
    failure.map_or(Ok(()), Err)?;
    if !source.options.allows(Code::NotExported) {
        let warning =
            |what| Diagnostic::warning(Code::NotExported, path, format!("the GLB lacks {what}"));
        warnings.extend(exported.dropped.into_iter().map(warning));
    }
    Ok((SourceOutput { bytes: Some(exported.glb), warnings }, images))
}
