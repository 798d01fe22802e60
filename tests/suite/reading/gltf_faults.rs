//! Broken glTF: every warning and error, files that lie, and random damage.

use proptest::prelude::*;
use proptest::sample::Index;
use rigbake::OwnedRig;
use rigbake::batch::{Code, Options, convert};
use serde_json::{Value, json};

use super::gltf_file::GltfFile;
use crate::support::*;

const HUGE: u32 = 4_000_000_000;

fn meshes() -> Options {
    Options::new().meshes(true)
}

#[test]
fn a_fault_outside_the_skeleton_is_a_warning_that_names_its_place() {
    let primitive = "/meshes/0/primitives/0";
    let [normal, material, targets, indices] =
        ["attributes/NORMAL", "material", "targets", "indices"]
            .map(|key| format!("{primitive}/{key}"));
    let cases = [
        ("/extensionsRequired", json!(["ACME_bend"]), Code::UnreadExtension, "/extensionsRequired"),
        (
            "/nodes/2/extensions/EXT_mesh_gpu_instancing",
            json!({}),
            Code::UnreadExtension,
            "/nodes/2",
        ),
        ("/nodes/1/children", json!([9]), Code::MissingReference, "/nodes/1"),
        ("/nodes/0/children", json!([1, 1]), Code::MissingReference, "/nodes/1"),
        ("/skins/0/joints", json!([9, 1]), Code::UnboundSlot, "/skins/0"),
        ("/skins/0/inverseBindMatrices", json!(0), Code::SkinDropped, "/accessors/0"),
        ("/skins/0/joints", json!([0]), Code::BadWeights, primitive),
        ("/nodes/2/skin", Value::Null, Code::MeshOutsideSkeleton, "/nodes/2"),
        ("/nodes/2/mesh", json!(4), Code::MeshDropped, "/meshes/4"),
        ("/accessors/0/count", json!(HUGE), Code::MeshDropped, "/accessors/0"),
        ("/bufferViews/0/byteOffset", json!(HUGE), Code::MeshDropped, "/bufferViews/0"),
        (&normal, json!(3), Code::BadAttribute, "/accessors/3"),
        (&indices, json!(5), Code::BadFace, primitive),
        (&material, json!(0), Code::BadMaterial, "/materials/0"),
        (&targets, json!([{ "POSITION": 4 }]), Code::BadMorph, "/accessors/4"),
        ("/accessors/4/count", json!(1), Code::BrokenChannel, "/animations/0/samplers/0"),
        ("/animations/0/samplers/0/input", json!(5), Code::BrokenChannel, "/accessors/5"),
        (
            "/animations/0/samplers/0/interpolation",
            json!("SOFT"),
            Code::PlayedAsLinear,
            "/animations/0/samplers/0",
        ),
        (
            "/animations/0/channels/0/target/path",
            json!("fov"),
            Code::LostMotion,
            "/animations/0/channels/0",
        ),
        ("/animations/0/channels/0/target/node", json!(3), Code::MotionOutsideSkeleton, "/nodes/3"),
    ];
    let mut file = GltfFile::arm().with("/scenes/0/nodes", json!([0, 2, 3]));
    file.push("nodes", json!({}));
    file.bytes("SCALAR", &[0, 9, 1]);
    for (pointer, value, code, place) in cases {
        let (rig, warnings) = file.clone().with(pointer, value).convert(&meshes()).unwrap();
        assert_eq!(labels(&rig), ["root", "tip"]);
        let first = warnings.first().expect(pointer);
        assert!(
            first.code == code && first.message.starts_with(&format!("at {place}: ")),
            "{pointer}: {first}"
        );
    }
    let mut scenes = file.with("/scenes", json!([{ "nodes": [0, 2] }, { "nodes": [3] }]));
    scenes.push("skins", json!({ "joints": [3] }));
    scenes.bake(&[Code::UnplacedJoints]);

    let latin = b"{\"asset\": {\"copyright\": \"\xA9\"}}";
    assert_eq!(
        convert(latin, "a.gltf", &meshes()).unwrap().warnings[0].code,
        Code::RepairedEncoding
    );
}

