//! The `HIERARCHY` part: the joints, their offsets, and what each column of a frame means.

use super::words::Words;
use crate::diagnostic::{Finding, Place, limits};

pub(super) struct BvhJoint {
    pub name: String,
    pub parent: Option<usize>,
    pub offset: [f64; 3],
    /// In the order of the frame's columns.
    pub channels: Vec<BvhChannel>,
    pub place: Place,
}

/// What one column sets, along or about the axis with this number.
#[derive(Clone, Copy)]
pub(super) enum BvhChannel {
    Position(usize),
    Rotation(usize),
    Scale(usize),
}

/// The joints, depth first. An `End Site` is a joint too.
pub(super) fn read(words: &mut Words<'_>) -> Result<Vec<BvhJoint>, Finding> {
    words.expect("HIERARCHY")?;
    let mut joints: Vec<BvhJoint> = Vec::new();
    let mut open_joint: Option<usize> = None;
    loop {
        let place = words.place();
        let name = match open_joint {
            _ if words.take("ROOT") || words.take("JOINT") => words.name().to_owned(),
            Some(parent) if words.take("End") => {
                words.expect("Site")?;
                // Some tools write a name here, which no importer uses.
                words.name();
                format!("{}_end", joints[parent].name)
            }
            Some(joint) if words.take("}") => {
                open_joint = joints[joint].parent;
                continue;
            }
            Some(_) => return Err(words.unexpected("JOINT, End Site or }")),
            None if joints.is_empty() => return Err(words.unexpected("ROOT")),
            None => return Ok(joints),
        };
        limits::JOINTS.check(joints.len() + 1, place)?;
        limits::NAME_BYTES.check(name.len(), place)?;
        words.expect("{")?;
        words.expect("OFFSET")?;
        let offset = [words.number()?, words.number()?, words.number()?];
        let channels = if words.take("CHANNELS") { channels(words)? } else { Vec::new() };
        joints.push(BvhJoint { name, parent: open_joint, offset, channels, place });
        open_joint = Some(joints.len() - 1);
    }
}

fn channels(words: &mut Words<'_>) -> Result<Vec<BvhChannel>, Finding> {
    let place = words.place();
    let count = words.number()? as usize;
    limits::STACK.check(count, place)?;
    let channel = |_| {
        let before = *words;
        let axis = ["X", "Y", "Z"].into_iter().position(|letter| words.take(letter));
        match axis {
            Some(axis) if words.take("position") => Ok(BvhChannel::Position(axis)),
            Some(axis) if words.take("rotation") => Ok(BvhChannel::Rotation(axis)),
            Some(axis) if words.take("scale") => Ok(BvhChannel::Scale(axis)),
            _ => Err(before.unexpected("a channel, such as Xrotation")),
        }
    };
    (0..count).map(channel).collect()
}
