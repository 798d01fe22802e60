//! One joint's local matrix as a function of time, exactly as the source's curves define it.

use glam::{DAffine3, DMat4, DQuat};

use crate::encode::space::SpaceChange;
use crate::math::Decomposed;
use crate::model::{Channel, Curve, Element, Interpolation, Side, from_rows};

/// No stretch turns further than this, so that a full turn cannot hide between two probes.
pub(crate) const MOST_DEGREES: f64 = 120.0;
/// Less shear than this is the rounding of the source's digits.
const NEGLIGIBLE_SHEAR: f64 = 1e-4;

pub(crate) struct Motion<'m> {
    /// Its position in the baked skeleton.
    pub joint: usize,
    /// Whether whole-matrix keys are all that moves, or nothing moves at all.
    is_plain_blend: bool,
    steps: Vec<Step<'m>>,
    space: &'m SpaceChange,
}

enum Step<'m> {
    /// A run of elements that do not move, multiplied out once.
    Fixed(DAffine3),
    Driven(Element, Vec<CurvePlayer<'m>>),
}

struct CurvePlayer<'m> {
    curve: &'m Curve,
    first_value: usize,
    keys_passed: usize,
    /// The whole-matrix segment that was taken apart last.
    segment: Option<Box<(usize, [Decomposed; 2])>>,
}

/// What the curves do between two neighbouring key times.
pub(crate) struct Stretch {
    /// An upper bound on the degrees that all angles travel.
    pub degrees: f64,
    pub is_eased: bool,
}

impl<'m> Motion<'m> {
    pub(crate) fn new(
        joint: usize,
        stack: &[Element],
        channels: &[&'m Channel],
        space: &'m SpaceChange,
    ) -> Self {
        let mut steps = Vec::new();
        for (index, &(mut element)) in stack.iter().enumerate() {
            let mut drivers: Vec<CurvePlayer<'m>> = Vec::new();
            for &Channel { curve, first_value, .. } in
                channels.iter().filter(|c| c.element == index)
            {
                let values = *first_value..first_value + curve.width;
                drivers.retain(|d| {
                    d.first_value < values.start || d.first_value + d.curve.width > values.end
                });
                if curve.is_constant() && drivers.iter().all(|earlier| earlier.curve.width == 1) {
                    element.values[values].copy_from_slice(curve.key(0));
                } else {
                    drivers.push(CurvePlayer {
                        curve,
                        first_value: *first_value,
                        keys_passed: 0,
                        segment: None,
                    });
                }
            }
            match steps.last_mut() {
                _ if !drivers.is_empty() => steps.push(Step::Driven(element, drivers)),
                Some(Step::Fixed(earlier)) => *earlier *= element.matrix(),
                _ => steps.push(Step::Fixed(element.matrix())),
            }
        }
        steps.retain(|step| !matches!(step, Step::Fixed(matrix) if *matrix == DAffine3::IDENTITY));
        let is_plain_blend = match &steps[..] {
            [Step::Driven(_, drivers)] => matches!(&drivers[..], [only] if only.curve.width == 16),
            steps => steps.iter().all(|step| matches!(step, Step::Fixed(_))),
        };
        Self { joint, is_plain_blend, steps, space }
    }

    pub(crate) fn curves(&self) -> impl Iterator<Item = &'m Curve> {
        let drivers = self.steps.iter().flat_map(|step| match step {
            Step::Fixed(_) => &[][..],
            Step::Driven(_, drivers) => drivers,
        });
        drivers.map(|driver| driver.curve)
    }

    /// Whether the transforms between two neighbouring samples follow from those alone: the rotation
    /// turns at an even pace, and the rest runs straight.
    #[inline]
    pub(crate) fn blends_between(&self, from: &Decomposed, to: &Decomposed) -> bool {
        self.is_plain_blend && from.shear.abs().max(to.shear.abs()).max_element() < NEGLIGIBLE_SHEAR
    }

