//! The steps between a reader and the encoder, which are the same for every format.

mod clip_names;
mod clip_rules;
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
use clip_rules::is_among;
pub(crate) use clip_rules::{ClipRules, shape_added_clips};
pub(crate) use joints::choose_joints;
pub(crate) use space::turn;

/// Turns a model as a reader filled it in into the one that the options ask for. Returns the
/// cuts and settings that can only be for the clips of other files.
pub(crate) fn prepare(
    model: &mut Model,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<ClipRules, Finding> {
    space::convert(model, options);
    if let Some(settings) = &options.material_settings {
        material_settings::apply(&mut model.surfaces, settings, warnings);
    }
    triangles::convert(&mut model.surfaces, warnings);
    let mut left_over = ClipRules::default();
    if options.clips != Some(false) {
        let has_only_own = options.wanted_clip_files().is_empty();
        clip_names::make_unique(&mut model.clips);
        let (cuts, settings): (Vec<_>, Vec<_>);
        let all_cuts = options.cuts.iter().flatten().cloned();
        (cuts, left_over.cuts) =
            all_cuts.partition(|it| has_only_own || is_among(&model.clips, it.from.as_deref()));
        cuts::choose_ranges_or_timeline(&mut model.clips, &cuts);
        split_curves::join(model)?;
        repeats::spell_out(model, &cuts, warnings)?;
        model.clips = cuts::apply(&model.clips, &cuts, warnings)?;
        let all_settings = options.clip_settings.iter().flatten().cloned();
        (settings, left_over.settings) =
            all_settings.partition(|it| has_only_own || is_among(&model.clips, it.clip.as_deref()));
        clip_settings::apply(model, &settings)?;
    }
    rest_pose::choose(model, options.rest_pose.unwrap_or_default())?;
    Ok(left_over)
}
