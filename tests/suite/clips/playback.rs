//! Times and loops.

use rigbake::Playback::{Clamp, Loop};
use rigbake::batch::Options;
use rigbake::glam::Vec3;
use rigbake::{Pose, PoseError, UpAxis};

use crate::support::dae::{animated, arm, keys};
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
fn a_clip_in_another_space_needs_a_binding() {
    let text = animated(&keys("arm/t.X", "0 1", "0 1"), &arm());
    let clips = bake(&text);
    let clip = clips.rig().clip(0).unwrap();
    for (options, expected) in [
        (Options::new().clips(false), Ok(())),
        (Options::new().up(UpAxis::Z), Err(PoseError::OtherSkeleton)),
        (Options::new().source_unit(0.01), Err(PoseError::OtherSkeleton)),
    ] {
        let mut pose = Pose::rest(bake_with(&text, &options).0.rig().skeleton());
        assert_eq!(clip.sample(0.5, Clamp, &mut pose), expected);
    }
}