    /// The local transform, taken apart in the way that is closest to `near`.
    pub(crate) fn at(&mut self, time: f64, side: Side, near: &Decomposed) -> Decomposed {
        let matrices = self.steps.iter_mut().map(|step| match step {
            Step::Fixed(matrix) => *matrix,
            Step::Driven(element, drivers) => {
                drivers.iter_mut().for_each(|driver| driver.drive(time, side, &mut element.values));
                element.matrix()
            }
        });
        let local = matrices.reduce(|a, b| a * b).unwrap_or(DAffine3::IDENTITY);
        Decomposed::from_affine(&self.space.convert(local), near)
    }

    /// Describes the stretch that starts at `from`, a key time, and ends at the next, `to`.
    pub(crate) fn stretch(&mut self, from: f64, to: f64) -> Stretch {
        let mut stretch = Stretch { degrees: 0.0, is_eased: false };
        for step in &mut self.steps {
            let Step::Driven(element, drivers) = step else { continue };
            for CurvePlayer { curve, first_value, keys_passed, .. } in drivers {
                *keys_passed = curve.keys_passed(from, Side::After, *keys_passed);
                let Some(key) =
                    keys_passed.checked_sub(1).filter(|key| key + 1 < curve.times.len())
                else {
                    continue;
                };
                let is_eased = curve.interpolations[key] == Interpolation::Bezier;
                stretch.is_eased |= is_eased;
                if let Some(angle) = element.kind.angle_among(*first_value, curve.width) {
                    // An eased curve can be three times as fast as its average.
                    let share = (to - from) / (curve.times[key + 1] - curve.times[key])
                        * if is_eased { 3.0 } else { 1.0 };
                    stretch.degrees += curve.travel(key, angle) * share.min(1.0);
                }
            }
        }
        stretch
    }
}

impl CurvePlayer<'_> {
    #[inline]
    fn drive(&mut self, time: f64, side: Side, values: &mut [f64; 16]) {
        let curve = self.curve;
        self.keys_passed = curve.keys_passed(time, side, self.keys_passed);
        let (key, progress) = curve.position(time, self.keys_passed);
        if curve.width < 16 || progress == 0.0 || progress == 1.0 {
            return curve.evaluate((key, progress), &mut values[self.first_value..]);
        }
        let segment = match &mut self.segment {
            Some(segment) if segment.0 == key => segment,
            stale => stale.insert(Box::new((key, take_apart(curve, key)))),
        };
        let [from, to] = segment.1;
        let blended = Decomposed {
            rotation: slerp(from.rotation, to.rotation, progress),
            ..from.lerp(&to, progress)
        };
        *values = DMat4::from(blended.to_affine()).transpose().to_cols_array();
    }
}

/// Both ends of a whole-matrix segment, mirrored alike and the short way apart. A collapsed end
/// takes its rotation from the other.
fn take_apart(curve: &Curve, key: usize) -> [Decomposed; 2] {
    let (from, to) = (from_rows(curve.key(key)), from_rows(curve.key(key + 1)));
    let to = Decomposed::from_affine(&to, &Decomposed::from_affine(&from, &Decomposed::IDENTITY));
    [Decomposed::from_affine(&from, &to), to]
}

/// Not glam's, whose trigonometry depends on the platform.
pub(crate) fn slerp(from: DQuat, to: DQuat, progress: f64) -> DQuat {
    // The squared chord is close to the squared angle, and for a small one a series is exact enough.
    let squared = (from - to).length_squared();
    let angle = if squared < 0.01 { 0.0 } else { libm::acos(from.dot(to).clamp(-1.0, 1.0)) };
    let weight = |share: f64| {
        if squared < 0.01 {
            share * (1.0 - share * share * squared / 6.0)
        } else {
            libm::sin(angle * share)
        }
    };
    let blend = from * weight(1.0 - progress) + to * weight(progress);
    blend / blend.length().max(f64::MIN_POSITIVE)
}
