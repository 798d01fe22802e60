//! The plugin draws a blob as Bevy's glTF loader draws its export.
//!
//! `CHARACTERS` can name more sources, separated as in `PATH`.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy_rigbake::{Body, Character};
use rigbake::batch::Batch;
use rigbake::{Options, OwnedRig, Play};

use crate::game::repository;
use crate::studio::{BACKGROUND, Picture, Studio, save};

/// A pixel differs if a channel is off by more than this.
const LEVELS: u8 = 12;
/// The two sides key their clips apart, so edges and texels may shift by a fraction of a pixel.
const TOLERANCE: f32 = 0.02;
/// Where in its first clip a character is shown.
const PHASE: f32 = 0.4;

/// Aims at the box around the posed meshes, from above and the front.
fn frame(studio: &mut Studio, rig: &OwnedRig) {
    let mut character = rigbake::Character::new(rig.rig());
    character.player = rigbake::Player::new();
    if rig.clips().len() > 0 {
        character.player.base.play(Play::clip(0).with_start_phase(PHASE), 0.0);
    }
    character.update(rig.rig(), 0.0).unwrap();
    let (mut low, mut high) = (Vec3::MAX, Vec3::MIN);
    for (number, mesh) in rig.meshes().enumerate() {
        let [mut positions, mut normals] = [(); 2].map(|()| vec![[0.0; 3]; mesh.vertex_count()]);
        let (weights, palette) =
            (character.morph_weights(), character.mesh_palette(number).unwrap());
        mesh.morph_and_skin_vertices(weights, palette, &mut positions, &mut normals).unwrap();
        positions
            .into_iter()
            .map(Vec3::from)
            .for_each(|it| (low, high) = (low.min(it), high.max(it)));
    }
    let (centre, size) = (low.midpoint(high), low.distance(high));
    let eye = centre + Vec3::new(0.4, 0.6, 1.0) * size;
    studio.aim(Transform::from_translation(eye).looking_at(centre, Vec3::Y), size);
}

fn by_plugin(studio: &mut Studio, blob: &str, rig: &OwnedRig) -> Picture {
    let handle = studio.game.server().load(blob.to_owned());
    let mut character = Character::new(handle);
    if rig.clips().len() > 0 {
        character.player.base.play(Play::clip(0).with_start_phase(PHASE), 0.0);
    }
    let entity = studio.game.spawn(character);
    // Bevy's loader does not read which nodes are hidden.
    let meshes = studio.game.get::<Body>(entity).meshes().to_vec();
    studio
        .game
        .app
        .world_mut()
        .insert_batch(meshes.into_iter().map(|it| (it, Visibility::Inherited)));
    let picture = studio.photograph();
    studio.game.app.world_mut().despawn(entity);
    picture
}

fn by_bevy(studio: &mut Studio, glb: &str, rig: &OwnedRig) -> Picture {
    let game = &mut studio.game;
    let handle: Handle<Gltf> = game.server().load(glb.to_owned());
    game.wait_until("the GLB", |game| {
        assert!(
            !game.server().load_state(&handle).is_failed(),
            "{:?}",
            game.server().load_state(&handle)
        );
        game.server().is_loaded_with_dependencies(&handle)
    });
    let gltf = game.app.world().resource::<Assets<Gltf>>().get(&handle).unwrap();
    let (scene, clip) = (gltf.scenes[0].clone(), gltf.animations.first().cloned());
    let entity = game.app.world_mut().spawn(WorldAssetRoot(scene)).id();
    game.wait_until("the scene", |game| game.app.world().get::<Children>(entity).is_some());
    if let Some(clip) = clip {
        let world = game.app.world_mut();
        let (graph, node) = AnimationGraph::from_clip(clip);
        let graph = AnimationGraphHandle(world.resource_mut::<Assets<AnimationGraph>>().add(graph));
        let players: Vec<_> =
            world.query_filtered::<Entity, With<AnimationPlayer>>().iter(world).collect();
        for entity in players {
            let mut player = AnimationPlayer::default();
            player.play(node).set_seek_time(PHASE * rig.clip(0).unwrap().duration());
            world.entity_mut(entity).insert((player, graph.clone()));
        }
    }
    let picture = studio.photograph();
    studio.game.app.world_mut().despawn(entity);
    picture
}

