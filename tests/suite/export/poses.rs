//! Joints, vertices and keys.

use rigbake::batch::ClipSettings;
use rigbake::glam::{Mat4, Vec3};
use rigbake::{Options, OwnedRig, Playback};
use serde_json::{Value, json};

use super::{chunks, exported, in_metres, read_back, whole};
use crate::support::dae::{animated, arm, curve, each, keys};
use crate::support::*;

/// The corners of all triangles, and the sum of their areas' vectors, which shows their sides.
fn surface(rig: &OwnedRig, moment: Option<(usize, f32)>) -> (Vec<Vec3>, Vec3) {
    let mut weights = rig.morphs().default_weights().to_vec();
    let mut world = rig.skeleton().world_matrices().to_vec();
    if let Some((clip, time)) = moment {
        world = play(rig, clip, time);
        rig.morphs().sample(rig.clip(clip).unwrap(), time, Playback::Clamp, &mut weights).unwrap();
    }
    let (mut corners, mut front) = (Vec::new(), Vec3::ZERO);
    for mesh in rig.meshes() {
        let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
        mesh.palette(Mat4::IDENTITY, &world, &mut palette).unwrap();
        let [mut positions, mut normals] = [(); 2].map(|()| vec![[0.0; 3]; mesh.vertex_count()]);
        mesh.morph_and_skin_vertices(&weights, &palette, &mut positions, &mut normals).unwrap();
        let own: Vec<_> =
            mesh.indices().iter().map(|it| Vec3::from(positions[it as usize])).collect();
        let areas = own.as_chunks().0.iter().map(|[a, b, c]| (b - a).cross(c - a));
        front += areas.sum::<Vec3>() * if mesh.is_mirrored() { -1.0 } else { 1.0 };
        corners.extend(own);
    }
    (corners, front)
}

#[track_caller]
fn assert_same_poses(name: &str, wanted: &OwnedRig, found: &OwnedRig) {
    assert!(found.clips().map(|it| it.name()).eq(wanted.clips().map(|it| it.name())), "{name}");
    let mut moments = vec![None];
    for (clip, other) in wanted.clips().zip(found.clips()) {
        assert_eq!(clip.duration(), other.duration(), "{name}");
        moments.extend(
            [0.0, 0.137, 0.41, 0.83, 1.0].map(|it| Some((clip.number(), it * clip.duration()))),
        );
    }
    for moment in moments {
        let [wanted_world, found_world] = [wanted, found].map(|rig| {
            moment.map_or(rig.skeleton().world_matrices().to_vec(), |(clip, time)| {
                play(rig, clip, time)
            })
        });
        let [(wanted_corners, wanted_front), (found_corners, found_front)] =
            [wanted, found].map(|rig| surface(rig, moment));
        let points =
            wanted_world.iter().map(|&it| origin(it)).chain(wanted_corners.iter().copied());
        let near = 2e-3 * points.map(Vec3::length).fold(1e-3, f32::max);
        for joint in wanted.skeleton().joints().filter(|joint| joint.is_typed_joint()) {
            let matrix = wanted_world[joint.index().get()];
            let namesakes = found.skeleton().joints().filter(|it| it.label() == joint.label());
            let is_same = |other: Mat4| {
                let axes = (other - matrix).to_cols_array()[..12]
                    .iter()
                    .fold(0.0_f32, |most, it| most.max(it.abs()));
                origin(other).distance(origin(matrix)) < near
                    && axes < 4e-3 * matrix.x_axis.length().max(1.0)
            };
            assert!(
                namesakes.map(|it| found_world[it.index().get()]).any(is_same),
                "{name}: {joint:?} at {moment:?}"
            );
        }
        assert_eq!(wanted_corners.len(), found_corners.len(), "{name}");
        for corner in wanted_corners.iter().step_by(wanted_corners.len() / 40 + 1) {
            assert!(
                found_corners.iter().any(|it| it.distance(*corner) < near),
                "{name}: {corner} at {moment:?}"
            );
        }
        assert!(
            wanted_front.distance(found_front) < near + 0.02 * wanted_front.length(),
            "{name}: sides at {moment:?}"
        );
    }
}

