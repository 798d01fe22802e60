//! FBX: meshes, skins, blend shapes, materials and images.

use rigbake::batch::{Code, Options};
use rigbake::glam::{Vec2, Vec3};
use rigbake::{AlphaMode, OpacityChannel, Wrap};

use super::fbx_files::*;
use crate::support::project::Project;
use crate::support::*;

/// A layer element with one value for each point.
fn per_point(kind: &str, set: u32, name: &str, values: String) -> String {
    let mapping = "MappingInformationType: \"ByVertice\"\nReferenceInformationType: \"Direct\"";
    format!("LayerElement{kind}: {set} {{\nName: \"{name}\"\n{mapping}\n{values}}}\n")
}

/// The file, and the material of the square on its bone.
fn painted(own: &[(&str, &str)]) -> (FbxFile, u32) {
    let mut file = FbxFile::default();
    let hips = file.bone("hips", 0, &[]);
    let uvs = |set, name| per_point("UV", set, name, array("UV", "0,0.25,1,0,1,1,0,1"));
    let normals = per_point("Normal", 0, "", array("Normals", &["0,3,4"; 4].join(",")));
    file.square(hips, &[normals, uvs(0, "first"), uvs(1, "second")].concat());
    let body = format!("ShadingModel: \"phong\"\n{}", properties(own));
    let material = file.add("Material", "paint", "", &body, hips);
    (file, material)
}

#[test]
fn a_polygon_keeps_its_normals_and_coordinates() {
    let rig = painted(&[]).0.bake(&[]);
    let mesh = rig.mesh(0).unwrap();
    assert_eq!((mesh.name(), mesh.triangle_count(), mesh.uv_sets().len()), ("hips", 2, 2));
    assert_near(Vec3::from(mesh.normals()[0]), [0.0, 0.6, 0.8]);
    assert_eq!(mesh.uv_sets().next().unwrap()[0], [0.0, 0.75]);
}

#[test]
fn colours_become_linear_and_transparency_opacity() {
    let (file, _) = painted(&[
        ("DiffuseColor", "0.5,1,0"),
        ("EmissiveColor", "1,0,0"),
        ("EmissiveFactor", "2"),
        ("TransparentColor", "1,1,1"),
        ("TransparencyFactor", "0.25"),
    ]);
    let rig = file.bake(&[]);
    let material = rig.material(0).unwrap();
    assert_near(rigbake::glam::Vec4::from(material.base_color()), [0.21404, 1.0, 0.0, 0.75]);
    assert_eq!((material.emissive(), material.alpha_mode()), ([2.0, 0.0, 0.0], AlphaMode::Blend));
    let rig = painted(&[("Opacity", "0")]).0.bake(&[Code::InvisibleMaterial]);
    assert_eq!(rig.material(0).unwrap().opacity(), 1.0);
}

#[test]
fn a_texture_has_its_path_wrap_set_and_transform() {
    let (mut file, material) = painted(&[]);
    let own = [
        ("UVSet", "\"second\""),
        ("WrapModeV", "1"),
        ("Scaling", "2,3,1"),
        ("Translation", "0.5,0,0"),
    ];
    file.texture(material, "DiffuseColor", "maps\\skin.png", &properties(&own));
    file.texture(material, "TransparentColor", "mask.png", "");
    file.texture(material, "ReflectionColor", "sky.png", "");
    file.texture(material, "NormalMap", "", "");
    let rig = file.bake(&[Code::BadMaterial, Code::SimplifiedMaterial]);
    let material = rig.material(0).unwrap();
    let texture = material.color_texture().unwrap();
    assert_eq!(
        (texture.path, texture.uv_set, texture.wrap),
        ("maps/skin.png", 1, [Wrap::Repeat, Wrap::Clamp])
    );
    // In the file's terms, (1, 0.25) goes to (2.5, 0.75).
    assert_near(texture.transform().transform_point2(Vec2::new(1.0, 0.75)), [2.5, 0.25]);
    assert_eq!(material.opacity_texture().unwrap().path, "mask.png");
    assert_eq!(material.opacity_channel(), OpacityChannel::Luminance);
}

