//! Animations: each is a clip, and each of its channels a curve.

use std::ops::Range;

use foldhash::HashMap;
use glam::DVec4;

use super::accessor::GltfAccessor;
use super::document::GltfDocument;
use super::json::{JsonList, JsonObject, Parsed};
use super::nodes::{NodeTree, split_matrix};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, limits};
use crate::import::unmissed::is_marker;
use crate::model::{Channel, Curve, Handles, Interpolation, JointChoice, KeyKind, Model, RawClip};

/// In the order of a joint's stack.
const TRANSFORM_PATHS: [&str; 3] = ["translation", "rotation", "scale"];
/// A curve's numbers are wider than a mesh's, and take longer to bake.
const COST_PER_NUMBER: usize = 4;

/// The node that a channel drives and the property's name. Materials, lights and cameras give `None`.
fn target(channel: &JsonObject<'_>) -> Parsed<Option<(usize, String)>> {
    let target = channel.object("target")?;
    if let Some(extension) = target.extension("KHR_animation_pointer") {
        let pointer = extension.text("pointer").unwrap_or_default();
        let parts = pointer.strip_prefix("/nodes/").and_then(|rest| rest.split_once('/'));
        return Ok(parts.and_then(|(node, path)| Some((node.parse().ok()?, path.into()))));
    }
    Ok(target.whole("node")?.map(|node| (node, target.text("path").unwrap_or_default().into())))
}

/// Marks each placed node whose transform a channel drives.
pub(super) fn moving_nodes(document: &GltfDocument<'_>, tree: &NodeTree<'_>) -> Vec<bool> {
    let mut is_moving = vec![false; tree.placed.len()];
    for animation in document.root.list("animations").unwrap_or_default().iter().flatten() {
        for channel in animation.list("channels").unwrap_or_default().iter().flatten() {
            if let Ok(Some((node, path))) = target(&channel)
                && TRANSFORM_PATHS.contains(&&*path)
                && let Some(position) = tree.position(node)
            {
                is_moving[position] = true;
            }
        }
    }
    is_moving
}

pub(super) struct ClipReader<'r, 'd> {
    pub document: &'r GltfDocument<'d>,
    pub tree: &'r NodeTree<'d>,
    pub choice: &'r JointChoice,
    /// The joint of each of the file's nodes.
    pub joint_of: &'r [Option<usize>],
    /// The model's morph weights of each node that has any.
    pub morph_weights: &'r HashMap<usize, Range<usize>>,
    pub model: &'r mut Model,
}

impl<'d> ClipReader<'_, 'd> {
    pub(super) fn read(mut self, stem: &str) -> Parsed<()> {
        let document = self.document;
        let animations = document.root.list("animations");
        let animations = document.or_warn(Code::BrokenChannel, "every clip", animations);
        let animations = animations.unwrap_or_default();
        document.root.check(limits::CLIPS, animations.len())?;
        for animation in animations.iter() {
            let clip = animation.and_then(|animation| self.clip(&animation, stem));
            self.model.clips.extend(document.or_warn(Code::BrokenChannel, "a clip", clip));
        }
        Ok(())
    }

    fn clip(&mut self, animation: &JsonObject<'d>, stem: &str) -> Parsed<RawClip> {
        let (name, samplers) = (animation.name()?, animation.list("samplers")?);
        let first_channel = self.model.channels.len();
        let mut end = 0.0_f64;
        for channel in animation.list("channels")?.iter() {
            let read = channel.and_then(|channel| self.channel(&channel, &samplers));
            let last_time = self.document.or_warn(Code::BrokenChannel, "a channel", read);
            end = end.max(last_time.unwrap_or(0.0));
        }
        Ok(RawClip {
            name: if name.is_empty() { stem.into() } else { name.into() },
            end,
            channels: (first_channel..self.model.channels.len()).collect(),
            is_kept_if_still: true,
            place: self.document.place(animation),
            ..RawClip::default()
        })
    }

    /// Adds a channel's curves, and gives the time of its last key. That counts even if it drives
    /// nothing, so that no option changes a clip's length.
    fn channel(&mut self, channel: &JsonObject<'d>, samplers: &JsonList<'d>) -> Parsed<f64> {
        let document = self.document;
        let sampler = document.item(samplers, channel.required("sampler")?)?;
        let times = key_times(document, &sampler)?;
        let last_time = times[times.len() - 1];
        let Some((node, path)) = target(channel)? else { return Ok(last_time) };
        let Some(&joint) = self.joint_of.get(node) else {
            return Err(
                channel.fault(format!("it drives the node {node}, which the file does not have"))
            );
        };
        let element = TRANSFORM_PATHS.iter().position(|&known| known == path);
        let mut curves = Vec::new();
        if path == "weights" {
            if let Some(weights) = self.morph_weights.get(&node) {
                document.spend(
                    times.len().saturating_mul(weights.len() * COST_PER_NUMBER),
                    &sampler.pointer,
                )?;
                let all = curve(document, &sampler, times, KeyKind::Numbers, weights.len())?;
                for (column, weight) in weights.clone().enumerate() {
                    let stack = self.model.surfaces.morph_weights[weight].stack;
                    curves.push((stack, 0, all.column(column)));
                }
            }
        } else if let Some((joint, element)) = joint.zip(element) {
            let (kind, width) =
                if path == "rotation" { (KeyKind::Rotation, 4) } else { (KeyKind::Numbers, 3) };
            let stack = self.model.joints[joint].stack;
            curves.push((stack, element, curve(document, &sampler, times, kind, width)?));
            split_matrix(&mut self.model.stacks[stack]);
        } else if element.is_none() {
            let message = format!("it drives {}, which a blob cannot hold", quoted(&path));
            document.warn(Code::LostMotion, &channel.pointer, message);
        } else if self.tree.position(node).is_some_and(|it| self.choice.chosen.contains(&it))
            && self.is_visibly_moved(node, &sampler)
        {
            let message =
                "a node moves, but is no part of the skeleton; the all-nodes option keeps it";
            document.warn(Code::MotionOutsideSkeleton, &self.tree.nodes[node].pointer, message);
        }
        let place = document.place(channel);
        self.model.channels.extend(
            curves
                .into_iter()
                .map(|(stack, element, curve)| Channel::plain(stack, element, curve, place)),
        );
        Ok(last_time)
    }

    /// Exporters key every node, also with one value throughout. A skinned mesh ignores its node.
    fn is_visibly_moved(&self, node: usize, sampler: &JsonObject<'_>) -> bool {
        let changes = || -> Parsed<bool> {
            let output = GltfAccessor::new(self.document, sampler.required("output")?, &[3, 4])?;
            let numbers = output.floats()?;
            // A spline's key is the slope before it, its value, and the slope after it.
            let is_spline = sampler.text("interpolation").as_deref() == Some("CUBICSPLINE");
            let (skipped, step) = if is_spline { (1, 3) } else { (0, 1) };
            let mut keys = numbers.chunks(output.width).skip(skipped).step_by(step);
            let first = keys.next();
            Ok(keys.any(|key| Some(key) != first))
        };
        let node = &self.tree.nodes[node];
        let is_empty = !node.has("mesh") && !node.has("children");
        let is_unseen =
            is_empty && (node.has("camera") || node.name().is_ok_and(|name| is_marker(&name)));
        !node.has("skin") && !is_unseen && changes().unwrap_or(true)
    }
}

