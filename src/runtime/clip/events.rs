//! Named moments in a clip, such as footsteps.

use super::time::Playback;
use super::view::Clip;
use crate::format::events_v1::{ClipEvents, EventRecord, LOOPS};
use crate::format::records::table;

/// A step that is longer than this many passes of a loop gives the events of these alone.
const MOST_PASSES: usize = 10_000;

/// A named moment in a [`Clip`]. Events are set in `rigbake.toml`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The name that it was given.
    pub name: &'a str,
    /// In seconds from the clip's start.
    pub time: f32,
    /// The clip's number: in the [`ClipSet`](crate::ClipSet) of a player, or else in its own rig.
    pub clip: usize,
    /// The position among a player's [`layers`](crate::Player::layers), or `None` for its base layer
    /// and without a player.
    pub layer: Option<usize>,
}

impl<'a> Clip<'a> {
    /// Whether `rigbake.toml` says that the clip loops.
    pub fn is_looping(self) -> bool {
        self.event_record().is_some_and(|record| record.flags & LOOPS != 0)
    }

    /// Every event, in the order of their times.
    pub fn events(self) -> impl ExactSizeIterator<Item = Event<'a>> + DoubleEndedIterator + Clone {
        let (records, text) = self.event_records();
        records.iter().map(move |record| Event {
            name: record.name.text(text).unwrap_or_default(),
            time: record.time,
            clip: self.position,
            layer: None,
        })
    }

    /// The events as they are stored, and the text that holds their names.
    #[inline]
    pub(crate) fn event_records(self) -> (&'a [EventRecord], &'a [u8]) {
        match self.events.zip(self.event_record()) {
            Some((section, record)) => (record.events.of(table(&section.events)), &section.text),
            None => (&[], &[]),
        }
    }

    /// The events that are passed from one time to another, which may be earlier, in that order.
    ///
    /// An event at `from` is passed, and one at `to` is left for the next step, unless a clamped clip
    /// ends there. So steps that join up give each event exactly once per pass. With
    /// [`Playback::Loop`], pass times as they run on, not wrapped. One step covers at most 10,000
    /// passes, and a clip without a length has only one.
    pub fn events_between(
        self,
        from: f32,
        to: f32,
        playback: Playback,
    ) -> impl Iterator<Item = Event<'a>> + Clone {
        self.events_in_phases(self.phase_at(from), self.phase_at(to), playback)
    }

    /// The same, with times counted in lengths of the clip.
    pub(crate) fn events_in_phases(
        self,
        from: f64,
        to: f64,
        playback: Playback,
    ) -> impl Iterator<Item = Event<'a>> + Clone {
        let is_looped = playback == Playback::Loop && self.duration() > 0.0;
        let [from, to] =
            [from, to].map(|phase| if is_looped { phase } else { phase.clamp(0.0, 1.0) });
        let is_forwards = from < to;
        let has_any = from != to && (to - from).is_finite() && self.events().len() > 0;
        // An event at the very end of one pass has the same phase as the start of the next.
        let [first, last] = [from.min(to), from.max(to)].map(|phase| libm::floor(phase) as i64);
        let passes = if is_looped { first.saturating_sub(1)..last.saturating_add(1) } else { 0..1 };
        let passes = if has_any { passes } else { 0..0 };

        in_direction(passes, is_forwards).take(MOST_PASSES).flat_map(move |pass| {
            let (from, to) = (from - pass as f64, to - pass as f64);
            in_direction(self.events(), is_forwards).filter(move |event| {
                let phase = self.phase_at(event.time);
                let ends_there = !is_looped && phase == to && (to == 0.0 || to == 1.0);
                phase == from || ends_there || (from.min(to) < phase && phase < from.max(to))
            })
        })
    }

    fn event_record(self) -> Option<&'a ClipEvents> {
        table(&self.events?.clips).get(self.position)
    }
}

fn in_direction<I: DoubleEndedIterator + Clone>(
    mut items: I,
    is_forwards: bool,
) -> impl Iterator<Item = I::Item> + Clone {
    core::iter::from_fn(move || if is_forwards { items.next() } else { items.next_back() })
}
