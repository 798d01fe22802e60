//! Clips of one file on the skeleton of another.

use rigbake::glam::Vec3;
use rigbake::{Binding, OwnedRig, Playback, Pose, PoseError};

use crate::support::dae::{animated, arm, each, file, joint, keys, node, scene};
use crate::support::*;

fn bind(source: &OwnedRig, target: &OwnedRig) -> Binding<'static> {
    Binding::new(source.rig().skeleton(), target.rig().skeleton())
}

#[test]
fn joints_match_by_name_then_id_and_never_by_a_counter() {
    // The source's one joint, the target's two, and which of those it drives.
    for (source, targets, expected) in [
        ("name='Hips' id='a'", ["id='a'", "name='Hips'"], Some(1)),
        ("name='x' id='a'", ["name='y'", "name='z' id='a'"], Some(1)),
        ("name='mixamorig:Hips'", ["name='Hip'", "name='Hips'"], Some(1)),
        ("name='mixamorig:Hips'", ["name='Hips'", "name='mixamorig:Hips'"], Some(1)),
        ("name='Armature_Hips'", ["name='mixamorig_Hips'", "name='y'"], Some(0)),
        ("name='Hand' sid='Bone4'", ["name='Foot' sid='Bone4'", "sid='Bone4'"], None),
    ] {
        let nodes = |attributes: &[&str]| {
            attributes.iter().map(|a| format!("<node {a} type='JOINT'/>")).collect::<String>()
        };
        let (from, to) = (bake(scene(&nodes(&[source]))), bake(scene(&nodes(&targets))));
        let joint = from.rig().skeleton().joint_at(0).unwrap().index();
        assert_eq!(
            bind(&from, &to).target_of(joint).map(|joint| joint.get()),
            expected,
            "{source}"
        );
    }
}

#[test]
fn matched_joints_are_all_written_and_the_others_keep_their_own() {
    let source = bake(animated(&keys("arm/t.Y", "0 1", "0 4"), &(arm() + &joint("wing", ""))));
    let target = bake(scene(&(joint("tail", "") + &arm().replace("1 0 0", "3 0 0"))));
    let (mut binding, clip) = (bind(&source, &target), source.rig().clip(0).unwrap());
    assert_eq!(binding.unmatched_source_joints().collect::<Vec<_>>(), [index(&source, "wing")]);
    assert_eq!(binding.unmatched_target_joints().collect::<Vec<_>>(), [index(&target, "tail")]);

    let mut pose = Pose::rest(target.rig().skeleton());
    pose.set_translation(index(&target, "tail"), [7.0; 3]).unwrap();
    for scale in [1.0, binding.bone_length_ratio().unwrap()] {
        binding.set_translation_scale(scale).unwrap();
        binding.sample(clip, 0.5, Playback::Clamp, &mut pose).unwrap();
        let posed = world(target.rig().skeleton(), &pose);
        assert_near(origin(posed[0]), [7.0; 3]);
        assert_near(origin(posed[2]), Vec3::new(1.0, 2.0, 0.0) * scale);
    }
    let mut wrong = Pose::rest(source.rig().skeleton());
    assert_eq!(
        binding.sample(clip, 0.0, Playback::Clamp, &mut wrong),
        Err(PoseError::OtherSkeleton)
    );
}

#[test]
fn any_number_of_joints_can_each_stand_below_an_unmatched_one() {
    const LIMBS: usize = 20;
    let limb = |number, place: &str| {
        joint(&format!("limb{number}"), &format!("<translate sid='t'>{place}</translate>"))
    };
    let direct = each(LIMBS, |number| limb(number, &format!("{number} 1 0")));
    // Each spacer has another length, so no two limbs need the same correction.
    let spaced = each(LIMBS, |number| {
        let inside = format!("<translate>{number} 0 0</translate>{}", limb(number, "0 1 0"));
        joint(&format!("spacer{number}"), &inside)
    });
    let lifts = each(LIMBS, |number| keys(&format!("limb{number}/t.Z"), "0 1", "0 4"));
    let source = bake(animated(&lifts, &joint("root", &direct)));
    let target = bake(scene(&joint("root", &spaced)));

    let (from, to) = (source.skeleton(), target.skeleton());
    let mut storage = vec![0; Binding::needed_for(from.joint_count(), to.joint_count())];
    for binding in [Binding::new(from, to), Binding::new_in(from, to, &mut storage).unwrap()] {
        assert_eq!(binding.unmatched_source_joints().count(), 0);
        let (clip, mut pose) = (source.clip(0).unwrap(), Pose::rest(to));
        binding.sample(clip, 0.5, Playback::Clamp, &mut pose).unwrap();
        let posed = world(to, &pose);
        for number in 0..LIMBS {
            let limb = index(&target, &format!("limb{number}"));
            assert_near(origin(posed[limb.get()]), [number as f32, 1.0, 2.0]);
            let path = binding.root_path(clip, to, limb).unwrap();
            assert_near(path.motion(0.0, 0.5, Playback::Clamp).translation, [0.0, 0.0, 2.0]);
        }
    }
}

#[test]
fn the_ratio_comes_from_the_bones_and_not_from_the_declared_units() {
    let inches = bake(file("<asset><unit meter='0.0254'/></asset>", &arm()));
    assert_eq!(bind(&inches, &bake(scene(&arm()))).bone_length_ratio(), Some(1.0));
    assert_eq!(
        bind(&inches, &bake(scene(&arm().replace("1 0 0", "0 3 0")))).bone_length_ratio(),
        Some(3.0)
    );
}

#[test]
fn the_wave_plays_on_the_humanoid_as_on_its_own_skeleton() {
    let (wave, humanoid) =
        (bake(sample_text("clips/wave")), bake(sample_text("characters/humanoid")));
    let mut pose = Pose::rest(humanoid.rig().skeleton());
    bind(&wave, &humanoid)
        .sample(wave.rig().clip(0).unwrap(), 0.3, Playback::Loop, &mut pose)
        .unwrap();
    let hand = world(humanoid.rig().skeleton(), &pose)[index(&humanoid, "RightHand").get()];
    assert_near(hand, play(&wave, 0, 0.3)[index(&wave, "mixamorig:RightHand").get()]);
    assert!(origin(hand).distance(origin(rest(&humanoid, "RightHand"))) > 0.1);
}

/// The clip's file rests in its first frame, with the root bone higher than the body's.
#[test]
fn a_root_bone_of_another_name_still_carries_the_body_to_its_place() {
    let chain =
        ["hand", "forearm", "upper", "chest"].into_iter().fold(String::new(), |below, name| {
            joint(name, &format!("<translate>0 1 0</translate>{below}"))
        });
    let below_root = |name, height| {
        joint(
            name,
            &format!("<translate sid='t'>0 {height} 0</translate>{}", joint("pelvis", &chain)),
        )
    };
    let moves = bake(animated(&keys("Bip01/t.Y", "0 1", "5 3"), &below_root("Bip01", 5)));
    for x in [0.0, 9.0] {
        let placed = format!("<translate>{x} 0 0</translate>{}", below_root("skeleton", 4));
        let body = bake(scene(&node("group", &placed)));
        let mut pose = Pose::rest(body.skeleton());
        let binding = Binding::new(moves.skeleton(), body.skeleton());
        binding.sample(moves.clip(0).unwrap(), 1.0, Playback::Clamp, &mut pose).unwrap();
        let pelvis = world(body.skeleton(), &pose)[index(&body, "pelvis").get()];
        assert_within(5e-3, origin(pelvis), [x, 3.0, 0.0]);
    }
}
