//! Reads a `.bvh`, the text format of motion capture, into a model.
//!
//! `docs/bvh.md` records each reading decision.

mod frames;
mod hierarchy;
mod words;

use glam::DQuat;

use super::request::ReadRequest;
use crate::diagnostic::{Code, Finding, Warnings};
use crate::math::UpAxis;
use crate::model::{
    Channel, Element, ElementKind, JointChoice, Model, NodeNames, Outline, OutlineNode, RawClip,
    RawJoint,
};
use frames::Frames;
use hierarchy::BvhJoint;
use words::Words;

/// The format declares no unit, and most files are in centimetres.
const METERS_PER_UNIT: f64 = 0.01;

pub(super) fn read(
    text: &[u8],
    request: &ReadRequest<'_>,
    warnings: &mut Warnings,
) -> Result<Model, Finding> {
    let mut words = Words::new(str::from_utf8(text).unwrap_or_default());
    if words.is_at_end() {
        return Err(Finding::new(Code::EmptyFile, None, "the file is empty"));
    }
    let joints = hierarchy::read(&mut words)?;
    let is_kept = choose(&joints, request)?.is_kept;
    let width = joints.iter().map(|joint| joint.channels.len()).sum();
    let frames =
        if request.wants_clips { Frames::read(&mut words, width, warnings)? } else { None };

    let mut model =
        Model { up_axis: UpAxis::Y, meters_per_unit: METERS_PER_UNIT, ..Model::default() };
    let mut positions = Vec::new();
    let mut first_column = 0;
    for (joint, is_kept) in joints.iter().zip(is_kept) {
        positions.push(model.joints.len());
        if is_kept {
            add_joint(&mut model, joint, joint.parent.map(|parent| positions[parent]));
            frames.iter().for_each(|frames| add_channels(&mut model, joint, frames, first_column));
        }
        first_column += joint.channels.len();
    }
    model.clips.extend(frames.map(|frames| RawClip {
        name: request.stem.into(),
        end: frames.duration(),
        channels: (0..model.channels.len()).collect(),
        is_timeline: true,
        place: frames.place,
        ..RawClip::default()
    }));
    Ok(model)
}

fn choose(joints: &[BvhJoint], request: &ReadRequest<'_>) -> Result<JointChoice, Finding> {
    let names: Vec<_> = joints
        .iter()
        .map(|joint| NodeNames { name: Some(&*joint.name), ..NodeNames::default() })
        .collect();
    let mut nodes = Vec::new();
    for (joint, names) in joints.iter().zip(&names) {
        nodes.push(OutlineNode { names, parent: joint.parent, is_bone: true, place: joint.place });
    }
    (request.choose_joints)(&Outline { nodes, moving_nodes: &|| Ok(Vec::new()) })
}

/// The rest pose is the offsets alone.
fn add_joint(model: &mut Model, joint: &BvhJoint, parent: Option<usize>) {
    model.joints.push(RawJoint {
        names: NodeNames { name: joint.name.as_str().into(), ..NodeNames::default() },
        parent,
        is_typed_joint: true,
        stack: model.stacks.len(),
        place: joint.place,
    });
    model.stacks.push(vec![
        Element::new(ElementKind::Translate, &joint.offset),
        Element::new(ElementKind::Quaternion, &DQuat::IDENTITY.to_array()),
        Element::new(ElementKind::Scale, &[1.0; 3]),
    ]);
}

/// Adds the channels of the joint that was added last.
fn add_channels(model: &mut Model, joint: &BvhJoint, frames: &Frames, first_column: usize) {
    let stack = model.stacks.len() - 1;
    for (element, own) in model.stacks[stack].iter().enumerate() {
        if let Some(curve) = frames.curve(joint, first_column, own.kind) {
            model.channels.push(Channel::plain(stack, element, curve, joint.place));
        }
    }
}
