//! The error bound holds between keys too, on chains that bend together.

use proptest::prelude::*;
use rigbake::batch::Code;
use rigbake::glam::{DMat4, DVec3};
use rigbake::{Options, OwnedRig};

use crate::support::dae::{animated, curve, each, joint, keys, node};
use crate::support::*;

const KEYS: usize = 6;
const POINTS_PER_KEY: usize = 17;

/// Bones of length 1 along X, which turn about Z and Y in turn.
fn chain(joints: usize) -> String {
    (0..joints).rev().fold(String::new(), |inside, n| {
        let axis = if n % 2 == 0 { "0 0 1" } else { "0 1 0" };
        joint(
            &format!("j{n}"),
            &format!("<translate>1 0 0</translate><rotate sid='r'>{axis} 0</rotate>{inside}"),
        )
    })
}

/// The largest distance, and angle in degrees, between the played clip and the true world matrices.
fn error(
    rig: &OwnedRig,
    times: impl Iterator<Item = f32>,
    truth: impl Fn(f32) -> Vec<DMat4>,
) -> [f64; 2] {
    let pairs = times.flat_map(|time| play(rig, 0, time).into_iter().zip(truth(time)));
    pairs.fold([0.0; 2], |[distance, degrees]: [f64; 2], (played, truth)| {
        let moved = played.as_dmat4() - truth;
        // A small turn moves the tips of three unit axes by twice its square, in summed squares.
        let tips: f64 = (0..3).map(|axis| moved.col(axis).length_squared()).sum();
        [distance.max(moved.w_axis.length()), degrees.max((tips / 2.0).sqrt().to_degrees())]
    })
}

proptest! {
    #![proptest_config(seeded(16))]

    /// Without a lag the chain is a tail, and with one a rope.
    #[test]
    fn tails_ropes_and_eased_curves_stay_within_what_is_reported(
        joints in 3..24_usize,
        swing in 2.0..40.0_f64,
        lag in prop_oneof![Just(0.0), 0.1..1.5_f64],
        is_eased in any::<bool>(),
    ) {
        let degrees = |joint: usize, key: usize| (swing * (key as f64 * 1.3 - joint as f64 * lag).sin()).round();
        let curves = each(joints, |n| {
            let handles = |shift: f64| each(KEYS, |key| format!("{} {} ", key as f64 + shift, degrees(n, key)));
            let (kinds, before, after) = ("BEZIER ".repeat(KEYS), handles(-1.0 / 3.0), handles(1.0 / 3.0));
            let eases = [("INTERPOLATION", &*kinds), ("IN_TANGENT", &*before), ("OUT_TANGENT", &*after)];
            let values = each(KEYS, |key| format!("{} ", degrees(n, key)));
            curve(&format!("j{n}/r.ANGLE"), &each(KEYS, |key| format!("{key} ")), &values, if is_eased { &eases } else { &[] })
        });
        let rig = bake(animated(&curves, &chain(joints)));
        let truth = |time: f32| {
            let (key, along) = (time as usize, f64::from(time.fract()));
            let along = if is_eased { along * along * (3.0 - 2.0 * along) } else { along };
            let bones = (0..joints).scan(DMat4::IDENTITY, |world, n| {
                let angle = degrees(n, key) * (1.0 - along) + degrees(n, key + 1) * along;
                let axis = if n % 2 == 0 { DVec3::Z } else { DVec3::Y };
                *world *= DMat4::from_translation(DVec3::X) * DMat4::from_axis_angle(axis, angle.to_radians());
                Some(*world)
            });
            bones.collect()
        };
        let times = (0..(KEYS - 1) * POINTS_PER_KEY).map(|step| step as f32 / POINTS_PER_KEY as f32);
        let [distance, angle] = error(&rig, times, truth);
        let clip = rig.clip(0).unwrap();
        prop_assert!(distance <= 0.0005 * (joints - 1) as f64 && angle <= 0.1, "{distance}, {angle}°");
        prop_assert!(f64::from(clip.position_error()) >= 0.9 * distance);
        prop_assert!(f64::from(clip.angle_error_degrees()) >= 0.9 * angle);
    }
}

#[test]
fn the_clip_cases_are_within_the_bound_of_their_own_size() {
    for (name, size) in [("tail", None), ("far-from-armature", Some(1.7))] {
        let text = case(&format!("clips/{name}"));
        let (rig, exact) = (bake(&text), bake_with(&text, &Options::new().lossless(true)).0);
        let points = rig.skeleton().world_matrices().iter().map(|matrix| origin(*matrix));
        let extent = |axis: usize| {
            points.clone().map(|point| point[axis]).fold(f32::MIN, f32::max)
                - points.clone().map(|point| point[axis]).fold(f32::MAX, f32::min)
        };
        let size = size.unwrap_or((0..3).map(extent).fold(0.0, f32::max));
        let times = (0..=500).map(|step| rig.clip(0).unwrap().duration() * step as f32 / 500.0);
        let [distance, degrees] = error(&rig, times, |time| {
            play(&exact, 0, time).iter().map(|matrix| matrix.as_dmat4()).collect()
        });
        assert!(
            distance <= 0.0005 * f64::from(size) && degrees <= 0.1,
            "{name}: {distance}, {degrees}°"
        );
    }
}

#[test]
fn a_rig_too_far_out_for_32_bit_numbers_warns_once() {
    let curves = each(3, |n| keys(&format!("j{n}/r.ANGLE"), "0 1 2", "0 40 -20"));
    let far = node("far", &format!("<translate>80000 0 0</translate>{}", chain(3)));
    let rig = bake_warned(animated(&curves, &far), &[Code::ClipError]);
    assert!(rig.clip(0).unwrap().byte_size() < 20_000);
}
