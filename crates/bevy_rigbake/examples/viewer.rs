//! Opens a window, and loops a character's clips. The space bar fades to the next clip.
//!
//! The arguments are a blob, and then blobs with more clips, which must lie in its folder. A blob
//! that is baked again is reloaded. Without arguments it shows the sample humanoid.

use std::error::Error;
use std::path::{Path, PathBuf};

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_rigbake::{Body, Character, RigbakePlugin};
use rigbake::{Options, Play, Playback, convert};

const FADE_SECONDS: f32 = 0.3;

/// The blobs' paths within the asset folder, the character's first.
#[derive(Resource)]
struct Files(Vec<PathBuf>);

fn main() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let mut paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if paths.is_empty() {
        paths = bake_samples(scratch.path())?;
    }
    let paths: Vec<_> = paths.iter().map(|path| path.canonicalize()).collect::<Result<_, _>>()?;
    let folder = paths[0].parent().ok_or("the blob is in no folder")?;
    let files = paths.iter().map(|path| path.strip_prefix(folder).map(Path::to_owned));
    let files = files.collect::<Result<_, _>>().or(Err("the blobs must be in one folder"))?;
    let assets = AssetPlugin { file_path: folder.to_string_lossy().into_owned(), ..default() };

    App::new()
        .add_plugins((DefaultPlugins.set(assets), RigbakePlugin))
        .insert_resource(Files(files))
        .insert_resource(GlobalAmbientLight { brightness: 400.0, ..default() })
        .add_systems(Startup, spawn_scene)
        .add_systems(Update, (choose_clip, follow_character))
        .run();
    Ok(())
}

fn bake_samples(folder: &Path) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples");
    std::fs::copy(samples.join("characters/humanoid.png"), folder.join("humanoid.png"))?;
    let mut paths = Vec::new();
    for (group, name) in [("characters", "humanoid"), ("clips", "run"), ("clips", "wave")] {
        let file = format!("{name}.dae");
        let source = std::fs::read(samples.join(group).join(&file))?;
        let blob = convert(&source, &file, &Options::new().meshes(true))?.blob;
        let path = folder.join(name).with_extension("rig");
        std::fs::write(&path, blob.ok_or("no skeleton")?)?;
        paths.push(path);
    }
    Ok(paths)
}

fn spawn_scene(mut commands: Commands, assets: Res<AssetServer>, files: Res<Files>) {
    let mut character = Character::new(assets.load(files.0[0].clone()));
    for file in &files.0[1..] {
        character = character.with_clips(assets.load(file.clone()));
    }
    commands.spawn(character);
    commands.spawn((Camera3d::default(), Tonemapping::None));
    commands.spawn((
        DirectionalLight { illuminance: 2500.0, ..default() },
        Transform::from_xyz(1.0, 2.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
}

fn choose_clip(
    keys: Res<ButtonInput<KeyCode>>,
    character: Single<(&mut Character, &Body)>,
    mut number: Local<usize>,
) {
    let (mut character, body) = character.into_inner();
    let count = body.clip_names().count();
    if keys.just_pressed(KeyCode::Space) {
        *number += 1;
    } else if character.player.base.playing().is_some() {
        return;
    }
    if let Some(clip) = number.checked_rem(count) {
        character.player.base.play(Play::clip(clip).with_playback(Playback::Loop), FADE_SECONDS);
    }
}

/// Keeps the box around the joints in view, whatever the character's size.
fn follow_character(
    body: Single<&Body>,
    joints: Query<&GlobalTransform>,
    mut camera: Single<&mut Transform, With<Camera3d>>,
    mut size: Local<f32>,
) {
    let positions = || joints.iter_many(body.joints()).map(GlobalTransform::translation);
    let skeleton = body.skeleton();
    // Plain nodes, such as an armature, stay behind when the character walks.
    let is_joint = skeleton.joints().map(|joint| joint.is_typed_joint());
    let mut low = Vec3::MAX;
    let mut high = Vec3::MIN;
    for (position, _) in positions().zip(is_joint).filter(|&(_, is_joint)| is_joint) {
        low = low.min(position);
        high = high.max(position);
    }
    if low.cmple(high).all() {
        *size = size.max((high - low).max_element());
        let centre = low.midpoint(high);
        let eye = centre + Vec3::new(0.9, 0.3, 1.5) * *size;
        **camera = Transform::from_translation(eye).looking_at(centre, Vec3::Y);
    }
}
