//! Which joints of a humanoid's limbs a retargeter moves, where the limbs have more than it needs.

use rigbake::{Playback, Pose, ReferencePose, Retargeter};

use crate::support::dae::{animated, joint, keys, scene};
use crate::support::*;

/// Joints that hang from one another, each with its translation. A `%` stands for the side's letter.
type Chain<'c> = &'c [(&'c str, [f32; 3])];

const ARM: Chain<'_> = &[
    ("%_clavicle", [0.05, 0.0, 0.0]),
    ("%_upperarm", [0.15, 0.0, 0.0]),
    ("%_forearm", [0.3, 0.0, 0.0]),
    ("%_hand", [0.3, 0.0, 0.0]),
];
const LEG: Chain<'_> =
    &[("%_thigh", [0.1, 0.0, 0.0]), ("%_shin", [0.0, -0.4, 0.0]), ("%_foot", [0.0, -0.4, 0.0])];

/// The nodes of a chain, with `inside` in its last joint.
fn nodes(chain: Chain<'_>, inside: &str) -> String {
    chain.iter().rev().fold(inside.into(), |inside, (name, [x, y, z])| {
        joint(name, &format!("<translate>±{x} {y} {z}</translate>{inside}"))
    })
}

/// The nodes of a humanoid with these limbs. Each `±` is a plus on the left, and a minus on the right.
fn humanoid(arm: &str, leg: &str) -> String {
    let both = |limb: &str| {
        limb.replace('%', "L").replace('±', "")
            + &limb.replace('%', "R").replace('±', "-").replace("--", "")
    };
    let chest = joint("chest", &format!("<translate>0 0.5 0</translate>{}", both(arm)));
    joint("pelvis", &format!("<translate sid='t'>0 0.9 0</translate>{chest}{}", both(leg)))
}

/// Checks which joint of the target each of the sample's drives, on both sides.
#[track_caller]
fn assert_pairs(arm: Chain<'_>, leg: Chain<'_>, expected: &[(&str, &str)]) {
    let source = bake(sample_text("characters/humanoid"));
    let target = bake(scene(&humanoid(&nodes(arm, ""), &nodes(leg, ""))));
    let [from, to] = [&source, &target].map(|rig| ReferencePose::of(rig.rig()));
    let retargeter = Retargeter::new(from, to, &[]).unwrap();
    for (word, letter) in [("Left", "L"), ("Right", "R")] {
        for (from, to) in expected {
            let paired = retargeter.target_of(index(&source, &format!("{word}{from}")));
            let paired = paired.map(|joint| labels(&target)[joint.get()]);
            assert_eq!(paired, Some(&*to.replace('%', letter)), "{word}{from}");
        }
    }
}

#[test]
fn limbs_bend_at_their_pivots_and_not_at_the_twist_joints_between() {
    let along_arm = [0.15, 0.0, 0.0];
    let arm = ["%_clavicle", "%_shoulder", "%_bicep", "%_elbow", "%_forearm", "%_wrist"]
        .map(|name| (name, along_arm));
    let mut leg =
        ["%_hip", "%_thigh", "%_knee", "%_shin", "%_ankle"].map(|name| (name, [0.0, -0.2, 0.0]));
    leg[0].1 = [0.1, 0.0, 0.0];
    let expected = [
        ("Shoulder", "%_clavicle"),
        ("Arm", "%_shoulder"),
        ("ForeArm", "%_elbow"),
        ("Hand", "%_wrist"),
        ("UpLeg", "%_hip"),
        ("Leg", "%_knee"),
        ("Foot", "%_ankle"),
    ];
    assert_pairs(&arm, &leg, &expected);
}

#[test]
fn a_shoulder_or_hip_that_only_leads_to_a_limb_is_no_pivot() {
    // The upper arm starts halfway from the shoulder to the elbow, as a twist joint would.
    let arm = ["%_shoulder", "%_arm", "%_elbow", "%_wrist"].map(|name| (name, [0.2, 0.0, 0.0]));
    let leg = [&[("%_hip", [0.0; 3])], LEG].concat();
    assert_pairs(&arm, &leg, &[("Shoulder", "%_shoulder"), ("Arm", "%_arm"), ("UpLeg", "%_thigh")]);

    let arm = [&ARM[..1], &[("%_shoulder", [0.05, 0.0, 0.0])], &ARM[1..]].concat();
    assert_pairs(&arm, LEG, &[("Arm", "%_upperarm")]);
}

#[test]
fn a_foots_thumb_is_its_toe() {
    let leg = [LEG, &[("%_FootThumb1", [0.0, -0.1, 0.1])]].concat();
    assert_pairs(ARM, &leg, &[("ToeBase", "%_FootThumb1")]);
}

#[test]
fn a_twist_bone_beside_the_forearm_turns_with_it() {
    // The twist bone has axes of its own, in which its child lies halfway along the forearm.
    let twist = joint(
        "%_ForeTwist",
        &format!(
            "<translate>±0.3 0 0</translate><rotate>0 0 1 ±90</rotate>{}",
            nodes(&[("%_ForeTwist1", [0.0, -0.15, 0.0])], "")
        ),
    );
    let badge = nodes(&[("%_badge", [0.25, 0.0, 0.0])], "");
    let arm = nodes(&ARM[..2], &(twist + &badge + &nodes(&ARM[2..], "")));
    let target = bake(scene(&humanoid(&arm, &nodes(LEG, ""))));
    let source = bake(sample_text("clips/run"));
    let [from, to] = [&source, &target].map(|rig| ReferencePose::of(rig.rig()));
    let retargeter = Retargeter::new(from, to, &[]).unwrap();
    let (run, skeleton) = (source.clip(0).unwrap(), target.skeleton());
    let posed_at = |time| {
        let mut pose = Pose::rest(skeleton);
        retargeter.sample(run, time, Playback::Clamp, &mut pose).unwrap();
        world(skeleton, &pose)
    };

    let posed = posed_at(0.2);
    for side in ["L", "R"] {
        let matrix = |name| posed[index(&target, &format!("{side}_{name}")).get()];
        let [shoulder, elbow, wrist] =
            ["upperarm", "forearm", "hand"].map(|name| origin(matrix(name)));
        assert!((elbow - shoulder).angle_between(wrist - elbow) > 0.5, "the elbow is not bent");
        assert_near(origin(matrix("ForeTwist1")), elbow.midpoint(wrist));
        // A joint that starts elsewhere stays with the upper arm.
        assert_near(origin(matrix("badge")), shoulder.lerp(elbow, 0.25 / 0.3));
    }

    // A path works out its joint alone, and must agree with the whole pose.
    let tip = index(&target, "L_ForeTwist1");
    let path = retargeter.root_path(run, skeleton, tip).unwrap().with_all_motion();
    let moved = path.motion(0.0, 0.2, Playback::Clamp).to_matrix() * posed_at(0.0)[tip.get()];
    assert_near(moved, posed[tip.get()]);
}

/// Checks that a source's step along Z takes the target along Z too.
#[track_caller]
fn assert_same_travel(source_nodes: &str, target_nodes: &str) {
    let source = bake(animated(&keys("pelvis/t.Z", "0 1", "0 2"), source_nodes));
    let target = bake(scene(target_nodes));
    let [from, to] = [&source, &target].map(|rig| ReferencePose::of(rig.rig()));
    let retargeter = Retargeter::new(from, to, &[]).unwrap();
    let mut pose = Pose::rest(target.skeleton());
    retargeter.sample(source.clip(0).unwrap(), 1.0, Playback::Clamp, &mut pose).unwrap();
    assert_near(origin(world(target.skeleton(), &pose)[0]), [0.0, 0.9, 2.0]);
}

#[test]
fn bodies_that_rest_with_opposite_legs_in_front_travel_the_same_way() {
    let striding = |left_leg_forwards: f32| {
        let hanging_arm = nodes(ARM, "").replace("±0.3 0 0", "0 -0.3 0");
        let leg = nodes(LEG, "").replace("±0 -0.4 0", &format!("0 -0.25 ±{left_leg_forwards}"));
        humanoid(&hanging_arm, &leg)
    };
    assert_same_travel(&striding(0.3), &striding(-0.3));
}

#[test]
fn a_body_that_rests_with_one_shoulder_in_front_travels_straight_on() {
    let plain = humanoid(&nodes(ARM, ""), &nodes(LEG, ""));
    let twisted_arm = nodes(ARM, "").replace("±0.15 0 0", "0 0 ±0.3");
    assert_same_travel(&plain, &humanoid(&twisted_arm, &nodes(LEG, "")));
}
