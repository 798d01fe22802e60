//! Reads the bytes of a `.dae` or `.zae` into a model. The only place that knows roxmltree.
//!
//! `docs/collada.md` records each reading decision.

mod animation;
mod archive;
mod asset;
mod controller;
mod curve;
mod document;
mod encoding;
mod names;
mod numbers;
mod resolve;
mod scene;
mod skeleton;
mod sniff;
mod source;
mod starts;
mod target;
mod transform;
mod xml;

use std::borrow::Cow;

use document::Document;

use crate::model::options::Options;
use crate::model::{Finding, Model, Warnings};

/// A file's document as UTF-8, which may still hold stray bytes. Places are offsets into it.
pub(crate) fn text<'a>(file: &'a [u8], warnings: &mut Warnings) -> Result<Cow<'a, [u8]>, Finding> {
    let bytes: Cow<'_, [u8]> =
        if archive::is_archive(file) { archive::document(file)?.into() } else { file.into() };
    sniff::refuse_known_impostors(&bytes)?;
    Ok(encoding::to_utf8(bytes, warnings))
}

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
        let visual_scene = scene::visual_scene(&document).inspect(|&scene| {
            asset::warn_of_override(&document, scene, options, (up_axis, meters_per_unit));
        });
        let scene = scene::Scene::expand(&document, visual_scene)?;
        let skeleton = skeleton::read(&document, &scene, options)?;
        let (channels, clips) = if !with_clips || skeleton.joints.is_empty() {
            Default::default()
        } else {
            animation::read(&document, &target::Targets::new(&scene, &skeleton), stem)?
        };
        let skeleton::Skeleton { joints, stacks, skins, .. } = skeleton;
        Ok(Model { up_axis, meters_per_unit, joints, stacks, skins, channels, clips })
    })
}
