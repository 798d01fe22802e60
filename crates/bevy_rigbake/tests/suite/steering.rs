//! Root steps, solvers, edits, and what is set by name.

use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use bevy_rigbake::*;
use rigbake::{MotionAxes, Options, UpAxis, convert};

use crate::game::{Game, bake, humanoid, repository};

/// Z up, in centimetres as far as the plugin knows, under a parent that turns and moves it.
fn placed_hero(game: &mut Game, steering: impl Bundle) -> Entity {
    let blob = bake("characters/humanoid.dae", Options::new().source_unit(0.5));
    let hero = game.spawn(Character::new(game.load("hero.rig", &blob)).looping("humanoid"));
    let place = Transform::from_xyz(5.0, 1.0, 0.0)
        .with_rotation(Quat::from_rotation_y(1.0))
        .with_scale(Vec3::splat(2.0));
    let parent = game.app.world_mut().spawn(place).id();
    game.app.world_mut().entity_mut(hero).insert((ChildOf(parent), steering));
    game.run_tenths(1);
    hero
}

fn part(game: &Game, hero: Entity, part: BodyPart) -> Entity {
    game.get::<Body>(hero).part(part).unwrap()
}

#[test]
fn a_root_step_collects_the_travel_and_the_transform_stays() {
    let mut game = Game::without_renderer();
    let character =
        Character::new(game.load("hero.rig", &humanoid())).with_root_motion(BodyPart::Hips);
    let hero = game.spawn(character.looping("humanoid"));
    game.app.world_mut().entity_mut(hero).insert(RootStep::default());
    game.run_tenths(10);
    let mut step = game.app.world_mut().get_mut::<RootStep>(hero).unwrap();
    assert!(step.take().translation.distance(Vec3::Z * 1.2) < 0.01 && *step == RootStep::default());
    assert_eq!(game.position(hero), Vec3::ZERO);
}

#[test]
fn a_hand_reaches_and_the_head_looks_in_world_space() {
    let mut game = Game::without_renderer();
    let hero = placed_hero(&mut game, ());
    let [hand, head] =
        [BodyPart::Hand(BodySide::Left), BodyPart::Head].map(|it| part(&game, hero, it));
    let facing = game.get::<GlobalTransform>(hero).back();
    let in_head = game.get::<GlobalTransform>(head).rotation().inverse() * facing;
    let (grip, sight) =
        (game.position(hand) + Vec3::Y * 0.3, game.position(head) + facing * 3.0 + Vec3::Y * 2.0);
    game.app.world_mut().entity_mut(hero).insert(Reaching(vec![
        Reach::new("Nose", grip),
        Reach::new(BodyPart::Hand(BodySide::Left), grip),
    ]));
    game.app.update();
    assert!(game.position(hand).distance(grip) < 1e-3);

    game.app.world_mut().entity_mut(hero).insert(LookAt::new(sight));
    game.app.update();
    let gaze = game.get::<GlobalTransform>(head).rotation() * in_head;
    assert!(gaze.angle_between(sight - game.position(head)) < 0.1);
    assert!(game.position(hand).distance(grip) < 1e-3, "the look has moved the hand");
}

#[test]
fn each_foot_follows_the_ground_under_it() {
    let mut game = Game::without_renderer();
    let hero = placed_hero(&mut game, FootPlacement::default());
    let feet =
        [BodySide::Left, BodySide::Right].map(|side| part(&game, hero, BodyPart::Foot(side)));
    let before = feet.map(|foot| game.position(foot));
    let probe = move |mut feet: Single<&mut FootPlacement>| {
        feet.probe(|ankle| {
            let height = if ankle.distance(before[0]) < 1e-3 { 1.2 } else { 0.9 };
            Some(Ground { point: ankle.with_y(height), normal: Dir3::Y })
        });
    };
    game.app.add_systems(PostUpdate, probe.in_set(RigbakeSystems::EditPose));
    game.app.update();
    for ((foot, before), lift) in feet.into_iter().zip(before).zip([0.2, -0.1]) {
        assert!(game.position(foot).distance(before + Vec3::Y * lift) < 1e-3);
    }
}

#[test]
fn a_system_edits_the_pose_before_it_is_solved_and_written() {
    let mut game = Game::without_renderer();
    let hero = placed_hero(&mut game, FootPlacement::default());
    let shrink = |mut body: Single<&mut Body>| {
        body.local_mut(BodyPart::Head).unwrap().scale = Vec3::splat(0.5)
    };
    game.app.add_systems(PostUpdate, shrink.in_set(RigbakeSystems::EditPose));
    game.app.update();
    assert_eq!(game.get::<Transform>(part(&game, hero, BodyPart::Head)).scale, Vec3::splat(0.5));
}

