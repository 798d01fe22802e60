//! The joints, clips, bone maps and side files of glTF.

use rigbake::batch::{Code, Options, convert};
use rigbake::glam::{Mat4, Quat, Vec3};
use rigbake::humanoid::{BodyPart, BodySide};
use serde_json::{Map, Value, json};

use super::gltf_file::GltfFile;
use crate::support::project::Project;
use crate::support::*;

fn tip_at(file: &GltfFile, time: f32) -> Mat4 {
    play(&file.bake(&[]), 0, time)[1]
}

/// The arm with other keys.
fn keyed(path: &str, interpolation: &str, numbers: &[f32]) -> GltfFile {
    let mut file = GltfFile::arm();
    let output = file.floats(if path == "rotation" { "VEC4" } else { "VEC3" }, numbers);
    let sampler = json!({ "input": 3, "output": output, "interpolation": interpolation });
    file.with("/animations/0/samplers/0", sampler)
        .with("/animations/0/channels/0/target/path", path)
}

#[test]
fn a_skins_joints_are_the_skeleton_and_a_nameless_clip_has_the_files_name() {
    let rig = GltfFile::arm().with("/nodes/0/name", Value::Null).bake(&[]);
    assert_eq!(labels(&rig), ["node0", "tip"]);
    let clip = rig.rig().clip(0).unwrap();
    assert_eq!((clip.name(), clip.duration()), ("take", 2.0));
    assert_near(origin(play(&rig, 0, 0.5)[1]), [0.0, 1.5, 0.0]);
}

#[test]
fn steps_hold_and_splines_follow_their_slopes() {
    let step = keyed("translation", "STEP", &[1.0, 0.0, 0.0, 5.0, 0.0, 0.0]);
    assert_near(origin(tip_at(&step, 1.9)), [1.0, 0.0, 0.0]);
    // Halfway, a Hermite curve is the mean plus an eighth of the duration times the slopes' difference.
    let keys = [9.0, 0.0, 3.0, -1.0, 2.0, 9.0].map(|x| [x, 0.0, 0.0]);
    let spline = keyed("translation", "CUBICSPLINE", keys.as_flattened());
    assert_within(1e-3, origin(tip_at(&spline, 1.0)), [2.0, 0.0, 0.0]);

    let (rest, still) = ([0.0, 0.0, 0.0, 1.0], [0.0; 4]);
    let keys = [still, rest, [0.0, 0.0, 4.0, 0.0], still, rest, still];
    let turn = tip_at(&keyed("rotation", "CUBICSPLINE", keys.as_flattened()), 1.0);
    assert_within(1e-3, turn.transform_vector3(Vec3::X), [0.0, 1.0, 0.0]);
}

#[test]
fn what_viewers_forgive_gets_no_warning() {
    let matrix = Mat4::from_rotation_translation(Quat::from_rotation_z(1.0), Vec3::Y);
    let mut numbers = matrix.to_cols_array();
    numbers[15] = 0.999;
    let file = GltfFile::arm()
        .with("/nodes/1/matrix", json!(numbers))
        .with("/nodes/0/rotation", json!([0, 0, 0, 2]))
        .with("/accessors/4/count", 2.0)
        .with("/bufferViews/4/byteStride", 4)
        .with("/nodes/0/skin", -1)
        .with("/extensionsRequired", json!(["KHR_materials_sheen", "KHR_lights_punctual"]));
    let expected = Mat4::from_translation(Vec3::Y) * matrix;
    assert_within(1e-3, tip_at(&file, 1.0), expected);
}

#[test]
fn a_clip_that_moves_no_joint_is_kept_with_its_length() {
    let target = |pointer| json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    let pointing =
        |pointer| GltfFile::arm().with("/animations/0/channels/0/target", target(pointer));
    assert_eq!(
        pointing("/materials/0/emissiveFactor").bake(&[]).rig().clip(0).unwrap().duration(),
        2.0
    );
    assert_near(origin(tip_at(&pointing("/nodes/1/translation"), 1.0)), [0.0, 2.0, 0.0]);
}

/// A figure whose nodes have no names, and whose shape says nothing of its front.
fn avatar(is_version_0: bool) -> GltfFile {
    let mut nodes = vec![json!({ "translation": [0, 1, 0], "children": [] })];
    let mut names = vec!["hips".to_owned()];
    let mut chain = |mut parent: usize, side: &str, bones: &[(&str, f32, f32)], left: f32| {
        for (name, x, y) in bones {
            let node = nodes.len();
            nodes[parent]["children"].as_array_mut().unwrap().push(node.into());
            nodes.push(json!({ "translation": [x * left, y, 0], "children": [] }));
            names.push(format!("{side}{name}"));
            parent = node;
        }
    };
    chain(
        0,
        "",
        &[("spine", 0.0, 0.2), ("chest", 0.0, 0.2), ("neck", 0.0, 0.1), ("head", 0.0, 0.1)],
        1.0,
    );
    let left = if is_version_0 { -1.0 } else { 1.0 };
    for (side, sign) in [("left", left), ("right", -left)] {
        chain(
            2,
            side,
            &[
                ("UpperArm", 0.2, 0.0),
                ("LowerArm", 0.3, 0.0),
                ("Hand", 0.3, 0.0),
                ("ThumbProximal", 0.03, 0.0),
            ],
            sign,
        );
        chain(
            0,
            side,
            &[("UpperLeg", 0.1, 0.0), ("LowerLeg", 0.0, -0.5), ("Foot", 0.0, -0.45)],
            sign,
        );
    }
    let bones = names.into_iter().enumerate();
    let extensions = if is_version_0 {
        let list: Vec<_> =
            bones.map(|(node, name)| json!({ "bone": name, "node": node })).collect();
        json!({ "VRM": { "humanoid": { "humanBones": list } } })
    } else {
        let map: Map<_, _> = bones.map(|(node, name)| (name, json!({ "node": node }))).collect();
        json!({ "VRMC_vrm": { "humanoid": { "humanBones": map } } })
    };
    let json = json!({ "asset": { "version": "2.0" }, "nodes": nodes, "extensions": extensions });
    GltfFile { json, buffer: Vec::new() }
}

