//! The error bound holds between keys too, on chains that bend together.

use proptest::prelude::*;
use rigbake::batch::Code;
use rigbake::glam::{DMat4, DVec3};
use rigbake::{Options, OwnedRig};

use crate::support::dae::{animated, arm, curve, each, joint, keys, node};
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

/// A curve with a key at each second.
fn keyed(target: &str, value: impl Fn(usize) -> f64, more: &[(&str, &str)]) -> String {
    let values = each(KEYS, |key| format!("{} ", value(key)));
    curve(target, &each(KEYS, |key| format!("{key} ")), &values, more)
}

/// The same, coming to rest at each key.
fn eased(target: &str, value: impl Fn(usize) -> f64 + Copy) -> String {
    let handles = |shift: f64| each(KEYS, |key| format!("{} {} ", key as f64 + shift, value(key)));
    let (kinds, before, after) = ("BEZIER ".repeat(KEYS), handles(-1.0 / 3.0), handles(1.0 / 3.0));
    keyed(
        target,
        value,
        &[("INTERPOLATION", &kinds), ("IN_TANGENT", &before), ("OUT_TANGENT", &after)],
    )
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
            let (target, value) = (format!("j{n}/r.ANGLE"), |key| degrees(n, key));
            if is_eased { eased(&target, value) } else { keyed(&target, value, &[]) }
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

#[test]
fn a_rig_far_out_gets_finer_frames_before_32_bit_numbers_are_blamed() {
    let turn = |n: usize| eased(&format!("j{n}/r.ANGLE"), |key| ((key * 37 + n * 23) % 80) as f64);
    let curves = each(4, turn) + &eased("far/t.X", |key| (5000 + key % 3) as f64);
    let far = node("far", &format!("<translate sid='t'>5000 0 0</translate>{}", chain(4)));
    let rig = bake_warned(animated(&curves, &far), &[]);
    assert!(rig.clip(0).unwrap().position_error() <= 0.0005 * 3.0);
}

#[test]
fn a_joint_that_grows_into_a_long_lever_stays_within_the_bound() {
    let curves = keys("arm/r.ANGLE", "0 1", "0 30") + &keys("arm/s", "0 1", "1 1 1  700 700 700");
    let rig = bake(animated(&curves, &arm()));
    let truth = |time: f32| {
        let time = f64::from(time);
        let arm = DMat4::from_rotation_z((30.0 * time).to_radians())
            * DMat4::from_scale(DVec3::splat(1.0 + 699.0 * time));
        vec![arm, arm * DMat4::from_translation(DVec3::X)]
    };
    let [distance, _] = error(&rig, (0..=200).map(|step| step as f32 / 200.0), truth);
    assert!(distance <= 0.0005, "{distance}");
}

/// The handles cross right over, so nearly all of the motion happens in the middle.
#[test]
fn the_report_covers_a_small_motion_with_a_sharp_corner() {
    let eases = [
        ("INTERPOLATION", "BEZIER BEZIER"),
        ("IN_TANGENT", "0 0  0 -0.00124"),
        ("OUT_TANGENT", "1 0.00008  1 0"),
    ];
    let rig = bake(animated(&curve("arm/t.X", "0 1", "0 0.00116", &eases), &arm()));
    let misses = (0..=200).map(|step| {
        let s = f64::from(step) / 200.0;
        let time = 3.0 * s * (1.0 - s) * (1.0 - s) + s * s * s;
        let truth = 3.0 * s * (1.0 - s) * (0.00008 * (1.0 - s) - 0.00124 * s) + 0.00116 * s * s * s;
        (f64::from(origin(play(&rig, 0, time as f32)[0]).x) - truth).abs()
    });
    let distance = misses.fold(0.0, f64::max);
    assert!(distance <= 0.0005);
    assert!(f64::from(rig.clip(0).unwrap().position_error()) >= 0.9 * distance, "{distance}");
}
