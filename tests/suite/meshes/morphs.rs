//! Reading morph targets, and the shapes that they give.

use rigbake::batch::{Code, Options};
use rigbake::glam::{Mat4, Vec3};
use rigbake::{OwnedRig, Playback, PoseError, convert};

use super::with_meshes;
use crate::support::*;

fn face() -> String {
    read("tests/frozen/v3/face.dae")
}

/// The first mesh's positions and normals at rest, with these weights.
fn shaped(rig: &OwnedRig, weights: &[f32]) -> [Vec<[f32; 3]>; 2] {
    let mesh = rig.mesh(0).unwrap();
    let mut palette = vec![Mat4::NAN; mesh.slot_count()];
    mesh.palette(Mat4::IDENTITY, rig.skeleton().world_matrices(), &mut palette).unwrap();
    let [mut positions, mut normals] = [(); 2].map(|()| vec![[f32::NAN; 3]; mesh.vertex_count()]);
    mesh.morph_and_skin_vertices(weights, &palette, &mut positions, &mut normals).unwrap();
    [positions, normals]
}

fn highest(rig: &OwnedRig, weights: &[f32], axis: usize) -> f32 {
    shaped(rig, weights)[0].iter().map(|position| position[axis]).fold(f32::MIN, f32::max)
}

fn weights_at(rig: &OwnedRig, time: f32) -> Vec<f32> {
    let mut weights = vec![f32::NAN; rig.morphs().count()];
    rig.morphs().sample(rig.clip(0).unwrap(), time, Playback::Clamp, &mut weights).unwrap();
    weights
}

#[test]
fn a_mesh_at_rest_has_its_default_weights_even_for_a_program_without_morphs() {
    for (name, label) in [("morph-weight", "h"), ("blender-shape-key", "Wide")] {
        let rig = with_meshes(case(&format!("reading/{name}")), &[]);
        assert!(rig.morphs().names().eq([label]));
        assert_eq!(rig.morphs().default_weights(), [1.0]);
        assert_eq!(rig.mesh(0).unwrap().bounds()[1].x, 2.0);
        assert_eq!([1.0, 0.0, 0.5].map(|weight| highest(&rig, &[weight], 0)), [2.0, 1.0, 1.5]);
    }
}

#[test]
fn a_clip_may_move_nothing_but_weights() {
    let rig = with_meshes(case("reading/morph-anim"), &[]);
    assert_eq!((rig.clips().len(), rig.clip(0).unwrap().duration()), (1, 1.0));
    let widths = [0.0, 0.5, 1.0].map(|time| highest(&rig, &weights_at(&rig, time), 0));
    assert_eq!(widths, [1.0, 1.5, 2.0]);
    assert_eq!(play(&rig, 0, 0.5), rig.skeleton().world_matrices());

    let without = bake(case("reading/morph-anim"));
    assert_eq!((without.clips().len(), without.morphs().count()), (0, 0));
}

#[test]
fn a_target_lists_only_what_it_changes_and_its_normals_follow_the_surface() {
    let rig = with_meshes(face(), &[]);
    let targets: Vec<_> = rig.mesh(0).unwrap().morph_targets().collect();
    let facts = targets.iter().map(|it| (it.name, it.weight, it.default_weight, it.vertices.len()));
    assert!(facts.eq([("Blink", 0, 0.0, 1), ("Smile", 1, 0.25, 4)]));
    assert_eq!(
        (targets[0].positions, targets[0].normals),
        (&[[0.0, -0.5, 0.0]][..], &[[0.0; 3]][..])
    );

    let [positions, normals] = shaped(&rig, &[0.0, 1.0]);
    let tip = positions.iter().position(|&position| position == [4.0, 2.0, 1.0]).unwrap();
    assert_near(Vec3::from(normals[tip]), Vec3::new(-1.0, 0.0, 1.0).normalize());
}

#[test]
fn relative_targets_hold_offsets() {
    let rig = with_meshes(face().replace("<morph ", "<morph method='RELATIVE' "), &[]);
    assert_eq!(highest(&rig, &[1.0, 0.0], 0), 8.0);
}

#[test]
fn a_channel_names_a_weight_in_any_exporters_way() {
    let with_array_id = face().replace("<float_array>0 0.25", "<float_array id='array'>0 0.25");
    for target in
        ["weights(0)", "array(0)", "weights(Blink)", "weights(blink)", "shapes/weights(0)"]
    {
        let rig = with_meshes(with_array_id.replace("weights(0)", target), &[]);
        assert_eq!(weights_at(&rig, 0.25), [0.5, 0.25], "{target}");
    }
    let whole = face().replace("weights(0)", "weights").replace("0 1 0.5<", "0 1  1 0  1 1<");
    assert_eq!(weights_at(&with_meshes(whole, &[]), 0.125), [0.25, 0.75]);
    with_meshes(face().replace("weights(0)", "weights(2)"), &[Code::BrokenChannel]);
}

