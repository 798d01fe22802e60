//! The clips of a play that count at its layer's parameters, each with its share and its own time.

use super::blend_space::MOST_VOICES;
use super::clip_set::{ClipSet, Playable, find};
use super::markers::{aligned, stride_ratio};
use super::play::Play;
use super::root::{Root, RootKey};
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::PoseError;
use crate::runtime::root_motion::track::RootTrack;

/// A clip without a length counts as this many seconds long.
const LEAST_DURATION: f64 = 1e-6;
/// A clip with less than this share of another's speed stands still.
const DRIFT: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Voice {
    /// Its position in the blend, and its number in the set of clips.
    slot: usize,
    pub number: usize,
    pub share: f32,
    stamp: ClipStamp,
    /// With root motion, the clip's track. Finding it can take long, so it is kept.
    pub track: Option<RootTrack>,
    /// Lengths of the clip per second, at a speed of 1.
    pub rate: f64,
    /// Whether it shares events with the leader, and so takes its time from that.
    pub follows: bool,
    /// The phases before and after the last frame, in lengths of the clip, without wrapping.
    pub from: f64,
    pub to: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Voices {
    /// The leader comes first.
    list: [Voice; MOST_VOICES],
    count: usize,
    pub playback: Playback,
    /// The bits of the parameters that they were tuned for, and the root.
    tuning: Option<([u32; 2], Option<RootKey>)>,
    /// The number and phase of the last leader that had events. A walk that comes back after an
    /// idle goes on from there, so its footsteps still alternate.
    last_stride: Option<(usize, f64)>,
}

/// Tells a clip from the one that it replaces in a reload: the bits of its length, of its errors
/// and of what its settings say about root motion.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct ClipStamp([u32; 4]);

impl Voice {
    /// How far it is, from 0 to 1.
    #[inline]
    pub(super) fn phase(&self, playback: Playback) -> f64 {
        if playback == Playback::Loop && !(0.0..1.0).contains(&self.to) {
            return self.to - libm::floor(self.to);
        }
        self.to
    }
}

impl ClipStamp {
    #[inline]
    fn of(clip: Clip<'_>) -> Self {
        let course = clip.motion_record().map(|record| &record.course);
        let settings = course.map_or(0, |it| u32::from(it.joint) << 16 | u32::from(it.flags));
        let facts = clip.codec.facts();
        let [duration, position, angle] =
            [facts.duration, facts.position_error, facts.angle_error_degrees].map(f32::to_bits);
        Self([duration, position, angle, settings])
    }
}

impl Voices {
    pub(super) fn starting_at(phase: f64) -> Self {
        let list = [Voice { from: phase, to: phase, ..Voice::default() }; MOST_VOICES];
        Self { list, count: 0, playback: Playback::Clamp, tuning: None, last_stride: None }
    }

    #[inline]
    pub(super) fn all(&self) -> &[Voice] {
        self.list.get(..self.count).unwrap_or_default()
    }

    #[inline]
    pub(super) fn leader(&self) -> &Voice {
        let [leader, ..] = &self.list;
        leader
    }

    /// The leader, and the heaviest voice if that is another and has none of the leader's events.
    pub(super) fn firing(&self) -> impl Iterator<Item = &Voice> {
        let heaviest = self.all().iter().max_by(|a, b| a.share.total_cmp(&b.share));
        let is_apart = |voice: &&Voice| !voice.follows && voice.share > self.leader().share;
        self.all().first().into_iter().chain(heaviest.filter(is_apart))
    }

    /// Wraps each phase, so that a loop never loses precision.
    #[inline]
    pub(super) fn begin_frame(&mut self) {
        for voice in self.list.iter_mut().take(self.count) {
            voice.to = voice.phase(self.playback);
            voice.from = voice.to;
        }
    }

    /// Each voice's phase so far in this frame, without wrapping.
    #[inline]
    pub(super) fn reached(&self) -> [f64; MOST_VOICES] {
        self.list.each_ref().map(|voice| voice.to)
    }

    /// Without a root, as for morph weights, it does not matter which one they were tuned for.
    #[inline]
    pub(super) fn are_tuned_for(&self, parameters: [f32; 2], root: Option<Root<'_>>) -> bool {
        self.tuning.is_some_and(|(bits, key)| {
            bits == parameters.map(f32::to_bits) && root.is_none_or(|root| key == Some(root.key()))
        })
    }

    /// Whether a clip has been replaced since they were tuned.
    #[inline]
    pub(super) fn are_stale(&self, clips: &(impl ClipSet + ?Sized)) -> bool {
        self.all().iter().any(|voice| {
            clips.playable(voice.number).is_none_or(|it| ClipStamp::of(it.clip()) != voice.stamp)
        })
    }

    /// The voices that count at some parameters, with their rates.
    #[inline(never)]
    pub(super) fn tuned<'c>(
        &self,
        play: &Play,
        parameters: [f32; 2],
        find: &dyn Fn(usize) -> Result<Playable<'c>, PoseError>,
        root: Option<Root<'_>>,
    ) -> Result<Self, PoseError> {
        let first = find(play.space.number(0))?.clip();
        let flagged = if first.is_looping() { Playback::Loop } else { Playback::Clamp };
        let mut tuned = Self {
            count: 0,
            playback: play.playback.unwrap_or(flagged),
            tuning: Some((parameters.map(f32::to_bits), root.map(Root::key))),
            ..*self
        };
        let mut members =
            [Member { voice: Voice::default(), clip: first, stride: 0.0 }; MOST_VOICES];
        let has_same_root = self.tuning.is_some_and(|(_, key)| key == root.map(Root::key));
        let shares = play.space.shares(parameters).into_iter().filter(|&(_, share)| share > 0.0);
        for (member, (slot, share)) in members.iter_mut().zip(shares) {
            let number = play.space.number(slot);
            let playable = find(number)?;
            let clip = playable.clip();
            let voice = match self.all().iter().find(|voice| voice.slot == slot) {
                Some(&kept) => kept,
                None => {
                    let phase = tuned.entry_phase(number, clip, find);
                    Voice { slot, number, from: phase, to: phase, ..Voice::default() }
                }
            };
            let stamp = ClipStamp::of(clip);
            let known = if has_same_root && stamp == voice.stamp { voice.track } else { None };
            let route = root.map(|root| root.route(&playable, known.as_ref())).transpose()?;
            let voice = Voice { share, stamp, track: route.map(|route| route.track), ..voice };
            *member = Member { voice, clip, stride: route.map_or(0.0, |route| route.stride()) };
            tuned.count += 1;
        }
        let members = members.get_mut(..tuned.count).unwrap_or_default();
        forget_drift(members);
        put_leader_first(members);
        set_rates(members, tuned.playback);
        tuned.list.iter_mut().zip(&*members).for_each(|(voice, member)| *voice = member.voice);
        Ok(tuned)
    }

    /// Where a clip comes in: in step with the last stride, or else as far along as the leader is.
    fn entry_phase<'c>(
        &mut self,
        number: usize,
        clip: Clip<'c>,
        find: &dyn Fn(usize) -> Result<Playable<'c>, PoseError>,
    ) -> f64 {
        let near = self.leader().phase(self.playback);
        let in_step = self.last_stride.and_then(|(leader, phase)| {
            aligned((find(leader).ok()?.clip(), phase), (clip, near), self.playback)
        });
        if in_step.is_none() && clip.events().len() > 0 {
            self.last_stride = Some((number, near));
        }
        in_step.unwrap_or(near)
    }

    /// Moves each voice on by its rate, with the leader at a given phase if there is one.
    #[inline]
    pub(super) fn advance(
        &mut self,
        seconds: f64,
        leader_phase: Option<f64>,
        clips: &(impl ClipSet + ?Sized),
    ) -> Result<(), PoseError> {
        let playback = self.playback;
        for voice in self.list.iter_mut().take(self.count) {
            let reached = voice.to + seconds * voice.rate;
            if !reached.is_finite() {
                return Err(PoseError::InvalidValue);
            }
            voice.to = if playback == Playback::Loop { reached } else { reached.clamp(0.0, 1.0) };
        }
        let [leader, others @ ..] = &mut self.list;
        leader.to = leader_phase.unwrap_or(leader.to);
        let clip = find(clips, leader.number)?.clip();
        if clip.event_records().0.is_empty() {
            return Ok(());
        }
        for voice in others.iter_mut().take(self.count.saturating_sub(1)).filter(|it| it.follows) {
            let follower = (find(clips, voice.number)?.clip(), voice.to);
            voice.to = aligned((clip, leader.to), follower, playback).unwrap_or(voice.to);
        }
        let is_same_gait = |(number, _)| {
            number == leader.number
                || clips
                    .playable(number)
                    .is_none_or(|it| stride_ratio(it.clip(), clip, playback).is_some())
        };
        if self.last_stride.is_none_or(is_same_gait) {
            self.last_stride = Some((leader.number, leader.to));
        }
        Ok(())
    }
}

