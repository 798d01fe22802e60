//! Turns a model into the bytes of a blob. No file I/O.
//!
//! Everything is computed in f64 without CPU-dependent instructions and rounded once, so the same
//! model gives the same bytes on every machine.

mod clip;
mod from_scene;
mod skeleton;
mod skins;
mod space;
mod writer;

use skeleton::Skeleton;
use space::Space;
use writer::Writer;

use crate::model::options::Options;
use crate::model::{Finding, Model, Warnings};

pub(crate) fn to_blob(
    model: &Model,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Vec<u8>, Finding> {
    let space = Space::new(model, options);
    let skeleton = Skeleton::new(model, &space)?;
    let mut writer = Writer::default();
    skeleton.write(&space, &mut writer)?;
    if !model.skins.is_empty() {
        skins::write(model, &skeleton, &space, &mut writer)?;
    }
    if options.clips != Some(false) {
        clip::write(model, &skeleton, &space, options, warnings, &mut writer)?;
    }
    Ok(writer.finish())
}
