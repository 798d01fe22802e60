//! What one layer of a player plays.

use super::clip_set::{ClipSet, Playable};
use crate::runtime::clip::time::Playback;
use crate::runtime::error::PoseError;

/// How many clips a blend can have.
const MOST_CLIPS: usize = 4;

/// A clip, or a blend of clips that run in step, for a [`PlayerLayer`](crate::PlayerLayer) to play.
///
/// Clips are known by their numbers in a [`ClipSet`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Play {
    /// Each clip's number, and the parameter at which it plays alone. They are sorted by that.
    clips: [(usize, f32); MOST_CLIPS],
    count: usize,
    pub(crate) speed: f32,
    playback: Option<Playback>,
    pub(crate) start: Option<f32>,
}

impl Play {
    /// One clip. It loops if its [flag](crate::Clip::is_looping) says so.
    pub fn clip(number: usize) -> Self {
        Self::blend([(number, 0.0)])
    }

    /// From one to four clips, each with the [parameter](crate::PlayerLayer::parameter) at which it
    /// plays alone, such as a walk at 1.2 m/s and a run at 3. Between two, both play, stretched to
    /// one length so that their steps fall together. The one with the lowest parameter says whether
    /// they loop. An empty or longer array does not compile.
    pub fn blend<const N: usize>(mut clips: [(usize, f32); N]) -> Self {
        const { assert!(N >= 1 && N <= MOST_CLIPS) };
        clips.sort_unstable_by(|(_, a), (_, b)| a.total_cmp(b));
        let mut sorted = [(0, 0.0); MOST_CLIPS];
        sorted.iter_mut().zip(clips).for_each(|(to, from)| *to = from);
        Self { clips: sorted, count: N, speed: 1.0, playback: None, start: None }
    }

    /// Plays this many times as fast. A negative speed plays backwards, from the end.
    #[must_use]
    pub fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Loops or holds the last pose, whatever the clip's flag says.
    #[must_use]
    pub fn with_playback(self, playback: Playback) -> Self {
        Self { playback: Some(playback), ..self }
    }

    /// Starts at this share of the length, from 0 to 1.
    #[must_use]
    pub fn with_start_phase(self, phase: f32) -> Self {
        Self { start: Some(phase), ..self }
    }

    fn used(&self) -> &[(usize, f32)] {
        self.clips.get(..self.count).unwrap_or_default()
    }

    /// The one or two clips that play at a parameter, with their shares. The heavier comes first.
    #[inline]
    pub(crate) fn mix<'c>(
        &self,
        parameter: f32,
        clips: &'c (impl ClipSet + ?Sized),
    ) -> Result<ClipMix<'c>, PoseError> {
        let get = |number: usize| clips.playable(number).ok_or(PoseError::UnknownClip { number });
        let passed = self.used().iter().filter(|&&(_, position)| position <= parameter).count();
        let below = self.used().get(passed.saturating_sub(1)).copied().unwrap_or_default();
        let (lower, from) = below;
        let (upper, to) = self.used().get(passed).copied().unwrap_or(below);
        let share = (parameter - from) / (to - from);
        let share = if (0.0..=1.0).contains(&share) { share } else { 0.0 };
        let (heavier, lighter, share) =
            if share > 0.5 { (upper, lower, 1.0 - share) } else { (lower, upper, share) };
        let heavier = get(heavier)?;
        let [(first, _), ..] = self.clips;
        let playback = match self.playback {
            Some(playback) => playback,
            None if get(first)?.clip().is_looping() => Playback::Loop,
            None => Playback::Clamp,
        };
        let lighter = if share > 0.0 { Some((get(lighter)?, share)) } else { None };
        Ok(ClipMix { heavier, lighter, playback })
    }
}

pub(crate) struct ClipMix<'c> {
    pub heavier: Playable<'c>,
    lighter: Option<(Playable<'c>, f32)>,
    pub playback: Playback,
}

impl<'c> ClipMix<'c> {
    #[inline]
    pub(crate) fn shares(&self) -> impl Iterator<Item = (Playable<'c>, f32)> + use<'c> {
        [(self.heavier, 1.0 - self.lighter.map_or(0.0, |(_, share)| share))]
            .into_iter()
            .chain(self.lighter)
    }

    pub(crate) fn duration(&self) -> f64 {
        self.shares()
            .map(|(playable, share)| f64::from(playable.clip().duration()) * f64::from(share))
            .sum()
    }
}
