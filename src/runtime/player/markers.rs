//! Keeps two clips in step by the events whose names they share, such as footsteps.

use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;

/// A clip that has passed a marker must have passed it in every other clip too, whatever the
/// rounding. So it stays this share of an interval away from both of its markers.
const MARGIN: f64 = 1e-9;

/// An event that the other clip has too.
#[derive(Clone, Copy)]
struct Marker<'a> {
    name: &'a [u8],
    /// In lengths of the clip.
    phase: f64,
}

fn markers<'a>(clip: Clip<'a>, other: Clip<'a>) -> impl Iterator<Item = Marker<'a>> + Clone {
    let ((own, own_text), (others, other_text)) = (clip.event_records(), other.event_records());
    own.iter()
        .map(move |event| Marker {
            name: event.name.of(own_text),
            phase: clip.phase_at(event.time),
        })
        .filter(move |marker| others.iter().any(|event| event.name.of(other_text) == marker.name))
}

/// Each stretch from one marker to the next. A loop's last stretch leads into its next pass. A clip
/// that plays once has a stretch before its first marker, and its last one leads to its end.
fn stretches<'a>(
    clip: Clip<'a>,
    other: Clip<'a>,
    playback: Playback,
) -> impl Iterator<Item = [Marker<'a>; 2]> {
    let mut markers = markers(clip, other);
    let ends = [0.0, 1.0].map(|phase| Marker { name: &[], phase });
    let [first, last] = match (playback, markers.clone().next()) {
        (Playback::Loop, Some(first)) => {
            markers.next();
            [first, Marker { phase: first.phase + 1.0, ..first }]
        }
        _ => ends,
    };
    markers.chain([last]).scan(first, |from, to| Some([core::mem::replace(from, to), to]))
}

/// How many times as many strides `clip` has as `other`: 2 for a
/// walk of four steps against a run of two. It is `None` if they share no name.
pub(super) fn stride_ratio(clip: Clip<'_>, other: Clip<'_>) -> Option<f64> {
    let name = markers(clip, other).next()?.name;
    let count = |clip, other| markers(clip, other).filter(|marker| marker.name == name).count();
    Some(count(clip, other) as f64 / count(other, clip) as f64)
}

/// The phase at which a follower is as far between two markers as a leader is. Of several such
/// phases, in this pass or another, it is the nearest to `near`.
#[inline(never)]
pub(super) fn aligned(
    (leader, phase): (Clip<'_>, f64),
    (follower, near): (Clip<'_>, f64),
    playback: Playback,
) -> Option<f64> {
    let first = markers(leader, follower).next()?;
    let mut within = phase;
    if playback == Playback::Loop {
        within -= libm::floor(phase);
        within += if within < first.phase { 1.0 } else { 0.0 };
    }
    let [from, to] =
        stretches(leader, follower, playback).filter(|[from, _]| from.phase <= within).last()?;
    let share = (within - from.phase) / (to.phase - from.phase).max(f64::MIN_POSITIVE);
    let is_at_an_end = within == from.phase || (playback != Playback::Loop && within >= 1.0);
    let share = if is_at_an_end { share } else { share.clamp(MARGIN, 1.0 - MARGIN) };

    let alike = stretches(follower, leader, playback)
        .filter(|[start, end]| start.name == from.name && end.name == to.name);
    let phases = alike.map(|[start, end]| {
        let phase = start.phase * (1.0 - share) + end.phase * share;
        if playback == Playback::Loop { phase + libm::round(near - phase) } else { phase }
    });
    phases
        .filter(|phase| phase.is_finite())
        .min_by(|a, b| (a - near).abs().total_cmp(&(b - near).abs()))
}
