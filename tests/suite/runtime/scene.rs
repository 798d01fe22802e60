//! The scene graph.

use rigbake::glam::{Mat4, Vec3};
use rigbake::scene::{NodeIndex, Scene, SceneError};
use rigbake::{OwnedRig, Playback, Pose};

use crate::support::*;

/// A node turned 45° about Z, with children 3 and 1 units along X.
fn lever() -> (Scene, [NodeIndex; 3]) {
    let mut scene = Scene::new();
    let far = scene.add("far", Mat4::from_translation(Vec3::X * 3.0));
    let near = scene.add("near", Mat4::from_translation(Vec3::X));
    let arm = scene.add("arm", Mat4::from_rotation_z(45_f32.to_radians()));
    scene.set_parent(far, Some(arm)).unwrap();
    scene.set_parent(near, Some(arm)).unwrap();
    (scene, [arm, far, near])
}

fn position(scene: &mut Scene, node: NodeIndex) -> Vec3 {
    scene.update_world();
    origin(scene.node(node).unwrap().world_matrix())
}

#[test]
#[expect(clippy::approx_constant, reason = "the figures as the manual gives them")]
fn children_follow_their_parent_also_through_a_blob() {
    let (mut scene, [_, far, near]) = lever();
    assert_near(position(&mut scene, far), [2.1213, 2.1213, 0.0]);
    assert_near(position(&mut scene, near), [0.7071, 0.7071, 0.0]);
    let rig = OwnedRig::from_bytes(scene.to_blob().unwrap()).unwrap();
    assert_eq!(labels(&rig), ["arm", "far", "near"]);
    assert_near(origin(rest(&rig, "far")), [2.1213, 2.1213, 0.0]);
}

#[test]
fn a_new_parent_takes_the_node_along_unless_its_world_is_kept() {
    let (mut scene, [arm, far, near]) = lever();
    let before = position(&mut scene, far);
    scene.set_parent_keep_world(far, Some(near)).unwrap();
    assert_near(position(&mut scene, far), before);
    assert_eq!([arm, near].map(|node| scene.node(node).unwrap().children()), [[near], [far]]);
    scene.set_parent(far, None).unwrap();
    assert_near(position(&mut scene, far), [2.0, 0.0, 0.0]);
}

#[test]
fn cycles_strangers_and_collapsed_parents_are_refused() {
    let (mut scene, [arm, far, near]) = lever();
    assert_eq!(scene.set_parent(arm, Some(far)), Err(SceneError::Cycle));
    assert_eq!(scene.set_parent(far, Some(far)), Err(SceneError::Cycle));
    assert_eq!(scene.set_parent(far, Some(lever().1[0])), Err(SceneError::OtherScene));
    scene.set_local_matrix(near, Mat4::from_diagonal(rigbake::glam::Vec4::W)).unwrap();
    assert_eq!(scene.set_parent_keep_world(far, Some(near)), Err(SceneError::Singular));
    assert_eq!(scene.node(arm).unwrap().children(), [far, near]);
}

#[test]
fn a_very_deep_chain_needs_no_stack() {
    let (mut scene, mut last) = (Scene::new(), None);
    for _ in 0..100_000 {
        let node = scene.add("", Mat4::from_translation(Vec3::X));
        scene.set_parent(node, last.replace(node)).unwrap();
    }
    assert_eq!(position(&mut scene, last.unwrap()).x, 100_000.0);
}

#[test]
fn a_scene_from_a_skeleton_takes_its_poses_and_gives_the_skeleton_back() {
    let rig = bake(sample_text("characters/humanoid"));
    let (skeleton, hand) = (rig.rig().skeleton(), index(&rig, "LeftHand"));
    let mut scene = Scene::from_skeleton(skeleton);
    let again = OwnedRig::from_bytes(scene.to_blob().unwrap()).unwrap();
    assert_eq!(again.rig().skeleton().fingerprint(), skeleton.fingerprint());

    let mut pose = Pose::rest(skeleton);
    rig.rig().clip(0).unwrap().sample(0.3, Playback::Clamp, &mut pose).unwrap();
    scene.set_pose(&pose).unwrap();
    let node = scene.nodes()[hand.get()].index();
    assert_near(position(&mut scene, node), origin(world(skeleton, &pose)[hand.get()]));
}

#[test]
fn clones_share_only_the_nodes_that_they_both_have() {
    let mut scene = Scene::new();
    let hand = scene.add("hand", Mat4::IDENTITY);
    let mut clone = scene.clone();
    let (sword, _) = (scene.add("sword", Mat4::IDENTITY), clone.add("shield", Mat4::IDENTITY));
    assert_eq!(clone.node(hand).unwrap().name(), Some("hand"));
    assert_eq!(clone.node(sword).err(), Some(SceneError::OtherScene));
}
