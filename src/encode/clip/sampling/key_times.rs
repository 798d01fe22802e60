//! The times at which a clip's curves have keys.

use crate::model::{Curve, Interpolation, Motion, RawClip};

#[derive(Clone, Copy)]
pub(crate) struct KeyTime {
    /// On the source's timeline.
    pub time: f64,
    /// Whether a curve jumps there.
    pub jumps: bool,
}

/// The clip's ends and all key times between them, and how many keys the curves have there.
pub(crate) fn of_motions(motions: &[Motion<'_>], clip: &RawClip) -> (Vec<KeyTime>, usize) {
    let source_end = clip.source_end.unwrap_or(clip.end);
    let ends = [clip.start, source_end, clip.end];
    let mut times = Vec::from(ends.map(|time| KeyTime { time, jumps: false }));
    let mut own_keys = 0;
    let mut previous: &[f64] = &[];
    for curve in motions.iter().flat_map(Motion::curves) {
        let keys = curve.times.partition_point(|&time| time <= clip.start)
            ..curve.times.partition_point(|&time| time <= source_end);
        own_keys += keys.len() + 2;
        // Most curves have the same times as the one before, and add only their jumps.
        let is_repeat = curve.times[keys.clone()] == *previous;
        previous = &curve.times[keys.clone()];
        let own = keys.map(|key| KeyTime { time: curve.times[key], jumps: jumps_at(curve, key) });
        times.extend(own.filter(|key| key.jumps || !is_repeat));
    }
    times.sort_by(|a, b| a.time.total_cmp(&b.time));
    times.dedup_by(|later, kept| {
        let is_same = later.time == kept.time;
        kept.jumps |= is_same && later.jumps;
        is_same
    });
    (times, own_keys)
}

fn jumps_at(curve: &Curve, key: usize) -> bool {
    let Some(earlier) = key.checked_sub(1) else { return false };
    let arrives_at_once = curve.interpolations[earlier] == Interpolation::Step
        || curve.times[earlier] == curve.times[key];
    arrives_at_once && curve.key(earlier) != curve.key(key)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tests::channel;
    use crate::model::{Element, ElementKind, SpaceChange};

    #[test]
    fn times_are_merged_and_cut_to_the_clip_and_know_their_jumps() {
        let smooth = channel(0, 0, &[0.0, 1.0, 2.0, 9.0], &[0.0, 1.0, 0.0, 1.0]);
        let mut stepped = channel(0, 1, &[0.0, 2.0, 3.0], &[0.0, 5.0, 5.0]);
        stepped.curve.interpolations.fill(Interpolation::Step);
        let space = SpaceChange::default();
        let motion = Motion::new(
            0,
            &[Element::new(ElementKind::Translate, &[])],
            &[&smooth, &stepped],
            &space,
        );
        let (times, _) =
            of_motions(&[motion], &RawClip { start: 0.5, end: 4.0, ..RawClip::default() });
        let times: Vec<_> = times.iter().map(|key| (key.time, key.jumps)).collect();
        assert_eq!(times, [(0.5, false), (1.0, false), (2.0, true), (3.0, false), (4.0, false)]);
    }
}
