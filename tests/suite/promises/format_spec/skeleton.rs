//! The skeleton and its skins.

use rigbake::OwnedRig;
use rigbake::glam::{Mat4, Quat, Vec4};
use xxhash_rust::xxh3::xxh3_64;

use super::bytes::*;
use crate::support::*;

/// A joint's translation, rotation, scale and shear.
pub(super) type Parts = [Vec4; 4];

/// Checks the skeleton, and returns each joint's rest parts.
pub(super) fn check_joints(rig: &OwnedRig) -> Vec<Parts> {
    let (facts, [text, names, parents, flags, local, world, rest, shears]) =
        section(rig.rig().as_bytes(), (1, 1), 16, [1, 24, 2, 1, 64, 64, 4, 16]).unwrap();
    let (skeleton, mut hashed, mut parts) = (rig.rig().skeleton(), Vec::new(), Vec::new());
    assert_eq!(parents.len(), skeleton.joint_count());
    for (at, joint) in skeleton.joints().enumerate() {
        let strings = [0, 8, 16].map(|field| string(names[at], field, &text));
        assert_eq!(strings, [joint.sid(), joint.id(), joint.name()].map(Option::unwrap_or_default));
        assert_eq!(
            u16_at(parents[at], 0),
            joint.parent().map_or(0xFFFF, |parent| parent.index().get())
        );
        assert_eq!(
            (flags[at] == [1], matrix(local[at]), matrix(world[at])),
            (joint.is_typed_joint(), joint.local_matrix(), joint.world_matrix())
        );
        hashed.extend(parents[at]);
        strings.iter().for_each(|s| {
            hashed.extend((s.len() as u32).to_le_bytes().into_iter().chain(s.bytes()))
        });

        let vector = |first: usize| {
            Vec4::from_array([0, 1, 2, 3].map(|i| {
                rest.get((first + i) * parents.len() + at).map_or(0.0, |n| floats::<1>(n, 0)[0])
            }))
        };
        let [xy, xz, yz] = shears
            .iter()
            .find(|shear| u32_at(shear, 0) == at)
            .map_or([0.0; 3], |shear| floats(shear, 4));
        parts.push([vector(0), vector(3), vector(7), Vec4::new(xy, xz, yz, 0.0)]);
        assert_near(compose(parts[at]), joint.local_matrix());
    }
    assert_eq!([number(facts, 0, 8), skeleton.fingerprint()], [xxh3_64(&hashed); 2]);
    assert_eq!(
        (floats(facts, 8), u32_at(facts, 12)),
        ([skeleton.meters_per_unit()], skeleton.up_axis() as usize)
    );
    parts
}

pub(super) fn compose([translation, rotation, scale, shear]: Parts) -> Mat4 {
    let shear = Mat4::from_cols(
        Vec4::X,
        Vec4::new(shear.x, 1.0, 0.0, 0.0),
        Vec4::new(shear.y, shear.z, 1.0, 0.0),
        Vec4::W,
    );
    Mat4::from_scale_rotation_translation(
        scale.truncate(),
        Quat::from_vec4(rotation.normalize()),
        translation.truncate(),
    ) * shear
}

pub(super) fn check_skins(rig: &OwnedRig) {
    let [text, skins, names, joints, inverse_binds, mesh_to_joints] =
        arrays(rig.as_bytes(), (2, 1), [1, 160, 8, 2, 64, 64]);
    assert_eq!(skins.len(), rig.rig().skins().len());
    for (record, skin) in skins.iter().zip(rig.rig().skins()) {
        assert_eq!([matrix(record), matrix(&record[64..])], [skin.bind_shape(), skin.node_world()]);
        let strings = [128, 136, 144].map(|field| string(record, field, &text));
        assert_eq!(
            strings,
            [skin.id(), skin.geometry_id(), skin.node_name()].map(Option::unwrap_or_default)
        );
        assert_eq!(span(record, 152, &joints).len(), skin.slot_count());
        for (at, slot) in (u32_at(record, 152)..).zip(skin.slots()) {
            let decoded =
                (string(names[at], 0, &text), u16_at(joints[at], 0), matrix(inverse_binds[at]));
            assert_eq!(decoded, (slot.name.into(), slot.joint.unwrap().get(), slot.inverse_bind));
            assert_near(matrix(mesh_to_joints[at]), slot.inverse_bind * skin.bind_shape());
        }
    }
}
