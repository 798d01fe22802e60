//! Loading, reloading, and the entities that result.

use bevy::asset::LoadState;
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::pbr::MAX_JOINTS;
use bevy::prelude::*;
use bevy_rigbake::{Body, Character};
use rigbake::{Options, OwnedRig};

use crate::game::{Game, bake, humanoid};
use crate::ribbon::ribbon;

#[test]
fn a_damaged_blob_is_an_asset_error() {
    let mut game = Game::without_renderer();
    let blob = humanoid();
    let mut changed = blob.clone();
    changed[blob.len() / 2] ^= 1;
    for (name, bytes) in
        [("changed.rig", &changed[..]), ("cut.rig", &blob[..99]), ("empty.rig", &[])]
    {
        let handle = game.load(name, bytes);
        let entity = game.app.world_mut().spawn(Character::new(handle.clone())).id();
        game.wait_until("the error", |game| game.server().load_state(&handle).is_failed());
        let LoadState::Failed(error) = game.server().load_state(&handle) else { unreachable!() };
        let reason = OwnedRig::from_bytes(bytes).unwrap_err().to_string();
        assert!(error.to_string().contains(&reason), "{error}");
        assert!(game.app.world().get::<Body>(entity).is_none());
    }
}

#[test]
fn a_changed_file_is_reloaded_and_the_sword_stays_in_the_hand() {
    let mut game = Game::watching();
    let character = Character::new(game.load("hero.rig", &humanoid()));
    let hero = game.spawn(character.with_root_motion("Hips").looping("humanoid"));
    let hand = game.joint(hero, "RightHand");
    let sword = game.app.world_mut().spawn((Transform::default(), ChildOf(hand))).id();
    let old_mesh = game.get::<Body>(hero).meshes()[0];
    game.run_tenths(3);
    let before = game.position(sword);

    // The same character with another up axis and no meshes must stand just as it did.
    let options = Options::new().up(rigbake::UpAxis::Y);
    game.write("hero.rig", &bake("characters/humanoid.dae", options));
    game.wait_until("the reload", |game| game.get::<Body>(hero).meshes().is_empty());
    assert!(game.app.world().get_entity(old_mesh).is_err());
    assert_eq!(game.joint(hero, "RightHand"), hand);
    assert!(game.position(sword).distance(before) < 0.005);
    game.run_tenths(7);
    assert!(game.position(hero).distance(Vec3::Z * 1.2) < 0.01);
}

#[test]
fn a_reload_with_other_joints_keeps_what_was_attached() {
    let mut game = Game::watching();
    let hero = game.spawn(Character::new(game.load("hero.rig", &humanoid())).looping("humanoid"));
    let hand = game.joint(hero, "RightHand");
    let sword = game.app.world_mut().spawn((Transform::default(), ChildOf(hand))).id();

    game.write("hero.rig", &ribbon());
    game.wait_until("the reload", |game| game.get::<Body>(hero).joint("base").is_some());
    assert!(game.app.world().get_entity(hand).is_err());
    assert!(game.app.world().get_entity(sword).is_ok());
    assert_eq!(game.get::<Body>(hero).error(), None);
    assert_eq!(game.get::<Character>(hero).player.base.playing(), None);
}

#[test]
fn a_mesh_is_split_at_the_joint_limit_and_keeps_four_weights_that_sum_to_one() {
    let mut game = Game::without_renderer();
    let blob = ribbon();
    let rig = OwnedRig::from_bytes(&blob).unwrap();
    assert_eq!(rig.mesh(0).unwrap().influence_sets().len(), 2);
    let entity = game.spawn(Character::new(game.load("ribbon.rig", &blob)));

    let pieces = game.get::<Body>(entity).meshes();
    assert_eq!(pieces.len(), 2);
    let mut corners = 0;
    for &piece in pieces {
        assert!(game.get::<SkinnedMesh>(piece).joints.len() <= MAX_JOINTS);
        let meshes = game.app.world().resource::<Assets<Mesh>>();
        let mesh = meshes.get(game.get::<Mesh3d>(piece)).unwrap();
        corners += mesh.indices().unwrap().len();
        let weights = mesh.attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT);
        let Some(VertexAttributeValues::Float32x4(weights)) = weights else { panic!("no weights") };
        assert!(weights.iter().all(|four| (four.iter().sum::<f32>() - 1.0).abs() < 1e-6));
    }
    assert_eq!(corners, 3 * rig.mesh(0).unwrap().triangle_count());
}

#[test]
fn a_character_walks_on_while_its_file_is_damaged_and_takes_the_repaired_one() {
    let mut game = Game::watching();
    let handle = game.load("hero.rig", &humanoid());
    let character = Character::new(handle.clone()).with_root_motion("Hips");
    let hero = game.spawn(character.looping("humanoid"));
    game.write("hero.rig", b"damaged");
    game.wait_until("the error", |game| game.server().load_state(&handle).is_failed());
    game.run_tenths(10);
    assert!(game.position(hero).distance(Vec3::Z * 1.2) < 0.01);

    game.write("hero.rig", &bake("characters/humanoid.dae", Options::new()));
    game.wait_until("the reload", |game| game.get::<Body>(hero).meshes().is_empty());
    game.run_tenths(10);
    assert!(game.position(hero).distance(Vec3::Z * 2.4) < 0.01);
}

#[test]
fn a_new_component_takes_over_the_body() {
    let mut game = Game::without_renderer();
    let handle = game.load("hero.rig", &humanoid());
    let hero = game.spawn(Character::new(handle.clone()));
    let hand = game.joint(hero, "RightHand");
    let walker = Character::new(handle).with_root_motion("Hips").looping("humanoid");
    game.app.world_mut().entity_mut(hero).insert(walker);
    game.run_tenths(10);
    assert_eq!(game.joint(hero, "RightHand"), hand);
    assert!(game.position(hero).distance(Vec3::Z * 1.2) < 0.01);
}

#[test]
fn removing_the_component_removes_the_body() {
    let mut game = Game::without_renderer();
    let hero = game.spawn(Character::new(game.load("hero.rig", &humanoid())));
    let body = game.get::<Body>(hero);
    let parts = [body.joints(), body.meshes()].concat();
    game.app.world_mut().entity_mut(hero).remove::<Character>();
    game.app.update();
    assert!(game.app.world().get::<Body>(hero).is_none());
    assert!(parts.iter().all(|&part| game.app.world().get_entity(part).is_err()));
}
