//! Times, loops and root motion.

use rigbake::Playback::{Clamp, Loop};
use rigbake::glam::{Quat, Vec3};
use rigbake::{Pose, PoseError};

use crate::support::dae::{animated, arm, keys, node};
use crate::support::*;

#[test]
fn any_time_is_clamped_or_wrapped() {
    let rig = bake(animated(&keys("arm/t.Y", "0 2", "0 2"), &arm()));
    let mut pose = Pose::rest(rig.rig().skeleton());
    for (time, clamped, looped) in [
        (0.5, 0.5, 0.5),
        (2.0, 2.0, 0.0),
        (4.5, 2.0, 0.5),
        (-0.5, 0.0, 1.5),
        (f32::MAX, 2.0, 0.0),
        (f32::INFINITY, 2.0, 0.0),
        (f32::NEG_INFINITY, 0.0, 0.0),
        (f32::NAN, 0.0, 0.0),
    ] {
        for (playback, y) in [(Clamp, clamped), (Loop, looped)] {
            rig.rig().clip(0).unwrap().sample(time, playback, &mut pose).unwrap();
            assert_near(pose.transform(index(&rig, "arm")).unwrap().translation, [0.0, y, 0.0]);
        }
    }
}

#[test]
fn sampling_writes_keyless_joints_too_and_only_its_own_skeleton() {
    let rig = bake(animated(&keys("arm/t.Y", "0 2", "0 2"), &arm()));
    let (clip, mut pose) = (rig.rig().clip(0).unwrap(), Pose::rest(rig.rig().skeleton()));
    pose.set_translation(index(&rig, "tip"), [9.0; 3]).unwrap();
    clip.sample(0.0, Clamp, &mut pose).unwrap();
    assert_eq!(pose.transform(index(&rig, "tip")).unwrap().translation, Vec3::X);
    assert_eq!(clip.keyed_joints().collect::<Vec<_>>(), [index(&rig, "arm")]);

    let mut other = Pose::rest(bake(sample_text("scenes/duel")).rig().skeleton());
    assert_eq!(clip.sample(0.0, Clamp, &mut other), Err(PoseError::OtherSkeleton));
}

#[test]
fn root_motion_runs_on_across_the_loop_point() {
    // The humanoid walks 1.2 m along −Y in each loop of 1 s.
    let rig = bake(sample_text("characters/humanoid"));
    let walked = |from, to, playback| {
        rig.rig()
            .clip(0)
            .unwrap()
            .root_motion(index(&rig, "Hips"), from, to, playback)
            .unwrap()
            .translation
            .y
    };
    for (from, to, playback, strides) in [
        (0.25, 0.75, Clamp, 0.5),
        (0.75, 1.25, Clamp, 0.25),
        (0.75, 1.25, Loop, 0.5),
        (0.5, 10.5, Loop, 10.0),
        (0.25, -0.25, Loop, -0.5),
        (f32::NAN, 0.0, Loop, 0.0),
    ] {
        assert!((walked(from, to, playback) + 1.2 * strides).abs() < 0.01, "{from} to {to}");
    }
}

#[test]
fn a_loop_that_turns_carries_on_in_its_new_direction() {
    let curves = keys("arm/t.X", "0 1", "0 1") + &keys("arm/r.ANGLE", "0 1", "0 90");
    let rig =
        bake(animated(&curves, &node("group", &("<scale>2 2 2</scale>".to_owned() + &arm()))));
    let motion =
        |to| rig.rig().clip(0).unwrap().root_motion(index(&rig, "arm"), 0.0, to, Loop).unwrap();
    assert_within(3e-3, motion(1.5).translation, [2.0, 1.0, 0.0]);
    assert_within(3e-3, motion(1.5).rotation, Quat::from_rotation_z(135_f32.to_radians()));
    assert_within(3e-3, motion(4.0).translation, Vec3::ZERO);
}
