//! Blend shapes as morph targets.
//!
//! A channel has one value, and one shape or several. Each shape is whole at a value of its own, and
//! fades to its neighbours. A blob has no such chain, so each shape gets its own morph weight, and
//! the channel's value is spelled out into those weights.

use foldhash::HashMap;

use super::numbers::{fits_f32, short_name, xyz};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Place, Warnings, limits};
use crate::model::{Element, ElementKind, Model, PointOffsets, RawMorphWeight};

/// A channel that a kept mesh has.
pub(super) struct ShapeChannel<'s> {
    pub source: &'s ufbx::BlendChannel,
    /// Its shapes have the morph weights from this one on.
    pub first_weight: usize,
    /// The values at which a shape is whole, with that shape's number. At 0 there is none. Ascending.
    stops: Vec<(f64, Option<usize>)>,
}

impl<'s> ShapeChannel<'s> {
    fn new(source: &'s ufbx::BlendChannel, first_weight: usize) -> Self {
        let shapes = source.keyframes.iter().enumerate();
        let mut stops = vec![(0.0, None)];
        stops.extend(shapes.map(|(shape, key)| (key.target_weight + 0.0, Some(shape))));
        stops.retain(|stop| stop.0.is_finite());
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        stops.dedup_by_key(|stop| stop.0);
        Self { source, first_weight, stops }
    }

    /// The weight of one shape. Beyond the outermost stops, the last fade goes on.
    pub(super) fn weight(&self, shape: usize, value: f64) -> f64 {
        if self.stops.len() < 2 {
            return 0.0;
        }
        let next =
            self.stops.partition_point(|stop| stop.0 <= value).clamp(1, self.stops.len() - 1);
        let ((from, fading), (to, rising)) = (self.stops[next - 1], self.stops[next]);
        let progress = (value - from) / (to - from);
        match Some(shape) {
            own if own == rising => progress,
            own if own == fading => 1.0 - progress,
            _ => 0.0,
        }
    }

    /// The values at which the weights change their slopes.
    pub(super) fn bends(&self) -> impl DoubleEndedIterator<Item = f64> {
        self.stops.get(1..self.stops.len() - 1).unwrap_or_default().iter().map(|stop| stop.0)
    }
}

#[derive(Default)]
pub(super) struct BlendWeights<'s> {
    pub channels: Vec<ShapeChannel<'s>>,
    /// Positions in that list, by ufbx's number of a channel.
    positions: HashMap<u32, usize>,
    offsets_spent: usize,
}

impl<'s> BlendWeights<'s> {
    /// A mesh's targets. Their weights are added to the model.
    pub(super) fn targets(
        &mut self,
        mesh: &'s ufbx::Mesh,
        place: Place,
        model: &mut Model,
        warnings: &mut Warnings,
    ) -> Vec<PointOffsets> {
        let mut targets = Vec::new();
        for channel in mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels) {
            let name = quoted(&channel.element.name);
            match self.channel_targets(channel, mesh.vertices.len(), model) {
                Ok(own) if own.len() > 1 => {
                    warnings.add(Code::BadMorph, place, || {
                        format!("each in-between shape of {name} became a morph target of its own: clips drive them all, but setting one weight does not")
                    });
                    targets.extend(own);
                }
                Ok(own) => targets.extend(own),
                Err(fault) => {
                    warnings.add(Code::BadMorph, place, || {
                        format!("the blend shape {name} was left out: {}", fault.message)
                    });
                    if fault.code == Code::Limit {
                        break;
                    }
                }
            }
        }
        targets
    }

    fn channel_targets(
        &mut self,
        channel: &'s ufbx::BlendChannel,
        point_count: usize,
        model: &mut Model,
    ) -> Result<Vec<PointOffsets>, Finding> {
        let mut shapes = Vec::new();
        for key in &channel.keyframes {
            self.offsets_spent += point_count.max(key.shape.num_offsets).max(1);
            limits::MORPH_OFFSETS.check(self.offsets_spent, None)?;
            shapes.push(offsets(&key.shape, point_count)?);
        }
        let id = channel.element.typed_id;
        if !self.positions.contains_key(&id) {
            let first_weight = model.surfaces.morph_weights.len();
            limits::MORPH_WEIGHTS.check(first_weight + shapes.len(), None)?;
            let added = ShapeChannel::new(channel, first_weight);
            add_weights(&added, model);
            self.positions.insert(id, self.channels.len());
            self.channels.push(added);
        }
        let weights = self.channels[self.positions[&id]].first_weight..;
        Ok(weights
            .zip(shapes)
            .map(|(weight, offsets)| PointOffsets { weight, offsets, normals: None })
            .collect())
    }
}

/// The last shape has the channel's name, and the others that name with their number.
fn add_weights(channel: &ShapeChannel<'_>, model: &mut Model) {
    let keys = &channel.source.keyframes;
    for (shape, key) in keys.iter().enumerate() {
        let names: [&str; 2] = [&channel.source.element.name, &key.shape.element.name];
        let mut name = short_name(names.into_iter().find(|it| !it.is_empty()).unwrap_or("shape"));
        if shape + 1 < keys.len() {
            name = short_name(&format!("{name}.{}", shape + 1));
        }
        let weight = channel.weight(shape, channel.source.weight);
        let default = if fits_f32(weight) { weight } else { 0.0 };
        let stack = model.stacks.len();
        model.surfaces.morph_weights.push(RawMorphWeight { name, default: default as f32, stack });
        model.stacks.push(vec![Element::new(ElementKind::Weight, &[default])]);
    }
}

/// Offsets of points that the mesh does not have are ignored, as by ufbx's own evaluator.
fn offsets(shape: &ufbx::BlendShape, point_count: usize) -> Result<Vec<[f32; 3]>, Finding> {
    let mut offsets = vec![[0.0_f32; 3]; point_count];
    let sparse = shape.offset_vertices.iter().zip(&shape.position_offsets);
    for (number, (&point, &offset)) in sparse.enumerate() {
        let Some(sums) = offsets.get_mut(point as usize) else { continue };
        let factor = shape.offset_weights.get(number).copied().unwrap_or(1.0);
        for (sum, part) in sums.iter_mut().zip(xyz(offset)) {
            *sum += (part * factor) as f32;
        }
    }
    if !offsets.as_flattened().iter().all(|part| part.is_finite()) {
        return Err(Finding::new(Code::NotFinite, None, "an offset is not finite"));
    }
    Ok(offsets)
}
