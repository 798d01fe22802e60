//! Stick figures with the traits of real rigs. Each has Y up and metres, and faces +Z.

use rigbake::glam::{Mat4, Vec3};
use rigbake::humanoid::BodyPart::{self, *};
use rigbake::humanoid::BodySide::{Left, Right};
use rigbake::{OwnedRig, Play, Playable, Playback, Player, Pose, ReferencePose, Retargeter};

use crate::support::*;

/// A case's body, posed by its clip at 1 s.
struct Posed {
    body: OwnedRig,
    clip: OwnedRig,
    retargeter: Retargeter<'static>,
    posed: Vec<Mat4>,
    played: Vec<Mat4>,
}

impl Posed {
    fn of(name: &str) -> Self {
        Self::edited(name, |body| body)
    }

    fn edited(name: &str, edit: impl Fn(String) -> String) -> Self {
        let text = |file| case(&format!("retargeting/{name}/{file}"));
        let [body, clip] =
            [edit(text("body")), text("clip")].map(|it| bake_with(it, &Default::default()).0);
        let [from, to] = [&clip, &body].map(|rig| ReferencePose::of(rig.rig()));
        let retargeter = Retargeter::new(from, to, &[]).unwrap();
        let mut pose = Pose::rest(body.skeleton());
        retargeter.sample(clip.clip(0).unwrap(), 1.0, Playback::Clamp, &mut pose).unwrap();
        let (posed, played) = (world(body.skeleton(), &pose), play(&clip, 0, 1.0));
        Self { body, clip, retargeter, posed, played }
    }

    fn at(&self, name: &str) -> Vec3 {
        origin(self.posed[index(&self.body, name).get()])
    }

    /// Limbs point as in the clip, and keep their lengths.
    #[track_caller]
    fn assert_limbs_follow(&self, name: &str) {
        let bone = |rig: &OwnedRig, world: &[Mat4], ends: [BodyPart; 2]| {
            let [from, to] = ends.map(|part| Some(origin(world[rig.rig().find_part(part)?.get()])));
            Some(to? - from?)
        };
        let mut compared = 0;
        for side in [Left, Right] {
            for ends in [[Thigh, Shin], [Shin, Foot], [UpperArm, Forearm], [Forearm, Hand]] {
                let ends = ends.map(|part| part(side));
                let bones =
                    bone(&self.body, &self.posed, ends).zip(bone(&self.clip, &self.played, ends));
                let Some((posed, played)) = bones else { continue };
                let rest = bone(&self.body, self.body.skeleton().world_matrices(), ends).unwrap();
                let degrees = posed.angle_between(played).to_degrees();
                assert!(degrees < 1.0, "{name}: {ends:?} is {degrees}° off");
                assert!(
                    (posed.length() - rest.length()).abs() < 2e-3,
                    "{name}: {ends:?} is stretched"
                );
                compared += 1;
            }
        }
        assert!(compared >= 6, "{name}");
    }

    /// How far a part has turned from the body's rest pose, in degrees.
    fn turn_of(&self, name: &str) -> f32 {
        let change = self.posed[index(&self.body, name).get()] * rest(&self.body, name).inverse();
        rigbake::glam::Quat::from_mat4(&change).angle_between(Default::default()).to_degrees()
    }
}

#[test]
fn limbs_point_as_in_the_clip_and_the_standing_ankle_keeps_its_height() {
    for name in [
        "00-control",
        "01-first-frame-facing",
        "02-first-frame-twist",
        "03-mirrored-bind",
        "04a-unknown-limb-words",
        "04b-no-hands",
        "04c-ik-feet",
        "05a-rigify-org-and-def",
        "05b-rigify-flat",
        "06-hips-below-chest",
        "07a-origin-at-hips",
        "07b-short-legs-big-feet",
        "07c-clip-origin-at-hips",
        "08-false-up-axis",
        "09-double-knee",
        "10-prop-on-forearm",
        "11-foot-and-neck-slope",
        "12-posed-rest-body",
        "14-unbound-root-other-space",
        "15-rest-pose-is-no-pose",
        "16-weights-on-a-control",
        "20-lettered-fingers",
    ] {
        let case = Posed::of(name);
        case.assert_limbs_follow(name);
        let ankle = case.body.rig().find_part(Foot(Right)).unwrap().get();
        let rest_height = origin(case.body.skeleton().world_matrices()[ankle]).y;
        // That body rests in a crouch, on its toes.
        let rest_height = if name == "12-posed-rest-body" { 0.08 } else { rest_height };
        let height = origin(case.posed[ankle]).y;
        assert!((height - rest_height).abs() < 0.02, "{name}: {height} is not {rest_height}");
        assert_eq!(case.retargeter.doubts().next(), None, "{name}");
    }
}

