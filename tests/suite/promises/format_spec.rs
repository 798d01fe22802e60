//! A second reader, written from `format-spec.md` with no rkyv.

use rigbake::OwnedRig;
use rigbake::batch::Options;
use rigbake::glam::{Mat4, Quat, Vec4};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::dae::{animated, arm, keys};
use crate::support::*;

/// The bytes of each element.
type Array<'b> = Vec<&'b [u8]>;
/// A time and a value.
type Key = (f32, Vec4);

fn number(bytes: &[u8], at: usize, size: usize) -> u64 {
    bytes[at..at + size].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn u16_at(bytes: &[u8], at: usize) -> usize {
    number(bytes, at, 2) as usize
}

fn u32_at(bytes: &[u8], at: usize) -> usize {
    number(bytes, at, 4) as usize
}

fn floats<const N: usize>(bytes: &[u8], at: usize) -> [f32; N] {
    std::array::from_fn(|index| f32::from_bits(number(bytes, at + 4 * index, 4) as u32))
}

fn matrix(bytes: &[u8]) -> Mat4 {
    Mat4::from_cols_array(&floats(bytes, 0))
}

fn span<'t, T>(record: &[u8], at: usize, items: &'t [T]) -> &'t [T] {
    &items[u32_at(record, at)..u32_at(record, at + 4)]
}

fn string(record: &[u8], at: usize, text: &[&[u8]]) -> String {
    String::from_utf8(span(record, at, text).concat()).unwrap()
}

