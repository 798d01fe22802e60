//! Joins the channels of a clip that drive the same values, one after the other.
//!
//! Some exporters write a channel for each strip of a timeline. Left apart, the last would hide the
//! others, since a channel holds its end values outside its keys. Channels that overlap in time are
//! left as they are: the later one wins, and the encoder warns if they differ.

use foldhash::{HashMap, HashSet};

use crate::diagnostic::{Finding, limits};
use crate::model::{Channel, Curve, Handles, Model};

pub(super) fn join(model: &mut Model) -> Result<(), Finding> {
    let Model { clips, channels, .. } = model;
    // Clips can share channels, so each list of pieces is joined once.
    let mut joined: HashMap<Vec<usize>, usize> = HashMap::default();
    let mut added_values = 0;
    for clip in clips {
        let split = split_curves(&clip.channels, channels);
        if split.is_empty() {
            continue;
        }
        let replaced: HashSet<usize> = split.iter().flatten().copied().collect();
        let mut own: Vec<_> =
            clip.channels.iter().copied().filter(|channel| !replaced.contains(channel)).collect();
        for pieces in split {
            if !joined.contains_key(&pieces) {
                let whole = concatenated(&pieces, channels);
                limits::CURVE_KEYS.check(whole.curve.times.len(), whole.place)?;
                added_values += whole.curve.values.len();
                limits::VALUES.check(added_values, whole.place)?;
                joined.insert(pieces.clone(), channels.len());
                channels.push(whole);
            }
            own.push(joined[&pieces]);
        }
        own.sort_unstable();
        clip.channels = own.into();
    }
    Ok(())
}

/// The pieces of each curve that is split, in the order of time.
fn split_curves(chosen: &[usize], channels: &[Channel]) -> Vec<Vec<usize>> {
    let target = |channel: usize| {
        let Channel { stack, element, first_value, curve, .. } = &channels[channel];
        (*stack, *element, *first_value, curve.width)
    };
    let span = |channel: usize| channels[channel].curve.span();
    let mut sorted = chosen.to_vec();
    sorted
        .sort_by(|&a, &b| target(a).cmp(&target(b)).then(span(a).start.total_cmp(&span(b).start)));
    let is_split = |pieces: &&[usize]| {
        let curves = pieces.iter().map(|&piece| &channels[piece].curve);
        pieces.len() > 1 && curves.clone().zip(curves.skip(1)).all(|(a, b)| a.overlap(b).is_none())
    };
    sorted.chunk_by(|&a, &b| target(a) == target(b)).filter(is_split).map(Vec::from).collect()
}

/// The last key of each piece leads to the first of the next, as any key leads to the next.
fn concatenated(pieces: &[usize], channels: &[Channel]) -> Channel {
    let (first, last) = (&channels[pieces[0]], &channels[pieces[pieces.len() - 1]]);
    let curves = pieces.iter().map(|&piece| &channels[piece].curve);
    let has_handles = curves.clone().any(|piece| !piece.handles.is_empty());
    let mut curve = Curve { kind: first.curve.kind, width: first.curve.width, ..Curve::default() };
    for piece in curves {
        curve.times.extend(&piece.times);
        curve.values.extend(&piece.values);
        curve.interpolations.extend(&piece.interpolations);
        if has_handles {
            curve.handles.extend(&piece.handles);
            curve.handles.resize(curve.values.len(), Handles::default());
        }
    }
    Channel { curve, behaviors: [first.behaviors[0], last.behaviors[1]], ..*first }
}
