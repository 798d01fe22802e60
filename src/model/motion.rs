//! One joint's local transform as a function of time, exactly as the source's curves define it.
//!
//! In general the stack's matrices are multiplied, and their product is taken apart. Most stacks
//! only translate and rotate, and scale last of all. Those are composed part by part, which gives
//! the same transform several times as fast.

use glam::{DAffine3, DQuat, DVec3};

use super::adjustment::Adjustment;
use super::animation::Channel;
use super::curve::{Curve, Interpolation, KeyKind, Side};
use super::curve_player::{CurvePlayer, blend};
use super::element::ElementKind::{Matrix, Quaternion, Rotate, Scale, Translate};
use super::element::{Element, from_rows, turn_about};
use super::space::SpaceChange;
use crate::math::{Decomposed, REGULAR, rotate};

/// A stretch that turns further than this is split, so that a full turn cannot hide between two probes.
pub(crate) const MOST_DEGREES: f64 = 120.0;
/// Less shear than this is the rounding of the source's digits. A rest pose drops it, so it must
/// stay far below the lossless bound on angles, 1.7e-4 radians, even when added up along a chain.
pub(crate) const NEGLIGIBLE_SHEAR: f64 = 1e-5;
/// Less than this is the rounding of our own arithmetic.
const ROUNDING: f64 = 1e-12;

pub(crate) struct Motion<'m> {
    /// Its position in the baked skeleton.
    pub joint: usize,
    /// Whether whole-matrix keys are all that moves, or nothing moves at all.
    is_plain_blend: bool,
    is_composable: bool,
    steps: Vec<Step<'m>>,
    space: &'m SpaceChange,
    adjustment: Option<Box<Adjustment>>,
}

enum Step<'m> {
    /// A run of elements that do not move, multiplied out once. `parts` are in the baked space.
    Fixed {
        matrix: DAffine3,
        parts: Decomposed,
    },
    Driven(Element, Vec<CurvePlayer<'m>>),
}

/// What the curves do between two neighbouring key times.
pub(crate) struct Stretch {
    /// An upper bound on the degrees that all angles travel.
    pub degrees: f64,
    /// Whether a Bézier segment's own time runs unevenly, which can give it sharp corners.
    pub is_sharp: bool,
}

impl<'m> Motion<'m> {
    pub(crate) fn new(
        joint: usize,
        stack: &[Element],
        channels: &[&'m Channel],
        space: &'m SpaceChange,
    ) -> Self {
        let mut steps = Vec::new();
        let mut fixed = DAffine3::IDENTITY;
        for (index, &(mut element)) in stack.iter().enumerate() {
            let drivers = drivers(&mut element, channels.iter().filter(|c| c.element == index));
            if drivers.is_empty() {
                fixed *= element.matrix();
            } else {
                steps.extend(Step::fixed(std::mem::take(&mut fixed), space));
                steps.push(Step::Driven(element, drivers));
            }
        }
        steps.extend(Step::fixed(fixed, space));
        let is_plain_blend = match &steps[..] {
            [Step::Driven(_, drivers)] => {
                matches!(&drivers[..], [only] if only.curve.kind == KeyKind::Matrix)
            }
            steps => steps.iter().all(|step| matches!(step, Step::Fixed { .. })),
        };
        let rigid_steps = steps.iter().take_while(|step| step.is_rigid()).count();
        let is_composable = match &steps[rigid_steps..] {
            [Step::Fixed { matrix, .. }] => matrix.is_finite(),
            after_rigid => after_rigid.iter().all(Step::keeps_axes),
        };
        Self { joint, is_plain_blend, is_composable, steps, space, adjustment: None }
    }

    /// For changing the motion beyond what its curves say.
    pub(crate) fn adjustment(&mut self) -> &mut Adjustment {
        self.is_plain_blend = false;
        self.adjustment.get_or_insert_default()
    }

    pub(crate) fn curves(&self) -> impl Iterator<Item = &'m Curve> {
        let drivers = self.steps.iter().flat_map(|step| match step {
            Step::Fixed { .. } => &[][..],
            Step::Driven(_, drivers) => drivers,
        });
        drivers.map(|driver| driver.curve)
    }

