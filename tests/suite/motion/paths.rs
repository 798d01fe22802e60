//! Paths that are followed by hand, and taking all of a joint's motion.

use rigbake::Playback::{Clamp, Loop};
use rigbake::glam::{Mat4, Quat, Vec3};
use rigbake::{Binding, Pose, PoseError};

use crate::support::dae::{animated, arm, keys, node, scene};
use crate::support::*;

#[test]
fn root_motion_runs_on_across_the_loop_point() {
    // The humanoid walks 1.2 m along −Y in each loop of 1 s.
    let rig = bake(sample_text("characters/humanoid"));
    let walked = |from, to, playback| {
        let path = rig.clip(0).unwrap().root_path(index(&rig, "Hips")).unwrap();
        path.motion(from, to, playback).translation.y
    };
    for (from, to, playback, strides) in [
        (0.25, 0.75, Clamp, 0.5),
        (0.75, 1.25, Clamp, 0.25),
        (0.75, 1.25, Loop, 0.5),
        (0.5, 10.5, Loop, 10.0),
        (0.25, -0.25, Loop, -0.5),
        (f32::NAN, 0.0, Loop, 0.0),
    ] {
        let walked = walked(from, to, playback);
        assert!((walked + 1.2 * strides).abs() < 0.01, "{from} to {to}: {walked}");
    }
}

#[test]
fn a_loop_that_turns_carries_on_in_its_new_direction() {
    let curves = keys("arm/t.X", "0 1", "0 1") + &keys("arm/r.ANGLE", "0 1", "0 90");
    let rig =
        bake(animated(&curves, &node("group", &("<scale>2 2 2</scale>".to_owned() + &arm()))));
    let motion = |to| {
        rig.rig()
            .clip(0)
            .unwrap()
            .root_path(index(&rig, "arm"))
            .unwrap()
            .with_all_motion()
            .motion(0.0, to, Loop)
    };
    assert_within(3e-3, motion(1.5).translation, [2.0, 1.0, 0.0]);
    assert_within(3e-3, motion(1.5).rotation, Quat::from_rotation_z(135_f32.to_radians()));
    assert_within(3e-3, motion(4.0).translation, Vec3::ZERO);
}

#[test]
fn steps_and_a_pose_on_the_spot_add_up_to_the_clip() {
    let curves = keys("arm/t.X", "0 1", "3 4") + &keys("arm/r.ANGLE", "0 1", "0 90");
    let rig = bake(animated(&curves, &arm()));
    let (skeleton, clip) = (rig.rig().skeleton(), rig.rig().clip(0).unwrap());
    let path = clip.root_path(index(&rig, "arm")).unwrap().with_all_motion();
    let (mut pose, mut character) = (Pose::rest(skeleton), Mat4::IDENTITY);
    for frame in 1..=10 {
        let (earlier, now) = ((frame - 1) as f32 * 0.15, frame as f32 * 0.15);
        character *= path.motion(earlier, now, Loop).to_matrix();
        clip.sample(now, Loop, &mut pose).unwrap();
        path.remove_from(&mut pose).unwrap();
    }
    // One loop ends at (4, 0) facing +Y. Half of the next adds 0.5 along Y, and 45°.
    let expected = Mat4::from_translation(Vec3::new(4.0, 0.5, 0.0))
        * Mat4::from_rotation_z(135_f32.to_radians());
    assert_within(3e-3, character * world(skeleton, &pose)[0], expected);
}

#[test]
fn travel_by_an_ancestors_scale_is_counted_once() {
    let curves = keys("arm/s", "0 1", "1 1 1 3 3 3") + &keys("arm/r.ANGLE", "0 1", "0 90");
    let rig = bake(animated(&curves, &arm()));
    let (skeleton, clip) = (rig.rig().skeleton(), rig.rig().clip(0).unwrap());
    let path = clip.root_path(index(&rig, "tip")).unwrap().with_all_motion();
    let mut pose = Pose::rest(skeleton);
    clip.sample(1.0, Clamp, &mut pose).unwrap();
    path.remove_from(&mut pose).unwrap();
    let tip = path.motion(0.0, 1.0, Clamp).to_matrix() * world(skeleton, &pose)[1];
    let quarter_turn = Quat::from_rotation_z(90_f32.to_radians());
    let expected =
        Mat4::from_scale_rotation_translation(Vec3::splat(3.0), quarter_turn, Vec3::Y * 3.0);
    assert_within(3e-3, tip, expected);
}

#[test]
fn a_bound_path_follows_the_targets_ancestors_and_the_translation_scale() {
    let source = bake(animated(&keys("arm/t.X", "0 1", "0 1"), &arm()));
    let target = bake(scene(&node("group", &("<rotate>0 0 1 90</rotate>".to_owned() + &arm()))));
    let (skeleton, clip) = (target.rig().skeleton(), source.rig().clip(0).unwrap());
    let mut binding = Binding::new(clip.skeleton(), skeleton);
    binding.set_translation_scale(10.0).unwrap();
    let path = binding.root_path(clip, skeleton, index(&target, "arm")).unwrap().with_all_motion();
    assert_within(3e-3, path.motion(0.5, 2.0, Loop).translation, [0.0, 15.0, 0.0]);

    let mut pose = Pose::rest(skeleton);
    binding.sample(clip, 0.5, Loop, &mut pose).unwrap();
    path.remove_from(&mut pose).unwrap();
    assert_near(origin(world(skeleton, &pose)[2]), Vec3::Y * 10.0);
    assert_eq!(path.remove_from(&mut Pose::rest(clip.skeleton())), Err(PoseError::OtherSkeleton));
}
