//! Whether a clip fits a body, and what happens if it does not.

use rigbake::glam::Mat4;
use rigbake::{Binding, OwnedRig, Playable, Playback, Pose, PoseError, ReferencePose, Transfer};

use crate::support::dae::{animated, joint, keys};
use crate::support::*;

/// The clip's rig and the body's.
fn pair(name: &str) -> [OwnedRig; 2] {
    ["clip", "body"].map(|file| bake(read(&format!("tests/cases/retargeting/{name}/{file}.dae"))))
}

/// Whether the clip was retargeted, and the body's world matrices a second in.
fn transferred(clips: &OwnedRig, body: &OwnedRig) -> (bool, Vec<Mat4>) {
    let transfer = Transfer::new(clips.rig(), body.rig(), &[]).unwrap();
    let (clip, mut pose) = (clips.clip(0).unwrap(), Pose::rest(body.skeleton()));
    let mut played = pose.clone();
    transfer.sample(clip, 1.0, Playback::Clamp, &mut pose).unwrap();
    transfer.playable(clip).sample(body.skeleton(), 1.0, &mut played).unwrap();
    assert_eq!(world(body.skeleton(), &pose), world(body.skeleton(), &played));
    (transfer.is_retargeted(), world(body.skeleton(), &pose))
}

#[test]
fn limbs_with_rolled_axes_do_not_twist() {
    let [clips, body] = pair("13-fits-despite-roll");
    let ((is_retargeted, posed), played) = (transferred(&clips, &body), play(&clips, 0, 1.0));
    assert!(is_retargeted);
    for name in ["LeftArm", "RightForeArm", "LeftUpLeg", "LeftLeg", "RightFoot"] {
        let moved = |rig, world: &[Mat4]| world[index(rig, name).get()] * rest(rig, name).inverse();
        assert_within(5e-3, moved(&body, &posed), moved(&clips, &played));
    }
}

#[test]
fn bones_without_a_length_do_not_turn_the_body() {
    for name in ["17-noise-bones", "17b-ambiguous-roll"] {
        let [clips, body] = pair(name);
        let (is_retargeted, posed) = transferred(&clips, &body);
        assert!(!is_retargeted, "{name}");
        assert_within(2e-3, origin(posed[index(&body, "Head").get()]), [0.0, 0.0, 1.57]);
    }
}

#[test]
fn feet_that_hang_from_another_joint_are_not_bound() {
    let [clips, body] = pair("18-other-parent");
    assert!(!Binding::new(clips.skeleton(), body.skeleton()).is_same_body());
    let (posed, played) = (transferred(&clips, &body).1, play(&clips, 0, 1.0));
    for foot in ["LeftFoot", "RightFoot"] {
        let expected = origin(played[index(&clips, foot).get()]);
        assert_within(5e-3, origin(posed[index(&body, foot).get()]), expected);
    }
}

#[test]
fn controls_may_stand_elsewhere_and_retargeting_can_be_forced() {
    let [clips, body] = pair("19-moved-controls");
    assert!(!transferred(&clips, &body).0);
    let [from, to] = [&clips, &body].map(|rig| ReferencePose::of(rig.rig()));
    assert!(Transfer::retargeted(from, to, &[]).unwrap().is_retargeted());
}

#[test]
fn a_binding_of_another_body_plays_only_with_pairs_or_a_scale() {
    let [clips, body] = ["hip-sway", "other-body"]
        .map(|name| bake(read(&format!("tests/cases/motion/{name}.dae"))));
    let (clip, from, to) = (clips.clip(0).unwrap(), clips.skeleton(), body.skeleton());
    let sample = |it: &Binding<'_>| it.sample(clip, 0.5, Playback::Clamp, &mut Pose::rest(to));
    let mut binding = Binding::new(from, to);
    assert!(!binding.is_same_body());
    assert_eq!(sample(&binding), Err(PoseError::OtherBody));
    assert_eq!(binding.root_path(clip, to, index(&body, "Head")).err(), Some(PoseError::OtherBody));
    binding.set_translation_scale(1.0).unwrap();
    assert_eq!(sample(&binding), Ok(()));
    assert_eq!(sample(&Binding::with_pairs(from, to, &[("Head", "Head")]).unwrap()), Ok(()));
}

#[test]
fn a_clip_refuses_its_own_names_at_a_clearly_different_size() {
    let figure = |size: f32, travel: f32| {
        let step = |x: f32, y: f32| format!("<translate sid='t'>{x} {y} 0</translate>");
        let head = joint("head", &step(0.0, 0.249 * size));
        let spine = joint("spine", &(step(0.0, 0.5 * size) + &head));
        let hips = joint("hips", &(step(travel, size) + &spine));
        bake(animated(&keys("hips/t.Z", "0 1", "0 1"), &joint("root", &hips)))
    };
    let body = figure(1.0, 0.0);
    let refused = Err(PoseError::OtherSize);
    for (size, travel, expected) in [
        (1.0, 0.0, Ok(())),
        (1.02, 0.0, Ok(())),
        (0.9, 0.0, Ok(())),
        (1.0, 500.0, Ok(())),
        (1.5, 0.0, refused),
        (0.01, 0.0, refused),
        (100.0, 0.0, refused),
    ] {
        let clips = figure(size, travel);
        let (clip, mut pose) = (clips.clip(0).unwrap(), Pose::rest(body.skeleton()));
        assert_eq!(clip.sample(0.5, Playback::Clamp, &mut pose), expected, "{size} {travel}");
        assert_eq!(Playable::own(clip).sample(body.skeleton(), 0.5, &mut pose), expected);
        assert!(Binding::new(clips.skeleton(), body.skeleton()).is_same_body(), "{size} {travel}");
    }
}
