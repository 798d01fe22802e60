//! Puts a model's sections together.

use super::skeleton::OrderedSkeleton;
use super::writer::BlobWriter;
use super::{
    clip, events, footsteps, humanoid, looks, materials, meshes, morphs, neutral_pose, root_motion,
    skins,
};
use crate::diagnostic::{Finding, Warnings};
use crate::format::plain::Plain;
use crate::format::rest_pose_v1::{REPLACED, RestPoseSection};
use crate::model::Model;
use crate::options::Options;
use crate::runtime::Rig;
use crate::threads::Threads;

/// `posed` is the rig that holds the neutral pose, unless this blob does.
pub(crate) fn to_blob(
    model: &Model,
    options: &Options,
    posed: Option<Rig<'_>>,
    threads: &dyn Threads,
    warnings: &mut Warnings,
) -> Result<Vec<u8>, Finding> {
    let skeleton = OrderedSkeleton::new(model)?;
    let mut writer = BlobWriter::default();
    skeleton.write(model, &mut writer)?;
    if model.replaced_rest_pose.is_some() {
        writer.add(&RestPoseSection { flags: Plain(REPLACED) })?;
    }
    if !model.skins.is_empty() {
        skins::write(model, &skeleton, &mut writer)?;
    }
    let mut baked_clips = clip::write(model, &skeleton, options, threads, warnings, &mut writer)?;
    let view = |pose| writer.view(|rig| neutral_pose::world_matrices(pose, rig, posed));
    let neutral = options.wanted_neutral_pose().map(view).transpose()?;
    humanoid::write(model, options, neutral, &mut writer)?;
    root_motion::write(&baked_clips, &mut writer)?;
    if options.footsteps == Some(true) {
        footsteps::add(&mut baked_clips, &writer)?;
    }
    events::write(&baked_clips, &mut writer)?;
    let baked_meshes = meshes::write(model, &skeleton, options, warnings, &mut writer)?;
    if !model.surfaces.materials.is_empty() {
        materials::write(&model.surfaces.materials, &mut writer)?;
    }
    looks::write(&model.surfaces.materials, &baked_meshes, &mut writer)?;
    morphs::write(model, &baked_meshes, &baked_clips, options, warnings, &mut writer)?;
    Ok(writer.finish())
}
