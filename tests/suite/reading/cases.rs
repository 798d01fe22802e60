//! The small inputs in `tests/cases/reading`, each of which stands for a kind of file.

use rigbake::OwnedRig;
use rigbake::batch::{Code, Options, convert};
use rigbake::glam::{Mat4, Vec3};

use crate::support::dae::{animated, arm, joint, keys, node};
use crate::support::*;

fn reading(name: &str) -> String {
    case(&format!("reading/{name}"))
}

fn position(rig: &OwnedRig, joint: &str, time: f32) -> Vec3 {
    origin(play(rig, 0, time)[index(rig, joint).get()])
}

fn clips(rig: &OwnedRig) -> Vec<(&str, f32)> {
    rig.clips().map(|clip| (clip.name(), clip.duration())).collect()
}

#[test]
fn blenders_skins_follow_their_bones() {
    for name in ["blender-parented-mesh", "blender-decomposed"] {
        let rig = bake(reading(name));
        let skin = rig.skin(0).unwrap();
        let mut palette = vec![Mat4::NAN; skin.slot_count()];
        skin.palette(&play(&rig, 0, 1.0), &mut palette).unwrap();
        let upper = skin.slots().position(|slot| slot.name == "Upper").unwrap();
        assert_within(
            2e-3,
            palette[upper].transform_point3(Vec3::Z * 2.0),
            [1.3234, 1.3278, 4.5742],
        );

        let older = bake(reading(name).replace("Blender 3.4", "Blender 2.79"));
        assert_ne!(older.skin(0).unwrap().bind_shape(), skin.bind_shape());
    }
}

#[test]
fn without_typed_joints_the_channels_or_the_root_make_the_skeleton() {
    let rig = bake(reading("untyped-clip"));
    assert_eq!(labels(&rig), ["Lower", "Upper"]);
    assert_within(1e-3, position(&rig, "Upper", 1.0), [0.0, 0.0, 3.0]);
    let (without_clips, _) = bake_with(reading("untyped-clip"), &Options::new().clips(false));
    assert_eq!((labels(&without_clips), clips(&without_clips)), (labels(&rig), vec![]));
    let (rooted, _) = bake_with(reading("untyped-root"), &Options::new().root("hips"));
    assert_eq!(labels(&rooted), ["hips", "arm", "hand"]);
}

#[test]
fn a_skeleton_in_the_library_joins_the_scene() {
    let rig = bake(reading("library-skeleton"));
    assert_eq!((rig.skeleton().joint_count(), rig.skins().len()), (2, 1));
}

#[test]
fn takes_and_unnamed_clips_stay_apart() {
    assert_eq!(clips(&bake(reading("takes"))), [("walk", 2.0), ("wave", 1.0)]);
    assert_eq!(clips(&bake(reading("unnamed-clips"))), [("take", 1.0), ("take 2", 1.0)]);
}

#[test]
fn accessors_paths_and_cycles_are_read_as_specified() {
    for name in ["unnamed-param", "shared-array", "sid-of-descendant", "path-from-scene"] {
        let rig = bake(reading(name));
        assert_eq!(clips(&rig)[0].1, 1.0, "{name}");
        assert_within(1e-3, position(&rig, "Tip", 0.5), [5.0, 1.0, 0.0]);
    }
    assert_within(1e-3, position(&bake(reading("cycle")), "Tip", 1.5), [5.0, 1.0, 0.0]);
}

#[test]
fn a_sid_path_finds_the_shallowest_of_many_nodes() {
    let deep = "<node><node sid='x'><translate sid='t'>0 0 0</translate></node></node>".repeat(300);
    let near = "<node name='near' sid='x'><translate sid='t'>0 0 0</translate></node>";
    let rig = bake(animated(&keys("top/x/t.X", "0 1", "0 2"), &joint("top", &(deep + near))));
    assert_within(1e-3, position(&rig, "near", 1.0), [2.0, 0.0, 0.0]);
}

#[test]
fn a_lookat_along_its_up_vector_still_looks_there() {
    let rig = bake_warned(reading("lookat-along-up"), &[Code::DegenerateLookAt]);
    assert_near(rest(&rig, "Tip").transform_vector3(Vec3::NEG_Z), Vec3::Y);
}

#[test]
fn what_is_left_out_is_named() {
    for (name, code, advice) in [
        ("untyped-beside-joints", Code::MotionOutsideSkeleton, "all-nodes"),
        ("colliding-channels", Code::CollidingChannels, "later one"),
        ("channels-without-nodes", Code::LostMotion, "arm/transform"),
        ("last-row-channel", Code::LostMotion, "last row"),
        ("node-unit", Code::SceneAsset, "a node"),
        ("unplaced-skin", Code::UnplacedSkin, "instance_controller"),
        ("second-scene", Code::UnplacedJoints, "bhips"),
    ] {
        let warnings =
            |options| convert(reading(name).as_bytes(), "a.dae", &options).unwrap().warnings;
        let [warning] = &warnings(Options::new())[..] else { panic!("{name} has not one warning") };
        assert!(
            warning.code == code && warning.message.contains(advice) && warning.location.is_some(),
            "{warning}"
        );
        assert_eq!(warnings(Options::new().allow([code])), []);
    }
}

#[test]
fn a_clip_whose_animation_drives_nothing_is_named() {
    let clip = "<library_animation_clips><animation_clip name='idle'>\
        <instance_animation url='#idle'/></animation_clip></library_animation_clips></COLLADA>";
    let animations = keys("arm/t.X", "0 1", "0 1") + "<animation id='idle'/>";
    bake_warned(animated(&animations, &arm()).replace("</COLLADA>", clip), &[Code::EmptyClip]);
}

#[test]
fn motion_that_nobody_misses_is_no_warning() {
    let moving = |inside: &str| {
        let other = node("other", &format!("<translate sid='t'>0 0 0</translate>{inside}"));
        animated(&keys("other/t.X", "0 1", "0 1"), &(arm() + &other))
    };
    bake(moving("<instance_camera url='#c'/>"));
    bake(moving("<node><instance_light url='#l'/></node>"));
    bake_warned(moving("<instance_geometry url='#g'/>"), &[Code::MotionOutsideSkeleton]);
    for options in
        [Options::new().root("arm"), Options::new().clips(false), Options::new().all_nodes(true)]
    {
        assert_eq!(bake_with(moving(""), &options).1, []);
    }
}

#[test]
fn a_stray_bracket_is_bad_xml_at_its_place() {
    let error = refusal(reading("stray-bracket"));
    assert_eq!(
        (error.code, error.location.map(|at| (at.line, at.column))),
        (Code::BadXml, Some((1, 1)))
    );
}
