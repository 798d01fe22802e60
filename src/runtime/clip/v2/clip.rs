//! One clip's share of the section's arrays.

use super::group::FramePosition;
use super::segment::Segment;
use crate::format::clips_v2::{ArchivedClipsSectionV2, ClipRecordV2, SegmentRecord};
use crate::format::error::{LoadError, ensure};
use crate::format::records::table;

/// Up to this many segments are searched one by one. The processor predicts where that ends and
/// goes on, whereas it waits for every step of a binary search.
const MOST_WALKED_SEGMENTS: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct ClipV2<'a> {
    pub section: &'a ArchivedClipsSectionV2<'static>,
    pub record: &'a ClipRecordV2,
}

impl<'a> ClipV2<'a> {
    pub(crate) fn name(self) -> &'a str {
        self.record.facts.name.text(&self.section.text).unwrap_or_default()
    }

    /// Finds a time: the last segment that starts at or before it, and its place in there.
    #[inline(always)]
    pub(crate) fn seek(self, time: f32) -> Option<(&'a SegmentRecord, FramePosition<'a>)> {
        let records = self.records();
        let later = records.get(1..)?;
        let has_started = |record: &SegmentRecord| record.start <= time;
        let index = if records.len() <= MOST_WALKED_SEGMENTS {
            later.iter().take_while(|record| has_started(record)).count()
        } else {
            later.partition_point(has_started)
        };
        let record = records.get(index)?;
        Some((record, self.segment(record).position(time)?))
    }

    #[inline(always)]
    pub(crate) fn segment(self, record: &'a SegmentRecord) -> Segment<'a> {
        segment(self.section, record)
    }

    pub(crate) fn keyed_joints(self) -> impl Iterator<Item = u16> + Clone {
        self.records().iter().flat_map(move |record| self.segment(record).keyed_joints())
    }

    #[cfg(feature = "bake")]
    pub(crate) fn each_key_time(self, visit: &mut dyn FnMut(f32)) {
        let section = self.section;
        for record in self.records() {
            let tracks = record.exact_tracks.of(table(&section.exact_tracks)).iter();
            let keys = tracks.flat_map(|track| track.keys.of(table(&section.exact_keys)));
            keys.for_each(|key| visit(key.time));
            record.times.of(table(&section.times)).iter().for_each(|&time| visit(time));
        }
    }

    #[inline(always)]
    fn records(self) -> &'a [SegmentRecord] {
        self.record.segments.of(table(&self.section.segments))
    }
}

#[inline(always)]
fn segment<'a>(
    section: &'a ArchivedClipsSectionV2<'static>,
    record: &'a SegmentRecord,
) -> Segment<'a> {
    Segment {
        record,
        times: table(&section.times),
        data: &section.data,
        exact_tracks: table(&section.exact_tracks),
        exact_keys: table(&section.exact_keys),
    }
}

pub(crate) fn verify(
    section: &ArchivedClipsSectionV2<'static>,
    joint_count: usize,
) -> Result<(), LoadError> {
    section.verify(joint_count)?;
    ensure(
        table(&section.segments)
            .iter()
            .all(|record| segment(section, record).is_sound(joint_count)),
        "clip groups",
    )
}