#[test]
fn parts_are_the_skinned_bones_and_not_their_controls_or_props() {
    for (name, is_body, part, joint) in [
        ("04a-unknown-limb-words", true, Forearm(Left), "ulna.L"),
        ("04c-ik-feet", true, Foot(Left), "foot.L"),
        ("05a-rigify-org-and-def", true, Thigh(Left), "DEF-thigh.L"),
        ("05b-rigify-flat", true, Hips, "DEF-hips"),
        ("06-hips-below-chest", true, Hips, "hips"),
        ("10-prop-on-forearm", false, Hand(Left), "LeftHand"),
        ("14-unbound-root-other-space", true, Hips, "Bip01 Pelvis"),
        ("20-lettered-fingers", true, Finger(Left, 1, 0), "LFingerB1"),
    ] {
        let case = Posed::of(name);
        let rig = if is_body || case.clip.skeleton().find(joint).is_none() {
            &case.body
        } else {
            &case.clip
        };
        assert_eq!(rig.rig().find_part(part), Some(index(rig, joint)), "{name}");
    }
    let body = Posed::of("04b-no-hands").body;
    assert_eq!(body.rig().find_part(Hand(Left)), None);
}

#[test]
fn a_bipeds_hips_are_its_pelvis_and_its_chest_is_below_its_neck() {
    use crate::support::dae::{joint, scene};

    let at = |name: &str, place: &str, inside: &str| {
        joint(name, &format!("<translate>{place}</translate>{inside}"))
    };
    let limb = |[upper, middle, end]: [&str; 3], start: &str, step: &str| {
        let side = |side: &str, sign: &str| {
            let part = |name: &str, place: &str, inside: &str| {
                at(&format!("{side}_{name}"), &format!("{sign}{place}"), inside)
            };
            part(upper, start, &part(middle, step, &part(end, step, "")))
        };
        side("L", "") + &side("R", "-")
    };
    let neck =
        at("Head", "0 0.1 0", "") + &limb(["UpperArm", "Forearm", "Hand"], "0.2 0 0", "0.3 0 0");
    let spine = at("Spine1", "0 0.2 0", &at("Neck", "0 0.2 0", &neck))
        + &limb(["Thigh", "Calf", "Foot"], "0.1 -0.15 0", "0 -0.45 0");
    let biped = bake(scene(&at("Pelvis", "0 1 0", &at("Spine", "0 0.15 0", &spine))));
    for (part, name) in [(Hips, "Pelvis"), (Chest, "Spine1"), (Neck, "Neck")] {
        assert_eq!(biped.find_part(part), Some(index(&biped, name)));
    }

    // The thighs follow the source's hips, however its spine turns.
    let source = bake(sample_text("clips/run"));
    let [from, to] = [&source, &biped].map(|rig| ReferencePose::of(rig.rig()));
    let (retargeter, mut pose) =
        (Retargeter::new(from, to, &[]).unwrap(), Pose::rest(biped.skeleton()));
    retargeter.sample(source.clip(0).unwrap(), 0.0, Playback::Clamp, &mut pose).unwrap();
    let across = |rig: &OwnedRig, world: Vec<Mat4>| {
        let [left, right] =
            [Left, Right].map(|side| origin(world[rig.find_part(Thigh(side)).unwrap().get()]));
        (left - right).normalize().x
    };
    let posed = across(&biped, world(biped.skeleton(), &pose));
    assert!((posed - across(&source, play(&source, 0, 0.0))).abs() < 1e-4);
}