/// A section's leading facts, and its arrays given the size of each one's elements.
fn section<const N: usize>(
    blob: &[u8],
    kind: usize,
    facts: usize,
    sizes: [usize; N],
) -> Option<(&[u8], [Array<'_>; N])> {
    let entry =
        blob[32..].chunks(16).take(u32_at(blob, 20)).find(|entry| u32_at(entry, 0) == kind)?;
    assert_eq!((u16_at(entry, 4), u16_at(entry, 6), u32_at(entry, 8) % 16), (1, 1, 0));
    let root = u32_at(entry, 8) + u32_at(entry, 12) - facts - 8 * N;
    let array = |index: usize| {
        let at = root + facts + 8 * index;
        let start = at.wrapping_add_signed(u32_at(blob, at) as i32 as isize);
        blob[start..].chunks(sizes[index]).take(u32_at(blob, at + 4)).collect()
    };
    Some((&blob[root..], std::array::from_fn(array)))
}

/// Checks the skeleton, and returns each joint's rest translation, rotation, scale and shear.
fn skeleton(rig: &OwnedRig) -> Vec<[Vec4; 4]> {
    let (facts, [text, names, parents, flags, local, world, rest, shears]) =
        section(rig.rig().as_bytes(), 1, 16, [1, 24, 2, 1, 64, 64, 4, 16]).unwrap();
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

fn compose([translation, rotation, scale, shear]: [Vec4; 4]) -> Mat4 {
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

fn skins(rig: &OwnedRig) {
    let found = section(rig.rig().as_bytes(), 2, 0, [1, 160, 8, 2, 64, 64]);
    let [text, skins, names, joints, inverse_binds, mesh_to_joints] =
        found.map(|found| found.1).unwrap_or_default();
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

fn value_at(time: f32, keys: &[Key]) -> Vec4 {
    let first = keys[..keys.len() - 1].iter().rposition(|key| key.0 <= time).unwrap_or(0);
    let ((from_time, from), (to_time, to)) = (keys[first], keys[first + 1]);
    from.lerp(to, if time < to_time { (time - from_time) / (to_time - from_time) } else { 1.0 })
}

/// Checks the clips, and returns how many constants, rotation, vector and exact tracks it played.
fn clips(rig: &OwnedRig, rest: &[[Vec4; 4]]) -> [usize; 4] {
    let found = section(rig.rig().as_bytes(), 3, 0, [1, 72, 4, 20, 16, 2, 8, 36, 8, 12, 20]);
    let [
        text,
        clips,
        times,
        constants,
        rotations,
        frames,
        rotation_keys,
        vectors,
        vector_keys,
        exacts,
        exact_keys,
    ] = found.map(|found| found.1).unwrap_or_default();
    assert_eq!(clips.len(), rig.rig().clips().len());
    for (record, clip) in clips.iter().zip(rig.rig().clips()) {
        assert_eq!(string(record, 0, &text), clip.name());
        assert_eq!(
            floats(record, 8),
            [clip.start(), clip.duration(), clip.position_error(), clip.angle_error_degrees()]
        );
        let time_of = |frame: &[u8]| floats::<1>(span(record, 24, &times)[u16_at(frame, 0)], 0)[0];
        let mut tracks: Vec<(&[u8], Vec<Key>)> = Vec::new();
        for track in span(record, 40, &constants) {
            tracks.push((track, vec![(0.0, floats(track, 4).into()); 2]));
        }
        for track in span(record, 48, &rotations) {
            let value =
                |key| Vec4::from_array([0, 2, 4, 6].map(|at| f32::from(u16_at(key, at) as i16)));
            let keys = frames[u32_at(track, 12)..].iter().zip(span(track, 4, &rotation_keys));
            tracks.push((track, keys.map(|(frame, key)| (time_of(frame), value(key))).collect()));
        }
        for track in span(record, 56, &vectors) {
            let [min @ .., _, _, _] = floats::<6>(track, 12);
            let axis = |key, axis: usize| {
                min[axis] + floats::<3>(track, 24)[axis] * u16_at(key, 2 + 2 * axis) as f32
            };
            let keys = span(track, 4, &vector_keys).iter();
            tracks.push((
                track,
                keys.map(|key| {
                    (time_of(key), Vec4::new(axis(key, 0), axis(key, 1), axis(key, 2), 0.0))
                })
                .collect(),
            ));
        }
        for track in span(record, 64, &exacts) {
            let keys = span(track, 4, &exact_keys).iter();
            tracks.push((
                track,
                keys.map(|key| (floats::<1>(key, 0)[0], floats(key, 4).into())).collect(),
            ));
        }
        for time in [0.0, 0.13, 0.5, 0.77, 1.0].map(|share| share * clip.duration()) {
            let (mut parts, mut pose) = (rest.to_vec(), rigbake::Pose::rest(clip.skeleton()));
            tracks.iter().for_each(|(track, keys)| {
                parts[u16_at(track, 0)][u16_at(track, 2)] = value_at(time, keys)
            });
            clip.sample(time, rigbake::Playback::Clamp, &mut pose).unwrap();
            for (joint, parts) in clip.skeleton().joints().zip(parts) {
                assert_near(compose(parts), pose.local_matrix(joint.index()).unwrap());
            }
        }
    }
    [constants, rotations, vectors, exacts].map(|tracks| tracks.len())
}

#[test]
fn the_page_alone_is_enough_to_read_a_blob() {
    let sheared = arm().replace(
        "<translate>1",
        "<skew>20 0 1 0 1 0 0</skew><skew>10 0 0 1 1 2 0</skew><translate>1",
    );
    let odd =
        animated(&(keys("arm/s.Y", "0", "2") + &keys("arm/r.ANGLE", "0 1", "0 90")), &sheared);
    let frozen = ["humanoid", "crane", "duel"].map(super::frozen::frozen);
    let mut played = Vec::new();
    for rig in frozen.into_iter().chain([bake_with(odd, &Options::new().lossless(true)).0]) {
        let blob = rig.rig().as_bytes();
        assert_eq!((&blob[..8], number(blob, 8, 8)), (&b"RIGBAKE\0"[..], xxh3_64(&blob[16..])));
        assert_eq!(
            (u16_at(blob, 16), u16_at(blob, 18), number(blob, 24, 8)),
            (1, 0, blob.len() as u64)
        );
        skins(&rig);
        played.push(clips(&rig, &skeleton(&rig)));
    }
    assert!((0..4).all(|kind| played.iter().any(|counts| counts[kind] > 0)), "{played:?}");
}
