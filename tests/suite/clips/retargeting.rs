//! The sample's walk on bodies that are generated from the sample, so that the answers are known.

use rigbake::glam::{Mat4, Quat, Vec3};
use rigbake::{
    Binding, Joint, Options, OwnedRig, Play, Playable, Playback, Player, Pose, PoseError,
    ReferencePose, Retargeter, UpAxis,
};

use crate::support::dae::{animated, arm, joint, keys, scene};
use crate::support::*;

const LIMBS: [[&str; 3]; 4] = [
    ["LeftArm", "LeftForeArm", "LeftHand"],
    ["RightArm", "RightForeArm", "RightHand"],
    ["LeftUpLeg", "LeftLeg", "LeftFoot"],
    ["RightUpLeg", "RightLeg", "RightFoot"],
];

/// Each scheme's hips, then its words for the upper arm, forearm, hand, thigh, shin and foot. A `%`
/// stands for the side's letter.
const SCHEMES: [(&str, [&str; 6]); 6] = [
    (
        "Bip01 Pelvis",
        [
            "Bip01 % UpperArm",
            "Bip01 % Forearm",
            "Bip01 % Hand",
            "Bip01 % Thigh",
            "Bip01 % Calf",
            "Bip01 % Foot",
        ],
    ),
    ("hips", ["upper_arm.%", "forearm.%", "hand.%", "thigh.%", "shin.%", "foot.%"]),
    (
        "DEF-spine",
        [
            "DEF-upper_arm.%",
            "DEF-forearm.%",
            "DEF-hand.%",
            "DEF-thigh.%",
            "DEF-shin.%",
            "DEF-foot.%",
        ],
    ),
    ("pelvis", ["upperarm_%", "lowerarm_%", "hand_%", "thigh_%", "calf_%", "foot_%"]),
    ("mPelvis", ["mShoulder%", "mElbow%", "mWrist%", "mHip%", "mKnee%", "mAnkle%"]),
    ("root", ["%_shoulder", "%_elbow", "%_wrist", "%_hip", "%_knee", "%_ankle"]),
];

fn source() -> OwnedRig {
    bake(sample_text("characters/humanoid"))
}

