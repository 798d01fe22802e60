//! Weights, palettes and skinning on the CPU.

use rigbake::batch::{Code, Options};
use rigbake::glam::{DMat3, DMat4, Mat4, Quat, Vec3};
use rigbake::{Pose, PoseError, UpAxis, WorldPose};

use super::{SQUARE, VERTEX, geometry, source, with_meshes};
use crate::support::dae::{IDENTITY, body, controller, each, file, joint};
use crate::support::*;

/// A square on six joints, with these counts and pairs of slot and weight. Weight n is n − 1.
fn weighted(counts: &str, pairs: &str) -> String {
    let weights = format!(
        "{}<vertex_weights><input semantic='JOINT' offset='0'/><input semantic='WEIGHT' source='#w' offset='1'/>\
        <vcount>{counts}</vcount><v>{pairs}</v></vertex_weights></skin>",
        source("w", "-1 0 1 2 3 4 5 6")
    );
    let skin =
        controller("skin", "j0 j1 j2 j3 j4 j5", &IDENTITY.repeat(6)).replace("</skin>", &weights);
    let square = geometry(SQUARE, &format!("<trifans>{VERTEX}<p>0 1 2 3</p></trifans>"));
    file(&(skin + &square), &(each(6, |n| joint(&format!("j{n}"), "")) + &body("skin", &[])))
}

const PAIRS: &str = "0 2  1 3  2 4  3 5  4 6  5 7    1 2  2 2  1 3  3 0  4 1    -1 2  9 2";

#[test]
fn influences_are_merged_sorted_and_sum_to_the_full_weight() {
    let rig = with_meshes(weighted("6 5 2 0", PAIRS), &[Code::BadWeights]);
    let mesh = rig.mesh(0).unwrap();
    let [first, second] = mesh.influence_sets().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(
        (first.slots, second.slots[0]),
        (&[[5, 4, 3, 2], [1, 2, 0, 0], [6, 0, 0, 0], [6, 0, 0, 0]][..], [1, 0, 0, 0])
    );
    assert_eq!(first.weights[1], [49_152, 16_383, 0, 0]);
    for (a, b) in first.weights.iter().zip(second.weights) {
        assert_eq!(a.iter().chain(b).sum::<u16>(), u16::MAX);
    }

    let (limited, _) =
        bake_with(weighted("6 5 2 0", PAIRS), &Options::new().meshes(true).max_influences(4));
    let mesh = limited.mesh(0).unwrap();
    assert_eq!(
        (mesh.influence_sets().len(), mesh.influence_sets().next().unwrap().weights[0][3]),
        (1, u16::MAX / 6)
    );
    assert!((mesh.weight_lost() - 3.0 / 21.0).abs() < 1e-6);
}

#[test]
fn unweighted_vertices_follow_the_root_matrix_and_the_conversion() {
    let options = Options::new().meshes(true).source_unit(2.0).meters(true).up(UpAxis::Z);
    let (rig, _) = bake_with(weighted("1 0 0 0", "0 2"), &options);
    let (mesh, root) = (rig.mesh(0).unwrap(), Mat4::from_translation(Vec3::splat(10.0)));
    let (mut palette, mut positions) = ([Mat4::NAN; 7], [[0.0; 3]; 4]);
    let mut world = WorldPose::rest(rig.skeleton());
    world.update(rig.skeleton(), &Pose::rest(rig.skeleton()), root).unwrap();
    mesh.palette(root, world.matrices(), &mut palette).unwrap();
    mesh.skin_vertices(&palette, &mut positions, &mut [[0.0; 3]; 4]).unwrap();
    assert_near(Vec3::from(positions[0]), [10.0; 3]);
    assert_near(Vec3::from(positions[2]), [12.0, 10.0, 12.0]);
    assert_eq!(
        mesh.skin_vertices(&palette[..6], &mut positions, &mut []),
        Err(PoseError::BufferTooShort { needed: 7, actual: 6 })
    );
}

#[test]
fn both_kernels_skin_as_f64_does_under_mirrored_and_uneven_scale() {
    let many = {
        // Three copies of the square with other normals, so that the vector kernel meets two sets too.
        let normals = source("n", "0 0 1  0 1 1  1 2 3")
            + "<trifans><input semantic='NORMAL' source='#n' offset='1'/>";
        let fans = each(3, |n| format!("<p>0 {n} 1 {n} 2 {n} 3 {n}</p>"));
        weighted("6 5 2 0", PAIRS).replace("<trifans>", &normals).replace("<p>0 1 2 3</p>", &fans)
    };
    let rigs = [
        with_meshes(sample_text("characters/humanoid"), &[]),
        with_meshes(many, &[Code::BadWeights]),
    ];
    for (rig, kernel) in
        rigs.iter().flat_map(|rig| kernels().into_iter().map(move |kernel| (rig, kernel)))
    {
        for mesh in rig.rig().with_kernel(kernel).meshes() {
            let matrix = |slot| {
                Mat4::from_scale_rotation_translation(
                    Vec3::new(-2.0, 0.5, 1.0),
                    Quat::from_rotation_y(slot as f32 / 70.0),
                    Vec3::X * slot as f32 / 50.0,
                )
            };
            let palette: Vec<_> = (0..mesh.slot_count()).map(matrix).collect();
            let mut positions = vec![[0.0; 3]; mesh.vertex_count()];
            let mut normals = positions.clone();
            mesh.skin_vertices(&palette, &mut positions, &mut normals).unwrap();
            for vertex in 0..mesh.vertex_count() {
                let influences = mesh
                    .influence_sets()
                    .flat_map(|set| set.slots[vertex].into_iter().zip(set.weights[vertex]));
                let blended: DMat4 = influences
                    .map(|(slot, weight)| {
                        palette[usize::from(slot)].as_dmat4() * (f64::from(weight) / 65_535.0)
                    })
                    .sum();
                let [position, normal] = [mesh.positions(), mesh.normals()]
                    .map(|all| Vec3::from(all[vertex]).as_dvec3());
                assert_near(
                    (blended * position.extend(1.0)).truncate().as_vec3(),
                    positions[vertex],
                );
                assert_near(
                    (DMat3::from_mat4(blended).inverse().transpose() * normal)
                        .normalize()
                        .as_vec3(),
                    normals[vertex],
                );
            }
        }
    }
}

/// A cube around x = 0, whose armature moves to x = 2. The file has the armature's node at 2.
#[test]
fn a_skin_stays_on_an_armature_that_blender_animates() {
    let rig = with_meshes(case("reading/blender-armature-moves"), &[]);
    let mesh = rig.mesh(0).unwrap();
    let mut palette = vec![Mat4::NAN; mesh.slot_count()];
    for (time, x) in [(0.0, 0.0), (1.0, 2.0)] {
        mesh.palette(Mat4::IDENTITY, &play(&rig, 0, time), &mut palette).unwrap();
        assert_within(2e-3, origin(palette[0]), [x, 0.0, 1.0]);
    }
}

#[test]
fn a_joint_that_is_shrunk_to_hide_it_wrecks_nothing() {
    assert!(!bake(case("reading/shrunk-sibling")).rig().is_rest_pose_replaced());
}
