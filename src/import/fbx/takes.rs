//! Takes as clips.
//!
//! ufbx bakes a take's layers, pivots and Euler curves into straight keys of translation, rotation
//! and scale. It does not bake what a curve does beyond its keys. So a node or a blend shape whose
//! curves repeat is sampled over the whole take instead.

use std::ops::Range;

use foldhash::HashSet;
use ufbx::{AnimStack, BakedAnim, ExtrapolationMode};

use super::blend_shapes::{BlendWeights, ShapeChannel};
use super::load::allocator;
use super::nodes::{FbxTree, curves};
use super::numbers::{fits_f32, short_name, xyz, xyzw};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Place, Warnings, limits};
use crate::import::request::ReadRequest;
use crate::import::unmissed::is_marker;
use crate::model::{Channel, Curve, Interpolation, KeyKind, Model, RawClip, differ};

/// Keys can lie between frames, and Euler angles do not turn the short way between them.
const SAMPLES_PER_FRAME: f64 = 4.0;
/// A declared frame rate is brought into this range.
const FRAME_RATES: Range<f64> = 24.0..120.0;
/// How many baked keys each key of the file allows, on top of the limit.
const KEYS_PER_FILE_KEY: usize = 32;
/// A blend channel's value, in percent.
const CHANNEL_VALUE: &str = "DeformPercent";

pub(super) fn read(
    tree: &FbxTree<'_>,
    blend_weights: &BlendWeights<'_>,
    request: &ReadRequest<'_>,
    model: &mut Model,
    warnings: &mut Warnings,
) {
    let scene = tree.scene;
    let file_keys: usize = scene.anim_curves.iter().map(|curve| curve.keyframes.len()).sum();
    let declared_rate = scene.settings.frames_per_second;
    let frame_rate =
        if declared_rate >= FRAME_RATES.start { declared_rate } else { FRAME_RATES.start };
    let mut baker = TakeBaker {
        tree,
        blend_weights,
        sample_rate: SAMPLES_PER_FRAME * frame_rate.min(FRAME_RATES.end),
        keys_left: file_keys
            .saturating_mul(KEYS_PER_FILE_KEY)
            .saturating_add(limits::FBX_KEYS.most),
        place: None,
        model,
        warnings,
    };
    for take in &scene.anim_stacks {
        let name = if take.element.name.is_empty() { request.stem } else { &take.element.name };
        baker.place = request.places.add(format!("the take {}", quoted(name)));
        let first_channel = baker.model.channels.len();
        match baker.add_channels(take) {
            Ok(None) => {}
            Ok(Some(times)) => baker.model.clips.push(RawClip {
                name: short_name(name).to_string(),
                start: times.start,
                end: times.end,
                channels: (first_channel..baker.model.channels.len()).collect(),
                is_kept_if_still: true,
                place: baker.place,
                ..RawClip::default()
            }),
            Err(fault) => {
                baker.model.channels.truncate(first_channel);
                let message = || format!("the take was left out: {}", fault.message);
                baker.warnings.add(Code::BrokenChannel, baker.place, message);
            }
        }
    }
}

fn properties(take: &AnimStack) -> impl Iterator<Item = &ufbx::AnimProp> {
    take.layers.iter().flat_map(|layer| &layer.anim_props)
}

/// The range that a take declares, else that of its keys. `None` without keys.
fn time_range(take: &AnimStack) -> Option<Range<f64>> {
    let spans = properties(take).flat_map(curves).map(|curve| curve.min_time..curve.max_time);
    let keyed = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
    Some(if take.time_begin < take.time_end { take.time_begin..take.time_end } else { keyed })
}

fn is_flat(curve: &ufbx::AnimCurve) -> bool {
    !differ(curve.min_value, curve.max_value)
}

/// Whether a curve does more than hold its ends, within a range of times.
fn is_extrapolated(curve: &ufbx::AnimCurve, times: &Range<f64>) -> bool {
    let goes_on = |side: &ufbx::Extrapolation| side.mode != ExtrapolationMode::Constant;
    let before = goes_on(&curve.pre_extrapolation) && times.start < curve.min_time;
    let after = goes_on(&curve.post_extrapolation) && curve.max_time < times.end;
    (before || after) && !is_flat(curve)
}

struct TakeBaker<'r, 's> {
    tree: &'r FbxTree<'s>,
    blend_weights: &'r BlendWeights<'s>,
    /// Per second.
    sample_rate: f64,
    /// For all takes together.
    keys_left: usize,
    /// Of the take that is being read.
    place: Place,
    model: &'r mut Model,
    warnings: &'r mut Warnings,
}

impl TakeBaker<'_, '_> {
    fn spend(&mut self, keys: usize) -> Result<(), Finding> {
        let left = self.keys_left.checked_sub(keys);
        self.keys_left = left.ok_or_else(|| limits::FBX_KEYS.exceeded(None))?;
        Ok(())
    }

