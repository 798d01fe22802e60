//! The meshes, morph targets, materials and images of glTF.

use rigbake::batch::Code;
use rigbake::glam::Vec2;
use rigbake::{AlphaMode, Filter, Mesh, OwnedRig, Playback, Wrap};
use serde_json::{Value, json};

use super::gltf_file::GltfFile;
use crate::support::project::Project;
use crate::support::*;

const PRIMITIVE: &str = "/meshes/0/primitives/0";
const IMAGE: &[u8] = b"\x89PNG and so on";

fn mesh(rig: &OwnedRig) -> Mesh<'_> {
    rig.rig().meshes().next().unwrap()
}

fn with_attribute(mut file: GltfFile, name: &str, kind: &str, numbers: &[f32]) -> GltfFile {
    let accessor = file.floats(kind, numbers);
    file.with(&format!("{PRIMITIVE}/attributes/{name}"), accessor)
}

/// The arm, with one texture whose image lies in the buffer.
fn dressed(material: Value) -> GltfFile {
    let mut file = with_attribute(GltfFile::arm(), "TEXCOORD_0", "VEC2", &[0.5; 6]);
    let view = file.view(IMAGE);
    file.with(&format!("{PRIMITIVE}/material"), 0)
        .with("/materials", json!([material]))
        .with("/textures", json!([{ "source": 0, "sampler": 0 }]))
        .with(
            "/samplers",
            json!([{ "wrapS": 33071, "wrapT": 33648, "magFilter": 9728, "minFilter": 9729 }]),
        )
        .with("/images", json!([{ "bufferView": view }]))
}

#[test]
fn normals_get_unit_length_and_a_primitive_without_any_is_flat() {
    let given = with_attribute(GltfFile::arm(), "NORMAL", "VEC3", &[3.0, 0.0, 0.0].repeat(3));
    assert_eq!(mesh(&given.bake(&[])).normals(), [[1.0, 0.0, 0.0]; 3]);

    let points = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
    let rigid = GltfFile::arm().with("/nodes/2", json!({})).with("/nodes/1/mesh", 0);
    let fan =
        with_attribute(rigid, "POSITION", "VEC3", &points).with(&format!("{PRIMITIVE}/mode"), 6);
    assert_eq!(
        mesh(&fan.bake(&[])).normals(),
        [[[0.0, 0.0, 1.0]; 3], [[1.0, 0.0, 0.0]; 3]].concat()
    );
    let strip = fan.with(&format!("{PRIMITIVE}/mode"), 5).bake(&[]);
    assert_near(
        rigbake::glam::Vec3::from(mesh(&strip).normals()[3]),
        [-(3.0_f32.sqrt().recip()); 3],
    );
}

#[test]
fn all_sets_of_influences_count_and_are_divided_by_their_sum() {
    let mut file = GltfFile::arm();
    let extra: Vec<_> = (0..6).map(|_| file.push("nodes", json!({}))).collect();
    let [first, second] =
        [[0, 1, 2, 3], [4, 5, 6, 7]].map(|set| file.bytes("VEC4", &set.repeat(3)));
    let weights = file.floats("VEC4", &[1.0; 12]);
    let attributes = json!({ "POSITION": 0, "JOINTS_0": first, "JOINTS_1": second, "WEIGHTS_0": weights, "WEIGHTS_1": weights });
    let file = file.with("/skins/0/joints", [&[0, 1], &extra[..]].concat());
    let rig = file.with(&format!("{PRIMITIVE}/attributes"), attributes).bake(&[]);
    let weights: Vec<_> = mesh(&rig).influence_sets().flat_map(|set| set.weights[0]).collect();
    // What rounding leaves of the full weight goes to the first.
    assert_eq!(weights, [8198, 8191, 8191, 8191, 8191, 8191, 8191, 8191]);
}

#[test]
fn a_file_with_only_a_sparse_morph_target_gives_a_blob() {
    let mut file = with_attribute(GltfFile::arm(), "NORMAL", "VEC3", &[0.0, 0.0, 1.0].repeat(3));
    let (indices, values) = (file.view(&[2]), file.view(&[0, 0, 5]));
    let sparse = json!({ "count": 1, "indices": { "bufferView": indices, "componentType": 5121 }, "values": { "bufferView": values } });
    let offsets = file.push(
        "accessors",
        json!({ "type": "VEC3", "componentType": 5121, "count": 3, "sparse": sparse }),
    );
    let normals = file.floats("VEC3", &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0]);
    let file = file
        .with(&format!("{PRIMITIVE}/targets"), json!([{ "POSITION": offsets, "NORMAL": normals }]))
        .with("/meshes/0/extras/targetNames", json!(["smile"]))
        .with("/skins", Value::Null)
        .with("/nodes/2/skin", Value::Null)
        .with("/animations/0/channels/0/target", json!({ "node": 2, "path": "weights" }))
        .with("/animations/0/samplers/0/output", 3);
    let rig = file.bake(&[]);
    let target = mesh(&rig).morph_targets().next().unwrap();
    assert_eq!((labels(&rig), target.name, target.vertices), (vec!["body"], "smile", &[2][..]));
    assert_eq!(
        (target.positions, target.normals),
        (&[[0.0, 0.0, 5.0]][..], &[[0.5, 0.0, 0.0]][..])
    );
    let mut weights = [0.0];
    rig.rig()
        .morphs()
        .sample(rig.rig().clip(0).unwrap(), 0.5, Playback::Clamp, &mut weights)
        .unwrap();
    assert_eq!(weights, [0.5]);

    let preset = file.with("/meshes/0/weights", json!([1])).with("/nodes/2/weights", json!([0.5]));
    assert_eq!(mesh(&preset.bake(&[])).positions()[2], [0.0, 1.0, 2.5]);
}

