//! Turns a morph weight's curve into few keys with straight lines between them.
//!
//! The curve is first sampled at its keys. An eased segment is halved until lines follow it. The
//! samples that a longer line passes closely are then dropped. Each step has a part of the bound.

use crate::diagnostic::{Finding, limits};
use crate::model::{Channel, Curve, RawClip, Side};

/// The parts of the bound for sampling and for dropping. The rest covers what lies between probes.
const SAMPLING_SHARE: f64 = 0.35;
const DROPPING_SHARE: f64 = 0.5;
/// A segment whose time stands still is as steep as a jump, and would be halved for ever.
const MOST_HALVINGS: usize = 24;

/// A loop whose ends differ by more than this is meant to jump.
const SMALL_GAP: f64 = 0.2;

/// A time and a value.
type Sample = [f64; 2];

/// The keys, with times from the clip's start. `samples` counts the work of all tracks.
pub(super) fn keys(
    channel: &Channel,
    clip: &RawClip,
    bound: f64,
    samples: &mut usize,
) -> Result<Vec<[f32; 2]>, Finding> {
    let curve = &channel.curve;
    let first = curve.times.partition_point(|&time| time <= clip.start);
    let end = clip.source_end.unwrap_or(clip.end);
    let inner = curve.times[first..].iter().copied().take_while(|&time| time < end);
    let mut line = vec![sample(curve, clip.start, Side::After)];
    let mut last = line[0];
    for time in inner.chain([end]) {
        if time == last[0] {
            continue;
        }
        let [before, after] = [Side::Before, Side::After].map(|side| sample(curve, time, side));
        follow(curve, [last, before], bound * SAMPLING_SHARE, 0, &mut line);
        if after != before {
            line.push(after);
        }
        last = after;
        limits::MORPH_SAMPLES.check(*samples + line.len(), channel.place)?;
    }
    *samples += line.len();
    if clip.source_end.is_some() {
        close(&mut line, clip.end, bound);
    }
    let narrow = |&[time, value]: &Sample| [(time - clip.start) as f32, value as f32 + 0.0];
    Ok(thinned(&line, bound * DROPPING_SHARE).iter().map(narrow).collect())
}

/// Leads a loop back to its first value: by one more key if it has grown, or else all along the way.
fn close(line: &mut Vec<Sample>, end: f64, bound: f64) {
    let ([start, first], [source_end, last]) = (line[0], line[line.len() - 1]);
    if end > source_end {
        line.push([end, first]);
    } else if (bound..=SMALL_GAP).contains(&(first - last).abs()) {
        for [time, value] in line {
            *value += (first - last) * (*time - start) / (end - start);
        }
    }
}

fn sample(curve: &Curve, time: f64, side: Side) -> Sample {
    let mut value = [0.0];
    curve.evaluate(curve.position(time, curve.keys_passed(time, side, 0)), &mut value);
    [time, value[0]]
}

/// Appends samples after `from` and up to `to`, which have no key between them.
fn follow(
    curve: &Curve,
    [from, to]: [Sample; 2],
    bound: f64,
    depth: usize,
    line: &mut Vec<Sample>,
) {
    let between = |index: usize, share: f64| from[index] + share * (to[index] - from[index]);
    let strays = |share: f64| {
        let [_, value] = sample(curve, between(0, share), Side::After);
        // The bound on a weight above 1 grows with it.
        (value - between(1, share)).abs() > bound * value.abs().max(1.0)
    };
    if curve.handles.is_empty()
        || depth == MOST_HALVINGS
        || ![0.2, 0.5, 0.8].into_iter().any(strays)
    {
        return line.push(to);
    }
    let middle = sample(curve, between(0, 0.5), Side::After);
    follow(curve, [from, middle], bound, depth + 1, line);
    follow(curve, [middle, to], bound, depth + 1, line);
}

/// Drops samples in one pass. Each sample since the last key narrows the slopes that a line from
/// that key may have. When the line to a sample falls outside them, the sample before becomes a key.
fn thinned(samples: &[Sample], bound: f64) -> Vec<Sample> {
    const ANY_SLOPE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

    let mut keys = vec![samples[0]];
    if samples.iter().all(|&[_, value]| value == samples[0][1]) {
        return keys;
    }
    let mut slopes = ANY_SLOPE;
    for pair in samples.windows(2) {
        let (previous, [time, value]) = (pair[0], pair[1]);
        let slope_from = |key: Sample, slack: f64| (value + slack - key[1]) / (time - key[0]);
        let is_jump = time == previous[0];
        let key = keys[keys.len() - 1];
        if key != previous && (is_jump || !(slopes[0]..=slopes[1]).contains(&slope_from(key, 0.0)))
        {
            keys.push(previous);
            slopes = ANY_SLOPE;
        }
        if is_jump {
            keys.push([time, value]);
        } else {
            let key = keys[keys.len() - 1];
            slopes =
                [slopes[0].max(slope_from(key, -bound)), slopes[1].min(slope_from(key, bound))];
        }
    }
    keys.push(samples[samples.len() - 1]);
    keys.dedup();
    keys
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tests::channel;
    use crate::model::{Handles, Interpolation};

    fn keys_of(channel: &Channel, start: f64, end: f64) -> Vec<[f32; 2]> {
        keys(channel, &RawClip { start, end, ..RawClip::default() }, 5e-4, &mut 0).unwrap()
    }

    #[test]
    fn keys_on_a_line_go_and_jumps_stay() {
        let mut ramp = channel(0, 0, &[0.0, 1.0, 2.0, 3.0, 4.0], &[0.0, 0.25, 0.5, 1.0, 1.0]);
        ramp.curve.interpolations[2] = Interpolation::Step;
        let expected = [[0.0, 0.125], [1.5, 0.5], [2.5, 0.5], [2.5, 1.0], [8.5, 1.0]];
        assert_eq!(keys_of(&ramp, 0.5, 9.0), expected);
        assert_eq!(keys_of(&ramp, 3.0, 4.0), [[0.0, 1.0]]);
        assert_eq!(keys_of(&ramp, 1.0, 1.0), [[0.0, 0.25]]);
    }

    #[test]
    fn an_eased_curve_is_followed_within_the_bound() {
        for (times, values) in [([0.33, 0.67], [0.0, 1.0]), ([0.9, 0.1], [2.0, -1.0])] {
            let mut eased = channel(0, 0, &[0.0, 1.0], &[0.0, 1.0]);
            eased.curve.interpolations.fill(Interpolation::Bezier);
            eased.curve.handles = vec![Handles { times, values }; 2];
            let keys = keys_of(&eased, 0.0, 1.0);
            assert!(keys.len() < 120, "{} keys", keys.len());
            for pair in keys.windows(2) {
                for share in (0..16).map(|step| f64::from(step) / 16.0) {
                    let [time, value] = [0, 1].map(|index| {
                        f64::from(pair[0][index]) * (1.0 - share)
                            + f64::from(pair[1][index]) * share
                    });
                    assert!((sample(&eased.curve, time, Side::After)[1] - value).abs() < 5e-4);
                }
            }
        }
    }
}
