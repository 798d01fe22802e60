//! Lets time pass in one layer, and adds up its root motion.

use super::clip_set::{ClipSet, find};
use super::layer::{ActivePlay, PlayerLayer};
use super::markers::{aligned, stride_ratio};
use super::root::Root;
use crate::runtime::clip::time::Playback;
use crate::runtime::error::PoseError;
use crate::runtime::root_motion::stance::Stance;

/// A weighted sum of steps is only right for short ones. So while clips mix, a frame is cut into
/// slices of at most this many seconds, and a step does not depend on the frame rate.
const SLICE: f64 = 0.02;
/// A very long frame gets longer slices, and no more than about this many.
const MOST_SLICES: f64 = 500.0;

impl PlayerLayer {
    /// Returns the step if there is a `root` and the layer `moves_character`.
    #[inline]
    pub(super) fn advance(
        &mut self,
        seconds: f32,
        clips: &(impl ClipSet + ?Sized),
        root: Option<Root<'_>>,
        moves_character: bool,
    ) -> Result<Stance, PoseError> {
        let mover = if moves_character { root } else { None };
        self.plays.iter_mut().flatten().for_each(|active| active.voices.begin_frame());
        // Most frames are short, and have no fade.
        if f64::from(seconds) <= SLICE && !self.is_fading() {
            self.tune(clips, root)?;
            return self.step(seconds.into(), clips, mover);
        }
        self.advance_in_slices(seconds, clips, root, mover)
    }

    #[inline(never)]
    fn advance_in_slices(
        &mut self,
        seconds: f32,
        clips: &(impl ClipSet + ?Sized),
        root: Option<Root<'_>>,
        mover: Option<Root<'_>>,
    ) -> Result<Stance, PoseError> {
        let longest = SLICE.max(f64::from(seconds) / MOST_SLICES);
        let mut left = f64::from(seconds);
        let mut walked = Stance::default();
        loop {
            // A slice is stepped with the weights at its middle, which are their mean.
            let is_fading = self.is_fading();
            let mut slice = left;
            if is_fading {
                slice = slice.min(longest).min(self.fade_left().unwrap_or(longest));
                self.fade(slice / 2.0);
            }
            self.tune(clips, root)?;
            if mover.is_some() && self.active().any(|active| active.voices.all().len() > 1) {
                slice = slice.min(longest);
            }
            walked = walked.then(self.step(slice, clips, mover)?);
            if is_fading {
                self.fade(slice / 2.0);
            }
            left -= slice;
            if left <= 0.0 {
                return Ok(walked);
            }
        }
    }

    #[inline]
    fn tune(
        &mut self,
        clips: &(impl ClipSet + ?Sized),
        root: Option<Root<'_>>,
    ) -> Result<(), PoseError> {
        let parameters = self.parameters();
        for active in self.plays.iter_mut().flatten() {
            if !active.voices.are_tuned_for(parameters, root) || active.voices.are_stale(clips) {
                active.voices =
                    active.voices.tuned(&active.play, parameters, &|it| find(clips, it), root)?;
            }
        }
        if self.has_newcomer {
            self.has_newcomer = false;
            self.fall_into_step(clips);
        }
        Ok(())
    }

    /// Starts a loop that is fading in at the footstep that the heaviest other play has reached.
    #[inline(never)]
    fn fall_into_step(&mut self, clips: &(impl ClipSet + ?Sized)) -> Option<()> {
        let current = self.current?;
        let others = self.plays.iter().enumerate().filter(|&(position, _)| position != current);
        let (heaviest, &old) = others
            .filter_map(|(position, active)| Some((position, active.as_ref()?)))
            .max_by(|(_, a), (_, b)| a.weight.total_cmp(&b.weight))?;
        let new = self.plays.get_mut(current)?.as_mut()?;
        let phase = if new.play.start.is_none() { phase_in_step(&old, new, clips) } else { None };
        if let Some(phase) = phase {
            new.voices.advance(0.0, Some(phase), clips).ok()?;
            new.voices.begin_frame();
        }
        for (position, active) in self.plays.iter_mut().enumerate() {
            let Some(active) = active else { continue };
            let was_with_old = position == heaviest || (active.is_in_step && old.is_in_step);
            active.is_in_step = phase.is_some() && (position == current || was_with_old);
        }
        Some(())
    }

