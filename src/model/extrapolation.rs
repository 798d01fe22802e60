//! What a curve does outside its keys.
//!
//! The behaviour is spelled out as more keys, so that everything else sees an ordinary curve.

use std::ops::Range;

use super::curve::{Curve, Handles, Interpolation, KeyKind, differ};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Behavior {
    /// The end value stays.
    Hold,
    /// The curve goes on in a straight line, with the slope that it has at its end.
    Gradient,
    Cycle,
    /// Each repeat starts at the value where the one before it ended.
    CycleRelative,
    /// Every other repeat plays backwards.
    Oscillate,
}

impl Curve {
    /// How many repeats before and after the keys cover a range of times.
    fn repeats(&self, behaviors: [Behavior; 2], times: &Range<f64>) -> [usize; 2] {
        let span = self.span();
        let gaps = [span.start - times.start, times.end - span.end];
        [0, 1].map(|side| match behaviors[side] {
            Behavior::Hold | Behavior::Gradient => 0,
            _ if span.is_empty() => 0,
            _ => (gaps[side] / (span.end - span.start) - 1e-9).ceil() as usize,
        })
    }

    /// About how many keys [`extend`](Self::extend) would leave.
    pub(crate) fn extended_key_count(&self, behaviors: [Behavior; 2], times: Range<f64>) -> usize {
        let [before, after] = self.repeats(behaviors, &times);
        before.saturating_add(after).saturating_add(1).saturating_mul(self.times.len())
    }

    /// Adds keys until the curve covers a range of times. Returns false if a side was left as it
    /// is, because sums of matrices that turn mean nothing.
    pub(crate) fn extend(&mut self, wanted: [Behavior; 2], times: Range<f64>) -> bool {
        let span = self.span();
        if span.is_empty() {
            return true;
        }
        let last = self.times.len() - 1;
        let is_needed = [times.start < span.start, span.end < times.end];
        let is_impossible = [(0, 1), (1, last)].map(|(side, key)| {
            is_needed[side]
                && match wanted[side] {
                    Behavior::Gradient => self.turns_between(key - 1, key),
                    Behavior::CycleRelative => self.turns_between(0, last),
                    _ => false,
                }
        });
        let behaviors = [0, 1].map(|side| {
            if is_needed[side] && !is_impossible[side] { wanted[side] } else { Behavior::Hold }
        });
        let [before, after] = self.repeats(behaviors, &times).map(|count| count as i64);

        let mut extended = Self { kind: self.kind, width: self.width, ..Self::default() };
        if behaviors[0] == Behavior::Gradient {
            extended.push(times.start, &self.continued(0, 0, times.start), None);
        }
        for repeat in -before..=after {
            self.repeat_into(&mut extended, repeat, behaviors[usize::from(repeat > 0)]);
        }
        if behaviors[1] == Behavior::Gradient {
            extended.push(times.end, &self.continued(last, last - 1, times.end), None);
        }
        *self = extended;
        !is_impossible.contains(&true)
    }

    fn turns_between(&self, a: usize, b: usize) -> bool {
        let is_translation = |index: usize| self.kind == KeyKind::Matrix && index % 4 == 3;
        let mut axes = (0..self.width).filter(|&index| !is_translation(index));
        self.kind != KeyKind::Numbers
            && axes.any(|index| differ(self.key(a)[index], self.key(b)[index]))
    }

    /// The values at a time on the tangent that a segment has at one of its two keys.
    fn continued(&self, key: usize, segment: usize, time: f64) -> Vec<f64> {
        let duration = self.times[segment + 1] - self.times[segment];
        let value = |index: usize| {
            let (from, to) = (self.key(segment)[index], self.key(segment + 1)[index]);
            let slope = match self.interpolations[segment] {
                Interpolation::Step => 0.0,
                Interpolation::Linear => (to - from) / duration,
                Interpolation::Bezier => {
                    let Handles { times, values } = self.handles[segment * self.width + index];
                    if key == segment {
                        (values[0] - from) / (times[0] * duration)
                    } else {
                        (to - values[1]) / ((1.0 - times[1]) * duration)
                    }
                }
            };
            self.key(key)[index]
                + if slope.is_finite() { slope * (time - self.times[key]) } else { 0.0 }
        };
        (0..self.width).map(value).collect()
    }

    /// Appends one repeat, segment by segment. A step becomes a flat line and a jump, which can be
    /// played backwards too.
    fn repeat_into(&self, out: &mut Self, repeat: i64, behavior: Behavior) {
        let (span, last) = (self.span(), self.times.len() - 1);
        let is_backwards = behavior == Behavior::Oscillate && repeat % 2 != 0;
        let rises = if behavior == Behavior::CycleRelative { repeat as f64 } else { 0.0 };
        let offset = |index: usize| rises * (self.key(last)[index] - self.key(0)[index]);
        let values = |key: usize| -> Vec<f64> {
            (0..self.width).map(|index| self.key(key)[index] + offset(index)).collect()
        };
        let time = |key: usize| {
            let within = if is_backwards {
                span.end - self.times[key]
            } else {
                self.times[key] - span.start
            };
            span.start
                + (repeat as f64 + within / (span.end - span.start)) * (span.end - span.start)
        };
        for step in 0..last {
            let segment = if is_backwards { last - 1 - step } else { step };
            let (from, to) =
                if is_backwards { (segment + 1, segment) } else { (segment, segment + 1) };
            let interpolation = self.interpolations[segment];
            let handles = (interpolation == Interpolation::Bezier).then(|| {
                let moved = |index: usize| {
                    let Handles { times: [a, b], values } =
                        self.handles[segment * self.width + index];
                    let [first, second] = values.map(|value| value + offset(index));
                    if is_backwards {
                        return Handles { times: [1.0 - b, 1.0 - a], values: [second, first] };
                    }
                    Handles { times: [a, b], values: [first, second] }
                };
                (0..self.width).map(moved).collect()
            });
            let is_step = interpolation == Interpolation::Step;
            out.push(time(from), &values(if is_step { segment } else { from }), handles);
            if is_step {
                out.push(time(to), &values(segment), None);
            }
            out.push(time(to), &values(to), None);
        }
    }

    /// Appends a key that starts a line, or with handles a Bézier segment. It replaces an equal key.
    fn push(&mut self, time: f64, values: &[f64], handles: Option<Vec<Handles>>) {
        if self.times.last() == Some(&time) && self.values.ends_with(values) {
            self.interpolations.pop();
            self.handles.truncate(self.handles.len() - self.width);
        } else {
            self.times.push(time);
            self.values.extend(values);
        }
        self.interpolations.push(if handles.is_some() {
            Interpolation::Bezier
        } else {
            Interpolation::Linear
        });
        self.handles.extend(handles.unwrap_or_else(|| vec![Handles::default(); self.width]));
    }
}