    /// Returns the take's range of times, unless it has no keys.
    fn add_channels(&mut self, take: &AnimStack) -> Result<Option<Range<f64>>, Finding> {
        limits::FBX_LAYERS.check(take.layers.len(), None)?;
        self.spend(take.layers.iter().map(|layer| layer.anim_props.len()).sum())?;
        let Some(times) = time_range(take) else { return Ok(None) };
        if !(times.start..).contains(&times.end) {
            return Err(Finding::new(Code::BadFbx, None, "its keys run backwards"));
        }
        limits::CLIPS.check(self.model.clips.len() + 1, None)?;
        self.spend(self.tree.nodes.len() + self.blend_weights.channels.len())?;
        let baked = self.bake(take)?;

        let mut repeating = HashSet::default();
        for property in properties(take) {
            if curves(property).any(|curve| is_extrapolated(curve, &times)) {
                repeating.insert(property.element.element_id);
            }
            if &*property.prop_name == "Visibility" && !curves(property).all(is_flat) {
                self.warnings.add(Code::LostMotion, self.place, || {
                    let name = quoted(&property.element.name);
                    format!("the visibility of {name} has keys, which a blob cannot hold")
                });
            }
        }
        for node in &baked.nodes {
            self.add_node(take, node, repeating.contains(&node.element_id).then_some(&times))?;
        }
        for channel in &self.blend_weights.channels {
            let keys = if repeating.contains(&channel.source.element.element_id) {
                let value = |time| ufbx::evaluate_blend_weight(&take.anim, channel.source, time);
                self.sample_times(&times)?.into_iter().map(|time| (time, value(time))).collect()
            } else {
                baked_values(&baked, channel.source)
            };
            self.add_shapes(channel, &keys)?;
        }
        Ok(Some(times))
    }

    /// An estimate refuses most takes that are too long before any work. ufbx's limit on memory
    /// stops the others.
    fn bake(&mut self, take: &AnimStack) -> Result<ufbx::BakedAnimRoot, Finding> {
        /// A baked key, and its share of the lists of times.
        const BYTES_PER_KEY: usize = 64;
        const LEAST_BYTES: usize = 1 << 20;

        let samples = |curve: &ufbx::AnimCurve| {
            let seconds = if is_flat(curve) { 0.0 } else { curve.max_time - curve.min_time };
            curve.keyframes.len().max((seconds * self.sample_rate) as usize)
        };
        let per_property = properties(take).filter_map(|it| curves(it).map(samples).max());
        let estimate = per_property.fold(0, usize::saturating_add);
        let memory = self.keys_left.saturating_mul(BYTES_PER_KEY).max(LEAST_BYTES);
        self.spend(estimate)?;
        let options = ufbx::BakeOpts {
            temp_allocator: allocator(memory),
            result_allocator: allocator(memory),
            resample_rate: self.sample_rate,
            // By default, keys on every frame are taken to need no samples between them.
            minimum_sample_rate: f64::from(u32::MAX),
            max_keyframe_segments: limits::CURVE_KEYS.most,
            step_handling: ufbx::BakeStepHandling::IdenticalTime,
            ..Default::default()
        };
        let baked = ufbx::bake_anim(self.tree.scene, &take.anim, options).map_err(|_| {
            self.keys_left = 0;
            limits::FBX_KEYS.exceeded(None)
        })?;
        let of_nodes = (baked.nodes.iter())
            .map(|it| it.translation_keys.len() + it.rotation_keys.len() + it.scale_keys.len());
        let of_others = baked.elements.iter().flat_map(|it| &it.props).map(|it| it.keys.len());
        let unforeseen = of_nodes.chain(of_others).sum::<usize>().saturating_sub(estimate);
        self.spend(unforeseen).inspect_err(|_| self.keys_left = 0)?;
        Ok(baked)
    }

    fn sample_times(&mut self, times: &Range<f64>) -> Result<Vec<f64>, Finding> {
        let count = ((times.end - times.start) * self.sample_rate).ceil() as usize;
        limits::CURVE_KEYS.check(count, None)?;
        self.spend(3 * count)?;
        let time = |sample| times.start + sample as f64 / self.sample_rate;
        Ok((0..count).map(time).filter(|&time| time < times.end).chain([times.end]).collect())
    }

