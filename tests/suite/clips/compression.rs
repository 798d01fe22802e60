//! The error bound, and what it saves.

use rigbake::OwnedRig;
use rigbake::batch::Options;
use rigbake::glam::{Mat4, Vec3};

use super::assert_tip;
use crate::support::dae::{animated, arm, joint, keys};
use crate::support::*;

const JOINTS: usize = 21;
const FRAMES: usize = 90;

/// In radians. The first joints are so lively that they keep every key.
fn angle(joint: usize, frame: usize) -> f32 {
    0.5 * (frame as f32 * if joint < 10 { 0.5 } else { 0.003 * joint as f32 }).sin()
}

/// A chain of bones of length 1.
fn whip() -> String {
    let list = |value: &dyn Fn(usize) -> f32| {
        (0..FRAMES).map(|frame| format!("{} ", value(frame))).collect::<String>()
    };
    let times = list(&|frame| frame as f32 / 32.0);
    let curve =
        |n| keys(&format!("j{n}/r.ANGLE"), &times, &list(&|frame| angle(n, frame).to_degrees()));
    let bone = |inside: String, n| {
        joint(
            &format!("j{n}"),
            &format!("<translate>1 0 0</translate><rotate sid='r'>0 0 1 0</rotate>{inside}"),
        )
    };
    animated(
        &(0..JOINTS).map(curve).collect::<String>(),
        &(0..JOINTS).rev().fold(String::new(), bone),
    )
}

/// The largest distance and angle in degrees from the true motion, at and between the keys.
fn measured_error(rig: &OwnedRig) -> (f32, f32) {
    let (mut distance, mut degrees) = (0.0_f32, 0.0_f32);
    for step in 0..(FRAMES - 1) * 4 {
        let (frame, along, mut truth) = (step / 4, (step % 4) as f32 / 4.0, Mat4::IDENTITY);
        for (joint, played) in play(rig, 0, step as f32 / 128.0).into_iter().enumerate() {
            let turn = angle(joint, frame) * (1.0 - along) + angle(joint, frame + 1) * along;
            truth *= Mat4::from_translation(Vec3::X) * Mat4::from_rotation_z(turn);
            distance = distance.max(origin(truth).distance(origin(played)));
            degrees = degrees.max(truth.x_axis.distance(played.x_axis).to_degrees());
        }
    }
    (distance, degrees)
}

#[test]
fn the_error_down_a_chain_is_within_the_bound_and_is_reported() {
    let mut larger = usize::MAX;
    for (options, percent, most_degrees) in [
        (Options::new().lossless(true), 0.005, 0.01),
        (Options::new(), 0.05, 0.1),
        (Options::new().max_position_error(1.0).max_angle_error(2.0), 1.0, 2.0),
    ] {
        let (rig, warnings) = bake_with(whip(), &options);
        let (clip, (distance, degrees)) = (rig.rig().clip(0).unwrap(), measured_error(&rig));
        let most_distance = percent / 100.0 * (JOINTS - 1) as f32;
        assert!(
            warnings.is_empty() && distance <= most_distance && degrees <= most_degrees,
            "{distance} {degrees}"
        );
        assert!((0.9 * distance..=most_distance).contains(&clip.position_error()), "{distance}");
        assert!((0.9 * degrees..=most_degrees).contains(&clip.angle_error_degrees()), "{degrees}");
        assert!(clip.byte_size() < larger);

        larger = clip.byte_size();
    }
}

#[test]
fn both_kernels_sample_alike_but_for_rounding() {
    let [portable, vector] = kernels()[..] else {
        return eprintln!("skipped: this CPU has only one kernel");
    };
    let loose = Options::new().max_position_error(0.5).max_angle_error(0.5);
    for (source, options) in [
        (whip(), loose),
        (whip(), Options::new()),
        (sample_text("characters/humanoid"), Options::new()),
    ] {
        let (rig, _) = bake_with(source, &options);
        let skeleton = rig.rig().skeleton();
        let transforms = |kernel, time| {
            let mut pose = rigbake::Pose::rest(skeleton);
            rig.rig()
                .with_kernel(kernel)
                .clip(0)
                .unwrap()
                .sample(time, rigbake::Playback::Clamp, &mut pose)
                .unwrap();
            skeleton
                .joints()
                .map(|joint| pose.transform(joint.index()).unwrap())
                .collect::<Vec<_>>()
        };
        for time in (0..400).map(|step| step as f32 / 120.0) {
            // The vector kernel fuses multiplications and additions, so it rounds less often.
            for (a, b) in transforms(vector, time).into_iter().zip(transforms(portable, time)) {
                assert_within(1e-6, a.translation, b.translation);
                assert_within(1e-6, a.rotation, b.rotation);
                assert_within(1e-6, a.scale, b.scale);
            }
        }
    }
}

#[test]
fn keys_that_interpolation_reproduces_cost_nothing() {
    let size = |times: &str, values: &str| {
        bake(animated(&keys("arm/t.Y", times, values), &arm())).rig().clip(0).unwrap().byte_size()
    };
    let ramp: String = (0..=100).map(|n| format!("{} ", n as f32 / 100.0)).collect();
    assert_eq!(size(&ramp, &ramp), size("0 1", "0 1"));
    assert_eq!(size(&ramp, &"2 ".repeat(101)), size("0", "2"));
    assert!(size(&ramp, &"0 ".repeat(101)) < size("0", "2"));
}

#[test]
fn a_clip_with_more_frames_than_fifteen_bits_count_still_plays() {
    let times: String = (0..40_000).map(|n| format!("{n} ")).collect();
    let rig = bake(animated(&keys("arm/t.Y", &times, &"0 1 ".repeat(20_000)), &arm()));
    assert_tip(&rig, 39_000.25, [1.0, 0.25, 0.0]);
}
