//! One layer of a player, and its cross-fades.

use super::clip_set::{ClipSet, Playable, find};
use super::play::Play;
use super::root::Root;
use super::voices::Voices;
use crate::runtime::error::PoseError;
use crate::runtime::root_motion::track::RootTrack;

/// How many plays a layer holds at once. One more waits for a tenth of a second at most, while
/// the lightest fades out.
const MOST_PLAYS: usize = 4;

/// When a layer is full, its lightest play leaves within this many seconds.
const HURRIED_FADE: f64 = 0.1;

/// Something that is playing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ActivePlay {
    pub play: Play,
    pub weight: f64,
    pub(super) voices: Voices,
    /// Whether shared events keep it in step with the other plays that have this set.
    pub(super) is_in_step: bool,
}

/// One clip of a layer, at this moment.
#[derive(Clone, Copy)]
pub(crate) struct PlayingClip<'c, 'p> {
    pub playable: Playable<'c>,
    pub phase: f64,
    /// Its share of the layer.
    pub weight: f32,
    pub track: Option<&'p RootTrack>,
}

/// One layer of a [`Player`](crate::Player). It plays one thing, while earlier ones fade out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayerLayer {
    /// How strongly the layer acts on those below it, from 0 to 1. The base layer ignores it.
    pub weight: f32,
    /// Chooses between the clips of a [blend](Play::blend).
    pub parameter: f32,
    /// With the first, chooses between the clips of a [blend over two](Play::blend_2d).
    pub second_parameter: f32,
    /// The position, among the masks given to [`Player::sample`](crate::Player::sample), of the one
    /// that limits the layer to some joints. The base layer ignores it.
    pub mask: Option<usize>,
    /// Whether the layer adds its clips' change since their first frame, instead of replacing the
    /// pose below. The base layer ignores it.
    pub is_additive: bool,

    pub(crate) plays: [Option<ActivePlay>; MOST_PLAYS],
    /// The position of the play that is fading in or has done so.
    pub(super) current: Option<usize>,
    /// Whether that play has not advanced yet.
    pub(super) has_newcomer: bool,
    fade_left: f64,
    /// What was asked for while the layer was full, and its fade.
    waiting: Option<(Play, f32)>,
}

impl Default for PlayerLayer {
    fn default() -> Self {
        Self {
            weight: 1.0,
            parameter: 0.0,
            second_parameter: 0.0,
            mask: None,
            is_additive: false,
            plays: [None; MOST_PLAYS],
            current: None,
            has_newcomer: false,
            fade_left: 0.0,
            waiting: None,
        }
    }
}

impl PlayerLayer {
    /// Starts something, and cross-fades to it over this many seconds from whatever is playing.
    /// If both loop and have events of the same names, it starts and stays in step with that.
    pub fn play(&mut self, play: Play, fade: f32) {
        let fade = fade.max(0.0);
        self.waiting = None;
        if fade == 0.0 {
            self.plays = [None; MOST_PLAYS];
        }
        let Some((position, free)) = self
            .plays
            .iter_mut()
            .enumerate()
            .find(|(_, active)| active.is_none_or(|active| active.weight == 0.0))
        else {
            self.waiting = Some((play, fade));
            return;
        };
        let start = play.start.filter(|start| start.is_finite()).unwrap_or(if play.speed < 0.0 {
            1.0
        } else {
            0.0
        });
        *free = Some(ActivePlay {
            play,
            weight: if fade == 0.0 { 1.0 } else { 0.0 },
            voices: Voices::starting_at(start.clamp(0.0, 1.0).into()),
            is_in_step: false,
        });
        self.current = Some(position);
        self.has_newcomer = fade > 0.0;
        self.fade_left = fade.into();
    }

    /// Fades the layer out over this many seconds.
    pub fn stop(&mut self, fade: f32) {
        (self.current, self.waiting, self.fade_left) = (None, None, fade.max(0.0).into());
    }

