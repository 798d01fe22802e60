//! Random stacks of moving elements play as the product of their matrices, within the bound.

use proptest::prelude::*;
use rigbake::glam::{DMat4, DVec3};
use rigbake::{Options, UpAxis};

use crate::support::dae::{animated, curve, each, joint};
use crate::support::*;

const POINTS: usize = 400;

/// One element. Its amount goes from the first to the second within a second, if they differ.
#[derive(Clone, Debug)]
struct Element {
    kind: Kind,
    axis: usize,
    amounts: [f64; 2],
    /// The times of an ease's two handles.
    ease: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Translate,
    Rotate,
    Scale,
    /// A matrix in which one axis leans towards the next.
    Shear,
}

impl Element {
    /// The number that the channel drives, for an amount from −1 to 1.
    fn value(&self, amount: f64) -> f64 {
        match self.kind {
            Kind::Translate | Kind::Shear => amount / 2.0,
            Kind::Rotate => amount * 100.0,
            Kind::Scale => 1.0 + amount / 4.0,
        }
    }

    fn matrix(&self, value: f64) -> DMat4 {
        let axis = DVec3::AXES[self.axis];
        match self.kind {
            Kind::Translate => DMat4::from_translation(axis * value),
            Kind::Rotate => DMat4::from_axis_angle(axis, value.to_radians()),
            Kind::Scale => DMat4::from_scale(DVec3::ONE + axis * (value - 1.0)),
            Kind::Shear => {
                let mut matrix = DMat4::IDENTITY;
                matrix.col_mut(self.axis)[(self.axis + 1) % 3] = value;
                matrix
            }
        }
    }

    fn matrix_at(&self, time: f64) -> DMat4 {
        let bezier =
            |[a, b]: [f64; 2], s: f64| 3.0 * s * (1.0 - s) * ((1.0 - s) * a + s * b) + s * s * s;
        let along = self.ease.map_or(time, |handles| {
            let halve = |(low, high): (f64, f64), _| {
                let middle = (low + high) / 2.0;
                if bezier(handles, middle) < time { (middle, high) } else { (low, middle) }
            };
            bezier([0.0, 1.0], (0..50).fold((0.0, 1.0), halve).0)
        });
        self.matrix(self.value(self.amounts[0] + (self.amounts[1] - self.amounts[0]) * along))
    }

    fn text(&self, sid: usize) -> String {
        let (axis, value) = (DVec3::AXES[self.axis], self.value(self.amounts[0]));
        let (name, numbers) = match self.kind {
            Kind::Translate => ("translate", (axis * value).to_array().to_vec()),
            Kind::Rotate => ("rotate", axis.extend(value).to_array().to_vec()),
            Kind::Scale => ("scale", (DVec3::ONE + axis * (value - 1.0)).to_array().to_vec()),
            Kind::Shear => ("matrix", self.matrix(value).transpose().to_cols_array().to_vec()),
        };
        format!(
            "<{name} sid='e{sid}'>{}</{name}>",
            each(numbers.len(), |n| format!("{} ", numbers[n]))
        )
    }

    fn channel(&self, sid: usize) -> String {
        let member = match self.kind {
            Kind::Rotate => ".ANGLE".into(),
            Kind::Shear => format!("({})({})", self.axis, (self.axis + 1) % 3),
            _ => format!("({})", self.axis),
        };
        let [from, to] = self.amounts.map(|amount| self.value(amount));
        let [leaving, arriving] = self.ease.unwrap_or_default();
        let ins = format!("0 {from} {arriving} {to}");
        let outs = format!("{leaving} {from} 1 {to}");
        let eases =
            [("INTERPOLATION", "BEZIER BEZIER"), ("IN_TANGENT", &*ins), ("OUT_TANGENT", &*outs)];
        let eases = if self.ease.is_some() { &eases[..] } else { &[] };
        curve(&format!("arm/e{sid}{member}"), "0 1", &format!("{from} {to}"), eases)
    }
}

fn element() -> impl Strategy<Value = Element> {
    let kind = prop_oneof![3 => Just(Kind::Translate), 4 => Just(Kind::Rotate), 2 => Just(Kind::Scale), 1 => Just(Kind::Shear)];
    let amounts = prop_oneof![(-1.0..1.0).prop_map(|amount| [amount; 2]), [-1.0..1.0, -1.0..1.0]];
    // A handle at either end of its segment makes a sharp corner.
    let handle = || prop_oneof![Just(0.0), Just(1.0), 0.0..1.0];
    let handles = prop_oneof![Just([1.0 / 3.0, 2.0 / 3.0]), [handle(), handle()]];
    // With the handles crossed right over, the value would jump in the middle.
    let ease = proptest::option::of(handles.prop_filter("a jump", |[a, b]| a - b < 0.8));
    (kind, 0..3_usize, amounts, ease).prop_map(|(kind, axis, amounts, ease)| Element {
        kind,
        axis,
        amounts,
        ease,
    })
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn any_stack_plays_as_its_product_in_any_space(
        stack in proptest::collection::vec(element(), 1..6),
        is_converted in any::<bool>(),
    ) {
        let tip = joint("tip", "<translate>1 0 0</translate>");
        let arm = joint("arm", &(each(stack.len(), |n| stack[n].text(n)) + &tip));
        let source = animated(&each(stack.len(), |n| stack[n].channel(n)), &arm);
        let (options, space) = if is_converted {
            let turn = DMat4::from_rotation_x(-90_f64.to_radians());
            let options = Options::new().source_up(UpAxis::Z).up(UpAxis::Y).source_unit(2.0).meters(true);
            (options, turn * DMat4::from_scale(DVec3::splat(2.0)))
        } else {
            (Options::new(), DMat4::IDENTITY)
        };
        let (rig, warnings) = bake_with(source, &options);
        prop_assert_eq!(warnings, []);
        let clip = rig.clip(0).unwrap();
        prop_assert!(clip.angle_error_degrees() <= 0.1);

        for time in (0..=POINTS).map(|point| point as f32 / POINTS as f32) {
            let arm: DMat4 = stack.iter().map(|element| element.matrix_at(time.into())).product();
            let truth = space * arm * DMat4::from_translation(DVec3::X) * space.inverse();
            let moved = play(&rig, 0, time)[1].as_dmat4() - truth;
            let squared = |matrix: DMat4| [0, 1, 2].map(|axis| matrix.col(axis).length_squared());
            let longest = squared(truth).into_iter().fold(0.0, f64::max);
            let degrees = (squared(moved).iter().sum::<f64>() / (2.0 * longest)).sqrt().to_degrees();
            prop_assert!(0.9 * degrees <= clip.angle_error_degrees().into(), "{degrees}° at {time} s");
            let distance = moved.w_axis.length();
            prop_assert!(0.9 * distance <= clip.position_error().into(), "{distance} at {time} s");
        }
    }
}
