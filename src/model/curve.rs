//! Keyed values over time.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Linear,
    Step,
    Bezier,
}

/// Where a curve jumps, which of its two values is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Before,
    After,
}

/// The two inner control points of one value's Bézier segment.
#[derive(Clone, Copy, Default)]
pub(crate) struct Handles {
    /// As shares of the segment's duration, from 0 to 1.
    pub times: [f64; 2],
    pub values: [f64; 2],
}

/// What a key's values are, which decides how two keys blend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum KeyKind {
    /// Each value runs on its own.
    #[default]
    Numbers,
    /// A quaternion, which turns the short way at an even pace. On a Bézier segment its numbers
    /// run on their own, and are then normalised.
    Rotation,
    /// A whole matrix, which blends as a translation, a rotation and a scale.
    Matrix,
}

#[derive(Default)]
pub(crate) struct Curve {
    pub kind: KeyKind,
    /// Never empty and never descending. A repeated time is a jump.
    pub times: Vec<f64>,
    /// How many values each key has.
    pub width: usize,
    pub values: Vec<f64>,
    /// Of the segment that starts at each key.
    pub interpolations: Vec<Interpolation>,
    /// Laid out like `values`, or empty without Bézier segments.
    pub handles: Vec<Handles>,
}

impl Curve {
    pub(crate) fn key(&self, key: usize) -> &[f64] {
        &self.values[key * self.width..][..self.width]
    }

    /// The curve of one of the values alone.
    pub(crate) fn column(&self, value: usize) -> Self {
        Self {
            kind: KeyKind::Numbers,
            times: self.times.clone(),
            width: 1,
            values: self.values.iter().skip(value).step_by(self.width).copied().collect(),
            interpolations: self.interpolations.clone(),
            handles: self.handles.iter().skip(value).step_by(self.width).copied().collect(),
        }
    }

    /// The part of the curve that a range of times needs, played `speed` times as fast from its start.
    pub(crate) fn at_speed(&self, times: Range<f64>, speed: f64) -> Self {
        let first = self.times.partition_point(|&time| time < times.start).saturating_sub(1);
        let end = self.times.partition_point(|&time| time <= times.end);
        let keys = first..(end + 1).min(self.times.len());
        let values = keys.start * self.width..keys.end * self.width;
        let sped_up = |&time: &f64| times.start + (time - times.start) / speed;
        Self {
            times: self.times[keys.clone()].iter().map(sped_up).collect(),
            values: self.values[values.clone()].to_vec(),
            interpolations: self.interpolations[keys].to_vec(),
            handles: self.handles.get(values).unwrap_or_default().to_vec(),
            ..*self
        }
    }

    /// From the first key to the last.
    pub(crate) fn span(&self) -> Range<f64> {
        self.times[0]..self.times[self.times.len() - 1]
    }

    /// The times that two curves share. One that starts where the other ends only follows it.
    pub(crate) fn overlap(&self, other: &Self) -> Option<Range<f64>> {
        let (a, b) = (self.span(), other.span());
        let follows = |later: &Range<f64>, earlier: &Range<f64>| {
            earlier.start < later.start && earlier.end <= later.start
        };
        (!follows(&a, &b) && !follows(&b, &a)).then(|| a.start.max(b.start)..a.end.min(b.end))
    }

    pub(crate) fn is_constant(&self) -> bool {
        let first = self.key(0);
        let mut segments = self.interpolations.iter().zip(self.handles.chunks(self.width));
        let is_level = |(handles, &value): (&Handles, &f64)| handles.values == [value; 2];
        self.values.chunks(self.width).all(|key| key == first)
            && segments.all(|(&interpolation, handles)| {
                interpolation != Interpolation::Bezier || handles.iter().zip(first).all(is_level)
            })
    }

    /// How many keys have been passed. The search starts at `hint`, the answer for a nearby time.
    #[inline]
    pub(crate) fn keys_passed(&self, time: f64, side: Side, hint: usize) -> usize {
        let is_passed = |&key: &f64| key < time || (key == time && side == Side::After);
        let is_answer = |count: usize| {
            count.checked_sub(1).is_none_or(|last| self.times.get(last).is_some_and(is_passed))
                && !self.times.get(count).is_some_and(is_passed)
        };
        let nearby = [hint, hint + 1].into_iter().find(|&count| is_answer(count));
        nearby.unwrap_or_else(|| self.times.partition_point(is_passed))
    }

