//! Transforms, and which nodes become joints.

use rigbake::batch::{Code, Options, convert};
use rigbake::glam::Vec3;

use crate::support::dae::{file, joint, node, scene};
use crate::support::*;

/// Where a stack of transform elements takes the point (1, 2, 3).
fn moved(stack: &str) -> Vec3 {
    rest(&bake(scene(&joint("a", stack))), "a").transform_point3(Vec3::new(1.0, 2.0, 3.0))
}

#[test]
fn a_stack_is_multiplied_in_document_order() {
    let stack = "<translate>10 0 0</translate><rotate>0 0 2 90</rotate><scale>2 3 4</scale>";
    assert_near(moved(stack), [4.0, 2.0, 12.0]);
}

#[test]
fn a_matrix_is_written_row_by_row_and_its_last_row_is_ignored() {
    assert_near(moved("<matrix>0 -1 0 5  1 0 0 6  0 0 1 7  0 0 0 1</matrix>"), [3.0, 7.0, 10.0]);
    let odd = scene(&joint("a", "<matrix>1 0 0 5  0 1 0 6  0 0 1 7  1 2 3 0</matrix>"));
    assert_near(rest(&bake_warned(odd, &[Code::MatrixLastRow]), "a").row(3), [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_zero_axis_is_no_rotation() {
    assert_near(moved("<rotate>0 0 0 90</rotate>"), [1.0, 2.0, 3.0]);
}

#[test]
fn lookat_points_minus_z_at_the_interest() {
    // Forward is +X and right is +Z.
    assert_near(moved("<lookat>1 0 0  5 0 0  0 2 0</lookat>"), [-2.0, 2.0, 1.0]);
}

#[test]
fn skew_leans_one_axis_along_another() {
    assert_near(moved("<skew>45  0 1 0  1 0 0</skew>"), [3.0, 2.0, 3.0]);
    // The first axis already leans by 45°, and is stood upright.
    assert_near(moved("<skew>-45  1 1 0  1 0 0</skew>"), [-1.0, 2.0, 3.0]);
}

#[test]
fn an_unknown_element_in_a_joint_is_reported() {
    bake_warned(scene(&joint("a", "<translation>1 0 0</translation>")), &[Code::UnknownElement]);
}

#[test]
fn the_skeleton_is_the_joints_with_their_ancestors_and_descendants_breadth_first() {
    let hips = joint("hips", &(joint("spine", &node("socket", "")) + &joint("leg", "")));
    let nodes =
        node("group", &(hips + &node("lamp", ""))) + &node("camera", "") + &joint("tail", "");
    let rig = bake(scene(&nodes));
    assert_eq!(labels(&rig), ["group", "tail", "hips", "spine", "leg", "socket"]);
    let joints = || rig.rig().skeleton().joints();
    let parents: Vec<_> = joints().map(|joint| joint.parent().map(|p| p.index().get())).collect();
    assert_eq!(parents, [None, None, Some(0), Some(2), Some(2), Some(3)]);
    let typed: Vec<_> = joints().map(|joint| joint.is_typed_joint()).collect();
    assert_eq!(typed, [false, true, true, true, true, false]);

    let (all, _) = bake_with(scene(&nodes), &Options::new().all_nodes(true));
    assert_eq!(labels(&all), ["group", "camera", "tail", "hips", "lamp", "spine", "leg", "socket"]);
}

#[test]
fn a_prop_has_no_blob() {
    let converted = convert(sample_text("props/flag").as_bytes(), "flag.dae", &Options::new());
    assert!(converted.unwrap().blob.is_none());
}

#[test]
fn sid_id_and_name_are_kept_apart() {
    let rig =
        bake(scene("<node sid='Bone44' id='x' name='Hand' type='JOINT'><node name='x'/></node>"));
    let skeleton = rig.rig().skeleton();
    let strings: Vec<_> = skeleton.joints().map(|j| (j.sid(), j.id(), j.name())).collect();
    assert_eq!(strings, [(Some("Bone44"), Some("x"), Some("Hand")), (None, None, Some("x"))]);
    let found = [
        skeleton.find_by_sid("Bone44"),
        skeleton.find_by_id("x"),
        skeleton.find_by_name("x"),
        skeleton.find("x"),
        skeleton.find_by_sid("Hand"),
        skeleton.find(""),
    ];
    assert_eq!(
        found.map(|joint| joint.map(|j| j.get())),
        [Some(0), Some(0), Some(1), Some(1), None, None]
    );
}

#[test]
fn the_named_scene_is_used_else_the_first() {
    let second = format!(
        "<library_visual_scenes><visual_scene id='other'>{}</visual_scene></library_visual_scenes>",
        joint("first", "")
    );
    assert_eq!(
        labels(&bake_warned(file(&second, &joint("named", "")), &[Code::UnplacedJoints])),
        ["first"]
    );
    let choice = "<scene><instance_visual_scene url='#scene'/></scene>".to_owned() + &second;
    assert_eq!(
        labels(&bake_warned(file(&choice, &joint("named", "")), &[Code::UnplacedJoints])),
        ["named"]
    );
}

#[test]
fn instance_node_is_expanded_in_place_however_its_url_is_spelled() {
    let library =
        format!("<library_nodes>{}</library_nodes>", joint("a b", "<translate>0 1 0</translate>"));
    let copy =
        |x, url| node("n", &format!("<translate>{x} 0 0</translate><instance_node url='{url}'/>"));
    let rig = bake(file(&library, &[copy(1, "#a b"), copy(2, "#a%20b"), copy(3, "a b")].concat()));
    let origins: Vec<_> =
        rig.rig().skeleton().joints().skip(3).map(|j| origin(j.world_matrix())).collect();
    assert_eq!(origins, [1.0, 2.0, 3.0].map(|x| Vec3::new(x, 1.0, 0.0)));
}

#[test]
fn a_reference_that_leads_out_of_the_file_or_nowhere_is_a_warning() {
    for (url, code) in [("other.dae#a", Code::ExternalReference), ("#gone", Code::MissingReference)]
    {
        let rig =
            bake_warned(scene(&joint("a", &format!("<instance_node url='{url}'/>"))), &[code]);
        assert_eq!(labels(&rig), ["a"]);
    }
}

#[test]
fn the_maya_sample_composes_orients_pivots_and_a_mirror() {
    let rig = bake(sample_text("characters/maya/crane"));
    // The boom starts at height 100, and the pivot lies 110 along it, at 30°.
    let (x, y) = (110.0 * 0.75_f32.sqrt() + 60.0, 100.0 + 55.0 - 25.0);
    assert_near(origin(rest(&rig, "tip_L")), [x, y, 13.0]);
    assert_near(origin(rest(&rig, "tip_R")), [x, y, -13.0]);
}

#[test]
fn a_root_takes_one_character_with_its_skin() {
    let duel = sample_text("scenes/duel");
    let (troll, _) = bake_with(&duel, &Options::new().root("Troll"));
    assert_eq!(labels(&troll), ["Troll", "hips", "chest", "hand"]);
    assert_eq!(troll.rig().skins().map(|skin| skin.id()).collect::<Vec<_>>(), [Some("troll-skin")]);
    assert_near(origin(rest(&troll, "hand")), [0.5, 2.0, 0.0]);
    for root in ["hips", "Dragon", "troll-body"] {
        let error = convert(duel.as_bytes(), "duel.dae", &Options::new().root(root)).unwrap_err();
        assert_eq!(error.code, Code::BadRoot, "{root}");
    }
}