#[test]
fn a_clip_with_absurd_numbers_does_not_cost_the_skeleton() {
    for (key, kind, numbers) in [
        ("input", "SCALAR", &[0.0, 3e38][..]),
        ("input", "SCALAR", &[-3e38, 1.0]),
        ("input", "SCALAR", &[0.0, 1e9]),
        ("input", "SCALAR", &[0.0, f32::NAN]),
        ("output", "VEC3", &[3e38, 0.0, 0.0, -3e38, 0.0, 0.0]),
        ("output", "VEC3", &[f32::INFINITY; 6]),
    ] {
        let mut file = GltfFile::arm();
        let accessor = file.floats(kind, numbers);
        let turns = file.floats("VEC4", &[0.0, 0.0, 0.0, 1.0, 0.8, 0.0, 0.0, 0.6]);
        let moving = file.with(&format!("/animations/0/samplers/0/{key}"), accessor);
        let turning = moving
            .clone()
            .with("/animations/0/samplers/0/output", turns)
            .with("/animations/0/channels/0/target/path", "rotation");
        for file in [moving, turning] {
            assert_eq!(labels(&file.convert(&meshes()).unwrap().0), ["root", "tip"]);
        }
    }
}

#[test]
fn draco_costs_only_the_meshes() {
    let file = GltfFile::arm()
        .with("/extensionsRequired", json!(["KHR_draco_mesh_compression"]))
        .with("/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression/bufferView", 0)
        .with("/accessors/0/bufferView", Value::Null);
    assert_eq!(file.convert(&Options::new()).unwrap().1, []);
    let rig = file.bake(&[Code::MeshDropped]);
    assert_eq!((rig.rig().meshes().len(), rig.rig().clips().len()), (0, 1));
    assert!(file.convert(&meshes()).unwrap().1[0].message.contains("gltf-transform"));
}

#[test]
fn a_fault_in_the_skeleton_or_a_buffer_is_an_error_that_names_its_place() {
    let crowded: Value = (0..2000).map(|key| (key.to_string(), 0)).collect();
    let cases = [
        ("/nodes/1/children", json!([0]), Code::InstanceCycle, "/nodes/0"),
        ("/nodes/1/children", json!([1]), Code::InstanceCycle, "/nodes/1"),
        ("/nodes/1/scale", json!([1]), Code::WrongCount, "/nodes/1/scale"),
        ("/nodes/1/scale", json!([1, 1, 1e99]), Code::NotFinite, "/nodes/1/scale"),
        ("/nodes/1", json!("tip"), Code::BadGltf, "/nodes/1"),
        ("/nodes/1", crowded, Code::Limit, "/nodes/1"),
        ("/asset/version", json!("1.0"), Code::BadGltf, "/asset"),
        ("/buffers/0/byteLength", json!(HUGE), Code::Truncated, "/buffers/0"),
        ("/buffers/0/uri", json!("data:;base64,!"), Code::BadGltf, "/buffers/0"),
    ];
    for (pointer, value, code, place) in cases {
        let error = GltfFile::arm().with(pointer, value).convert(&meshes()).map(drop).unwrap_err();
        assert!(
            error.code == code && error.message.starts_with(&format!("at {place}: ")),
            "{error}"
        );
    }
}

#[test]
fn a_small_file_cannot_declare_huge_data() {
    let sparse = json!({ "count": 1, "indices": { "bufferView": 1, "componentType": 5121 }, "values": { "bufferView": 0 } });
    let packed = json!({ "buffer": 0, "byteLength": 36, "count": HUGE, "byteStride": 12, "mode": "ATTRIBUTES" });
    let unbacked = |accessor: usize| {
        let file = GltfFile::arm().with(&format!("/accessors/{accessor}/bufferView"), Value::Null);
        file.with(&format!("/accessors/{accessor}/count"), HUGE)
    };
    // A valid accessor of a million times, which ten thousand channels use.
    let mut shared = GltfFile::arm();
    let channel = json!({ "sampler": 0, "target": {} });
    shared.json["accessors"][3] =
        json!({ "type": "SCALAR", "componentType": 5126, "count": 1_000_000, "sparse": sparse });
    let files = [
        unbacked(0).with("/accessors/0/sparse", sparse),
        unbacked(2),
        unbacked(3),
        unbacked(4),
        GltfFile::arm().with("/bufferViews/0/extensions/EXT_meshopt_compression", packed),
        shared.with("/animations/0/channels", vec![channel; 10_000]),
    ];
    for file in files {
        let (rig, warnings) = file.convert(&meshes()).unwrap();
        assert_eq!(labels(&rig), ["root", "tip"]);
        assert!(warnings[0].message.contains("past the limit"), "{warnings:?}");
    }
}

