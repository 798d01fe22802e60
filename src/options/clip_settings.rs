//! What a user can choose about one clip.

use crate::diagnostic::text::quoted;

/// A clip may be made up to this many times as fast, or as slow.
const MOST_SPEED: f64 = 1000.0;

/// A name, a loop, events, a speed and root motion for one clip, after any [cuts](crate::batch::Cut) are made.
///
/// ```
/// use rigbake::batch::{ClipSettings, Options};
///
/// let walk = ClipSettings::new().name("walk").looping(true).event("step", 0.0).event("step", 0.5);
/// let options = Options::new().clip_settings([walk]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct ClipSettings {
    pub(crate) clip: Option<String>,
    pub(crate) name: Option<String>,
    #[serde(rename = "loop")]
    pub(crate) is_looping: Option<bool>,
    pub(crate) events: Vec<EventSetting>,
    pub(crate) speed: Option<f64>,
    pub(crate) rotate: f64,
    pub(crate) root_joint: Option<String>,
    pub(crate) take_travel: Option<bool>,
    pub(crate) take_turn: Option<bool>,
    pub(crate) take_height: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a name and a time")]
pub(crate) struct EventSetting {
    pub name: String,
    /// In seconds from the clip's own start.
    pub time: f64,
}

impl ClipSettings {
    /// Settings for a file's only clip. Without a name and events, they are for each of several.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether they mean the same on any clip.
    pub(crate) fn suits_every_clip(&self) -> bool {
        self.clip.is_none() && self.name.is_none() && self.events.is_empty()
    }

    /// These settings, with the unset ones taken from those for every clip.
    pub(crate) fn over(&self, common: &Self) -> Self {
        Self {
            is_looping: self.is_looping.or(common.is_looping),
            speed: self.speed.or(common.speed),
            rotate: if self.rotate == 0.0 { common.rotate } else { self.rotate },
            root_joint: self.root_joint.clone().or_else(|| common.root_joint.clone()),
            take_travel: self.take_travel.or(common.take_travel),
            take_turn: self.take_turn.or(common.take_turn),
            take_height: self.take_height.or(common.take_height),
            ..self.clone()
        }
    }

    /// Says which clip is meant, in a file that has several.
    #[must_use]
    pub fn clip(self, clip: impl Into<String>) -> Self {
        Self { clip: Some(clip.into()), ..self }
    }

    /// Gives the clip another name.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Makes a [`Player`](crate::Player) loop the clip, and closes a small gap at its seam.
    #[must_use]
    pub fn looping(self, is_looping: bool) -> Self {
        Self { is_looping: Some(is_looping), ..self }
    }

    /// Adds an event, this many seconds after the clip's own start.
    #[must_use]
    pub fn event(mut self, name: impl Into<String>, time: f64) -> Self {
        self.events.push(EventSetting { name: name.into(), time });
        self
    }

    /// Makes the clip this many times as fast. Its events keep their places in the motion.
    #[must_use]
    pub fn speed(self, speed: f64) -> Self {
        Self { speed: Some(speed), ..self }
    }

    /// Turns the whole clip by these degrees about the up axis, to the character's left.
    #[must_use]
    pub fn rotate(self, degrees: f64) -> Self {
        Self { rotate: degrees, ..self }
    }

    /// Names the joint whose way gives the root motion.
    #[must_use]
    pub fn root_joint(self, joint: impl Into<String>) -> Self {
        Self { root_joint: Some(joint.into()), ..self }
    }

    /// Whether root motion takes the travel on the ground, as it does by default.
    #[must_use]
    pub fn take_travel(self, take: bool) -> Self {
        Self { take_travel: Some(take), ..self }
    }

    /// Whether root motion takes the turn, as it does by default.
    #[must_use]
    pub fn take_turn(self, take: bool) -> Self {
        Self { take_turn: Some(take), ..self }
    }

    /// Whether root motion takes the height too, as for a jump or a climb.
    #[must_use]
    pub fn take_height(self, take: bool) -> Self {
        Self { take_height: Some(take), ..self }
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        for EventSetting { name, time } in &self.events {
            if name.is_empty() || !(0.0..f64::INFINITY).contains(time) {
                let name = quoted(name);
                return Err(format!(
                    "an event needs a name and a time from 0 on, not {name} at {time}"
                ));
            }
        }
        if self.name.as_deref() == Some("") {
            return Err("a clip's name cannot be empty".into());
        }
        let speeds = MOST_SPEED.recip()..=MOST_SPEED;
        if let Some(speed) = self.speed.filter(|speed| !speeds.contains(speed)) {
            let (least, most) = speeds.into_inner();
            return Err(format!("a clip's speed must be from {least} to {most}, not {speed}"));
        }
        if !self.rotate.is_finite() {
            return Err(format!("a clip cannot be rotated by {} degrees", self.rotate));
        }
        Ok(())
    }
}
