//! Applies the user's settings to clips: names, loop flags and events.

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding};
use crate::model::{RawClip, RawEvent};
use crate::options::{ClipSettings, EventSetting};

/// Times typed from frame numbers are rounded, so an event may lie this far past the end.
const ROUNDING: f64 = 0.02;

/// Settings name clips by the names that they had before any was renamed.
pub(super) fn apply(clips: &mut [RawClip], all: &[ClipSettings]) -> Result<(), Finding> {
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
        if let Some(EventSetting { name, time }) =
            settings.events.iter().find(|event| event.time > duration + ROUNDING)
        {
            return Err(wrong(format!(
                "the event {} at {time} s lies past the clip's end at {duration:.3} s",
                quoted(name)
            )));
        }
        assigned[position] = Some(settings);
    }
    for (clip, settings) in clips.iter_mut().zip(assigned) {
        let Some(settings) = settings else { continue };
        if let Some(name) = &settings.name {
            clip.name.clone_from(name);
        }
        clip.is_looping = settings.is_looping;
        let duration = clip.end - clip.start;
        let event = |EventSetting { name, time }: &EventSetting| RawEvent {
            name: name.clone(),
            time: time.min(duration),
        };
        clip.events = settings.events.iter().map(event).collect();
    }
    Ok(())
}
