//! One clip's share of the section's arrays.

use super::segment::Segment;
use crate::format::clips_v2::{ArchivedClipsSectionV2, ClipRecordV2, SegmentRecord};
use crate::format::error::{LoadError, ensure};
use crate::format::records::table;

#[derive(Clone, Copy)]
pub(crate) struct ClipV2<'a> {
    pub section: &'a ArchivedClipsSectionV2<'static>,
    pub record: &'a ClipRecordV2,
}

impl<'a> ClipV2<'a> {
    pub(crate) fn name(self) -> &'a str {
        self.record.facts.name.text(&self.section.text).unwrap_or_default()
    }

    /// The last segment that starts at or before a time.
    #[inline(always)]
    pub(crate) fn segment_at(self, time: f32) -> Option<Segment<'a>> {
        let records = self.records();
        let index = records.get(1..)?.partition_point(|segment| segment.start <= time);
        Some(segment(self.section, records.get(index)?))
    }

    pub(crate) fn keyed_joints(self) -> impl Iterator<Item = u16> + Clone {
        self.records().iter().flat_map(move |record| segment(self.section, record).keyed_joints())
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
