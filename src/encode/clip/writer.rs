//! Lays finished segments out as the clips section.

use super::bound::WorldError;
use crate::diagnostic::{Finding, limits};
use crate::encode::writer::{BlobWriter, append, plain};
use crate::format::clips_v2::{ClipRecordV2, ClipsSectionV2, Placement, READ_AHEAD, SegmentRecord};
use crate::format::records::{ClipFacts, Span};
use crate::format::tracks::{ExactKey, TrackRecord, TrackTarget};
use crate::model::RawClip;
use crate::runtime::clip::v2::segment::Segment;

#[derive(Default)]
pub(crate) struct BakedClip {
    pub segments: Vec<SegmentData>,
    pub error: WorldError,
    /// In the rig's units.
    pub bound: WorldError,
}

impl BakedClip {
    /// A clip that moves no joint.
    pub(crate) fn at_rest(duration: f32) -> Self {
        let segment = SegmentData { times: vec![0.0, duration], ..SegmentData::default() };
        Self { segments: vec![segment], ..Self::default() }
    }
}

/// One segment, before it has a place in the section.
#[derive(Default)]
pub(crate) struct SegmentData {
    pub times: Vec<f32>,
    pub constant_placements: Vec<Placement>,
    pub constant_values: Vec<f32>,
    pub groups: Vec<u8>,
    pub rotation_groups: usize,
    pub scalar_groups: usize,
    pub exact: Vec<(TrackTarget, Vec<ExactKey>)>,
}

impl SegmentData {
    /// Arrays that hold only this segment, so that it can be played.
    pub(crate) fn alone(&self) -> SegmentArrays {
        let mut arrays = SegmentArrays::default();
        arrays.add(self);
        arrays.data.extend([0; READ_AHEAD]);
        arrays
    }
}

#[derive(Default)]
pub(crate) struct SegmentArrays {
    segments: Vec<SegmentRecord>,
    times: Vec<f32>,
    data: Vec<u8>,
    exact_tracks: Vec<TrackRecord>,
    exact_keys: Vec<ExactKey>,
}

impl SegmentArrays {
    fn add(&mut self, segment: &SegmentData) {
        // Neighbouring segments mostly have the same constants, and then share them.
        let constants = [
            bytemuck::cast_slice(&segment.constant_placements),
            bytemuck::cast_slice::<_, u8>(&segment.constant_values),
        ]
        .concat();
        let constants = match self.segments.last().map(|last| last.constants) {
            Some(start) if self.data[start as usize..].starts_with(&constants) => start,
            _ => append(&mut self.data, constants).start,
        };

        let (start, end) = (segment.times[0], segment.times[segment.times.len() - 1]);
        let rate = (segment.times.len() - 1) as f32 / (end - start);
        let tracks = segment.exact.iter().map(|(target, keys)| TrackRecord {
            target: *target,
            keys: append(&mut self.exact_keys, keys.iter().copied()),
        });
        self.segments.push(SegmentRecord {
            start,
            frames_per_second: if rate.is_finite() { rate } else { 0.0 },
            times: append(&mut self.times, segment.times.iter().copied()),
            constants,
            constant_placements: segment.constant_placements.len() as u32,
            groups: append(&mut self.data, segment.groups.iter().copied()).start,
            rotation_groups: segment.rotation_groups as u32,
            scalar_groups: segment.scalar_groups as u32,
            exact_tracks: append(&mut self.exact_tracks, tracks),
        });
    }

    pub(crate) fn last_segment(&self) -> Segment<'_> {
        let record = &self.segments[self.segments.len() - 1];
        Segment {
            record,
            times: &self.times,
            data: &self.data,
            exact_tracks: &self.exact_tracks,
            exact_keys: &self.exact_keys,
        }
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.segments)
            + size_of_val(&*self.times)
            + self.data.len()
            + size_of_val(&*self.exact_tracks)
            + size_of_val(&*self.exact_keys)
    }
}

#[derive(Default)]
pub(crate) struct ClipsWriter {
    text: Vec<u8>,
    clips: Vec<ClipRecordV2>,
    arrays: SegmentArrays,
}

impl ClipsWriter {
    pub(crate) fn add(&mut self, clip: &RawClip, baked: &BakedClip) -> Result<(), Finding> {
        let BakedClip { segments, error, .. } = baked;
        let bytes_before = self.arrays.bytes();
        let start = self.arrays.segments.len() as u32;
        segments.iter().for_each(|segment| self.arrays.add(segment));
        limits::CLIP_BYTES.check(self.arrays.bytes(), clip.place)?;
        self.clips.push(ClipRecordV2 {
            facts: ClipFacts {
                name: append(&mut self.text, clip.name.bytes()),
                start: clip.start as f32,
                duration: (clip.end - clip.start) as f32,
                position_error: (error.position as f32).min(f32::MAX),
                angle_error_degrees: (error.angle.to_degrees() as f32).min(f32::MAX),
            },
            segments: Span { start, end: self.arrays.segments.len() as u32 },
            bytes: (size_of::<ClipRecordV2>() + clip.name.len() + self.arrays.bytes()
                - bytes_before) as u32,
        });
        Ok(())
    }

    pub(crate) fn write(mut self, writer: &mut BlobWriter) -> Result<(), Finding> {
        if self.clips.is_empty() {
            return Ok(());
        }
        if !self.arrays.data.is_empty() {
            self.arrays.data.extend([0; READ_AHEAD]);
        }
        writer.add(&ClipsSectionV2 {
            text: &self.text,
            clips: plain(&self.clips),
            segments: plain(&self.arrays.segments),
            times: plain(&self.arrays.times),
            data: &self.arrays.data,
            exact_tracks: plain(&self.arrays.exact_tracks),
            exact_keys: plain(&self.arrays.exact_keys),
        })
    }
}
