//! Sources that load directly, and the example that does so.

#[path = "../../examples/third_person.rs"]
#[expect(dead_code, reason = "its `main` opens a window")]
mod third_person;

use bevy::prelude::*;
use bevy_rigbake::{Body, BodyPart, BodySide, Character, ClipEvent};
use third_person::{BEACON, height};

use crate::game::{Game, repository, sample};
use crate::studio::{Studio, save};

#[test]
fn a_source_is_baked_again_when_its_settings_clips_or_images_change() {
    let mut game = Game::watching();
    game.write("moves/run.dae", &sample("clips/run.dae"));
    let handle = game.load("hero.dae", &sample("characters/humanoid.dae"));
    let hero = game.spawn(Character::new(handle.clone()));
    let mut expect = |file: &str, bytes: &[u8], clips: &[&str]| {
        game.write(file, bytes);
        game.wait_until(file, |game| game.get::<Body>(hero).clip_names().eq(clips.iter().copied()));
    };
    expect(
        "rigbake.toml",
        b"[[files]]\nglob = 'hero.dae'\nclips-from = 'moves/*'",
        &["hero", "run"],
    );
    expect("moves/wave.dae", &sample("clips/wave.dae"), &["hero", "run", "wave"]);

    game.write("moves/wave.dae", b"broken");
    game.wait_until("the error", |game| game.server().load_state(&handle).is_failed());
    game.write("moves/wave.dae", &sample("clips/wave.dae"));
    game.wait_until("the repair", |game| game.server().load_state(&handle).is_loaded());

    game.write("humanoid.png", &sample("characters/humanoid.png"));
    game.wait_until("the image", |game| {
        let mut materials = game.app.world().resource::<Assets<StandardMaterial>>().iter();
        materials.any(|(_, material)| material.base_color_texture.is_some())
    });
}

#[test]
fn fbx_and_bvh_load_too() {
    let mut game = Game::without_renderer();
    for name in ["humanoid.fbx", "humanoid.bvh"] {
        let source = std::fs::read(repository("tests/cases/formats").join(name)).unwrap();
        let hero = game.spawn(Character::new(game.load(name, &source)));
        assert!(game.get::<Body>(hero).part(BodyPart::Head).is_some(), "{name}");
    }
}

#[test]
fn the_example_strafes_over_hills_on_planted_feet_and_looks_at_the_beacon() {
    let mut studio = Studio::new();
    let game = &mut studio.game;
    let assets = std::path::Path::new(third_person::ASSETS);
    for folder in ["", "moves"] {
        for file in
            assets.join(folder).read_dir().unwrap().flatten().filter(|it| it.path().is_file())
        {
            game.write(
                &format!("./{folder}/{}", file.file_name().display()),
                &std::fs::read(file.path()).unwrap(),
            );
        }
    }
    third_person::game(&mut game.app);
    game.app.update();
    let world = game.app.world_mut();
    let hero = world.query_filtered::<Entity, With<Character>>().single(world).unwrap();
    game.wait_until("the body", |game| game.app.world().get::<Body>(hero).is_some());
    let part = |game: &Game, part| game.get::<Body>(hero).part(part).unwrap();

    for (key, direction) in
        [(KeyCode::KeyW, Vec3::Z), (KeyCode::KeyQ, Vec3::X), (KeyCode::KeyE, Vec3::NEG_X)]
    {
        game.app.world_mut().resource_mut::<ButtonInput<KeyCode>>().press(key);
        game.run_tenths(8);
        let (start, mut steps) = (game.position(hero), 0);
        for _ in 0..20 {
            game.run_tenths(1);
            steps += game.app.world_mut().resource_mut::<Messages<ClipEvent>>().drain().count();
            let ankles = [BodySide::Left, BodySide::Right]
                .map(|side| game.position(part(game, BodyPart::Foot(side))));
            let lowest =
                ankles.map(|ankle| ankle.y - height(ankle)).into_iter().fold(f32::MAX, f32::min);
            assert!(
                (0.05..0.12).contains(&lowest),
                "{key:?}: the lower ankle is {lowest} m above the ground"
            );
        }
        let travel = (game.position(hero) - start).with_y(0.0);
        assert!(
            travel.length() > 0.5 && travel.angle_between(direction) < 0.1 && steps >= 3,
            "{key:?}: {travel}, {steps} steps"
        );
        game.app.world_mut().resource_mut::<ButtonInput<KeyCode>>().release(key);
    }
    let head = *game.get::<GlobalTransform>(part(game, BodyPart::Head));
    let rig = game
        .app
        .world()
        .resource::<Assets<bevy_rigbake::RigAsset>>()
        .get(game.get::<Character>(hero).rig())
        .unwrap()
        .rig();
    let forward = rig.forward_of(rig.find_part(BodyPart::Head).unwrap()).unwrap();
    assert!(
        (head.rotation() * Vec3::from(forward.to_array()))
            .angle_between(BEACON - head.translation())
            < 0.01
    );
    let torch = game.get::<Children>(game.joint(hero, "torch"))[0];
    assert!(
        game.position(torch).distance(game.position(part(game, BodyPart::Hand(BodySide::Left))))
            < 0.1
    );

    let centre = game.position(hero) + Vec3::Y;
    studio.aim(
        Transform::from_translation(centre + Vec3::new(-1.0, 0.8, 4.0)).looking_at(centre, Vec3::Y),
        2.6,
    );
    save("third-person", &[&studio.photograph()]);
}
