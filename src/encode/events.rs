//! The events section, which also has the clips' loop flags.

use super::writer::{BlobWriter, TextPool, append, plain};
use crate::diagnostic::Finding;
use crate::format::events_v1::{ClipEvents, EventRecord, EventsSection, LOOPS};
use crate::model::RawClip;

/// Writes the section for the baked clips, unless none has a flag or an event.
pub(crate) fn write(clips: &[RawClip], writer: &mut BlobWriter) -> Result<(), Finding> {
    let mut text = TextPool::default();
    let mut records = Vec::new();
    let mut events = Vec::new();
    for clip in clips {
        let own = clip.events.iter();
        let mut own: Vec<_> = own
            .map(|event| EventRecord { time: event.time as f32, name: text.add(&event.name) })
            .collect();
        own.sort_by(|a, b| a.time.total_cmp(&b.time));
        let flags = if clip.is_looping { LOOPS } else { 0 };
        records.push(ClipEvents { flags, events: append(&mut events, own) });
    }
    if events.is_empty() && records.iter().all(|record| record.flags == 0) {
        return Ok(());
    }
    writer.add(&EventsSection { text: &text.bytes, clips: plain(&records), events: plain(&events) })
}