#[test]
fn a_twisted_first_frame_leaves_the_leg_untwisted() {
    let [plain, twisted] = ["00-control", "02-first-frame-twist"].map(Posed::of);
    for name in ["thigh.R", "shin.R", "thigh.L", "shin.L"] {
        assert!((plain.turn_of(name) - twisted.turn_of(name)).abs() < 2.0, "{name}");
    }
}

#[test]
fn a_sole_stays_flat_and_a_head_level_whatever_their_slopes() {
    let case = Posed::of("11-foot-and-neck-slope");
    assert!(case.turn_of("foot.R") < 1.0 && case.turn_of("head") < 1.0);
}

#[test]
fn a_control_with_weights_comes_along_with_its_foot() {
    let case = Posed::of("16-weights-on-a-control");
    let at_rest =
        origin(rest(&case.body, "heel_ik.L")).distance(origin(rest(&case.body, "foot.L")));
    assert!((case.at("heel_ik.L").distance(case.at("foot.L")) - at_rest).abs() < 1e-3);
    assert!(case.at("heel_ik.L").distance(origin(rest(&case.body, "heel_ik.L"))) > 0.1);
}

#[test]
fn lettered_fingers_bend_as_named_ones_do() {
    let case = Posed::of("20-lettered-fingers");
    let local = |world: &[Mat4]| {
        let [hand, finger] = ["hand.L", "LFingerB1"].map(|it| world[index(&case.body, it).get()]);
        (hand.inverse() * finger).to_scale_rotation_translation().1
    };
    let bend = local(&case.posed).angle_between(local(case.body.skeleton().world_matrices()));
    assert!((bend.to_degrees() - 80.0).abs() < 1.0, "{bend}");
}

#[test]
fn wide_hips_turn_as_the_clips_do() {
    Posed::of("21-wide-hips-turn").assert_limbs_follow("wide hips");
}

#[test]
fn bones_keep_their_lengths_below_an_uneven_scale() {
    let stretch = |body: String| {
        let (start, end) = (body.find("<node ").unwrap(), body.rfind("</visual_scene>").unwrap());
        let nodes =
            format!("<node name='Armature'><scale>1.5 1 0.6</scale>{}</node>", &body[start..end]);
        body.replace(&body[start..end], &nodes)
            .replace("<instance_controller", "<extra")
            .replace("</instance_controller", "</extra")
    };
    Posed::edited("00-control", stretch).assert_limbs_follow("uneven");
}

#[test]
fn root_motion_reaches_a_root_bone_that_nothing_drives() {
    let body = Posed::of("05b-rigify-flat").body;
    let walk = bake(sample_text("characters/humanoid"));
    let [from, to] = [&walk, &body].map(|rig| ReferencePose::of(rig.rig()));
    let retargeter = Retargeter::new(from, to, &[]).unwrap();
    let (skeleton, clips) =
        (body.skeleton(), [Playable::retargeted(walk.clip(0).unwrap(), &retargeter)]);
    let mut player = Player::new().with_root_motion(index(&body, "root"));
    player.base.play(Play::clip(0).with_playback(Playback::Loop), 0.0);
    let step = player.advance(skeleton, &clips, 2.9).unwrap().translation;
    assert_within(2e-3, step, Vec3::Z * 2.9 * 1.2 * retargeter.travel_scale());

    let mut pose = Pose::rest(skeleton);
    player.sample(skeleton, &clips, &[], &mut [pose.clone(), pose.clone()], &mut pose).unwrap();
    assert!(
        world(skeleton, &pose).into_iter().all(|joint| origin(joint).with_y(0.0).length() < 0.6)
    );
}

#[test]
fn a_blob_without_a_description_is_described_alike_on_demand() {
    let old = OwnedRig::open(repository("tests/frozen/v2/humanoid.rig")).unwrap();
    let case = Posed::of("00-control");
    let retargeter =
        Retargeter::new(ReferencePose::of(case.clip.rig()), ReferencePose::of(old.rig()), &[]);
    let thigh = retargeter.unwrap().target_of(index(&case.clip, "LeftUpLeg"));
    assert!(thigh == Some(index(&old, "LeftUpLeg")) && thigh == old.rig().find_part(Thigh(Left)));
    assert_eq!(bake(sample_text("characters/maya/crane")).rig().find_part(Hips), None);
}