    /// Changes the speed of what is playing. A negative one plays backwards.
    pub fn set_speed(&mut self, speed: f32) {
        let active = self
            .current
            .and_then(|current| self.plays.get_mut(current)?.as_mut())
            .map(|active| &mut active.play);
        if let Some(play) = self.waiting.as_mut().map(|(play, _)| play).or(active) {
            play.speed = speed;
        }
    }

    /// What was last asked for, unless the layer was stopped.
    pub fn playing(&self) -> Option<Play> {
        self.waiting.map(|(play, _)| play).or(self.current_play().map(|active| active.play))
    }

    /// How far the current play is, from 0 to 1. One that does not loop stays at its end.
    pub fn phase(&self) -> Option<f64> {
        self.current_play().map(|active| active.voices.leader().phase(active.voices.playback))
    }

    pub(super) fn current_play(&self) -> Option<&ActivePlay> {
        self.plays.get(self.current?)?.as_ref()
    }

    #[inline]
    pub(crate) fn active(&self) -> impl Iterator<Item = &ActivePlay> + Clone {
        self.plays.iter().flatten()
    }

    #[inline]
    pub(super) fn parameters(&self) -> [f32; 2] {
        [self.parameter, self.second_parameter]
    }

    /// Visits each clip that is playing.
    #[inline]
    pub(crate) fn each_clip<'c>(
        &self,
        clips: &'c (impl ClipSet + ?Sized),
        root: Option<Root<'_>>,
        mut visit: impl FnMut(&PlayingClip<'c, '_>) -> Result<(), PoseError>,
    ) -> Result<(), PoseError> {
        for active in self.active().filter(|active| active.weight as f32 > 0.0) {
            // The game may have changed a parameter since the last advance.
            let retuned;
            let mut voices = &active.voices;
            if !voices.are_tuned_for(self.parameters(), root) {
                retuned =
                    voices.tuned(&active.play, self.parameters(), &|it| find(clips, it), root)?;
                voices = &retuned;
            }
            for voice in voices.all() {
                visit(&PlayingClip {
                    playable: find(clips, voice.number)?,
                    phase: voice.phase(voices.playback),
                    weight: active.weight as f32 * voice.share,
                    track: voice.track.as_ref(),
                })?;
            }
        }
        Ok(())
    }

    /// Whether any weight is still to change.
    #[inline]
    pub(super) fn is_fading(&self) -> bool {
        let has_stopped_plays = self.current.is_none() && self.active().next().is_some();
        self.fade_left > 0.0 || self.waiting.is_some() || has_stopped_plays
    }

    /// How many seconds the fade has left, if it has any.
    #[inline]
    pub(super) fn fade_left(&self) -> Option<f64> {
        (self.fade_left > 0.0).then_some(self.fade_left)
    }

    /// Moves every weight in a straight line, so that all arrive when the fade ends.
    #[inline(never)]
    pub(super) fn fade(&mut self, seconds: f64) {
        if let Some((play, fade)) = self.waiting {
            let others = self
                .plays
                .iter_mut()
                .enumerate()
                .filter(|&(position, _)| Some(position) != self.current);
            if let Some(lightest) = others
                .filter_map(|(_, active)| active.as_mut())
                .min_by(|a, b| a.weight.total_cmp(&b.weight))
            {
                // The lightest of three has at most a third of the weight. The current play takes that over.
                let leaving = lightest.weight.min(seconds / (3.0 * HURRIED_FADE));
                lightest.weight -= leaving;
                if let Some(Some(current)) =
                    self.current.and_then(|current| self.plays.get_mut(current))
                {
                    current.weight += leaving;
                }
            }
            self.play(play, fade);
        }
        let progress = if seconds < self.fade_left { seconds / self.fade_left } else { 1.0 };
        self.fade_left = (self.fade_left - seconds).max(0.0);
        for (position, slot) in self.plays.iter_mut().enumerate() {
            let Some(active) = slot else { continue };
            active.weight *= 1.0 - progress;
            if Some(position) == self.current {
                active.weight += progress;
            } else if active.weight <= 0.0 {
                *slot = None;
            }
        }
    }
}
