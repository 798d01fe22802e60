//! One clip's share of the section's arrays.

use crate::format::clips_v1::{
    ArchivedClipsSectionV1, ClipRecordV1, Constant, RotationTrack, VectorKey, VectorTrack,
};
use crate::format::records::table;
use crate::format::tracks::{ExactKey, TrackRecord};

#[derive(Clone, Copy)]
pub(crate) struct ClipV1<'a> {
    pub section: &'a ArchivedClipsSectionV1<'static>,
    pub record: &'a ClipRecordV1,
}

impl<'a> ClipV1<'a> {
    pub(crate) fn name(self) -> &'a str {
        self.record.facts.name.text(&self.section.text).unwrap_or_default()
    }

    /// The joint of each track and constant.
    pub(crate) fn keyed_joints(self) -> impl Iterator<Item = u16> + Clone {
        let rotations = self.rotation_tracks().iter().map(|rotation| &rotation.track);
        let vectors = self.vector_tracks().iter().map(|vector| &vector.track);
        let tracks = rotations.chain(self.exact_tracks()).chain(vectors).map(|track| track.target);
        tracks.chain(self.constants().iter().map(|c| c.target)).map(|target| target.joint)
    }

    #[cfg(feature = "bake")]
    pub(crate) fn each_key_time(self, visit: &mut dyn FnMut(f32)) {
        let tracks = self.exact_tracks().iter();
        let keys = tracks.flat_map(|track| track.keys.of(table(&self.section.exact_keys)));
        keys.for_each(|key| visit(key.time));
        self.times().iter().for_each(|&time| visit(time));
    }

    /// How many bytes of the blob the clip takes.
    pub(crate) fn byte_size(self) -> usize {
        fn keys(tracks: impl Iterator<Item = TrackRecord>) -> usize {
            tracks.map(|track| track.keys.len()).fold(0, usize::saturating_add)
        }
        // A clip's frames lie together, whichever tracks share them.
        let frames = self.rotation_tracks().iter().map(RotationTrack::frames);
        let (first, end) =
            (frames.clone().map(|span| span.start).min(), frames.map(|span| span.end).max());
        let frames = end.unwrap_or(0).saturating_sub(first.unwrap_or(0)) as usize;
        [
            size_of::<ClipRecordV1>() + self.name().len(),
            size_of_val(self.times()) + size_of_val(self.constants()),
            size_of_val(self.rotation_tracks())
                + size_of_val(self.vector_tracks())
                + size_of_val(self.exact_tracks()),
            frames.saturating_mul(size_of::<u16>()),
            keys(self.rotation_tracks().iter().map(|r| r.track))
                .saturating_mul(size_of::<[i16; 4]>()),
            keys(self.vector_tracks().iter().map(|v| v.track))
                .saturating_mul(size_of::<VectorKey>()),
            keys(self.exact_tracks().iter().copied()).saturating_mul(size_of::<ExactKey>()),
        ]
        .into_iter()
        .fold(0, usize::saturating_add)
    }

    #[inline]
    pub(crate) fn times(self) -> &'a [f32] {
        self.record.times.of(table(&self.section.times))
    }

    #[inline]
    pub(crate) fn constants(self) -> &'a [Constant] {
        self.record.constants.of(table(&self.section.constants))
    }

    #[inline]
    pub(crate) fn rotation_tracks(self) -> &'a [RotationTrack] {
        self.record.rotation_tracks.of(table(&self.section.rotation_tracks))
    }

    #[inline]
    pub(crate) fn vector_tracks(self) -> &'a [VectorTrack] {
        self.record.vector_tracks.of(table(&self.section.vector_tracks))
    }

    #[inline]
    pub(crate) fn exact_tracks(self) -> &'a [TrackRecord] {
        self.record.exact_tracks.of(table(&self.section.exact_tracks))
    }
}
