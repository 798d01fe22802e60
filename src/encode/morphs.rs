//! The morphs section.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::weight_track;
use super::writer::{BlobWriter, TextPool, append, plain};
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::format::morphs_v1::{MorphsSection, RunRecord, WeightRecord};
use crate::format::plain::Plain;
use crate::format::records::Span;
use crate::model::{Channel, Model, RawClip, RawMesh, RawMorphWeight, VertexOffsets};
use crate::options::Options;
use crate::runtime::retarget::names::{folded, has_letters};

/// Writes the section, unless the model has no morph weight. The meshes and clips are those that
/// were baked.
pub(crate) fn write(
    model: &Model,
    meshes: &[&RawMesh],
    clips: &[RawClip],
    options: &Options,
    warnings: &mut Warnings,
    writer: &mut BlobWriter,
) -> Result<(), Finding> {
    let weights = &model.surfaces.morph_weights;
    if weights.is_empty() {
        return Ok(());
    }
    let mut text = TextPool::default();
    let (records, by_key) = weight_records(weights, &mut text);
    let numbers = weights.iter().map(|weight| weight.default).collect();
    let mut runs = RunArrays { numbers, ..RunArrays::default() };

    let mut owners = Vec::new();
    let mut known = HashMap::default();
    for geometry in meshes.iter().map(|mesh| mesh.geometry) {
        if let Entry::Vacant(entry) = known.entry(geometry) {
            entry.insert(runs.add_targets(&model.surfaces.geometries[geometry].targets)?);
        }
        owners.push(known[&geometry]);
    }
    let weight_of_stack: HashMap<usize, usize> =
        weights.iter().enumerate().map(|(number, weight)| (weight.stack, number)).collect();
    for clip in clips {
        // Of two channels on one weight, the later wins.
        let channels = clip.channels.iter().map(|&channel| &model.channels[channel]);
        let driven =
            channels.filter_map(|it| Some((*weight_of_stack.get(&it.stack)?, it))).collect();
        owners.push(runs.add_tracks(&driven, clip, options.share_of_size(), warnings)?);
    }
    writer.add(&MorphsSection {
        mesh_count: Plain(meshes.len() as u32),
        text: &text.bytes,
        weights: plain(&records),
        by_key: plain(&by_key),
        owners: plain(&owners),
        runs: plain(&runs.records),
        vertices: plain(&runs.vertices),
        numbers: plain(&runs.numbers),
    })
}

/// A record for each weight, and their numbers in the order of their keys.
fn weight_records<'m>(
    weights: &'m [RawMorphWeight],
    text: &mut TextPool<'m>,
) -> (Vec<WeightRecord>, Vec<u32>) {
    let keys: Vec<u64> = weights.iter().map(|weight| key(&weight.name)).collect();
    let record = |(weight, &key): (&'m RawMorphWeight, &u64)| WeightRecord {
        key,
        name: text.add(&weight.name),
        rank: 0,
        namesakes: 0,
    };
    let mut records: Vec<_> = weights.iter().zip(&keys).map(record).collect();
    let mut by_key: Vec<u32> = (0..weights.len() as u32).collect();
    by_key.sort_by_key(|&weight| keys[weight as usize]);
    for namesakes in by_key.chunk_by(|&a, &b| keys[a as usize] == keys[b as usize]) {
        for (rank, &weight) in (0..).zip(namesakes) {
            records[weight as usize].rank = rank;
            records[weight as usize].namesakes = namesakes.len() as u32;
        }
    }
    (records, by_key)
}

/// Blobs of different releases bind by these, so what is hashed can never change.
fn key(name: &str) -> u64 {
    let text = if has_letters(name) { folded(name).collect() } else { name.to_owned() };
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

#[derive(Default)]
struct RunArrays {
    records: Vec<RunRecord>,
    vertices: Vec<u32>,
    numbers: Vec<f32>,
    /// How many values of curves have been computed.
    samples: usize,
}

impl RunArrays {
    fn add_targets(&mut self, targets: &[VertexOffsets]) -> Result<Span, Finding> {
        let start = self.records.len() as u32;
        for target in targets {
            let offsets = target.positions.iter().chain(&target.normals).flatten();
            self.records.push(RunRecord {
                weight: target.weight as u32,
                vertices: append(&mut self.vertices, target.vertices.iter().copied()),
                numbers: append(&mut self.numbers, offsets.copied()),
            });
            limits::MORPH_OFFSETS.check(self.vertices.len(), None)?;
        }
        Ok(Span { start, end: self.records.len() as u32 })
    }

    fn add_tracks(
        &mut self,
        driven: &BTreeMap<usize, &Channel>,
        clip: &RawClip,
        bound: f64,
        warnings: &mut Warnings,
    ) -> Result<Span, Finding> {
        let start = self.records.len() as u32;
        for (&weight, channel) in driven {
            let keys = weight_track::keys(channel, clip, bound, &mut self.samples)?;
            if !keys.as_flattened().iter().all(|number| number.is_finite()) {
                warnings.add(Code::BrokenChannel, channel.place, || {
                    "a morph weight's motion was left out: it overflows 32-bit numbers".into()
                });
                continue;
            }
            self.records.push(RunRecord {
                weight: weight as u32,
                vertices: Span::default(),
                numbers: append(&mut self.numbers, keys.into_iter().flatten()),
            });
        }
        Ok(Span { start, end: self.records.len() as u32 })
    }
}