/// Writes a Y-up body from the source's joints, each with a name and a Z-up world matrix. Joints
/// without a name are left out.
fn body(
    source: &OwnedRig,
    name: &dyn Fn(&str) -> Option<String>,
    place: &dyn Fn(Joint<'_>) -> Mat4,
) -> OwnedRig {
    type Describe<'d> = &'d dyn Fn(Joint<'_>) -> Option<(String, Mat4)>;
    fn write(at: Joint<'_>, parent: Mat4, describe: Describe<'_>) -> String {
        let children =
            |world| at.children().map(|child| write(child, world, describe)).collect::<String>();
        let Some((name, world)) = describe(at) else { return children(parent) };
        let numbers = (parent.inverse() * world).transpose().to_cols_array();
        let numbers = numbers[..12].iter().map(|number| format!("{number} ")).collect::<String>();
        format!(
            "<node name='{name}' type='JOINT'><matrix>{numbers}0 0 0 1</matrix>{}</node>",
            children(world)
        )
    }
    let hips = source.skeleton().joint(index(source, "Hips")).unwrap();
    bake(scene(&write(hips, Mat4::IDENTITY, &|at| Some((name(at.label())?, y_up() * place(at))))))
}

fn y_up() -> Mat4 {
    Mat4::from_rotation_x(-std::f32::consts::FRAC_PI_2)
}

/// Axes of a joint's own that no exporter would choose.
fn odd_axes(joint: Joint<'_>) -> Mat4 {
    Mat4::from_quat(Quat::from_scaled_axis(Vec3::new(1.0, joint.index().get() as f32, 2.0)))
}

fn retargeted(source: &OwnedRig, target: &OwnedRig, time: f32) -> Vec<Mat4> {
    let retargeter =
        Retargeter::new(ReferencePose::of(source.rig()), ReferencePose::of(target.rig()), &[])
            .unwrap();
    let mut pose = Pose::rest(target.skeleton());
    retargeter.sample(source.clip(0).unwrap(), time, Playback::Clamp, &mut pose).unwrap();
    world(target.skeleton(), &pose)
}

#[test]
fn a_larger_body_with_other_axes_and_lowered_arms_moves_as_the_source_does() {
    let source = source();
    let shoulder = origin(rest(&source, "LeftArm"));
    let across = Vec3::Z.cross(origin(rest(&source, "LeftForeArm")) - shoulder).normalize();
    let lowered = Mat4::from_translation(shoulder)
        * Mat4::from_axis_angle(across, 0.7)
        * Mat4::from_translation(-shoulder);
    let doubled = |matrix: Mat4| Mat4 { w_axis: (origin(matrix) * 2.0).extend(1.0), ..matrix };
    let target = body(&source, &|name| Some(name.into()), &|joint| {
        let is_lowered = std::iter::successors(Some(joint), |joint| joint.parent())
            .any(|joint| joint.label() == "LeftArm");
        doubled(
            if is_lowered { lowered } else { Mat4::IDENTITY }
                * joint.world_matrix()
                * odd_axes(joint),
        )
    });
    assert!(!Binding::new(source.skeleton(), target.skeleton()).is_same_body());

    // Whole matrices agree, so nothing twists, and the feet are planted wherever the source's are.
    for time in [0.0, 0.3, 0.8] {
        let (played, posed) = (play(&source, 0, time), retargeted(&source, &target, time));
        for joint in source.skeleton().joints().filter(|joint| joint.is_typed_joint()) {
            let expected = y_up() * doubled(played[joint.index().get()] * odd_axes(joint));
            assert_within(1e-3, posed[index(&target, joint.label()).get()], expected);
        }
    }
}

#[test]
fn root_motion_is_turned_into_the_targets_axes_and_scaled_by_its_legs() {
    let source = source();
    let target = body(&source, &|name| Some(name.into()), &|joint| {
        Mat4::from_translation(origin(joint.world_matrix()) * 2.0) * odd_axes(joint)
    });
    let retargeter =
        Retargeter::new(ReferencePose::of(source.rig()), ReferencePose::of(target.rig()), &[])
            .unwrap();
    let (skeleton, hips, walk) =
        (target.skeleton(), index(&target, "Hips"), source.clip(0).unwrap());
    let path = retargeter.root_path(walk, skeleton, hips).unwrap().on_ground();

    // The source walks 1.2 m a second along -Y, which is the target's +Z.
    let three_loops = Mat4::from_translation(Vec3::Z * 3.0 * 1.2 * 2.0);
    assert_within(1e-3, path.motion(0.0, 3.0, Playback::Loop).to_matrix(), three_loops);
    let mut player = Player::new().with_root_motion(hips);
    player.base.play(Play::clip(0).with_playback(Playback::Loop), 0.0);
    let step = player.advance(skeleton, &[Playable::retargeted(walk, &retargeter)], 3.0).unwrap();
    assert_within(1e-3, step.to_matrix(), three_loops);

    // The step and the pose on the spot add up to the retargeted clip.
    let mut pose = Pose::rest(skeleton);
    retargeter.sample(walk, 0.8, Playback::Clamp, &mut pose).unwrap();
    path.remove_from(&mut pose).unwrap();
    let step = path.motion(0.0, 0.8, Playback::Clamp).to_matrix();
    for (on_the_spot, played) in
        world(skeleton, &pose).into_iter().zip(retargeted(&source, &target, 0.8))
    {
        assert_near(step * on_the_spot, played);
    }
}

#[test]
fn retargeted_root_motion_turns_as_the_source_does() {
    let curves = keys("arm/t.X", "0 1", "0 1") + &keys("arm/r.ANGLE", "0 1", "0 90");
    let source = bake_with(animated(&curves, &arm()), &Options::new().lossless(true)).0;
    let target = bake(scene(&arm().replace("1 0 0", "3 0 0")));
    let retargeter =
        Retargeter::new(ReferencePose::of(source.rig()), ReferencePose::of(target.rig()), &[])
            .unwrap();
    let path =
        retargeter.root_path(source.clip(0).unwrap(), target.skeleton(), index(&target, "arm"));

    // The first loop goes 3 along X and turns left, so the second goes 3 along Y.
    let expected = Mat4::from_translation(Vec3::new(3.0, 3.0, 0.0))
        * Mat4::from_rotation_z(std::f32::consts::PI);
    assert_near(
        path.unwrap().with_all_motion().motion(0.0, 2.0, Playback::Loop).to_matrix(),
        expected,
    );
}

#[test]
fn every_naming_scheme_pairs_up_and_limbs_keep_their_lengths() {
    let source = source();
    for (hips, bones) in SCHEMES {
        let name = |name: &str| {
            let side = if name.starts_with("Left") { ["L", "Left"] } else { ["R", "Right"] };
            let side = side[usize::from(hips == "mPelvis")];
            let bone = ["Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"].iter().position(|bone| {
                name.strip_prefix("Left").or(name.strip_prefix("Right")) == Some(bone)
            });
            match name {
                "Hips" => Some(hips.into()),
                "Spine2" => Some("chest".into()),
                _ => bone.map(|bone| bones[bone].replace('%', side)),
            }
        };
        let target = body(&source, &name, &|joint| {
            let squat = origin(joint.world_matrix()) * Vec3::new(1.5, 1.0, 0.7);
            Mat4::from_translation(squat) * odd_axes(joint)
        });
        let (played, posed) = (play(&source, 0, 0.3), retargeted(&source, &target, 0.3));
        for ends in LIMBS.iter().flat_map(|limb| limb.windows(2)) {
            let bone = |world: &[Mat4], at: &dyn Fn(&str) -> usize| {
                origin(world[at(ends[1])]) - origin(world[at(ends[0])])
            };
            let in_target = |joint: &str| index(&target, &name(joint).unwrap()).get();
            let direction = y_up()
                .transform_vector3(bone(&played, &|joint| index(&source, joint).get()))
                .normalize();
            let length = bone(target.skeleton().world_matrices(), &in_target).length();
            assert_within(1e-3, bone(&posed, &in_target), direction * length);
        }
    }
}

#[test]
fn a_bone_above_the_hips_and_in_their_place_travels_with_them() {
    let source = source();
    let hips = source.skeleton().joint(index(&source, "Hips")).unwrap();
    let plain = body(&source, &|name| Some(name.into()), &|joint| joint.world_matrix());
    let text = |at: Joint<'_>| {
        at.local_matrix().transpose().to_cols_array().map(|number| format!("{number} ")).concat()
    };
    fn nodes(at: Joint<'_>, text: &dyn Fn(Joint<'_>) -> String) -> String {
        at.children()
            .map(|child| {
                joint(
                    child.label(),
                    &format!("<matrix>{}</matrix>{}", text(child), nodes(child, text)),
                )
            })
            .collect()
    }
    let top = plain.skeleton().joint_at(0).unwrap();
    let target = bake(scene(&joint(
        "Bip01",
        &format!("<matrix>{}</matrix>{}", text(top), joint("Hips", &nodes(top, &text))),
    )));
    let expected = y_up() * play(&source, 0, 0.8)[hips.index().get()];
    assert_within(1e-3, retargeted(&source, &target, 0.8)[0], expected);
}