#[test]
fn every_truncated_prefix_is_refused() {
    let file = GltfFile::arm();
    for whole in [file.glb(), file.text("a.bin").into_bytes()] {
        for length in "glTF".len()..whole.len() {
            let error = convert(&whole[..length], "a.gltf", &meshes()).unwrap_err();
            assert_eq!(error.code, Code::Truncated, "{length}: {error}");
        }
    }
}

/// The arm with something of everything.
fn rich() -> GltfFile {
    let mut file = GltfFile::arm();
    let indices = file.bytes("SCALAR", &[0, 1, 2]);
    let sparse = json!({ "count": 1, "indices": { "bufferView": 1, "componentType": 5121 }, "values": { "bufferView": 4 } });
    let offsets = file.push(
        "accessors",
        json!({ "type": "VEC3", "componentType": 5126, "count": 3, "sparse": sparse }),
    );
    let channels = file.json["animations"][0]["channels"].as_array_mut().unwrap();
    channels.push(json!({ "sampler": 0, "target": { "node": 2, "path": "weights" } }));
    file.with(
        "/animations/0/samplers",
        json!([{ "input": 3, "output": 4 }, { "input": 3, "output": 3 }]),
    )
    .with("/animations/0/channels/1/sampler", 1)
    .with("/meshes/0/primitives/0/indices", indices)
    .with("/meshes/0/primitives/0/mode", 4)
    .with("/meshes/0/primitives/0/attributes/NORMAL", 0)
    .with("/meshes/0/primitives/0/targets", json!([{ "POSITION": offsets, "NORMAL": 0 }]))
    .with("/meshes/0/primitives/0/material", 0)
    .with("/materials", json!([{ "normalTexture": { "index": 0, "texCoord": 0 } }]))
    .with("/textures", json!([{ "source": 0 }]))
    .with("/images", json!([{ "bufferView": 0 }]))
}

fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        pointers(member, format!("{own}/{key}"), all);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        pointers(item, format!("{own}/{index}"), all);
    }
    all.push(own);
}

fn assert_refused_or_sound(file: &[u8]) {
    match convert(file, "a.glb", &meshes()).map(|converted| converted.blob) {
        Ok(Some(blob)) => OwnedRig::from_bytes(blob).unwrap().rig().verify().unwrap(),
        Ok(None) => {}
        Err(error) => assert_ne!(error.code, Code::Internal, "{error}"),
    }
}

fn odd_value() -> impl Strategy<Value = Value> {
    let odd = json!([null, -1, 0.5, HUGE, 1e30, 5121, "VEC4", "rotation", [], [0, 0], {}]);
    prop_oneof![(0..8).prop_map(Value::from), prop::sample::select(odd.as_array().unwrap().clone())]
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn changed_values_give_a_refusal_or_a_sound_blob(changes in prop::collection::vec((any::<Index>(), odd_value()), 1..4)) {
        let mut file = rich();
        for (place, value) in changes {
            let mut all = Vec::new();
            pointers(&file.json, String::new(), &mut all);
            *file.json.pointer_mut(place.get::<String>(&all)).unwrap() = value;
        }
        assert_refused_or_sound(&file.glb());
    }

    #[test]
    fn changed_bytes_give_a_refusal_or_a_sound_blob(changes in prop::collection::vec(any::<(Index, u8, bool)>(), 1..4)) {
        let file = rich();
        let mut bytes = file.glb();
        for (place, byte, is_in_buffer) in changes {
            let start = if is_in_buffer { bytes.len() - file.buffer.len() } else { 0 };
            *place.get_mut(&mut bytes[start..]) = byte;
        }
        assert_refused_or_sound(&bytes);
    }
}