#[test]
fn a_bone_map_describes_the_humanoid_and_its_version_the_facing() {
    for (is_version_0, thumb_joint, forward) in [(true, 0, "forward -Z"), (false, 1, "forward +Z")]
    {
        let file = avatar(is_version_0);
        let rig = file.bake(&[]);
        let part = |part| rig.rig().find_part(part);
        assert_eq!(part(BodyPart::Hand(BodySide::Left)), Some(index(&rig, "node7")));
        assert_eq!(
            part(BodyPart::Finger(BodySide::Left, 0, thumb_joint)),
            Some(index(&rig, "node8"))
        );
        assert_eq!(part(BodyPart::Toes(BodySide::Left)), None);
        let project = Project::with(&[]);
        project.write("avatar.vrm", file.glb());
        project.ok("inspect avatar.vrm").says(forward);
    }
}

#[test]
fn settings_overrule_a_bone_map_and_a_wrong_map_is_no_error() {
    let project = Project::with(&[("rigbake.toml", "body-parts = { left-hand = \"node8\" }")]);
    project.write("avatar.vrm", avatar(false).glb());
    project.ok("bake avatar.vrm -o avatar.rig");
    let rig = rigbake::OwnedRig::from_bytes(project.read("avatar.rig")).unwrap();
    assert_eq!(rig.rig().find_part(BodyPart::Hand(BodySide::Left)), Some(index(&rig, "node8")));
    assert_eq!(rig.rig().find_part(BodyPart::Hand(BodySide::Right)), Some(index(&rig, "node14")));

    for bone in ["hips", "chest", "head", "leftUpperArm", "rightLowerLeg", "leftFoot"] {
        for node in (0..19).chain([999]) {
            let pointer = format!("/extensions/VRMC_vrm/humanoid/humanBones/{bone}/node");
            assert!(labels(&avatar(false).with(&pointer, node).bake(&[])).len() > 10);
        }
    }
}

#[test]
fn a_buffer_can_be_a_data_uri_after_a_byte_order_mark() {
    use base64::Engine;

    let file = GltfFile::arm();
    let data = base64::engine::general_purpose::STANDARD.encode(&file.buffer);
    let text =
        format!("\u{feff}{}", file.text(&format!("data:application/octet-stream;base64,{data}")));
    let blob = |bytes: &[u8]| convert(bytes, "take.gltf", &Options::new()).unwrap().blob.unwrap();
    assert_eq!(blob(text.as_bytes()), blob(&file.glb()));
}

#[test]
fn editing_a_side_file_bakes_again() {
    let mut file = GltfFile::arm();
    let project = Project::with(&[("art/arm.gltf", &file.text("data/my%20arm.bin"))]);
    project.write("art/data/my arm.bin", &file.buffer);
    let height = || {
        let rig = rigbake::OwnedRig::from_bytes(project.read("out/arm.rig")).unwrap();
        origin(play(&rig, 0, 2.0)[1]).y.round()
    };
    project.ok("bake art/arm.gltf -o out/");
    assert_eq!(height(), 3.0);
    let last_height = file.buffer.len() - 8;
    file.buffer[last_height..][..4].copy_from_slice(&7.0_f32.to_le_bytes());
    project.write("art/data/my arm.bin", &file.buffer);
    project.ok("bake art/arm.gltf -o out/");
    assert_eq!(height(), 7.0);

    project.write("art/data/my arm.bin", &file.buffer[..40]);
    project.run("bake art/arm.gltf -o out/").exits(1).says("truncated").says("/buffers/0");
    project.remove("art/data");
    project.run("bake art/arm.gltf -o out/").exits(1).says("my arm.bin");
}

#[test]
fn a_side_file_is_read_only_if_it_is_needed_and_within_the_input_folder() {
    let file = GltfFile::arm();
    let project = Project::with(&[("art/arm.gltf", &file.text("../arm.bin"))]);
    project.write("arm.bin", &file.buffer);
    project.run("bake art/arm.gltf -o arm.rig").exits(1).says("outside the input folder");
    let in_memory = |options| convert(file.text("arm.bin").as_bytes(), "arm.gltf", &options);
    assert!(in_memory(Options::new().clips(false)).unwrap().blob.is_some());
    assert_eq!(in_memory(Options::new()).unwrap_err().code, Code::ReadFailed);
}
