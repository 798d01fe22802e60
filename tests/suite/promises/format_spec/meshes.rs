//! Meshes and materials.

use rigbake::glam::{Mat3, Mat4, Vec3};
use rigbake::{Indices, JointIndex, Mesh, OwnedRig, Pose, Wrap};

use super::Seen;
use super::bytes::*;
use crate::support::*;

fn vectors<const N: usize>(elements: &[&[u8]]) -> Vec<[f32; N]> {
    elements.iter().map(|element| floats(element, 0)).collect()
}

fn fours(elements: &[&[u8]]) -> Vec<[u16; 4]> {
    elements.iter().map(|element| [0, 2, 4, 6].map(|at| u16_at(element, at) as u16)).collect()
}

/// What posing a mesh needs.
struct Skinning {
    slot_joints: Vec<Option<usize>>,
    mesh_to_joint: Vec<Mat4>,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    slots: Vec<[u16; 4]>,
    weights: Vec<[u16; 4]>,
}

impl Skinning {
    fn compare_arrays(&self, mesh: Mesh<'_>) {
        let joints: Vec<_> = mesh.slot_joints().map(|joint| joint.map(JointIndex::get)).collect();
        assert_eq!(self.slot_joints, joints);
        assert_eq!(self.mesh_to_joint, mesh.mesh_to_joint_matrices());
        assert_eq!(self.positions, mesh.positions());
        assert_eq!(self.normals, mesh.normals());
        assert!(self.slots.iter().eq(mesh.influence_sets().flat_map(|set| set.slots)));
        assert!(self.weights.iter().eq(mesh.influence_sets().flat_map(|set| set.weights)));
    }

    fn compare_posed(&self, mesh: Mesh<'_>, root: Mat4, world: &[Mat4]) {
        let mut palette = vec![Mat4::NAN; mesh.slot_count()];
        let mut positions = vec![[f32::NAN; 3]; mesh.vertex_count()];
        let mut normals = positions.clone();
        mesh.palette(root, world, &mut palette).unwrap();
        mesh.skin_vertices(&palette, &mut positions, &mut normals).unwrap();

        for vertex in 0..self.positions.len() {
            let mut sum = Mat4::ZERO;
            let mut total_weight = 0;
            for at in (vertex..self.slots.len()).step_by(self.positions.len()) {
                for (slot, weight) in
                    self.slots[at].map(usize::from).into_iter().zip(self.weights[at])
                {
                    let carrier = self.slot_joints[slot].map_or(root, |joint| world[joint]);
                    sum += carrier * self.mesh_to_joint[slot] * (f32::from(weight) / 65_535.0);
                    total_weight += weight;
                }
            }
            assert_eq!(total_weight, 65_535);
            let position = sum * Vec3::from(self.positions[vertex]).extend(1.0);
            let normal =
                Mat3::from_mat4(sum).inverse().transpose() * Vec3::from(self.normals[vertex]);
            assert_near(position.truncate(), positions[vertex]);
            assert_near(normal.normalize(), normals[vertex]);
        }
    }
}

/// The world matrices halfway through the first clip, or at rest.
fn posed_under(root: Mat4, rig: &OwnedRig) -> Vec<Mat4> {
    let at_origin = match rig.clip(0) {
        Some(clip) => play(rig, 0, clip.duration() / 2.0),
        None => world(rig.skeleton(), &Pose::rest(rig.skeleton())),
    };
    at_origin.into_iter().map(|matrix| root * matrix).collect()
}