#[test]
fn an_export_reads_back_with_the_same_joints_and_surfaces() {
    let mut files = files_below(&repository("tests/cases/export"));
    files.extend(SAMPLES.map(|name| repository(&format!("samples/{name}.dae"))));
    let others = [
        "reading/morph-anim",
        "reading/morph-weight",
        "reading/two-skins",
        "materials/mirrored/mirrored",
    ];
    files.extend(others.map(|name| repository(&format!("tests/cases/{name}.dae"))));
    assert!(files.len() > 25);
    for file in files {
        let source = std::fs::read(&file).unwrap();
        let glb =
            exported(&bake_with(&source, &whole()).0, &Options::new(), file.parent().unwrap()).glb;
        assert_same_poses(
            &file.to_string_lossy(),
            &bake_with(&source, &in_metres()).0,
            &read_back(&glb),
        );
    }
}

#[test]
fn a_target_that_is_on_by_default_keeps_its_normals_at_every_weight() {
    let source =
        case("reading/morph-weight").replace("0 0 0 2 0 0 2 2 0 0 2 0", "0 0 0 2 0 0 2 2 2 0 2 2");
    let glb =
        exported(&bake_with(&source, &whole()).0, &Options::new(), &repository("samples")).glb;
    let rigs = [bake_with(&source, &in_metres()).0, read_back(&glb)];
    assert_eq!(rigs[1].morphs().default_weights(), [1.0]);
    let normals = |rig: &OwnedRig, weight: f32| {
        let mesh = rig.mesh(0).unwrap();
        let [mut positions, mut normals] = [(); 2].map(|()| vec![[0.0; 3]; mesh.vertex_count()]);
        let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
        mesh.palette(Mat4::IDENTITY, rig.skeleton().world_matrices(), &mut palette).unwrap();
        mesh.morph_and_skin_vertices(&[weight], &palette, &mut positions, &mut normals).unwrap();
        normals.into_iter().map(Vec3::from).sum::<Vec3>()
    };
    assert!(normals(&rigs[0], 0.0).distance(normals(&rigs[0], 1.0)) > 0.1);
    for weight in [0.0, 0.5, 1.0] {
        assert_near(normals(&rigs[1], weight), normals(&rigs[0], weight));
    }
}

#[test]
fn a_joint_that_was_bound_at_an_odd_scale_gets_a_child_that_evens_it() {
    let source = sample_text("characters/humanoid");
    let (start, _) = source.split_once("-bind_poses-array\" count").unwrap();
    let (head, rest) = source.split_at(start.len() + source[start.len()..].find('>').unwrap() + 1);
    let (_, rest) = rest.split_once(' ').unwrap();
    let source = format!("{head}3 {rest}");
    let glb =
        exported(&bake_with(&source, &whole()).0, &Options::new(), &repository("samples")).glb;
    let found = read_back(&glb);
    assert!(labels(&found).contains(&"Hips.bind"));
    assert_same_poses("scaled", &bake_with(&source, &in_metres()).0, &found);
}

#[test]
fn an_armatures_scale_goes_into_its_bones() {
    let source = std::fs::read(repository("tests/cases/formats/humanoid.fbx")).unwrap();
    let wanted = bake_with(&source, &in_metres()).0;
    let found = read_back(
        &exported(&bake_with(&source, &whole()).0, &Options::new(), &repository("samples")).glb,
    );
    let scales = [&wanted, &found].map(|rig| rest(rig, "Head").x_axis.length());
    assert_within(1e-3, Vec3::new(scales[0], scales[1], 0.0), [100.0, 1.0, 0.0]);
    let [(wanted, _), (found, _)] = [&wanted, &found].map(|rig| surface(rig, Some((0, 0.4))));
    assert!(
        wanted.len() > 100
            && wanted.iter().step_by(20).all(|one| found.iter().any(|it| it.distance(*one) < 3e-3))
    );
}