/// The share of the drawn pixels that differ, unless the source draws nothing.
fn difference(studio: &mut Studio, source: &Path) -> Option<f32> {
    let name = source.file_name().unwrap().to_str().unwrap().replace('.', "-");
    let [blob, glb] = ["rig", "glb"].map(|extension| format!("{name}/a.{extension}"));
    let options =
        Options::new().up(rigbake::UpAxis::Y).meters(true).all_nodes(true).max_influences(4);
    let batch = Batch::new().input(source).options(options.copy_images(true));
    assert!(batch.bake_file(studio.game.path(&blob)).is_success(), "{name}");
    assert!(batch.export_file(studio.game.path(&glb)).is_success(), "{name}");
    let rig = OwnedRig::open(studio.game.path(&blob)).unwrap();
    frame(studio, &rig);
    let (ours, theirs) = (by_plugin(studio, &blob, &rig), by_bevy(studio, &glb, &rig));
    save(&name, &[&ours, &theirs]);
    let drawn = ours.iter().zip(&theirs).filter(|(a, b)| **a != BACKGROUND || **b != BACKGROUND);
    let differs = |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|at| a[at].abs_diff(b[at]) > LEVELS);
    let count = drawn.clone().count();
    (count > 0).then(|| drawn.filter(differs).count() as f32 / count as f32)
}

/// Some cases have images of one colour, which would hide a wrong wrap, transform or mask. These
/// copies have a pattern, and one uses that as its normal map.
fn patterned(folder: &Path) -> Vec<PathBuf> {
    let pattern = image::RgbaImage::from_fn(8, 8, |x, y| {
        image::Rgba([x * 36, y * 36, 255, (x + y) * 18].map(|it| it as u8))
    });
    ["a.png", "mask.png"].into_iter().for_each(|name| pattern.save(folder.join(name)).unwrap());
    let text = |name| {
        std::fs::read_to_string(repository(&format!("tests/cases/materials/{name}/{name}.dae")))
            .unwrap()
    };
    let mut cases =
        ["mask-separate", "maya-mirror", "maya-repeat"].map(|name| (name, text(name))).to_vec();
    let plain = text("maya-repeat");
    let texture = &plain[plain.find("<texture ").unwrap()..plain.find("</diffuse>").unwrap()];
    // Bevy's loader takes a transform only from the colour image, so this one has none.
    let unplaced = &texture[..texture.find("<extra").unwrap()];
    let bump = format!(
        "<extra><technique profile='FCOLLADA'><bump>{unplaced}</texture></bump></technique></extra></technique></profile_COMMON>"
    );
    assert!(plain.contains("</technique></profile_COMMON>"));
    let uncolored = plain.replace(texture, "<color>0.8 0.8 0.8 1</color>");
    cases.push(("normal-map", uncolored.replace("</technique></profile_COMMON>", &bump)));
    let write = |(name, text)| {
        let file = folder.join(format!("patterned-{name}.dae"));
        std::fs::write(&file, text).unwrap();
        file
    };
    cases.into_iter().map(write).collect()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let below = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut sources: Vec<_> = below(repository("tests/cases/materials")).flat_map(below).collect();
    sources.retain(|file| file.extension().is_some_and(|it| it == "dae" || it == "gltf"));
    let own = [
        "samples/characters/humanoid.dae",
        "tests/cases/reading/morph-anim.dae",
        "tests/cases/export/mirrored-bind-shape.dae",
    ];
    sources.extend(own.map(repository));
    sources.extend(patterned(folder));
    sources.extend(std::env::var_os("CHARACTERS").iter().flat_map(std::env::split_paths));
    sources.retain(|source| !source.as_os_str().is_empty());
    sources.sort();
    sources
}

#[test]
fn each_material_case_and_character_looks_as_its_export_does() {
    let mut studio = Studio::new();
    let world = studio.game.app.world_mut();
    world.insert_resource(GlobalAmbientLight { brightness: 200.0, ..default() });
    let sun = Transform::from_xyz(-1.0, 2.0, 1.5).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((DirectionalLight { illuminance: 2000.0, ..default() }, sun));
    let mut shares = Vec::new();
    let folder = tempfile::tempdir().unwrap();
    for source in sources(folder.path()) {
        let share = difference(&mut studio, &source);
        println!("{}: {share:?}", source.display());
        shares.extend(share.map(|share| (share, source)));
    }
    assert!(shares.len() >= 15, "only {} sources draw anything", shares.len());
    shares.retain(|(share, _)| *share > TOLERANCE);
    assert_eq!(shares, []);
}