#[test]
fn an_embedded_image_is_written_out() {
    let project = Project::with(&[]);
    project
        .write("hero.fbx", std::fs::read(repository("tests/cases/formats/humanoid.fbx")).unwrap());
    project.ok("bake hero.fbx -o out/hero.rig --meshes --copy-images");
    let rig = rigbake::OwnedRig::from_bytes(project.read("out/hero.rig")).unwrap();
    let path = rig.find_material("Clothes").unwrap().color_texture().unwrap().path;
    assert!(project.read(&format!("out/{path}")).starts_with(b"\x89PNG"), "{path}");
}

#[test]
fn a_vertex_keeps_more_than_four_influences() {
    let mut file = FbxFile::default();
    let clusters: Vec<_> =
        (0..6).map(|it| (file.bone(&format!("b{it}"), 0, &[]), "0,1,2,3", "2,2,2,2")).collect();
    let body = file.node("body", 0, &[]);
    let square = file.square(body, "");
    file.skin(square, &clusters);
    let rig = file.bake(&[]);
    let mesh = rig.mesh(0).unwrap();
    assert_eq!((mesh.slot_count(), mesh.influence_sets().len(), mesh.weight_lost()), (6, 2, 0.0));
    file.skin(square, &clusters[..1]);
    assert_eq!(file.bake(&[Code::SkinDropped]).skins().len(), 1);
    let rig =
        bake_fbx(file.text(), &Options::new().root("b0"), &[Code::UnboundSlot, Code::SkinDropped]);
    assert_eq!(labels(&rig), ["b0"]);
}

#[test]
fn a_vertex_without_weights_follows_the_joint_above_its_node() {
    let mut file = FbxFile::default();
    let hips = file.bone("hips", 0, &[("Lcl Translation", "1,0,0")]);
    let arm = file.bone("arm", hips, &[]);
    let body = file.node("body", hips, &[]);
    let square = file.square(body, "");
    file.skin(square, &[(arm, "0,1", "1,1")]);
    let rig = file.bake(&[Code::BadWeights]);
    let mesh = rig.mesh(0).unwrap();
    assert_eq!(mesh.slot_joints().last(), Some(Some(index(&rig, "body"))));
    assert_near(mesh.mesh_to_joint_matrices()[1], rigbake::glam::Mat4::IDENTITY);
}

#[test]
fn meshes_that_are_hidden_outside_or_broken() {
    let mut file = FbxFile::default();
    let hips = file.bone("hips", 0, &[("Visibility", "0")]);
    let sword = file.node("sword", hips, &[]);
    let square = file.square(sword, "");
    assert!(file.bake(&[]).mesh(0).unwrap().is_hidden());
    let options = Options::new().meshes(true);
    let rig = bake_fbx(file.text().replace("0,1,2,-4", "0,1,9,-4"), &options, &[Code::MeshDropped]);
    assert_eq!(rig.meshes().len(), 0);
    let floor = file.node("floor", 0, &[]);
    file.link(square, floor);
    assert_eq!(file.bake(&[Code::MeshOutsideSkeleton]).meshes().len(), 1);
}

#[test]
fn a_face_alone_gives_a_blob_whose_clip_passes_through_its_in_between_shape() {
    let mut file = FbxFile::default();
    let face = file.node("face", 0, &[]);
    let square = file.square(face, "");
    let channel = file.channel(square, "50,100", &["0,0,1", "0,1,0"]);
    let layer = file.take("grin", 0.0, 1.0);
    file.animate(layer, (channel, "DeformPercent"), &[(0.0, 0.0), (1.0, 100.0)], "");
    let rig = file.bake(&[Code::BadMorph]);
    assert!(rig.morphs().names().eq(["smile.1", "smile"]));
    for (time, expected) in [(0.25, [0.5, 0.0]), (0.5, [1.0, 0.0]), (0.9, [0.2, 0.8])] {
        let mut weights = [0.0; 2];
        rig.rig()
            .morphs()
            .sample(rig.clip(0).unwrap(), time, rigbake::Playback::Clamp, &mut weights)
            .unwrap();
        assert_within(2e-3, Vec2::from(weights), expected);
    }
}