#[test]
fn released_blobs_are_exported() {
    for name in ["v1/humanoid", "v1/sheared", "v2/humanoid", "v2/banner", "v3/face"] {
        let rig = OwnedRig::open(repository(&format!("tests/frozen/{name}.rig"))).unwrap();
        let found = read_back(&exported(&rig, &Options::new(), &repository("samples")).glb);
        assert_eq!(
            (found.clips().len(), found.meshes().len()),
            (rig.clips().len(), rig.meshes().len())
        );
        let reach = |rig: &OwnedRig| {
            let joints = rig.skeleton().joints().filter(|joint| joint.is_typed_joint());
            joints.map(|it| origin(it.world_matrix()).length()).fold(0.0, f32::max)
                * rig.skeleton().meters_per_unit()
        };
        assert!((reach(&found) - reach(&rig)).abs() < 1e-4, "{name}");
    }
}

fn json_of(source: &str, options: &Options) -> Value {
    let rig = bake_with(source, &options.clone().meshes(true).all_nodes(true).lossless(true)).0;
    chunks(&exported(&rig, options, &repository("samples/characters")).glb).0
}

/// For each channel of the first clip, how many keys it has.
fn key_counts(json: &Value) -> Vec<u64> {
    let samplers = json["animations"][0]["samplers"].as_array().unwrap().iter();
    samplers
        .map(|it| {
            json["accessors"][it["input"].as_u64().unwrap() as usize]["count"].as_u64().unwrap()
        })
        .collect()
}

#[test]
fn clips_get_only_the_keys_that_their_bound_needs() {
    let (times, angles) = (each(91, |it| format!("{it} ")), each(91, |it| format!("{it} ")));
    let even_turn = animated(&keys("arm/r.ANGLE", &times, &angles), &arm());
    assert_eq!(key_counts(&json_of(&even_turn, &Options::new())), [2]);

    let steps = curve("arm/t.X", "0 1 2", "0 5 1", &[("INTERPOLATION", "STEP STEP STEP")]);
    let json = json_of(&animated(&steps, &arm()), &Options::new());
    assert_eq!(
        (key_counts(&json), &json["animations"][0]["samplers"][0]["interpolation"]),
        (vec![3], &json!("STEP"))
    );

    let loose = Options::new().max_angle_error(3.0).max_position_error(2.0);
    let [fine, coarse] = [Options::new(), loose].map(|it| {
        key_counts(&json_of(&sample_text("characters/humanoid"), &it)).iter().sum::<u64>()
    });
    assert!(3 * coarse < 2 * fine, "{coarse} {fine}");
}

#[test]
fn loops_and_events_are_extras_and_all_bones_are_in_one_skin() {
    let settings = ClipSettings::new().looping(true).event("heel", 0.25);
    let json = json_of(&sample_text("clips/wave"), &Options::new().clip_settings([settings]));
    assert_eq!(
        json["animations"][0]["extras"],
        json!({ "loop": true, "events": [{ "name": "heel", "time": 0.25 }] })
    );
    let bones = bake(sample_text("clips/wave"))
        .skeleton()
        .joints()
        .filter(|it| it.is_typed_joint())
        .count();
    assert_eq!(json["skins"][0]["joints"].as_array().unwrap().len(), bones);
}

#[test]
fn a_skinned_mesh_takes_its_nodes_name_to_the_root() {
    let source = sample_text("characters/humanoid");
    let name = bake_with(&source, &whole()).0.mesh(0).unwrap().name().to_owned();
    let json = json_of(&source, &Options::new());
    let nodes = json["nodes"].as_array().unwrap().iter().enumerate();
    let named: Vec<_> = nodes.filter(|(_, node)| node["name"] == *name).collect();
    assert!(named.len() == 1 && named[0].1["skin"] == 0);
    assert!(json["scenes"][0]["nodes"].as_array().unwrap().contains(&named[0].0.into()));
}