#[test]
fn a_broken_target_costs_only_itself() {
    let faults = [("0 0.5 0 ", ""), ("0 0.5 0 ", "0 nan 0 "), ("id=\"blink\"", "id=\"other\"")];
    for (sound, broken) in faults {
        let rig = with_meshes(face().replacen(sound, broken, 1), &[Code::BadMorph]);
        assert!(rig.mesh(0).unwrap().morph_targets().map(|it| it.name).eq(["Smile"]));
        assert_eq!(highest(&rig, &[0.0, 1.0], 2), 1.0);
    }
    let rig = with_meshes(face().replace(">0 0.25<", ">0<"), &[Code::BadMorph]);
    assert_eq!((rig.meshes().len(), rig.morphs().count()), (1, 0));
}

#[test]
fn a_file_with_morphs_and_no_joint_gives_a_blob_with_meshes() {
    let source = face().replace(" type=\"JOINT\"", "");
    assert!(convert(source.as_bytes(), "face.dae", &Options::new()).unwrap().blob.is_none());
    let rig = with_meshes(source, &[]);
    assert_eq!((labels(&rig), weights_at(&rig, 1.0)), (vec!["Head"], vec![0.5, 0.25]));
}

#[test]
fn morphs_apply_before_the_skin_to_every_batch_and_set_of_influences() {
    // The whole humanoid is its own relative target, so a weight of 1 doubles it.
    let source = sample_text("characters/humanoid");
    let id = with_meshes(&source, &[]).mesh(0).unwrap().geometry_id().unwrap().to_owned();
    let morph = format!(
        "<controller id='m'><morph source='#{id}' method='RELATIVE'>\
         <source id='t'><IDREF_array>{id}</IDREF_array></source>\
         <source id='w'><float_array>0</float_array></source><targets>\
         <input semantic='MORPH_TARGET' source='#t'/><input semantic='MORPH_WEIGHT' source='#w'/>\
         </targets></morph></controller></library_controllers>"
    );
    for kernel in kernels() {
        let rig =
            with_meshes(source.replace("</library_controllers>", &morph), &[]).with_kernel(kernel);
        let mesh = rig.mesh(0).unwrap();
        let mut palette = vec![Mat4::NAN; mesh.slot_count()];
        mesh.palette(Mat4::IDENTITY, &play(&rig, 0, 0.3), &mut palette).unwrap();
        let doubled: Vec<_> =
            palette.iter().map(|it| *it * Mat4::from_scale(Vec3::splat(2.0))).collect();
        let [mut morphed, mut expected, mut normals] = [(); 3].map(|()| mesh.positions().to_vec());
        mesh.morph_and_skin_vertices(&[1.0], &palette, &mut morphed, &mut normals).unwrap();
        mesh.skin_vertices(&doubled, &mut expected, &mut normals).unwrap();
        for (morphed, expected) in morphed.into_iter().zip(expected) {
            assert_near(Vec3::from(morphed), expected);
        }
    }
}

#[test]
fn too_few_weights_and_odd_ones_are_refused() {
    let rig = with_meshes(face(), &[]);
    let morph = |weights: &[f32]| {
        rig.mesh(0).unwrap().morph_vertices(weights, &mut [[0.0; 3]; 10], &mut [[0.0; 3]; 10])
    };
    assert_eq!(morph(&[0.0]), Err(PoseError::BufferTooShort { needed: 2, actual: 1 }));
    assert_eq!(morph(&[0.0, f32::NAN]), Err(PoseError::InvalidValue));
}

#[test]
fn keys_that_blender_has_applied_are_not_applied_twice() {
    let plain = face().replace("<library_geometries>", "<asset><contributor><authoring_tool>Blender 4.5.0</authoring_tool></contributor></asset><library_geometries>");
    let applied = plain.replacen("4 0 0  4 1 0", "4 0 0.25  4 1 0.25", 1);
    for source in [plain, applied] {
        let rig = with_meshes(source, &[]);
        let heights =
            [[0.0, 0.25], [1.0, 0.0], [0.0, 1.0]].map(|weights| highest(&rig, &weights, 2));
        assert_eq!(heights, [0.25, 0.0, 1.0]);
    }
}

#[test]
fn a_face_that_is_the_only_joint_leaves_room_for_a_body() {
    let points: String = (0..104).map(|point| format!("{} {} 0 ", point / 2, point % 2)).collect();
    let corners: String = (0..104).map(|point| format!("{point} ")).collect();
    let body = super::geometry(
        &points,
        &format!("<tristrips>{}<p>{corners}</p></tristrips>", super::VERTEX),
    );
    let source = face()
        .replace(" type=\"JOINT\"", "")
        .replace("<library_controllers>", &format!("{body}<library_controllers>"))
        .replace(
            "</visual_scene>",
            "<node id='Body'><instance_geometry url='#mesh'/></node></visual_scene>",
        );
    assert!(with_meshes(source, &[]).meshes().map(|mesh| mesh.name()).eq(["Head", "Body"]));
}