/// A time that is this many seconds before the last one was only rounded.
const TIME_ROUNDING: f32 = 1e-4;

/// Never empty and never descending.
fn key_times(document: &GltfDocument<'_>, sampler: &JsonObject<'_>) -> Parsed<Vec<f64>> {
    let input = GltfAccessor::new(document, sampler.required("input")?, &[1])?;
    input.json.check(limits::CURVE_KEYS, input.count)?;
    if input.count == 0 || (input.count > 1 && !input.has_data()) {
        return Err(input.json.fault("it holds no times"));
    }
    let mut times = input.finite_floats()?;
    let mut latest = f32::NEG_INFINITY;
    for time in &mut times {
        if *time < latest - TIME_ROUNDING {
            return Err(input.json.fault("its times run backwards"));
        }
        latest = latest.max(*time);
        *time = latest;
    }
    Ok(times.into_iter().map(f64::from).collect())
}

fn curve(
    document: &GltfDocument<'_>,
    sampler: &JsonObject<'_>,
    times: Vec<f64>,
    kind: KeyKind,
    width: usize,
) -> Parsed<Curve> {
    let (interpolation, values_per_key) = match sampler.text("interpolation").as_deref() {
        None | Some("LINEAR") => (Interpolation::Linear, 1),
        Some("STEP") => (Interpolation::Step, 1),
        Some("CUBICSPLINE") => (Interpolation::Bezier, 3),
        Some(other) => {
            let message = format!("the interpolation {} is played as linear", quoted(other));
            document.warn(Code::PlayedAsLinear, &sampler.pointer, message);
            (Interpolation::Linear, 1)
        }
    };
    let output = GltfAccessor::new(document, sampler.required("output")?, &[1, width])?;
    let needed = times.len().saturating_mul(width * values_per_key);
    if output.count.saturating_mul(output.width) < needed {
        return Err(sampler.fault(format!("it has too few values for its {} times", times.len())));
    }
    let written = output.finite_floats()?;
    document.spend(needed * (COST_PER_NUMBER - 1), &sampler.pointer)?;
    let keys = written[..needed].chunks(width * values_per_key);
    // A spline's key is the slope before it, its value, and the slope after it.
    let value_start = values_per_key / 2 * width;
    let mut values = Vec::with_capacity(times.len() * width);
    for key in keys {
        values.extend(key[value_start..][..width].iter().map(|&number| f64::from(number)));
    }
    if kind == KeyKind::Rotation {
        for key in values.as_chunks_mut().0 {
            *key = DVec4::from(*key).normalize_or(DVec4::W).to_array();
        }
    }
    let interpolations = vec![interpolation; times.len()];
    let mut curve = Curve { kind, times, width, values, interpolations, handles: Vec::new() };
    if interpolation == Interpolation::Bezier {
        curve.handles = handles(&curve, &written);
    }
    Ok(curve)
}

/// A Hermite segment is the Bézier segment whose handles follow the slopes for a third of its time.
fn handles(curve: &Curve, written: &[f32]) -> Vec<Handles> {
    let width = curve.width;
    let mut handles = Vec::with_capacity(curve.values.len());
    for key in 0..curve.times.len() {
        let next = (key + 1).min(curve.times.len() - 1);
        let third = (curve.times[next] - curve.times[key]) / 3.0;
        for value in 0..width {
            let slope_out = f64::from(written[(3 * key + 2) * width + value]);
            let slope_in = f64::from(written[3 * next * width + value]);
            let (from, to) = (curve.key(key)[value], curve.key(next)[value]);
            let values = [from + slope_out * third, to - slope_in * third];
            handles.push(Handles { times: [1.0 / 3.0, 2.0 / 3.0], values });
        }
    }
    handles
}
