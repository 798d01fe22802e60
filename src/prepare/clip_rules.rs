//! Shares the user's cuts and clip settings out between a body's own clips and those that it is given.

use super::{clip_settings, cuts};
use crate::diagnostic::{Finding, Warnings};
use crate::model::{Model, RawClip};
use crate::options::{ClipSettings, Cut};

#[derive(Default)]
pub(crate) struct ClipRules {
    pub cuts: Vec<Cut>,
    pub settings: Vec<ClipSettings>,
}

/// Whether a rule is for one of these clips. One that names no clip is, if there is any.
pub(super) fn is_among(clips: &[RawClip], name: Option<&str>) -> bool {
    clips.iter().any(|clip| name.is_none_or(|name| clip.name == name))
}

/// Applies rules to the clips that follow a body's own.
pub(crate) fn shape_added_clips(
    model: &mut Model,
    own_count: usize,
    rules: &ClipRules,
    warnings: &mut Warnings,
) -> Result<(), Finding> {
    let added = cuts::apply(&model.clips.split_off(own_count), &rules.cuts, warnings)?;
    let own = std::mem::replace(&mut model.clips, added);
    clip_settings::apply(model, &rules.settings)?;
    model.clips.splice(..0, own);
    Ok(())
}