#[test]
fn blends_layers_and_root_axes_are_set_by_name_and_outlast_a_reload() {
    let mut game = Game::watching();
    let [run, wave] = ["run", "wave"].map(|it| {
        game.load(&format!("{it}.rig"), &bake(&format!("clips/{it}.dae"), Options::new()))
    });
    let arm = BodyPart::UpperArm(BodySide::Right);
    let character =
        Character::new(game.load("hero.rig", &humanoid())).with_clips(run).with_clips(wave);
    let mut character = character
        .with_layer("arm", arm)
        .with_root_motion("Hips")
        .looping(Motion::blend([("humanoid", 1.0), ("run", 3.0)]));
    character.player.base.parameter = 3.0;
    character.play_on("arm", Motion::clip("wave").looped(), 0.0);
    character.layer_mut("arm").unwrap().weight = 0.9;
    let hero = game.spawn(character);
    game.run_tenths(5);
    assert!(game.position(hero).distance(Vec3::Z * 1.5) < 0.05);

    let hips = game.get::<Body>(hero).skeleton().find("Hips").unwrap();
    let player = game.character(hero).player.clone();
    game.character(hero).player =
        player.with_root_axes(hips, MotionAxes::ground(UpAxis::Z).without_travel(UpAxis::Y));
    let source = String::from_utf8(crate::game::sample("characters/humanoid.dae"))
        .unwrap()
        .replace("LeftHandThumb", "Tassel");
    let cuts = [
        rigbake::batch::Cut::new("half", 0.0, 0.5),
        rigbake::batch::Cut::new("humanoid", 0.0, 1.0),
    ];
    game.write(
        "hero.rig",
        &convert(source.as_bytes(), "a.dae", &Options::new().cuts(cuts)).unwrap().blob.unwrap(),
    );
    game.wait_until("the reload", |game| game.get::<Body>(hero).clip("half").is_some());
    game.run_tenths(5);
    assert!(game.position(hero).distance(Vec3::Z * 1.5) < 0.05, "{}", game.position(hero));
    let player = &game.get::<Character>(hero).player;
    assert!(player.base.playing().is_some() && player.layers[0].playing().is_some());
    assert_eq!(
        (player.base.parameter, player.layers[0].weight, player.layers[0].mask),
        (3.0, 0.9, Some(0))
    );
    assert_eq!(game.get::<Body>(hero).error(), None);
}

#[test]
fn a_pair_lets_another_joint_drive_a_limb() {
    let mut game = Game::without_renderer();
    let wave = game.load("wave.rig", &bake("clips/wave.dae", Options::new()));
    let plain = Character::new(game.load("hero.rig", &humanoid())).with_clips(wave).looping("wave");
    let [plain, paired] =
        [plain.clone(), plain.with_pair("RightForeArm", "LeftForeArm")].map(|it| game.spawn(it));
    game.run_tenths(5);
    let [one, other] = [plain, paired].map(|hero| game.position(game.joint(hero, "LeftHand")));
    assert!(one.distance(other) > 0.1);
}

#[test]
fn a_morph_weight_follows_its_clip_unless_it_is_held() {
    let source = std::fs::read(repository("tests/cases/reading/morph-anim.dae")).unwrap();
    let blob = convert(&source, "face.dae", &Options::new().meshes(true)).unwrap().blob.unwrap();
    let rig = rigbake::OwnedRig::from_bytes(&blob).unwrap();
    let (name, default) = (rig.morphs().names().next().unwrap(), rig.morphs().default_weights()[0]);
    let mut played = [0.0];
    rig.morphs().sample(rig.clip(0).unwrap(), 0.3, rigbake::Playback::Loop, &mut played).unwrap();
    assert_ne!(played[0], default);

    let mut game = Game::without_renderer();
    let hero = game.spawn(Character::new(game.load("face.rig", &blob)).looping("face"));
    game.run_tenths(3);
    for (held, wanted) in [(Some(0.77), 0.77), (None, played[0])] {
        game.character(hero).set_morph(name, held);
        game.app.update();
        let mesh = game.get::<Body>(hero).meshes()[0];
        let MeshMorphWeights::Value { weights } = game.get::<MeshMorphWeights>(mesh) else {
            panic!("no weights")
        };
        assert!((weights[0] + default - wanted).abs() < 1e-4);
    }
}
