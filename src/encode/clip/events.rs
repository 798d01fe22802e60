//! Applies the user's settings to clips: names, loop flags and events.

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding};
use crate::encode::writer::{BlobWriter, TextPool, append, plain};
use crate::format::events_v1::{ClipEvents, EventRecord, EventsSection, LOOPS};
use crate::model::RawClip;
use crate::options::ClipSettings;

/// Times typed from frame numbers are rounded, so an event may lie this far past the end.
const ROUNDING: f64 = 0.02;

/// Renames the clips, and returns the settings of each.
pub(crate) fn assign<'s>(
    clips: &mut [RawClip],
    all: &'s [ClipSettings],
) -> Result<Vec<Option<&'s ClipSettings>>, Finding> {
    let wrong = |message: String| Finding::new(Code::BadOption, None, message);
    let mut assigned = vec![None; clips.len()];
    for settings in all {
        let position = match &settings.clip {
            Some(name) => clips.iter().position(|clip| clip.name == *name).ok_or_else(|| {
                format!("the clip settings name {}, but there is no such clip", quoted(name))
            }),
            None if clips.len() == 1 => Ok(0),
            None => Err(format!(
                "the file has {} clips, so its clip settings must say which `clip` they are for",
                clips.len()
            )),
        };
        let position = position.map_err(wrong)?;
        let duration = clips[position].end - clips[position].start;
        if let Some((name, time)) =
            settings.events.iter().find(|(_, time)| *time > duration + ROUNDING)
        {
            return Err(wrong(format!(
                "the event {} at {time} s lies past the clip's end at {duration:.3} s",
                quoted(name)
            )));
        }
        assigned[position] = Some(settings);
    }
    for (clip, settings) in clips.iter_mut().zip(&assigned) {
        if let Some(name) = settings.and_then(|settings| settings.name.as_ref()) {
            clip.name.clone_from(name);
        }
    }
    Ok(assigned)
}

/// Writes the section for the baked clips, unless none has a flag or an event.
pub(crate) fn write(
    clips: &[(&RawClip, Option<&ClipSettings>)],
    writer: &mut BlobWriter,
) -> Result<(), Finding> {
    let mut text = TextPool::default();
    let mut records = Vec::new();
    let mut events = Vec::new();
    for &(clip, settings) in clips {
        let own = settings.iter().flat_map(|settings| &settings.events);
        let mut own: Vec<_> = own
            .map(|(name, time)| EventRecord {
                time: time.min(clip.end - clip.start) as f32,
                name: text.add(name),
            })
            .collect();
        own.sort_by(|a, b| a.time.total_cmp(&b.time));
        let flags = if settings.is_some_and(|settings| settings.is_looping) { LOOPS } else { 0 };
        records.push(ClipEvents { flags, events: append(&mut events, own) });
    }
    if events.is_empty() && records.iter().all(|record| record.flags == 0) {
        return Ok(());
    }
    writer.add(&EventsSection { text: &text.bytes, clips: plain(&records), events: plain(&events) })
}
