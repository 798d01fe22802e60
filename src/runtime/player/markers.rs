//! Keeps two clips in step by the events whose names they share, such as footsteps.

use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;

/// A clip that has passed a marker must have passed it in every other clip too, whatever the
/// rounding. So it stays this share of an interval away from both of its markers.
const MARGIN: f64 = 1e-9;
/// If the shared events come in different orders, names are chosen among this many of the first.
const MOST_CHOICES: usize = 8;

/// An event that keeps a clip in step.
#[derive(Clone, Copy)]
struct Marker<'a> {
    name: &'a [u8],
    /// In lengths of the clip.
    phase: f64,
}

/// A clip's markers, in order.
#[derive(Clone)]
struct Markers<'a> {
    clip: &'a Clip<'a>,
    other: &'a Clip<'a>,
    /// The names that count, unless all that the other clip has do.
    names: Option<[&'a [u8]; 2]>,
    is_loop: bool,
    next_event: usize,
}

impl<'a> Iterator for Markers<'a> {
    type Item = Marker<'a>;

    #[inline(never)]
    fn next(&mut self) -> Option<Marker<'a>> {
        let (own, text) = self.clip.event_records();
        let (others, other_text) = self.other.event_records();
        loop {
            let event = own.get(self.next_event)?;
            self.next_event += 1;
            let (name, phase) = (event.name.of(text), self.clip.phase_at(event.time));
            let counts = match self.names {
                Some(names) => names.contains(&name),
                None => others.iter().any(|event| event.name.of(other_text) == name),
            };
            // A loop's end is its start, so a step that is marked at both is one step.
            let mut at_start = own.iter().take_while(|event| event.time == 0.0);
            let is_repeat =
                self.is_loop && phase >= 1.0 && at_start.any(|it| it.name.of(text) == name);
            if counts && !is_repeat {
                return Some(Marker { name, phase });
            }
        }
    }
}

impl<'a> Markers<'a> {
    /// The markers of `clip` that come in the same order in `other`.
    ///
    /// Mostly those are all of the events that the two share. But a sound may fall before a footstep
    /// in one clip and after it in the other. Then the two names count that agree and are spread
    /// most evenly, as footsteps are, or else a single name.
    #[inline(never)]
    fn between(clip: &'a Clip<'a>, other: &'a Clip<'a>, playback: Playback) -> Option<Self> {
        let is_loop = playback == Playback::Loop;
        let all = Self { clip, other, names: None, is_loop, next_event: 0 };
        all.clone().next()?;
        if all.agrees() {
            return Some(all);
        }
        let mut best = None;
        let choices = all.clone().take(MOST_CHOICES);
        for (position, first) in choices.clone().enumerate() {
            for second in choices.clone().skip(position) {
                let chosen = Self { names: Some([first.name, second.name]), ..all.clone() };
                let evenness = chosen.evenness().min(chosen.of_other().evenness());
                let rank = (first.name != second.name, evenness);
                if chosen.agrees() && best.as_ref().is_none_or(|(highest, _)| rank > *highest) {
                    best = Some((rank, chosen));
                }
            }
        }
        best.map(|(_, chosen)| chosen)
    }

    fn of_other(&self) -> Self {
        Self { clip: self.other, other: self.clip, ..self.clone() }
    }

    /// Whether both clips have the names in one order. Loops may start anywhere in it, and repeat it.
    fn agrees(&self) -> bool {
        let [own, others] = [self.clone(), self.of_other()].map(|it| it.map(|marker| marker.name));
        if !self.is_loop {
            return own.eq(others);
        }
        let count = others.clone().count();
        // Two repeating sequences that agree for the sum of their lengths agree for ever.
        let length = own.clone().count() + count;
        (0..count).any(|start| {
            let pairs = own.clone().cycle().zip(others.clone().cycle().skip(start));
            pairs.take(length).all(|(a, b)| a == b)
        })
    }

    /// The shortest stretch, as a share of the mean one.
    fn evenness(&self) -> f64 {
        let lengths = self.stretches().map(|[from, to]| to.phase - from.phase);
        lengths.fold(1.0, f64::min) * self.clone().count() as f64
    }

    /// Each stretch from one marker to the next. A loop's last stretch leads into its next pass. A
    /// clip that plays once has a stretch before its first marker, and its last one leads to its end.
    fn stretches(&self) -> impl Iterator<Item = [Marker<'a>; 2]> + use<'a> {
        let mut markers = self.clone();
        let first = if self.is_loop { markers.next() } else { None };
        let first = first.unwrap_or(Marker { name: &[], phase: 0.0 });
        let last = Marker { phase: first.phase + 1.0, ..first };
        markers.chain([last]).scan(first, |from, to| Some([core::mem::replace(from, to), to]))
    }
}

/// How many times as many strides `clip` has as `other`: 2 for a walk of four steps against a run
/// of two. It is `None` if nothing keeps them in step.
#[inline(never)]
pub(super) fn stride_ratio(clip: Clip<'_>, other: Clip<'_>, playback: Playback) -> Option<f64> {
    let markers = Markers::between(&clip, &other, playback)?;
    Some(markers.clone().count() as f64 / markers.of_other().count() as f64)
}

/// The phase at which a follower is as far between two markers as a leader is. Of several such
/// phases, in this pass or another, it is the nearest to `near`.
#[inline(never)]
pub(super) fn aligned(
    (leader, phase): (Clip<'_>, f64),
    (follower, near): (Clip<'_>, f64),
    playback: Playback,
) -> Option<f64> {
    let markers = Markers::between(&leader, &follower, playback)?;
    let mut within = phase;
    if markers.is_loop {
        within -= libm::floor(phase);
        within += if within < markers.clone().next()?.phase { 1.0 } else { 0.0 };
    }
    let (position, [from, to]) =
        markers.stretches().enumerate().filter(|(_, [from, _])| from.phase <= within).last()?;
    let share = (within - from.phase) / (to.phase - from.phase).max(f64::MIN_POSITIVE);
    let is_at_an_end = within == from.phase || (!markers.is_loop && within >= 1.0);
    let share = if is_at_an_end { share } else { share.clamp(MARGIN, 1.0 - MARGIN) };

    let phase_in = |[start, end]: [Marker<'_>; 2]| start.phase * (1.0 - share) + end.phase * share;
    let mut stretches = markers.of_other().stretches();
    if !markers.is_loop {
        return stretches.nth(position).map(phase_in).filter(|phase| phase.is_finite());
    }
    let alike = stretches.filter(|[start, end]| start.name == from.name && end.name == to.name);
    let phases = alike.map(phase_in).map(|phase| phase + libm::round(near - phase));
    phases
        .filter(|phase| phase.is_finite())
        .min_by(|a, b| (a - near).abs().total_cmp(&(b - near).abs()))
}
