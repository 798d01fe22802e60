//! Skins, and how their joint names are resolved.

use rigbake::OwnedRig;
use rigbake::batch::Code;
use rigbake::glam::{Mat4, Vec3};

use crate::support::dae::{IDENTITY, body, controller, file, joint, node};
use crate::support::*;

fn skin(names: &str, slots: usize) -> String {
    controller("skin", names, &IDENTITY.repeat(slots))
}

/// The id of each slot's joint, per skin.
fn bound(rig: &OwnedRig) -> Vec<String> {
    let skeleton = rig.rig().skeleton();
    let id =
        |slot: rigbake::Slot<'_>| slot.joint.and_then(|j| skeleton.joint(j)?.id()).unwrap_or("-");
    rig.rig().skins().map(|skin| skin.slots().map(id).collect::<Vec<_>>().join(",")).collect()
}

fn palette(rig: &OwnedRig) -> Vec<Mat4> {
    let skin = rig.rig().skin(0).unwrap();
    let mut palette = vec![Mat4::NAN; skin.slot_count()];
    skin.palette(rig.rig().skeleton().world_matrices(), &mut palette).unwrap();
    palette
}

#[test]
fn a_name_is_a_sid_below_the_starts_then_any_sid_then_an_id_then_a_name() {
    let candidates = [
        (
            "start,near",
            "<node id='start' sid='s'><node><node id='deep' sid='x'/></node><node id='near' sid='x'/></node>",
        ),
        ("by-sid,by-sid", "<node id='by-sid' sid='x'/>"),
        ("x,x", "<node id='x'/>"),
        ("by-name,by-name", "<node id='by-name' name='x'/>"),
    ];
    for (best, (expected, _)) in candidates.iter().enumerate() {
        let nodes: String = candidates[best..].iter().rev().map(|(_, node)| *node).collect();
        let names = if best == 0 { "s x" } else { "x x" };
        assert_eq!(
            bound(&bake(file(&skin(names, 2), &(nodes + &body("skin", &["start"]))))),
            [*expected]
        );
    }
}

#[test]
fn only_an_idref_array_means_ids_first() {
    let nodes = "<node id='a' sid='x'/><node id='x'/>".to_owned() + &body("skin", &[]);
    for (array, expected) in [("IDREF_array", "x"), ("SIDREF_array", "a"), ("token_array", "a")] {
        let library = skin("x", 1).replace("Name_array", array);
        assert_eq!(bound(&bake(file(&library, &nodes))), [expected]);
    }
}

#[test]
fn of_equal_matches_a_joint_wins_then_the_nearest_then_the_first() {
    let candidate = |id: &str, kind: &str| format!("<node id='{id}' sid='x' type='{kind}'/>");
    for ([first, second, nearest], expected) in [
        (["NODE", "JOINT", "NODE"], "second"),
        (["JOINT", "JOINT", "JOINT"], "nearest"),
        (["JOINT", "JOINT", "NODE"], "first"),
    ] {
        let group = node("group", &(candidate("nearest", nearest) + &body("skin", &[])));
        let nodes = candidate("first", first) + &candidate("second", second) + &group;
        assert_eq!(bound(&bake(file(&skin("x", 1), &nodes))), [expected]);
    }
}

#[test]
fn two_characters_with_equal_sids_each_bind_their_own() {
    let expected = ["knight-hips,knight-chest,knight-hand", "troll-hips,troll-chest,troll-hand"];
    assert_eq!(bound(&bake(sample_text("scenes/duel"))), expected);
}

#[test]
fn each_copy_of_an_instanced_character_binds_its_own_joints() {
    let figure = node("figure", &(joint("hips", "") + &body("skin", &["hips"])));
    let libraries = skin("hips", 1) + &format!("<library_nodes>{figure}</library_nodes>");
    let rig = bake(file(&libraries, &node("n", "<instance_node url='#figure'/>").repeat(2)));
    let joints: Vec<_> =
        rig.rig().skins().flat_map(|s| s.slots()).map(|s| s.joint.unwrap().get()).collect();
    assert_eq!(joints, [4, 5]);
}

#[test]
fn a_start_becomes_a_joint_unless_it_is_the_scene_or_dangles() {
    let nodes =
        node("a", "") + &node("b", "") + &node("c", "") + &body("skin", &["scene", "gone", "b"]);
    assert_eq!(labels(&bake(file(&skin("a", 1), &nodes))), ["a", "b"]);
}