    /// The key that a time follows, and how far it is towards the next: 0 where the curve holds.
    #[inline]
    pub(crate) fn position(&self, time: f64, keys_passed: usize) -> (usize, f64) {
        let key = keys_passed.saturating_sub(1);
        match self.times.get(keys_passed) {
            Some(next) if keys_passed > 0 && self.interpolations[key] != Interpolation::Step => {
                (key, (time - self.times[key]) / (next - self.times[key]))
            }
            _ => (key, 0.0),
        }
    }

    #[inline]
    pub(crate) fn evaluate(&self, (key, progress): (usize, f64), out: &mut [f64]) {
        let out = &mut out[..self.width];
        if progress == 0.0 {
            return out.copy_from_slice(self.key(key));
        }
        for (value, out) in out.iter_mut().enumerate() {
            *out = self.segment(key, value).at_progress(progress);
        }
    }

    /// One value's way from a key to the next, which must not be a step.
    #[inline]
    pub(crate) fn segment(&self, key: usize, value: usize) -> CurveSegment {
        let index = key * self.width + value;
        let is_eased = self.interpolations[key] == Interpolation::Bezier;
        CurveSegment {
            times: [self.times[key], self.times[key + 1]],
            values: [self.values[index], self.values[index + self.width]],
            handles: is_eased.then(|| self.handles[index]),
        }
    }

    /// Whether time runs about evenly along the Bézier segment that starts at a key. Its values
    /// are then close to cubics in time.
    pub(crate) fn is_cubic_in_time(&self, key: usize) -> bool {
        const SLACK: f64 = 0.05;

        let is_even =
            |[a, b]: [f64; 2]| (a - 1.0 / 3.0).abs() < SLACK && (b - 2.0 / 3.0).abs() < SLACK;
        self.handles[key * self.width..][..self.width].iter().all(|handles| is_even(handles.times))
    }

    /// How far one value can travel in the segment that starts at a key, at most.
    pub(crate) fn travel(&self, key: usize, value: usize) -> f64 {
        let index = key * self.width + value;
        let (from, Some(&to)) = (self.values[index], self.values.get(index + self.width)) else {
            return 0.0;
        };
        match self.interpolations[key] {
            Interpolation::Step => 0.0,
            Interpolation::Linear => (to - from).abs(),
            Interpolation::Bezier => {
                let [a, b] = self.handles[index].values;
                (a - from).abs() + (b - a).abs() + (to - b).abs()
            }
        }
    }
}

/// A straight or a Bézier segment of one value.
pub(crate) struct CurveSegment {
    times: [f64; 2],
    values: [f64; 2],
    handles: Option<Handles>,
}

impl CurveSegment {
    /// Its ends are left out, since the curve may jump there.
    #[inline]
    pub(crate) fn contains(&self, time: f64) -> bool {
        self.times[0] < time && time < self.times[1]
    }

    #[inline]
    pub(crate) fn at(&self, time: f64) -> f64 {
        self.at_progress((time - self.times[0]) / (self.times[1] - self.times[0]))
    }

    #[inline]
    fn at_progress(&self, progress: f64) -> f64 {
        let [from, to] = self.values;
        match self.handles {
            Some(Handles { times, values: [a, b] }) => {
                cubic([from, a, b, to], parameter(times, progress))
            }
            None => from * (1.0 - progress) + to * progress,
        }
    }
}

/// Whether two values differ by more than the rounding of an exporter's digits.
pub(crate) fn differ(a: f64, b: f64) -> bool {
    (a - b).abs() > 1e-5 * a.abs().max(b.abs()).max(1.0)
}

#[inline]
fn cubic([p0, p1, p2, p3]: [f64; 4], s: f64) -> f64 {
    let r = 1.0 - s;
    r * r * (r * p0 + 3.0 * s * p1) + s * s * (3.0 * r * p2 + s * p3)
}

/// The curve parameter at which a segment's time has made this much progress: Newton's method,
/// kept inside a bracket, since time can stand still at a handle.
#[inline]
fn parameter([a, b]: [f64; 2], progress: f64) -> f64 {
    // The time's cubic, by powers of the parameter.
    let (linear, square, cube) = (3.0 * a, 3.0 * (b - 2.0 * a), 1.0 + 3.0 * (a - b));
    let (mut low, mut high, mut s) = (0.0, 1.0, progress);
    for _ in 0..48 {
        let excess = ((cube * s + square) * s + linear) * s - progress;
        if excess.abs() < 1e-10 {
            break;
        }
        (low, high) = if excess < 0.0 { (s, high) } else { (low, s) };
        let next = s - excess / ((3.0 * cube * s + 2.0 * square) * s + linear);
        s = if low < next && next < high { next } else { (low + high) / 2.0 };
    }
    s
}
