//! Joints, root motion, events, and clips from other blobs.

use bevy::prelude::*;
use bevy_rigbake::{Body, Character, ClipEvent};
use rigbake::batch::ClipSettings;
use rigbake::{Options, OwnedRig, Play, PoseError, UpAxis};

use crate::game::{Game, bake, humanoid, world_matrices, z_up_to_y_up};
use crate::ribbon::ribbon;

#[test]
fn joints_are_named_and_carry_their_children_with_or_without_shear() {
    for (blob, clip) in [(humanoid(), "humanoid"), (ribbon(), "ribbon")] {
        let mut game = Game::without_renderer();
        let entity = game.spawn(Character::new(game.load("hero.rig", &blob)).looping(clip));
        let joints = game.get::<Body>(entity).joints().to_vec();
        let grip = Transform::from_xyz(0.1, 0.2, 0.3);
        let attach = |&joint: &Entity| game.app.world_mut().spawn((grip, ChildOf(joint))).id();
        let props: Vec<_> = joints.iter().map(attach).collect();
        game.run_tenths(4);

        let rig = OwnedRig::from_bytes(&blob).unwrap();
        for (joint, world) in rig.skeleton().joints().zip(world_matrices(&rig, 0.4)) {
            let position = joint.index().get();
            assert_eq!(game.get::<Name>(joints[position]).as_str(), joint.label());
            let expected = Mat4::from_cols_array(&world).transform_point3(grip.translation);
            let distance = game.position(props[position]).distance(z_up_to_y_up(expected.into()));
            assert!(distance < 1e-4, "{} is {distance} m off", joint.label());
        }
    }
}

#[test]
fn shear_ends_with_its_clip() {
    let mut game = Game::without_renderer();
    let entity = game.spawn(Character::new(game.load("ribbon.rig", &ribbon())));
    let joint = game.joint(entity, "j9");
    let at_rest = game.get::<GlobalTransform>(joint).affine();
    game.character(entity).play("ribbon", 0.0);
    game.run_tenths(5);
    assert!(!game.get::<GlobalTransform>(joint).affine().abs_diff_eq(at_rest, 0.1));
    game.character(entity).player.base.stop(0.0);
    game.run_tenths(1);
    assert!(game.get::<GlobalTransform>(joint).affine().abs_diff_eq(at_rest, 1e-5));
}

#[test]
fn root_motion_moves_the_entity_along_its_own_axes_in_metres() {
    let blobs = [
        (Options::new(), 1.2),
        (Options::new().up(UpAxis::X), 1.2),
        (Options::new().up(UpAxis::Y), 1.2),
        (Options::new().source_unit(0.5), 0.6),
    ];
    for (options, speed) in blobs {
        let mut game = Game::without_renderer();
        let rig = game.load("hero.rig", &bake("characters/humanoid.dae", options));
        let hero = game.spawn(Character::new(rig).with_root_motion("Hips").looping("humanoid"));
        let facing_x = Transform::from_rotation(Quat::from_rotation_y(90f32.to_radians()));
        game.app.world_mut().entity_mut(hero).insert(facing_x);
        game.run_tenths(20);
        assert!(game.position(hero).distance(Vec3::X * 2.0 * speed) < 0.01);
        let hips = game.position(game.joint(hero, "Hips")) - game.position(hero);
        assert!(hips.xz().length() < 0.1 && hips.y > 0.4, "the hips are at {hips}");
    }
}

#[test]
fn an_event_fires_once_in_each_loop() {
    let mut game = Game::without_renderer();
    let settings = ClipSettings::new().name("walk").looping(true).event("step", 0.25);
    let blob = bake("characters/humanoid.dae", Options::new().clip_settings([settings]));
    let hero = game.spawn(Character::new(game.load("hero.rig", &blob)));
    game.character(hero).play("walk", 0.0);
    let mut fired = Vec::new();
    for frame in 1..=20 {
        game.run_tenths(1);
        let mut events = game.app.world_mut().resource_mut::<Messages<ClipEvent>>();
        fired.extend(
            events.drain().map(|event| (frame, event.character, event.name + " of " + &event.clip)),
        );
    }
    assert_eq!(
        fired,
        [(3, hero, "step of walk".to_owned()), (13, hero, "step of walk".to_owned())]
    );
}

#[test]
fn clips_of_other_blobs_play_bound_or_retargeted() {
    for add in [Character::with_clips, Character::with_retargeted_clips] {
        let mut game = Game::without_renderer();
        let run = game.load("run.rig", &bake("clips/run.dae", Options::new()));
        let character = add(Character::new(game.load("hero.rig", &humanoid())), run);
        let hero = game.spawn(character.with_root_motion("Hips").looping("run"));
        assert!(game.get::<Body>(hero).clip_names().eq(["humanoid", "run"]));
        game.run_tenths(20);
        assert!(game.position(hero).distance(Vec3::Z * 6.0) < 0.1, "{}", game.position(hero));
    }
}

#[test]
fn a_masked_layer_moves_only_its_joints() {
    let mut game = Game::without_renderer();
    let wave = game.load("wave.rig", &bake("clips/wave.dae", Options::new()));
    let character = Character::new(game.load("hero.rig", &humanoid()));
    let character = character.with_clips(wave).with_mask("RightArm").looping("humanoid");
    let [walker, waver] = [character.clone(), character].map(|character| game.spawn(character));
    let clip = game.get::<Body>(waver).clip("wave").unwrap();
    game.character(waver).player.layers[0].mask = Some(0);
    game.character(waver).player.layers[0].play(Play::clip(clip), 0.0);
    game.run_tenths(5);
    let apart = |name| {
        game.position(game.joint(walker, name)).distance(game.position(game.joint(waver, name)))
    };
    assert!(apart("RightHand") > 0.2 && apart("LeftHand") < 1e-4);
}

#[test]
fn a_character_survives_an_unknown_clip() {
    let mut game = Game::without_renderer();
    let hero = game.spawn(Character::new(game.load("hero.rig", &humanoid())).looping("humanoid"));
    let playing = game.get::<Character>(hero).player.base.playing();
    game.character(hero).play("dance", 0.0);
    game.run_tenths(1);
    assert_eq!(game.get::<Character>(hero).player.base.playing(), playing);

    game.character(hero).player.base.play(Play::clip(7), 0.0);
    game.run_tenths(1);
    assert!(matches!(game.get::<Body>(hero).error(), Some(PoseError::UnknownClip { .. })));
    game.character(hero).play("humanoid", 0.0);
    game.run_tenths(1);
    assert_eq!(game.get::<Body>(hero).error(), None);
}
