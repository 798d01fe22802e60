//! Applies the user's settings to clips: names, loop flags, events, speeds and root motion.

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding};
use crate::model::{Channel, Model, RawClip, RawEvent, RootMotionChoice};
use crate::options::{ClipSettings, EventSetting};

/// Times typed from frame numbers are rounded, so an event may lie this far past the end.
const ROUNDING: f64 = 0.02;

/// Settings name clips by the names that they had before any was renamed.
pub(super) fn apply(model: &mut Model, all: &[ClipSettings]) -> Result<(), Finding> {
    let Model { clips, channels, .. } = model;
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
        clip.is_looping = settings.is_looping.unwrap_or(clip.is_looping);
        let duration = clip.end - clip.start;
        let event = |EventSetting { name, time }: &EventSetting| RawEvent {
            name: name.clone(),
            time: time.min(duration),
        };
        clip.events.extend(settings.events.iter().map(event));
        clip.turn_degrees = (clip.turn_degrees + settings.rotate) % 360.0;
        clip.root_motion = RootMotionChoice {
            joint: settings.root_joint.clone(),
            leaves_travel: settings
                .take_travel
                .map_or(clip.root_motion.leaves_travel, |take| !take),
            leaves_turn: settings.take_turn.map_or(clip.root_motion.leaves_turn, |take| !take),
            takes_height: settings.take_height.unwrap_or(clip.root_motion.takes_height),
        };
        if let Some(speed) = settings.speed {
            change_speed(clip, channels, speed);
        }
    }
    Ok(())
}

/// Other clips may share the channels, so this one gets copies.
fn change_speed(clip: &mut RawClip, channels: &mut Vec<Channel>, speed: f64) {
    let first_copy = channels.len();
    for &channel in clip.channels.iter() {
        let curve = channels[channel].curve.at_speed(clip.start..clip.end, speed);
        channels.push(Channel { curve, ..channels[channel] });
    }
    clip.channels = (first_copy..channels.len()).collect();
    clip.end = clip.start + (clip.end - clip.start) / speed;
    clip.events.iter_mut().for_each(|event| event.time /= speed);
}
