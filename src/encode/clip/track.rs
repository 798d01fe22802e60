//! One part of one joint over time, with as few and as small keys as the tolerance allows.

use glam::{DVec3, DVec4, Vec3};

use super::budget::Tolerance;
use super::samples::{Samples, progress};
use crate::math::{Component, Decomposed};

/// How the values of a track's keys are stored.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Encoding {
    /// As f32. A track of one key is a constant, and one without keys stays at rest.
    #[default]
    Exact,
    /// Quaternions as four i16.
    Rotation,
    /// Three u16 that count steps from a minimum.
    Vector { min: Vec3, step: Vec3 },
}

const ROTATION_UNIT: f64 = i16::MAX as f64;

impl Encoding {
    fn packed(component: Component, values: &[DVec4]) -> Self {
        if component == Component::Rotation {
            return Self::Rotation;
        }
        let vectors = || values.iter().map(|value| value.truncate());
        let (min, max) =
            (vectors().fold(DVec3::MAX, DVec3::min), vectors().fold(DVec3::MIN, DVec3::max));
        Self::Vector { min: min.as_vec3(), step: ((max - min) / f64::from(u16::MAX)).as_vec3() }
    }

    /// The whole numbers that stand for a value.
    #[inline]
    pub(crate) fn quantise(self, value: DVec4) -> [i32; 4] {
        // `as` truncates, and makes 0 of the NaN that a step of zero gives.
        let round = |number: f64| (number + 0.5_f64.copysign(number)) as i32;
        match self {
            Self::Vector { min, step } => {
                let steps = (value.truncate() - min.as_dvec3()) / step.as_dvec3();
                steps.extend(0.0).to_array().map(|count| round(count).clamp(0, u16::MAX.into()))
            }
            _ => (value * ROTATION_UNIT).to_array().map(round),
        }
    }

    /// The value that the runtime will read back.
    #[inline]
    fn stored(self, value: DVec4) -> DVec4 {
        let whole = || DVec4::from_array(self.quantise(value).map(f64::from));
        match self {
            Self::Exact => value.as_vec4().as_dvec4(),
            Self::Rotation => whole() * ROTATION_UNIT.recip(),
            Self::Vector { min, step } => {
                (min.as_dvec3() + step.as_dvec3() * whole().truncate()).extend(0.0)
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Track {
    pub encoding: Encoding,
    /// Times, with values as they will be read back.
    pub keys: Vec<(f32, DVec4)>,
    /// The furthest that the track is from any sample.
    pub error: f64,
}

impl Track {
    pub(crate) fn new(
        component: Component,
        samples: &Samples,
        rest: &Decomposed,
        tolerance: &Tolerance,
        may_pack: bool,
    ) -> Self {
        let truth = || samples.iter().map(|sample| sample.parts.get(component));
        let limit = tolerance.of(component) * tolerance.of(component);
        let error = |value, truth| tolerance.error_squared(component, value, truth);

        let (rest, first) = (rest.get(component), samples[0].parts.get(component));
        for (value, is_stored) in [(rest, false), (Encoding::Exact.stored(first), true)] {
            if let Some(worst) = worst_within(limit, truth().map(|truth| error(value, truth))) {
                return Self {
                    keys: Vec::from_iter(is_stored.then_some((0.0, value))),
                    error: worst.sqrt(),
                    ..Self::default()
                };
            }
        }

        let truth: Vec<DVec4> = truth().collect();
        let store = |encoding: Encoding, limit| {
            let stored: Vec<_> = truth.iter().map(|&value| encoding.stored(value)).collect();
            let worst = worst_within(
                limit,
                stored.iter().zip(&truth).map(|(&stored, &truth)| error(stored, truth)),
            )?;
            Some((encoding, stored, worst))
        };
        let packed =
            may_pack.then(|| store(Encoding::packed(component, &truth), limit * 0.75)).flatten();
        let (encoding, stored, rounding) =
            packed.or_else(|| store(Encoding::Exact, f64::INFINITY)).unwrap_or_default();

        let times: Vec<f32> = samples.iter().map(|sample| sample.time).collect();
        let line_error = |from: usize, to: usize| {
            let (start, change) = (stored[from], stored[to] - stored[from]);
            let at = |between: usize| {
                error(
                    start + change * progress(times[from], times[to], times[between]),
                    truth[between],
                )
            };
            // A line that is too long usually fails in the middle, so that is tried first.
            worst_within(limit, [(from + to) / 2].into_iter().chain(from + 1..to).map(at))
        };
        let (mut kept, mut worst) = thin(times.len(), line_error);
        // Unthinned rotations share their frames, which saves a fifth of each key and the search.
        if encoding == Encoding::Rotation && kept.len() * 5 >= times.len() * 4 {
            (kept, worst) = ((0..times.len()).collect(), 0.0);
        }
        Self {
            encoding,
            keys: kept.into_iter().map(|key| (times[key], stored[key])).collect(),
            error: worst.max(rounding).sqrt(),
        }
    }
}

/// The largest error, unless one is past the limit.
#[inline]
fn worst_within(limit: f64, errors: impl IntoIterator<Item = f64>) -> Option<f64> {
    errors.into_iter().try_fold(0.0, |worst, error| {
        (error <= limit).then_some(if error > worst { error } else { worst })
    })
}

/// Picks keys greedily, each as far from the last as a straight line holds: the span doubles until
/// it fails, and is then bisected. Returns the keys and the largest error.
fn thin(count: usize, line_error: impl Fn(usize, usize) -> Option<f64>) -> (Vec<usize>, f64) {
    let (mut kept, mut worst, mut from) = (vec![0], 0.0_f64, 0);
    while from + 1 < count {
        let (mut good, mut error, mut bad) = (from + 1, 0.0, None);
        loop {
            let to = bad.map_or((2 * good - from).min(count - 1), |bad| (good + bad) / 2);
            if to == good {
                break;
            }
            match line_error(from, to) {
                Some(found) => (good, error) = (to, found),
                None => bad = Some(to),
            }
        }
        kept.push(good);
        (from, worst) = (good, worst.max(error));
    }
    (kept, worst)
}
