//! A hero walks, runs and strafes over hills, looks at a beacon and holds a torch.
//!
//! W walks, Shift runs, Q and E strafe, and A and D turn. The hero is assembled as it loads, from
//! COLLADA and BVH files, by the `rigbake.toml` of the asset folder.

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;
use bevy_rigbake::*;

pub(crate) const ASSETS: &str = "../../examples/game/assets";
pub(crate) const BEACON: Vec3 = Vec3::new(3.0, 2.0, 9.0);
/// The clips' own speeds, in metres per second.
const WALK: f32 = 1.2;
const RUN: f32 = 3.0;
const STRAFE: f32 = 0.33;

fn main() {
    let assets = AssetPlugin { file_path: ASSETS.into(), ..default() };
    App::new().add_plugins((DefaultPlugins.set(assets), RigbakePlugin, game)).run();
}

pub(crate) fn game(app: &mut App) {
    app.add_systems(Startup, (spawn_hero, spawn_hills))
        .add_systems(Update, (give_torch, steer, follow))
        .add_systems(PostUpdate, stand.in_set(RigbakeSystems::EditPose));
}

pub(crate) fn height(at: Vec3) -> f32 {
    0.2 * (0.9 * at.z).sin() + 0.15 * (1.3 * at.x).sin()
}

fn spawn_hero(mut commands: Commands, assets: Res<AssetServer>) {
    let gaits = Motion::blend_2d([
        ("idle", Vec2::ZERO),
        ("walk", Vec2::Y * WALK),
        ("run", Vec2::Y * RUN),
        ("strafe", Vec2::X * STRAFE),
        ("strafe-right", Vec2::NEG_X * STRAFE),
    ]);
    let hero = Character::new(assets.load("hero.dae")).with_root_motion(BodyPart::Hips);
    commands.spawn((hero.looping(gaits), FootPlacement::default(), LookAt::new(BEACON)));
}

fn spawn_hills(mut commands: Commands, assets: Res<AssetServer>) {
    let mut hills = Plane3d::default().mesh().size(60.0, 60.0).subdivisions(200).build();
    if let Some(VertexAttributeValues::Float32x3(points)) =
        hills.attribute_mut(Mesh::ATTRIBUTE_POSITION)
    {
        points.iter_mut().for_each(|point| point[1] = height(Vec3::from(*point)));
    }
    let paint = |color: Color| MeshMaterial3d(assets.add(StandardMaterial::from(color)));
    commands.spawn((
        Mesh3d(assets.add(hills.with_computed_normals())),
        paint(Color::srgb(0.3, 0.5, 0.25)),
    ));
    let beacon = Mesh3d(assets.add(Sphere::new(0.2).into()));
    commands.spawn((
        beacon,
        paint(Color::srgb(1.0, 0.2, 0.1)),
        Transform::from_translation(BEACON),
    ));
    let sun = DirectionalLight { illuminance: 2500.0, ..default() };
    commands.spawn((sun, Transform::from_xyz(2.0, 2.0, -1.0).looking_at(Vec3::ZERO, Vec3::Y)));
    commands.spawn((Camera3d::default(), Tonemapping::None));
}

/// A reload gives a new body, and the torch stays on its socket.
fn give_torch(
    mut commands: Commands,
    body: Single<&Body>,
    assets: Res<AssetServer>,
    mut is_given: Local<bool>,
) {
    if let Some(socket) = body.joint("torch").filter(|_| !*is_given) {
        let stick = Mesh3d(assets.add(Cuboid::new(0.04, 0.04, 0.6).into()));
        let wood = MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(1.0, 0.6, 0.1))));
        commands.spawn((Name::new("Torch"), stick, wood, ChildOf(socket)));
        *is_given = true;
    }
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    hero: Single<(&mut Character, &mut Transform)>,
) {
    let (mut character, mut transform) = hero.into_inner();
    let held = |key| f32::from(keys.pressed(key));
    let forward = held(KeyCode::KeyW) * WALK.lerp(RUN, held(KeyCode::ShiftLeft));
    let sideways = (held(KeyCode::KeyQ) - held(KeyCode::KeyE)) * STRAFE;
    let blend = &mut character.player.base;
    blend.parameter.smooth_nudge(&sideways, 8.0, time.delta_secs());
    blend.second_parameter.smooth_nudge(&forward, 8.0, time.delta_secs());
    transform.rotate_y((held(KeyCode::KeyA) - held(KeyCode::KeyD)) * 2.0 * time.delta_secs());
}

/// A game with physics would cast a ray down from each ankle.
fn stand(hero: Single<(&mut Transform, &mut FootPlacement)>) {
    let (mut transform, mut feet) = hero.into_inner();
    transform.translation.y = height(transform.translation);
    feet.probe(|ankle| {
        let slope = |along: Vec3| (height(ankle + along * 0.01) - height(ankle)) / 0.01;
        let normal = Dir3::from_xyz(-slope(Vec3::X), 1.0, -slope(Vec3::Z)).ok()?;
        Some(Ground { point: ankle.with_y(height(ankle)), normal })
    });
}

fn follow(
    hero: Single<&Transform, With<Character>>,
    mut camera: Single<&mut Transform, (With<Camera3d>, Without<Character>)>,
) {
    let eye = hero.transform_point(Vec3::new(-0.8, 1.9, -3.2));
    **camera = Transform::from_translation(eye).looking_at(hero.translation + Vec3::Y, Vec3::Y);
}
