//! Lays finished tracks out as the clips section.

use std::collections::BTreeMap;

use super::Animated;
use super::budget::Budget;
use super::track::{Encoding, Track};
use crate::diagnostic::Finding;
use crate::encode::writer::{BlobWriter, TextPool, append, plain};
use crate::format::clips_v1::{
    ClipRecordV1, ClipsSectionV1, Constant, ExactKey, RotationTrack, TrackRecord, TrackTarget,
    VectorKey, VectorTrack,
};
use crate::format::records::{ClipFacts, Span};
use crate::model::RawClip;

#[derive(Default)]
pub(crate) struct ClipsWriter<'c> {
    text: TextPool<'c>,
    clips: Vec<ClipRecordV1>,
    times: Vec<f32>,
    constants: Vec<Constant>,
    rotation_tracks: Vec<RotationTrack>,
    rotation_frames: Vec<u16>,
    rotation_keys: Vec<[i16; 4]>,
    vector_tracks: Vec<VectorTrack>,
    vector_keys: Vec<VectorKey>,
    exact_tracks: Vec<TrackRecord>,
    exact_keys: Vec<ExactKey>,
    /// The current clip's lists of rotation frames: where each lies, and how many tracks share it.
    frame_lists: BTreeMap<Vec<u16>, (Span, usize)>,
}

impl<'c> ClipsWriter<'c> {
    pub(crate) fn add(
        &mut self,
        clip: &'c RawClip,
        joints: &[Option<Box<Animated<'_>>>],
        error: Budget,
    ) {
        let animated = (0..=u16::MAX)
            .zip(joints)
            .filter_map(|(joint, animated)| Some((joint, animated.as_deref()?)));
        let tracks = animated.flat_map(|(joint, a)| {
            (0..)
                .zip(&a.tracks)
                .map(move |(component, track)| (TrackTarget { joint, component }, track))
        });

        let packed = tracks.clone().filter(|(_, track)| track.encoding != Encoding::Exact);
        let mut frames: Vec<f32> =
            packed.flat_map(|(_, track)| track.keys.iter().map(|key| key.0)).collect();
        frames.sort_unstable_by_key(|time| time.to_bits());
        frames.dedup();
        // Frames are counted in 15 bits. A clip with more is stored without them.
        if frames.len() > 1 << 15 {
            frames.clear();
        }

        let before = self.lengths();
        tracks.for_each(|(target, track)| self.add_track(target, track, &frames));
        let after = self.lengths();
        let [constants, rotation_tracks, vector_tracks, exact_tracks] =
            std::array::from_fn(|list| Span { start: before[list], end: after[list] });
        let common =
            std::mem::take(&mut self.frame_lists).into_values().max_by_key(|&(_, tracks)| tracks);
        self.clips.push(ClipRecordV1 {
            facts: ClipFacts {
                name: self.text.add(&clip.name),
                start: clip.start as f32,
                duration: (clip.end - clip.start) as f32,
                position_error: (error.position as f32).min(f32::MAX),
                angle_error_degrees: (error.angle.to_degrees() as f32).min(f32::MAX),
            },
            times: append(&mut self.times, frames),
            common_frames: common.unwrap_or_default().0,
            constants,
            rotation_tracks,
            vector_tracks,
            exact_tracks,
        });
    }

    fn lengths(&self) -> [u32; 4] {
        [
            self.constants.len(),
            self.rotation_tracks.len(),
            self.vector_tracks.len(),
            self.exact_tracks.len(),
        ]
        .map(|len| len as u32)
    }

    fn add_track(&mut self, target: TrackTarget, track: &Track, frames: &[f32]) {
        let frame_of = |time: f32| frames.partition_point(|&frame| frame < time) as u16;
        let quantised = track
            .keys
            .iter()
            .map(|&(time, value)| (frame_of(time), track.encoding.quantise(value)));
        match (&track.keys[..], if frames.is_empty() { Encoding::Exact } else { track.encoding }) {
            ([], _) => {}
            ([(_, value)], _) => {
                self.constants.push(Constant { target, value: value.as_vec4().into() })
            }
            (keys, Encoding::Exact) => {
                let keys = keys
                    .iter()
                    .map(|&(time, value)| ExactKey { time, value: value.as_vec4().into() });
                self.exact_tracks
                    .push(TrackRecord { target, keys: append(&mut self.exact_keys, keys) });
            }
            (_, Encoding::Rotation) => {
                let (list, values): (Vec<_>, Vec<_>) =
                    quantised.map(|(frame, value)| (frame, value.map(|n| n as i16))).unzip();
                let new_list =
                    |list: &Vec<u16>| (append(&mut self.rotation_frames, list.iter().copied()), 0);
                let (span, tracks) = self.frame_lists.entry(list).or_insert_with_key(new_list);
                *tracks += 1;
                let track = TrackRecord { target, keys: append(&mut self.rotation_keys, values) };
                self.rotation_tracks.push(RotationTrack { track, first_frame: span.start });
            }
            (_, Encoding::Vector { min, step }) => {
                let keys = quantised.map(|(frame, [x, y, z, _])| VectorKey {
                    frame,
                    quantised: [x, y, z].map(|n| n as u16),
                });
                let track = TrackRecord { target, keys: append(&mut self.vector_keys, keys) };
                self.vector_tracks.push(VectorTrack { track, min: min.into(), step: step.into() });
            }
        }
    }

    pub(crate) fn write(&self, writer: &mut BlobWriter) -> Result<(), Finding> {
        if self.clips.is_empty() {
            return Ok(());
        }
        let section = ClipsSectionV1 {
            text: &self.text.bytes,
            clips: plain(&self.clips),
            times: plain(&self.times),
            constants: plain(&self.constants),
            rotation_tracks: plain(&self.rotation_tracks),
            rotation_frames: plain(&self.rotation_frames),
            rotation_keys: plain(&self.rotation_keys),
            vector_tracks: plain(&self.vector_tracks),
            vector_keys: plain(&self.vector_keys),
            exact_tracks: plain(&self.exact_tracks),
            exact_keys: plain(&self.exact_keys),
        };
        writer.add(&section)
    }
}
