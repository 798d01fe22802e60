//! Applies the user's settings to clips: names, loop flags, events, speeds and root motion.

use crate::diagnostic::text::{listed, quoted};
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
    let mut for_every_clip = None;
    for settings in all {
        if clips.len() > 1 && settings.suits_every_clip() {
            for_every_clip = Some(settings);
            continue;
        }
        let position = position_of(settings, clips).map_err(wrong)?;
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
        let settings = match (settings, for_every_clip) {
            (Some(own), Some(common)) => own.over(common),
            (Some(only), None) | (None, Some(only)) => only.clone(),
            (None, None) => continue,
        };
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

fn position_of(settings: &ClipSettings, clips: &[RawClip]) -> Result<usize, String> {
    let names = || listed(&Vec::from_iter(clips.iter().map(|clip| clip.name.as_str())));
    match &settings.clip {
        Some(name) => clips.iter().position(|clip| clip.name == *name).ok_or_else(|| {
            format!(
                "`clip-settings` name {}, but there is no such clip; the clips are: {}",
                quoted(name),
                names()
            )
        }),
        None if clips.len() == 1 => Ok(0),
        None => Err(format!(
            "the file has {} clips, so `clip-settings` must say which `clip` they are for: {}",
            clips.len(),
            names()
        )),
    }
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
