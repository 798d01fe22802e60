//! Clips as glTF animations: sampled on the GLB's nodes, and then keyed as sparsely as the bound allows.

mod budget;
mod frames;
mod keys;
mod tracks;
mod weights;

use serde_json::{Value, json};

use super::container::{AccessorUse, GlbWriter};
use super::meshes::MorphedNode;
use super::tree::{GlbTree, PATHS};
use crate::diagnostic::{Finding, limits};
use crate::math::Component;
use crate::options::Options;
use crate::runtime::{Clip, Rig};
use budget::NodeBudget;
use keys::KeyedChannel;

/// For each clip, the times at which its motion can bend or jump.
pub(super) fn key_times(rig: Rig<'_>) -> Result<Vec<Vec<f32>>, Finding> {
    let times: Vec<_> = rig.clips().map(Clip::key_times).collect();
    let poses = times.iter().map(|times| times.len().saturating_mul(rig.skeleton().joint_count()));
    limits::EXPORTED_CLIP_POSES.check(poses.clone().max().unwrap_or(0), None)?;
    limits::EXPORTED_POSES.check(poses.sum(), None)?;
    Ok(times)
}

pub(super) fn write(
    rig: Rig<'_>,
    key_times: &[Vec<f32>],
    tree: &GlbTree,
    morphed: &[MorphedNode],
    options: &Options,
    glb: &mut GlbWriter,
) {
    let budget = NodeBudget::new(tree, options);
    for (clip, times) in rig.clips().zip(key_times) {
        let frames = frames::sample(clip, times, tree);
        let mut channels = tracks::channels(&frames, tree, &budget);
        channels.extend(weights::channels(rig, clip, morphed, budget.share_of_size));
        hold_until(clip.duration(), &mut channels, tree);
        let mut json = animation_json(&channels, glb);
        json["name"] = clip.name().into();
        if clip.is_looping() {
            json["extras"]["loop"] = true.into();
        }
        if clip.events().len() > 0 {
            let events =
                clip.events().map(|event| json!({ "name": event.name, "time": event.time }));
            json["extras"]["events"] = events.collect();
        }
        glb.push("animations", json);
    }
}

/// An animation needs a channel, and lasts until its last key.
fn hold_until(duration: f32, channels: &mut Vec<KeyedChannel>, tree: &GlbTree) {
    if channels.is_empty() {
        let (path, width) = PATHS[Component::Translation as usize];
        let values = tree.nodes[0].rest.translation.as_vec3().to_array().into();
        channels.push(KeyedChannel {
            node: 0,
            path,
            width,
            is_stepped: false,
            times: vec![0.0],
            values,
        });
    }
    if channels.iter().all(|channel| channel.times.last() < Some(&duration)) {
        let channel = &mut channels[0];
        channel.times.push(duration);
        channel.values.extend_from_within(channel.values.len() - channel.width..);
    }
}

fn animation_json(channels: &[KeyedChannel], glb: &mut GlbWriter) -> Value {
    let (mut targets, mut samplers) = (Vec::new(), Vec::new());
    for KeyedChannel { node, path, is_stepped, times, values, .. } in channels {
        let input = glb.floats::<1>(times.as_chunks().0, AccessorUse::Times);
        let output = match *path {
            "weights" => glb.floats::<1>(values.as_chunks().0, AccessorUse::Other),
            "rotation" => glb.floats::<4>(values.as_chunks().0, AccessorUse::Other),
            _ => glb.floats::<3>(values.as_chunks().0, AccessorUse::Other),
        };
        targets
            .push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
        let mut sampler = json!({ "input": input, "output": output });
        if *is_stepped {
            sampler["interpolation"] = "STEP".into();
        }
        samplers.push(sampler);
    }
    Value::from_iter([("channels", targets), ("samplers", samplers)])
}
