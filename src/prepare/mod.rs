//! The steps between a reader and the encoder, which are the same for every format.

mod clip_names;
mod clip_settings;
mod cuts;
mod joints;
mod material_settings;
mod repeats;
mod rest_pose;
mod space;
mod split_curves;
mod triangles;

use crate::diagnostic::{Finding, Warnings};
use crate::model::Model;
use crate::options::Options;
pub(crate) use joints::choose_joints;

/// Turns a model as a reader filled it in into the one that the options ask for.
pub(crate) fn prepare(
    model: &mut Model,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<(), Finding> {
    space::convert(model, options);
    if let Some(settings) = &options.material_settings {
        material_settings::apply(&mut model.surfaces, settings, warnings);
    }
    triangles::convert(&mut model.surfaces, warnings);
    if options.clips != Some(false) {
        let cuts = options.cuts.as_deref().unwrap_or_default();
        clip_names::make_unique(&mut model.clips);
        cuts::choose_ranges_or_timeline(&mut model.clips, cuts);
        split_curves::join(model)?;
        repeats::spell_out(model, cuts, warnings)?;
        model.clips = cuts::apply(&model.clips, cuts, warnings)?;
        clip_settings::apply(model, options.clip_settings.as_deref().unwrap_or_default())?;
    }
    rest_pose::choose(model, options.rest_pose.unwrap_or_default())
}