    /// Whether the transforms between two neighbouring samples follow from those alone.
    #[inline]
    pub(crate) fn blends_between(&self, from: &Decomposed, to: &Decomposed) -> bool {
        self.is_plain_blend && from.shear.abs().max(to.shear.abs()).max_element() < NEGLIGIBLE_SHEAR
    }

    /// The local transform at a time that lies `progress` of the way between two samples, which
    /// have no key between them.
    #[inline(always)]
    pub(crate) fn between(
        &mut self,
        time: f64,
        [from, to]: [&Decomposed; 2],
        progress: f64,
    ) -> Decomposed {
        if self.blends_between(from, to) {
            return blend(from, to, progress);
        }
        self.at(time, Side::After, &from.lerp(to, progress))
    }

    /// The local transform, taken apart in the way that is closest to `near`.
    #[inline(always)]
    pub(crate) fn at(&mut self, time: f64, side: Side, near: &Decomposed) -> Decomposed {
        let own = self.of_curves(time, side, near);
        self.adjustment.as_ref().map_or(own, |adjustment| adjustment.apply(time, own, near))
    }

    #[inline(always)]
    fn of_curves(&mut self, time: f64, side: Side, near: &Decomposed) -> Decomposed {
        for step in &mut self.steps {
            if let Step::Driven(element, drivers) = step {
                for driver in drivers {
                    driver.drive(time, side, &mut element.values);
                }
            }
        }
        let regular = if near.scale.min_element() < 0.0 {
            None
        } else if self.is_composable {
            let local = self.composed();
            (local.scale.min_element() > REGULAR * local.scale.max_element()).then_some(local)
        } else {
            Decomposed::from_regular_affine(&self.multiplied())
        };
        match regular {
            Some(local) => {
                let sign = 1.0_f64.copysign(local.rotation.dot(near.rotation));
                Decomposed { rotation: local.rotation * sign, ..local }
            }
            None => Decomposed::from_affine(&self.multiplied(), near),
        }
    }

    #[inline(always)]
    fn multiplied(&self) -> DAffine3 {
        self.space.convert(match &self.steps[..] {
            [Step::Driven(Element { kind: Matrix, values }, _)] => from_rows(values),
            steps => steps.iter().fold(DAffine3::IDENTITY, |product, step| product * step.matrix()),
        })
    }

    #[inline(always)]
    fn composed(&self) -> Decomposed {
        let (mut local, later_steps) = match &self.steps[..] {
            [Step::Fixed { parts, .. }, later @ ..] => (*parts, later),
            all => (Decomposed::IDENTITY, all),
        };
        for step in later_steps {
            match step {
                Step::Fixed { parts, .. } => {
                    local.translation += rotate(local.rotation, local.scale * parts.translation);
                    local.rotation *= parts.rotation;
                    local.scale *= parts.scale;
                    local.shear = parts.shear;
                }
                Step::Driven(Element { kind, values }, _) => {
                    let vector = DVec3::from_slice(values);
                    let axis = || self.space.direction(vector);
                    match kind {
                        Rotate => local.rotation *= turn_about(axis(), values[3]),
                        Quaternion => local.rotation *= DQuat::from_vec4(axis().extend(values[3])),
                        Scale => local.scale *= self.space.scales(vector),
                        _ => {
                            let shift = local.scale * self.space.point(vector);
                            local.translation += rotate(local.rotation, shift);
                        }
                    }
                }
            }
        }
        local
    }

