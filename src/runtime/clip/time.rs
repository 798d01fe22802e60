//! What a time outside a clip means.

/// What a time outside a clip means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Playback {
    /// The first pose holds before the clip, and the last one after it.
    Clamp,
    /// The clip repeats in both directions.
    Loop,
}

/// How many whole loops lie before a time, and the time within the clip.
#[inline]
pub(crate) fn wrap(duration: f32, time: f32, playback: Playback) -> (i64, f32) {
    if (0.0..duration).contains(&time) {
        return (0, time);
    }
    if playback == Playback::Clamp {
        return (0, if time >= duration { duration } else { 0.0 });
    }
    let remainder = time % duration;
    if remainder.is_nan() {
        return (0, 0.0);
    }
    let within = if remainder < 0.0 { remainder + duration } else { remainder };
    let loops = (f64::from(time) - f64::from(within)) / f64::from(duration);
    ((loops + if loops < 0.0 { -0.5 } else { 0.5 }) as i64, within)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_split_into_loops_and_a_rest_or_held_at_an_end() {
        let times = [-4.5, 0.5, 2.0, 7.0, f32::NAN];
        let wrapped = |playback| times.map(|time| wrap(2.0, time, playback));
        assert_eq!(wrapped(Playback::Loop), [(-3, 1.5), (0, 0.5), (1, 0.0), (3, 1.0), (0, 0.0)]);
        assert_eq!(wrapped(Playback::Clamp), [(0, 0.0), (0, 0.5), (0, 2.0), (0, 2.0), (0, 0.0)]);
    }
}