#[test]
fn names_with_spaces_are_joined_and_a_surplus_is_dropped() {
    let nodes = joint("Bip01", &joint("Bip01 L", &joint("Bip01 L Calf", ""))) + &body("skin", &[]);
    let rig = bake_warned(file(&skin("Bip01 Bip01 L Calf more", 2), &nodes), &[Code::SlotCount]);
    assert_eq!(bound(&rig), ["Bip01,Bip01 L Calf"]);
}

#[test]
fn a_palette_is_world_times_inverse_bind_times_bind_shape() {
    let shape = "'#mesh'><bind_shape_matrix>2 0 0 0 0 2 0 0 0 0 2 0 0 0 0 1</bind_shape_matrix>";
    let binds = "1 0 0 -1 0 1 0 0 0 0 1 0 0 0 0 1 ".repeat(2);
    let library = controller("skin", "a gone", &binds).replace("'#mesh'>", shape);
    let holder = node("holder", &("<translate>0 0 9</translate>".to_owned() + &body("skin", &[])));
    let nodes = joint("a", "<rotate>0 0 1 90</rotate>") + &holder;
    let rig = bake_warned(file(&library, &nodes), &[Code::UnboundSlot]);
    assert_eq!(bound(&rig), ["a,-"]);
    assert_near(palette(&rig)[0].transform_point3(Vec3::X * 3.0), [0.0, 5.0, 0.0]);
    assert_near(palette(&rig)[1].transform_point3(Vec3::X * 3.0), [6.0, 0.0, 0.0]);
    let skin = rig.rig().find_skin("mesh").unwrap();
    assert_eq!((skin.id(), skin.node_name()), (Some("skin"), Some("body")));
    assert_near(origin(skin.node_world()), [0.0, 0.0, 9.0]);
}

#[test]
fn a_mostly_unbound_or_uninstanced_skin_is_left_out() {
    let nodes = joint("a", "") + &node("plain", "");
    let rig = bake_warned(
        file(&skin("plain x y", 3), &(nodes.clone() + &body("skin", &[]))),
        &[Code::SkinDropped],
    );
    assert_eq!((labels(&rig), rig.rig().skins().len()), (vec!["a"], 0));
    assert_eq!(
        bake_warned(file(&skin("a", 1), &nodes), &[Code::UnplacedSkin]).rig().skins().len(),
        0
    );
}

#[test]
fn a_morph_leads_to_its_skin_and_each_skin_keeps_its_own_binds() {
    let morph = "<library_controllers><controller id='morph'><morph source='#other'/></controller></library_controllers>";
    let libraries =
        skin("a", 1) + &controller("other", "a", "1 0 0 7 0 1 0 0 0 0 1 0 0 0 0 1") + morph;
    let rig = bake(file(&libraries, &(joint("a", "") + &body("morph", &[]) + &body("skin", &[]))));
    let skins: Vec<_> =
        rig.rig().skins().map(|s| (s.id(), s.inverse_bind_arrays()[0][12])).collect();
    assert_eq!(skins, [(Some("other"), 7.0), (Some("skin"), 0.0)]);
}

#[test]
fn offset_and_stride_are_honoured_and_count_is_not() {
    let shifted = |x| format!("1 0 0 {x} 0 1 0 0 0 0 1 0 0 0 0 1 ");
    for (accessor, binds) in [
        ("offset='2' stride='17'", format!("9 9 {}9 {}9", shifted(3), shifted(4))),
        ("stride='1' count='4000000000'", shifted(3) + &shifted(4)),
    ] {
        let ending =
            format!("</float_array><technique_common><accessor {accessor}/></technique_common>");
        let library = controller("skin", "a a", &binds).replace("</float_array>", &ending);
        let rig = bake(file(&library, &(joint("a", "") + &body("skin", &[]))));
        assert_eq!(palette(&rig).iter().map(|m| m.w_axis.x).collect::<Vec<_>>(), [3.0, 4.0]);
    }
}

#[test]
fn a_slot_may_be_a_path_and_the_bind_shape_empty() {
    let hand = |id| format!("<node id='{id}' sid='hand' type='JOINT'/>");
    let skin = controller("skin", "right/hand", IDENTITY)
        .replace("<skin source='#mesh'>", "<skin><bind_shape_matrix> </bind_shape_matrix>");
    let rig = bake(file(
        &skin,
        &(node("left", &hand("l")) + &node("right", &hand("r")) + &body("skin", &[])),
    ));
    let skin = rig.rig().skin(0).unwrap();
    assert_eq!(skin.slots().next().unwrap().joint, Some(index(&rig, "r")));
    assert_eq!(skin.bind_shape(), Mat4::IDENTITY);
}