#[test]
fn one_body_binds_alike_whatever_each_file_was_converted_to() {
    let conversions = [
        Options::new(),
        Options::new().up(UpAxis::Y),
        Options::new().up(UpAxis::X).source_unit(0.01).meters(true),
    ];
    for (clip_options, body_options) in
        conversions.iter().flat_map(|a| conversions.iter().map(move |b| (a, b)))
    {
        let [clips, body] = [clip_options, body_options].map(|options| {
            bake_with(sample_text("characters/humanoid"), &options.clone().lossless(true)).0
        });
        let mut pose = Pose::rest(body.skeleton());
        Binding::new(clips.skeleton(), body.skeleton())
            .sample(clips.clip(0).unwrap(), 0.3, Playback::Clamp, &mut pose)
            .unwrap();
        for (bound, own) in world(body.skeleton(), &pose).into_iter().zip(play(&body, 0, 0.3)) {
            assert_within(1e-3, bound, own);
        }
    }
}

#[test]
fn the_binding_cases_have_their_results() {
    for (name, time, joint, expected) in [
        ("armature-named-as-bone", 0.5, "hand", [2.414, 3.414, 5.5]),
        ("equal-names", 0.5, "Rtip", [-2.0, 2.0, 0.0]),
        ("counter-ids", 0.5, "cape", [0.0, 3.0, -1.0]),
        ("escaped-blanks", 0.5, "Bip01 L Hand", [2.414, 3.414, 0.5]),
        ("other-armature", 0.0, "Lower", [0.0, 0.0, 0.0]),
        ("other-armature", 0.0, "Upper", [0.0, 0.0, 1.0]),
    ] {
        let [body, clips] = ["", ".clip"].map(|kind| bake(case(&format!("binding/{name}{kind}"))));
        let mut pose = Pose::rest(body.skeleton());
        Binding::new(clips.skeleton(), body.skeleton())
            .sample(clips.clip(0).unwrap(), time, Playback::Clamp, &mut pose)
            .unwrap();
        let joint = body.skeleton().find_loosely(joint).expect(name);
        assert_within(5e-3, origin(world(body.skeleton(), &pose)[joint.get()]), expected);
    }
}

#[test]
fn named_pairs_win_and_unknown_names_are_refused() {
    let (from, to) =
        (bake(scene(&joint("a", &joint("b", "")))), bake(scene(&joint("x", &joint("y", "")))));
    let new = |pairs: &[_]| {
        Retargeter::new(ReferencePose::of(from.rig()), ReferencePose::of(to.rig()), pairs)
    };
    assert_eq!(new(&[]).err(), Some(PoseError::NoMatch));
    assert_eq!(new(&[("a", "x"), ("b", "z")]).err(), Some(PoseError::UnknownJoint { pair: 1 }));
    assert_eq!(new(&[("A", "Y")]).unwrap().target_of(index(&from, "a")), Some(index(&to, "y")));
}

#[test]
fn skeletons_without_a_common_joint_are_not_the_same_body() {
    let [arm, wheel] = [arm(), joint("wheel", "")].map(|nodes| bake(scene(&nodes)));
    assert!(!Binding::new(arm.skeleton(), wheel.skeleton()).is_same_body());
    assert!(Binding::new(wheel.skeleton(), wheel.skeleton()).is_same_body());
}