#[test]
fn a_material_keeps_its_numbers_its_sampler_and_its_textures_transform() {
    let placement =
        json!({ "offset": [1, 2], "scale": [2, 3], "rotation": std::f32::consts::FRAC_PI_2 });
    let rig = dressed(json!({
        "name": "cloth", "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
        "emissiveFactor": [1, 0.5, 0],
        "normalTexture": { "index": 0, "scale": 2, "texCoord": 1 },
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.5, 1, 0, 0.75], "roughnessFactor": 0.5,
            "baseColorTexture": { "index": 0, "extensions": { "KHR_texture_transform": placement } },
        },
        "extensions": { "KHR_materials_unlit": {}, "KHR_materials_emissive_strength": { "emissiveStrength": 4 } },
    }))
    .bake(&[]);
    let it = rig.rig().materials().next().unwrap();
    assert_eq!(
        (it.name(), it.base_color(), it.emissive()),
        ("cloth", [0.5, 1.0, 0.0, 0.75], [4.0, 2.0, 0.0])
    );
    assert_eq!((it.metallic(), it.roughness(), it.normal_scale()), (1.0, 0.5, 2.0));
    assert_eq!((it.alpha_mode(), it.alpha_cutoff()), (AlphaMode::Mask, 0.25));
    assert!(it.is_unlit() && it.is_double_sided());
    assert_eq!(it.normal_texture().unwrap().uv_set, 1);
    let texture = it.color_texture().unwrap();
    assert_eq!(texture.wrap, [Wrap::Clamp, Wrap::Mirror]);
    assert_eq!(
        (texture.mag_filter, texture.min_filter, texture.mip_filter),
        (Filter::Nearest, Filter::Linear, None)
    );
    assert_near(texture.transform().transform_point2(Vec2::ONE), [4.0, 0.0]);
}

#[test]
fn specular_and_glossiness_becomes_a_surface_that_is_no_metal() {
    const GLOSSY: &str = "/materials/0/extensions/KHR_materials_pbrSpecularGlossiness";

    let glossy = json!({ "diffuseFactor": [1, 0, 0, 1], "glossinessFactor": 0.75, "diffuseTexture": { "index": 0 } });
    let file = dressed(json!({})).with(GLOSSY, glossy);
    let rig = file.bake(&[]);
    let it = rig.rig().materials().next().unwrap();
    assert_eq!((it.base_color(), it.metallic(), it.roughness()), ([1.0, 0.0, 0.0, 1.0], 0.0, 0.25));
    assert!(it.color_texture().is_some());
    file.with(&format!("{GLOSSY}/specularGlossinessTexture/index"), 0)
        .bake(&[Code::SimplifiedMaterial]);
}

#[test]
fn images_are_copied_from_a_glb_a_side_buffer_a_uri_and_a_file() {
    let file = dressed(json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }));
    let linked = |uri: &str| file.clone().with("/images/0", json!({ "uri": uri })).glb();
    let sources = [
        ("a.glb", file.glb()),
        ("a.gltf", file.text("a.bin").into_bytes()),
        ("a.glb", linked("data:image/png,%89PNG and so on")),
        ("a.glb", linked("my%20skin.png")),
    ];
    for (name, source) in sources {
        let project = Project::with(&[]);
        project.write(&format!("art/{name}"), source);
        project.write("art/a.bin", &file.buffer);
        project.write("art/my skin.png", IMAGE);
        project.ok(&format!("bake art/{name} -o out/a.rig --copy-images")).says("0 warnings");
        let rig = OwnedRig::from_bytes(project.read("out/a.rig")).unwrap();
        let path = rig.rig().materials().next().unwrap().color_texture().unwrap().path;
        assert!(path.ends_with(".png"));
        assert_eq!(project.read(&format!("out/{path}")), IMAGE);
    }
}

#[test]
fn a_hidden_node_hides_its_mesh() {
    let file = GltfFile::arm().with("/nodes/2/extensions/KHR_node_visibility/visible", false);
    assert!(mesh(&file.bake(&[])).is_hidden());
}

#[test]
fn compressed_and_quantised_positions_are_decoded() {
    use meshoptimizer_rs::{Workspace, codec};

    // Three signed bytes and one of padding for each vertex.
    let quantised = [0, 0, 0, 0, 127, 0, 0, 0, 0, 128, 0, 0];
    let workspace = &mut Workspace::default();
    let packed =
        codec::encode_vertex_buffer(&quantised, 3, 4, Default::default(), workspace).unwrap();
    let mut file = GltfFile::arm();
    let extension = json!({ "buffer": 0, "byteOffset": file.buffer.len(), "byteLength": packed.len(), "count": 3, "byteStride": 4, "mode": "ATTRIBUTES" });
    file.view(&packed);
    let view = json!({ "buffer": 1, "byteLength": 12, "byteStride": 4, "extensions": { "EXT_meshopt_compression": extension } });
    let file = file
        .with("/bufferViews/0", view)
        .with("/accessors/0/componentType", 5120)
        .with("/accessors/0/normalized", true);
    assert_eq!(mesh(&file.bake(&[])).positions(), [[0.0; 3], [1.0, 0.0, 0.0], [0.0, -1.0, 0.0]]);
    file.with("/bufferViews/0/extensions/EXT_meshopt_compression/byteLength", 5)
        .bake(&[Code::MeshDropped]);
}