    /// Moves every play on by a slice of time. Those that are in step go with the current one.
    #[inline(never)]
    fn step(
        &mut self,
        seconds: f64,
        clips: &(impl ClipSet + ?Sized),
        root: Option<Root<'_>>,
    ) -> Result<Stance, PoseError> {
        let is_in_step = |active: &&ActivePlay| active.is_in_step;
        if let Some(current) = self.current_play().filter(is_in_step)
            && self.active().filter(is_in_step).nth(1).is_some()
        {
            return self.step_together(seconds, *current, clips, root);
        }
        let mut sum = Stance::default();
        for active in self.plays.iter_mut().flatten() {
            sum = sum.plus(active.step(seconds, 1.0, None, clips, root)?);
        }
        Ok(sum)
    }

    /// The plays that are in step share the weighted mean of their rates of strides.
    #[inline(never)]
    fn step_together(
        &mut self,
        seconds: f64,
        mut leader: ActivePlay,
        clips: &(impl ClipSet + ?Sized),
        root: Option<Root<'_>>,
    ) -> Result<Stance, PoseError> {
        let leading_clip = find(clips, leader.voices.leader().number)?.clip();
        let own_rate = |active: &ActivePlay| {
            let voice = active.voices.leader();
            let strides =
                stride_ratio(clips.playable(voice.number)?.clip(), leading_clip, Playback::Loop)?;
            let rate = voice.rate * f64::from(active.play.speed) * strides;
            (active.is_in_step && rate.is_normal()).then_some(rate)
        };
        let (mut sum_of_rates, mut total) = (0.0, 0.0);
        for (active, rate) in self.active().filter_map(|active| Some((active, own_rate(active)?))) {
            sum_of_rates += active.weight * rate;
            total += active.weight;
        }
        let pace = |active: &ActivePlay| own_rate(active).map(|rate| sum_of_rates / total / rate);
        let leader_pace = pace(&leader).filter(|pace| pace.is_finite());
        leader.step(seconds, leader_pace.unwrap_or(1.0), None, clips, None)?;

        let mut sum = Stance::default();
        for active in self.plays.iter_mut().flatten() {
            let pace = leader_pace.and(pace(active));
            active.is_in_step = pace.is_some();
            let leader = pace.map(|_| &leader);
            sum = sum.plus(active.step(seconds, pace.unwrap_or(1.0), leader, clips, root)?);
        }
        Ok(sum)
    }
}

impl ActivePlay {
    /// Moves on at a multiple of its own pace, perhaps behind a leader. Returns its weighted step.
    #[inline(never)]
    fn step(
        &mut self,
        seconds: f64,
        pace: f64,
        leader: Option<&Self>,
        clips: &(impl ClipSet + ?Sized),
        root: Option<Root<'_>>,
    ) -> Result<Stance, PoseError> {
        let before = self.voices.reached();
        self.voices.advance(seconds * f64::from(self.play.speed) * pace, None, clips)?;
        if let Some(phase) = leader.and_then(|leader| phase_in_step(leader, self, clips)) {
            self.voices.advance(0.0, Some(phase), clips)?;
        }
        let mut sum = Stance::default();
        let Some(root) = root else { return Ok(sum) };
        let is_stretched = pace != 1.0 || self.voices.all().len() > 1;
        for (earlier, voice) in before.into_iter().zip(self.voices.all()) {
            let playable = find(clips, voice.number)?;
            let mut weight = self.weight * f64::from(voice.share);
            // A loop gives its own speed however it is stretched, so that speeds blend as weights do.
            if is_stretched && self.voices.playback == Playback::Loop {
                let played = (voice.to - earlier) * f64::from(playable.clip().duration());
                let stretch = played / (seconds * f64::from(self.play.speed));
                weight /= if stretch.is_normal() { stretch } else { 1.0 };
            }
            let step = root.step(&playable, voice.track.as_ref(), [earlier, voice.to])?;
            sum = sum.plus(step.scaled(weight));
        }
        Ok(sum)
    }
}

/// The phase at which one loop's leader is in step with another's, if both run the same way.
#[inline(never)]
fn phase_in_step(
    leader: &ActivePlay,
    follower: &ActivePlay,
    clips: &(impl ClipSet + ?Sized),
) -> Option<f64> {
    let position = |active: &ActivePlay| {
        let voice = active.voices.leader();
        let clip = clips.playable(voice.number)?.clip();
        (active.voices.playback == Playback::Loop).then_some((clip, voice.to))
    };
    if leader.play.speed * follower.play.speed <= 0.0 {
        return None;
    }
    aligned(position(leader)?, position(follower)?, Playback::Loop)
}