pub(super) fn check_meshes(rig: &OwnedRig, seen: &mut Seen) {
    let [
        text,
        meshes,
        parts,
        slot_joints,
        mesh_to_joint,
        positions,
        normals,
        uvs,
        colors,
        influence_slots,
        influence_weights,
        short_indices,
        long_indices,
    ] = arrays(rig.as_bytes(), (4, 1), [1, 112, 12, 2, 64, 12, 12, 8, 16, 8, 8, 2, 4]);
    let root = Mat4::from_translation(Vec3::new(1.0, 2.0, 3.0));
    let world = posed_under(root, rig);
    assert_eq!(meshes.len(), rig.meshes().len());
    for (record, mesh) in meshes.iter().zip(rig.meshes()) {
        assert_eq!(string(record, 0, &text), mesh.geometry_id().unwrap());
        assert_eq!(string(record, 8, &text), mesh.name());
        assert_eq!(position(record, 16), mesh.skin());
        assert_eq!(float(record, 20), mesh.weight_lost());
        assert_eq!([24, 36].map(|at| Vec3::from(floats(record, at))), mesh.bounds());

        let joints = span(record, 48, &slot_joints).iter().map(|joint| u16_at(joint, 0));
        let skinning = Skinning {
            slot_joints: joints.map(|joint| (joint != 0xFFFF).then_some(joint)).collect(),
            mesh_to_joint: span(record, 48, &mesh_to_joint).iter().copied().map(matrix).collect(),
            positions: vectors(span(record, 56, &positions)),
            normals: vectors(span(record, 56, &normals)),
            slots: fours(span(record, 80, &influence_slots)),
            weights: fours(span(record, 80, &influence_weights)),
        };
        skinning.compare_arrays(mesh);
        skinning.compare_posed(mesh, root, &world);
        assert!(
            vectors(span(record, 64, &uvs)).chunks(skinning.positions.len()).eq(mesh.uv_sets())
        );
        assert_eq!(vectors(span(record, 72, &colors)), mesh.colors().unwrap_or_default());

        let short = span(record, 88, &short_indices).iter().map(|index| u16_at(index, 0));
        let long = span(record, 96, &long_indices).iter().map(|index| u32_at(index, 0));
        assert_eq!(long.len() > 0, skinning.positions.len() > 65_535);
        assert!(short.chain(long).eq(mesh.indices().iter().map(|index| index as usize)));
        let decoded = span(record, 104, &parts)
            .iter()
            .map(|part| (position(part, 0), u32_at(part, 4)..u32_at(part, 8)));
        assert!(decoded.eq(mesh.parts().map(|part| (part.material, part.indices))));

        seen.note("skinned mesh", mesh.skin().is_some());
        seen.note("rigid mesh", mesh.skin().is_none());
        seen.note("slot without a joint", skinning.slot_joints.contains(&None));
        seen.note("second set of influences", mesh.influence_sets().len() > 1);
        seen.note("second set of uvs", mesh.uv_sets().len() > 1);
        seen.note("vertex colours", mesh.colors().is_some());
        seen.note("lost weight", mesh.weight_lost() > 0.0);
        seen.note("long indices", matches!(mesh.indices(), Indices::U32(_)));
    }
}

pub(super) fn check_materials(rig: &OwnedRig, seen: &mut Seen) {
    const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];

    let [text, materials] = arrays(rig.as_bytes(), (5, 1), [1, 88]);
    assert_eq!(materials.len(), rig.materials().len());
    for (record, material) in materials.iter().zip(rig.materials()) {
        assert_eq!(string(record, 0, &text), material.id().unwrap());
        assert_eq!(string(record, 8, &text), material.name());
        assert_eq!(floats(record, 16), material.color());
        assert_eq!(float(record, 32), material.opacity());
        assert_eq!(u32_at(record, 36), usize::from(material.is_double_sided()));
        seen.note("double-sided material", material.is_double_sided());
        let textures = [
            (40, "colour texture", material.color_texture()),
            (52, "normal texture", material.normal_texture()),
            (64, "specular texture", material.specular_texture()),
            (76, "emissive texture", material.emissive_texture()),
        ];
        for (at, role, texture) in textures {
            let path = string(record, at, &text);
            let wrap = [10, 11].map(|axis| WRAPS[usize::from(record[at + axis])]);
            let decoded = (!path.is_empty()).then_some((&*path, u16_at(record, at + 8), wrap));
            assert_eq!(
                decoded,
                texture.map(|texture| (texture.path, texture.uv_set, texture.wrap))
            );
            seen.note(role, texture.is_some());
        }
    }
}
