//! Keeps clips as the file has them when a sound rest pose is replaced.
//!
//! A joint without keys holds the blob's rest transform, and the artist saw it hold the file's. So
//! each clip gets a constant channel for such a joint, which makes the encoder store its transform.

use foldhash::HashSet;
use glam::DAffine3;

use crate::diagnostic::{Finding, limits};
use crate::model::{Behavior, Channel, Curve, Element, ElementKind, Interpolation, Model};

/// Two matrices whose numbers differ by less than this differ only by our own arithmetic.
const ROUNDING: f64 = 1e-9;

pub(super) fn keep_in_clips(
    model: &mut Model,
    file_pose: &[DAffine3],
    new_pose: &[DAffine3],
) -> Result<(), Finding> {
    let is_changed = |&joint: &usize| !file_pose[joint].abs_diff_eq(new_pose[joint], ROUNDING);
    let changed_joints = (0..model.joints.len()).filter(is_changed);
    let mut stacks: Vec<_> = changed_joints.map(|joint| model.joints[joint].stack).collect();
    stacks.sort_unstable();
    stacks.dedup();
    limits::FILE_KEYS.check(stacks.len().saturating_mul(model.clips.len()), None)?;

    let first_constant = model.channels.len();
    for &stack in &stacks {
        model.channels.push(constant_channel(stack, &mut model.stacks[stack]));
    }
    let Model { clips, channels, .. } = model;
    for clip in clips {
        let driven: HashSet<_> = clip.channels.iter().map(|&own| channels[own].stack).collect();
        let constants = first_constant..channels.len();
        let needed = constants.filter(|&constant| !driven.contains(&channels[constant].stack));
        clip.channels = clip.channels.iter().copied().chain(needed).collect();
    }
    Ok(())
}

/// A channel that sets a stack's first value to what it is already.
fn constant_channel(stack: usize, elements: &mut Vec<Element>) -> Channel {
    if elements.is_empty() {
        elements.push(Element::new(ElementKind::Translate, &[]));
    }
    let curve = Curve {
        times: vec![0.0],
        width: 1,
        values: vec![elements[0].values[0]],
        interpolations: vec![Interpolation::Linear],
        ..Curve::default()
    };
    Channel {
        stack,
        element: 0,
        first_value: 0,
        curve,
        behaviors: [Behavior::Hold; 2],
        place: None,
    }
}