    /// `sampled` is the range over which the node is sampled, if its baked keys will not do.
    fn add_node(
        &mut self,
        take: &AnimStack,
        baked: &ufbx::BakedNode,
        sampled: Option<&Range<f64>>,
    ) -> Result<(), Finding> {
        let source = &self.tree.scene.nodes[baked.typed_id as usize];
        let Some(position) = self.tree.position(source) else { return Ok(()) };
        let node = &self.tree.nodes[position];
        let Some(stack) = node.joint else {
            let is_still =
                baked.constant_translation && baked.constant_rotation && baked.constant_scale;
            let is_equipment = source.camera.is_some()
                || source.light.is_some()
                || (source.mesh.is_none() && source.children.is_empty() && is_marker(&node.name));
            if !is_still && !is_equipment && !self.tree.is_partial {
                self.warnings.add(Code::MotionOutsideSkeleton, node.place, || {
                    "the node moves, but is no part of the skeleton; the all-nodes option keeps it".into()
                });
            }
            return Ok(());
        };
        let parts = if let Some(times) = sampled {
            let transform = |time| (time, ufbx::evaluate_transform(&take.anim, source, time));
            let keys: Vec<_> = self.sample_times(times)?.into_iter().map(transform).collect();
            [
                straight(keys.iter().map(|(time, key)| (*time, xyz(key.translation)))),
                straight(keys.iter().map(|(time, key)| (*time, xyzw(key.rotation)))),
                straight(keys.iter().map(|(time, key)| (*time, xyz(key.scale)))),
            ]
        } else {
            [
                straight(baked.translation_keys.iter().map(|key| (key.time, xyz(key.value)))),
                straight(baked.rotation_keys.iter().map(|key| (key.time, xyzw(key.value)))),
                straight(baked.scale_keys.iter().map(|key| (key.time, xyz(key.value)))),
            ]
        };
        let first_element = self.model.stacks[stack].len() - parts.len();
        for (element, curve) in (first_element..).zip(parts) {
            self.push(stack, element, curve, &node.owner.element)?;
        }
        Ok(())
    }

    /// Takes the times and values of a channel. A key is added wherever the value passes a shape.
    fn add_shapes(
        &mut self,
        channel: &ShapeChannel<'_>,
        keys: &[(f64, f64)],
    ) -> Result<(), Finding> {
        let shape_count = channel.source.keyframes.len();
        self.spend(keys.len().saturating_mul(shape_count))?;
        let mut all: Vec<_> = keys.first().copied().into_iter().collect();
        for (&(start, from), &(end, to)) in keys.iter().zip(keys.iter().skip(1)) {
            let first_added = all.len();
            for bend in channel.bends().filter(|&bend| from.min(to) < bend && bend < from.max(to)) {
                self.spend(shape_count)?;
                all.push(((start + (end - start) * (bend - from) / (to - from)).min(end), bend));
            }
            if to < from {
                all[first_added..].reverse();
            }
            all.push((end, to));
        }
        for shape in 0..shape_count {
            let curve = straight(all.iter().map(|&(time, it)| (time, [channel.weight(shape, it)])));
            let stack = self.model.surfaces.morph_weights[channel.first_weight + shape].stack;
            self.push(stack, 0, curve, &channel.source.element)?;
        }
        Ok(())
    }

    fn push(
        &mut self,
        stack: usize,
        element: usize,
        curve: Curve,
        owner: &ufbx::Element,
    ) -> Result<(), Finding> {
        limits::CURVE_KEYS.check(curve.times.len(), None)?;
        if !curve.times.is_sorted() || !curve.values.iter().copied().all(fits_f32) {
            self.warnings.add(Code::BrokenChannel, self.place, || {
                format!("a curve of {} was left out: a key is not finite", quoted(&owner.name))
            });
        } else if !curve.times.is_empty() {
            self.model.channels.push(Channel::plain(stack, element, curve, self.place));
        }
        Ok(())
    }
}

/// The times and values of a channel. In FBX 6, a property of the mesh drives it.
fn baked_values(baked: &BakedAnim, channel: &ufbx::BlendChannel) -> Vec<(f64, f64)> {
    let keys_of = |element: &ufbx::Element, name: &str| {
        let found = baked.elements.binary_search_by_key(&element.element_id, |it| it.element_id);
        let property = baked.elements[found.ok()?].props.iter().find(|it| *it.name == *name)?;
        Some(property.keys.iter().map(|key| (key.time, key.value.x / 100.0)).collect())
    };
    let driven = || {
        let mut inputs = channel.element.connections_dst.iter();
        let input = inputs.find(|it| *it.dst_prop == *CHANNEL_VALUE && !it.src_prop.is_empty())?;
        keys_of(&input.src, &input.src_prop)
    };
    keys_of(&channel.element, CHANNEL_VALUE).or_else(driven).unwrap_or_default()
}

/// A curve that runs straight from key to key. Four values are a rotation.
fn straight<const WIDTH: usize>(keys: impl Iterator<Item = (f64, [f64; WIDTH])>) -> Curve {
    let (mut times, mut values): (Vec<_>, Vec<_>) = keys.unzip();
    if values.iter().all(|key| *key == values[0]) {
        times.truncate(1);
        values.truncate(1);
    }
    Curve {
        kind: if WIDTH == 4 { KeyKind::Rotation } else { KeyKind::Numbers },
        interpolations: vec![Interpolation::Linear; times.len()],
        times,
        width: WIDTH,
        values: values.into_flattened(),
        handles: Vec::new(),
    }
}
