//! Puts a model's sections together.

use super::skeleton::OrderedSkeleton;
use super::space::SpaceChange;
use super::writer::BlobWriter;
use super::{clip, skins};
use crate::diagnostic::{Finding, Warnings};
use crate::encode::{materials, meshes};
use crate::model::Model;
use crate::options::Options;

pub(crate) fn to_blob(
    model: &Model,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Vec<u8>, Finding> {
    let space = SpaceChange::new(model, options);
    let skeleton = OrderedSkeleton::new(model, &space)?;
    let mut writer = BlobWriter::default();
    skeleton.write(&space, &mut writer)?;
    if !model.skins.is_empty() {
        skins::write(model, &skeleton, &space, &mut writer)?;
    }
    if options.clips != Some(false) {
        clip::write(model, &skeleton, &space, options, warnings, &mut writer)?;
    }
    meshes::write(model, &skeleton, &space, options, warnings, &mut writer)?;
    if !model.surfaces.materials.is_empty() {
        materials::write(&model.surfaces.materials, &mut writer)?;
    }
    Ok(writer.finish())
}
