//! The section of clips' events and loop flags, version 1.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::plain::Plain;
use super::records::{Span, every, table};

/// A clip's flag.
pub(crate) const LOOPS: u32 = 1;

#[derive(Archive, Serialize)]
pub(crate) struct EventsSection<'a> {
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    /// One per clip.
    #[rkyv(with = InlineAsBox)]
    pub clips: &'a [Plain<ClipEvents>],
    #[rkyv(with = InlineAsBox)]
    pub events: &'a [Plain<EventRecord>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipEvents {
    pub flags: u32,
    /// Sorted by time.
    pub events: Span,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct EventRecord {
    pub time: f32,
    pub name: Span,
}

impl Section for ArchivedEventsSection<'_> {
    const ID: SectionId = SectionId { kind: 6, version: 1, is_required: false };
}

impl ArchivedEventsSection<'_> {
    /// A span that is out of range reads as empty, so loading has nothing to check.
    pub(crate) fn verify(&self, clip_count: usize) -> Result<(), LoadError> {
        let clips_fit = self.clips.len() == clip_count
            && every(table(&self.clips), |clip| clip.events.fits(self.events.len()));
        let events_fit = every(table(&self.events), |event| {
            event.time.is_finite() && event.name.text(&self.text).is_some()
        });
        ensure(clips_fit && events_fit, "clip events")
    }
}