/// A voice, while it is being tuned.
#[derive(Clone, Copy)]
struct Member<'c> {
    voice: Voice,
    clip: Clip<'c>,
    stride: f64,
}

impl Member<'_> {
    fn duration(&self) -> f64 {
        f64::from(self.clip.duration()).max(LEAST_DURATION)
    }
}

/// A captured idle creeps a little. Beside a clip that is far faster, that is no stride.
fn forget_drift(members: &mut [Member<'_>]) {
    let speed = |member: &Member<'_>| member.stride / member.duration();
    let fastest = members.iter().map(speed).fold(0.0, f64::max);
    for member in members.iter_mut().filter(|member| speed(member) < DRIFT * fastest) {
        member.stride = 0.0;
    }
}

/// The leader sets the time and fires the events. It is the heaviest of the clips with events, and
/// one that walks goes before one that stands.
fn put_leader_first(members: &mut [Member<'_>]) {
    let rank = |member: &Member<'_>| {
        // Positive numbers are in the order of their bits.
        (member.clip.events().len() > 0, member.stride > 0.0, member.voice.share.to_bits())
    };
    if let Some((leader, others)) = members.split_first_mut() {
        for other in others {
            if rank(other) > rank(leader) {
                core::mem::swap(leader, other);
            }
        }
    }
}

/// Gives all voices one rate of strides.
///
/// The blended stride is the weighted mean of the clips' strides. The rate is the one at which that
/// stride gives the weighted mean of their speeds, so the feet do not slide. If nothing travels, a
/// stride takes the weighted mean of their times. A loop that stands among walking ones has no
/// stride to keep, and plays at its own pace.
fn set_rates(members: &mut [Member<'_>], playback: Playback) {
    let Some(leader) = members.first().map(|leader| leader.clip) else { return };
    let ratios = |member: &Member<'_>| stride_ratio(member.clip, leader, playback);
    let (mut speed, mut stride, mut period) = (0.0, 0.0, 0.0);
    for member in &*members {
        let (share, strides) = (f64::from(member.voice.share), ratios(member).unwrap_or(1.0));
        speed += share * member.stride / member.duration();
        stride += share * member.stride / strides;
        period += share * member.duration() / strides;
    }
    let travels = members.len() > 1 && (speed / stride).is_normal();
    let rate = if travels { speed / stride } else { period.recip() };
    for (position, member) in members.iter_mut().enumerate() {
        let ratio = ratios(member);
        member.voice.follows = position > 0 && ratio.is_some();
        let stands = travels && member.stride == 0.0 && playback == Playback::Loop;
        member.voice.rate = if stands && ratio.is_none() {
            member.duration().recip()
        } else {
            rate / ratio.unwrap_or(1.0)
        };
    }
}