    /// Describes the stretch that starts at `from`, a key time, and ends at the next, `to`.
    pub(crate) fn stretch(&mut self, from: f64, to: f64) -> Stretch {
        let mut stretch = Stretch { degrees: 0.0, is_sharp: false };
        for step in &mut self.steps {
            let Step::Driven(element, drivers) = step else { continue };
            for driver in drivers {
                let Some(key) = driver.segment_after(from) else { continue };
                let curve = driver.curve;
                let is_eased = curve.interpolations[key] == Interpolation::Bezier;
                stretch.is_sharp |= is_eased && !curve.is_cubic_in_time(key);
                if let Some(angle) = element.kind.angle_among(driver.first_value, curve.width) {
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

/// The curves that move an element. One that is constant only sets the element's values.
fn drivers<'c, 'm: 'c>(
    element: &mut Element,
    channels: impl Iterator<Item = &'c &'m Channel>,
) -> Vec<CurvePlayer<'m>> {
    let mut drivers: Vec<CurvePlayer<'m>> = Vec::new();
    for channel in channels {
        let (curve, values) = (&channel.curve, channel.values());
        drivers.retain(|earlier| {
            earlier.first_value < values.start
                || earlier.first_value + earlier.curve.width > values.end
        });
        if curve.is_constant() && drivers.iter().all(|earlier| earlier.curve.width == 1) {
            element.values[values].copy_from_slice(curve.key(0));
        } else {
            drivers.push(CurvePlayer::new(curve, channel.first_value));
        }
    }
    drivers
}

impl Step<'_> {
    /// Gives `None` for a matrix that changes nothing.
    fn fixed(matrix: DAffine3, space: &SpaceChange) -> Option<Self> {
        (matrix != DAffine3::IDENTITY).then(|| Self::Fixed {
            matrix,
            parts: Decomposed::from_affine(&space.convert(matrix), &Decomposed::IDENTITY),
        })
    }

    fn matrix(&self) -> DAffine3 {
        match self {
            Self::Fixed { matrix, .. } => *matrix,
            Self::Driven(element, _) => element.matrix(),
        }
    }

    /// Whether the step only translates and rotates.
    fn is_rigid(&self) -> bool {
        match self {
            Self::Fixed { parts, .. } => {
                parts.scale.abs_diff_eq(DVec3::ONE, ROUNDING)
                    && parts.shear.abs_diff_eq(DVec3::ZERO, ROUNDING)
            }
            Self::Driven(element, _) => matches!(element.kind, Translate | Rotate | Quaternion),
        }
    }

    /// Whether the step only translates and scales.
    fn keeps_axes(&self) -> bool {
        match self {
            Self::Fixed { parts, .. } => {
                parts.rotation.xyz().abs_diff_eq(DVec3::ZERO, ROUNDING)
                    && parts.shear.abs_diff_eq(DVec3::ZERO, ROUNDING)
            }
            Self::Driven(element, _) => matches!(element.kind, Translate | Scale),
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use glam::DMat4;

    use super::*;
    use crate::math::UpAxis;
    use crate::model::{Behavior, Handles};

    /// Linear keys for some values of one element.
    pub(crate) fn channel(
        element: usize,
        first_value: usize,
        times: &[f64],
        values: &[f64],
    ) -> Channel {
        let curve = Curve {
            times: times.to_vec(),
            width: values.len() / times.len(),
            values: values.to_vec(),
            interpolations: vec![Interpolation::Linear; times.len()],
            ..Curve::default()
        };
        Channel {
            stack: 0,
            element,
            first_value,
            curve,
            behaviors: [Behavior::Hold; 2],
            place: None,
        }
    }

    /// Compares the motion with an answer from 0 to 1 seconds, as it is and turned from Z up to Y up.
    fn assert_follows(stack: &[Element], channels: &[&Channel], answer: impl Fn(f64) -> DAffine3) {
        let z_to_y = DAffine3::from_rotation_x(-90.0_f64.to_radians())
            * DAffine3::from_scale(DVec3::splat(2.0));
        let spaces = [
            (SpaceChange::default(), DAffine3::IDENTITY),
            (SpaceChange::new(UpAxis::Z, UpAxis::Y, 2.0), z_to_y),
        ];
        for (space, change) in spaces {
            let mut motion = Motion::new(0, stack, channels, &space);
            for time in [0.0, 0.3, 0.4, 1.0, 0.75, 0.1] {
                let found = motion.at(time, Side::After, &Decomposed::IDENTITY).to_affine();
                let expected = change * answer(time) * change.inverse();
                assert!(found.abs_diff_eq(expected, 1e-8), "at {time}: {found} is not {expected}");
            }
        }
    }

    #[test]
    fn a_stack_is_the_product_of_its_elements_in_any_order() {
        let elements = [
            Element::new(Translate, &[1.0, 2.0, 3.0]),
            Element::new(Rotate, &[0.0, 2.0, 0.0, 0.0]),
            Element::new(Rotate, &[1.0, 0.0, 0.0, 30.0]),
            Element::new(Scale, &[1.0, 2.0, 3.0]),
        ];
        for order in [[0, 1, 2, 3], [2, 1, 0, 3], [1, 2, 3, 0], [3, 2, 1, 0]] {
            let place = |element| order.iter().position(|&it| it == element).unwrap();
            let turn = channel(place(1), 3, &[0.0, 1.0], &[0.0, 100.0]);
            // It ends mirrored.
            let scale = channel(place(3), 0, &[0.0, 1.0], &[1.0, -1.0]);
            assert_follows(&order.map(|it| elements[it]), &[&turn, &scale], |time| {
                let matrices = [
                    DAffine3::from_translation(DVec3::new(1.0, 2.0, 3.0)),
                    DAffine3::from_rotation_y((100.0 * time).to_radians()),
                    DAffine3::from_rotation_x(30.0_f64.to_radians()),
                    DAffine3::from_scale(DVec3::new(1.0 - 2.0 * time, 2.0, 3.0)),
                ];
                order.iter().map(|&it| &matrices[it]).product()
            });
        }
    }

    #[test]
    fn quaternion_and_matrix_keys_turn_the_short_way_at_an_even_pace() {
        let start = DQuat::from_rotation_x(0.4);
        let rotation = |time: f64| start * DQuat::from_rotation_z(2.0 * time);
        let answer = |time| DAffine3::from_rotation_translation(rotation(time), DVec3::Y * time);

        let slide = channel(0, 0, &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        let mut turn =
            channel(1, 0, &[0.0, 1.0], &[start.to_array(), (-rotation(1.0)).to_array()].concat());
        turn.curve.kind = KeyKind::Rotation;
        assert_follows(
            &[Element::new(Translate, &[]), Element::new(Quaternion, &[])],
            &[&slide, &turn],
            answer,
        );

        let times = [0.0, 0.5, 1.0];
        let rows = times.map(|time| DMat4::from(answer(time)).transpose().to_cols_array());
        let mut matrices = channel(0, 0, &times, rows.as_flattened());
        matrices.curve.kind = KeyKind::Matrix;
        assert_follows(&[Element::new(Matrix, &[])], &[&matrices], answer);
    }

    #[test]
    fn a_bezier_whose_time_stands_still_is_solved_for_its_parameter() {
        // Its time is the cube of the parameter, and its value is three times the parameter.
        let mut eased = channel(0, 0, &[0.0, 1.0], &[0.0, 3.0]);
        eased.curve.interpolations.fill(Interpolation::Bezier);
        eased.curve.handles = vec![Handles { times: [0.0, 0.0], values: [1.0, 2.0] }; 2];
        let answer = |time: f64| DAffine3::from_translation(DVec3::X * 3.0 * time.cbrt());
        assert_follows(&[Element::new(Translate, &[])], &[&eased], answer);
    }

    #[test]
    fn a_jump_has_two_sides_and_a_stretch_counts_its_share_of_a_turn() {
        let turn = channel(0, 3, &[0.0, 4.0, 4.0], &[0.0, 720.0, 90.0]);
        let space = SpaceChange::default();
        let mut motion =
            Motion::new(0, &[Element::new(Rotate, &[0.0, 0.0, 1.0])], &[&turn], &space);
        assert_eq!(
            [(1.0, 2.0), (4.0, 5.0)].map(|(from, to)| motion.stretch(from, to).degrees),
            [180.0, 0.0]
        );
        for (side, x_axis) in [(Side::Before, DVec3::X), (Side::After, DVec3::Y)] {
            let rotation = motion.at(4.0, side, &Decomposed::IDENTITY).rotation;
            assert!((rotation * DVec3::X).abs_diff_eq(x_axis, 1e-12));
        }
    }
}
