//! Reads the bytes of a `.dae` or `.zae` into a model. The only place that knows roxmltree.
//!
//! `docs/collada.md` records each reading decision.

mod animation;
mod asset;
mod document;
mod numbers;
mod scene;
mod skeleton;
mod skin;
mod source;
pub(crate) mod text;

use crate::diagnostic::{Finding, Warnings};
use crate::model::Model;
use crate::options::Options;
use animation::clips;
use animation::target::Targets;
use document::Document;
use scene::graph::{self, SceneGraph};
use skeleton::ImportedSkeleton;
use text::xml;

/// Reads a document. A model without joints means that the file has no skeleton.
/// `stem` names the clip of the channels that no declared clip claims.
pub(crate) fn read(
    text: &[u8],
    stem: &str,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Model, Finding> {
    let with_clips = options.clips.unwrap_or(true);
    let is_wanted = |name: &[u8], depth| xml::is_wanted(name, depth, with_clips);
    xml::parse(text, "COLLADA", &is_wanted, warnings, |root, trimmed, warnings| {
        let document = Document::new(root, trimmed, text, warnings);
        let (up_axis, meters_per_unit) = asset::read(&document, options)?;
        let visual_scene = graph::visual_scene(&document).inspect(|&scene| {
            asset::warn_of_override(&document, scene, options, (up_axis, meters_per_unit));
        });
        let scene = SceneGraph::expand(&document, visual_scene)?;
        let skeleton = skeleton::read(&document, &scene, options)?;
        let (channels, clips) = if !with_clips || skeleton.joints.is_empty() {
            Default::default()
        } else {
            clips::read(&document, &Targets::new(&scene, &skeleton), stem)?
        };
        let ImportedSkeleton { joints, stacks, skins, .. } = skeleton;
        Ok(Model { up_axis, meters_per_unit, joints, stacks, skins, channels, clips })
    })
}
