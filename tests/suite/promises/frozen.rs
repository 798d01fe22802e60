//! Blobs that a release wrote. They are never baked again: a later version adds a folder.

use rigbake::glam::{Mat4, Quat};
use rigbake::{LoadError, OwnedRig, Pose};

use crate::support::*;

pub(super) fn frozen(name: &str) -> OwnedRig {
    OwnedRig::open(repository(&format!("tests/frozen/v1/{name}.rig"))).unwrap()
}

#[test]
fn version_1_opens_poses_and_plays() {
    super::blender::assert_as_in_blender(
        &frozen("humanoid"),
        "tests/frozen/v1/humanoid.json",
        0.05,
        0.1,
    );

    let crane = frozen("crane");
    let tip = |clip, time| origin(play(&crane, clip, time)[index(&crane, "tip_R").get()]);
    assert_within(0.08, tip(0, 0.5), [-13.0, 130.0, -155.263]);
    assert_within(0.08, tip(1, 1.0), [99.654, 222.782, -13.0]);

    let duel = frozen("duel");
    let (mut pose, mut palette) = (Pose::rest(duel.rig().skeleton()), [Mat4::NAN; 3]);
    pose.rotate(index(&duel, "knight-chest"), Quat::from_rotation_z(90_f32.to_radians())).unwrap();
    duel.rig()
        .find_skin("knight-skin")
        .unwrap()
        .palette(&world(duel.rig().skeleton(), &pose), &mut palette)
        .unwrap();
    assert_near(palette[2].transform_point3([0.5, 1.5, 0.0].into()), [-1.0, 2.0, 0.0]);

    let (wave, fresh) = (frozen("wave"), bake(sample_text("clips/wave")));
    play(&wave, 0, 0.3)
        .into_iter()
        .zip(play(&fresh, 0, 0.3))
        .for_each(|(a, b)| assert_within(4e-3, a, b));
}

/// What the samples lack: a mirrored and sheared joint, a constant, and keys of 32 bits. Its root
/// is scaled by 2 along Y, and rises by 4 along Z in a second.
#[test]
fn version_1_keeps_shear_constants_and_exact_keys() {
    let rows =
        [[-1.0, 0.5, 0.25, 1.0], [0.0, 2.0, 1.5, 2.0], [0.0, 0.0, 1.0, 1.0], [0.0, 0.0, 0.0, 1.0]];
    assert_near(play(&frozen("sheared"), 0, 0.25)[1], Mat4::from_cols_array_2d(&rows).transpose());
}

/// The blob with one more section, of kind 99, as a later release might write it.
fn extended(blob: &[u8], flags: u16) -> Vec<u8> {
    let word = |at: usize| u32::from_le_bytes(*blob[at..].first_chunk().unwrap());
    let (count, table_end) = (word(20), 32 + 16 * word(20) as usize);
    let mut out = [&blob[..table_end], &[0; 16], &blob[table_end..]].concat();
    out.resize(out.len().next_multiple_of(16) + 16, 7);
    let length = out.len() as u32;
    let mut set = |at: usize, value: u32| out[at..at + 4].copy_from_slice(&value.to_le_bytes());
    (32..table_end).step_by(16).for_each(|entry| set(entry + 8, word(entry + 8) + 16));
    let entry = [99, 1 | u32::from(flags) << 16, length - 16, 16];
    (table_end..).step_by(4).zip(entry).for_each(|(at, value)| set(at, value));
    set(20, count + 1);
    set(24, length);
    let checksum = xxhash_rust::xxh3::xxh3_64(&out[16..]);
    out[8..16].copy_from_slice(&checksum.to_le_bytes());
    out
}

#[test]
fn an_unknown_section_is_skipped_unless_it_is_required() {
    let humanoid = frozen("humanoid");
    let later = OwnedRig::from_bytes(extended(humanoid.rig().as_bytes(), 0)).unwrap();
    assert_eq!((play(&later, 0, 0.3), later.rig().skins().len()), (play(&humanoid, 0, 0.3), 1));
    let refused = OwnedRig::from_bytes(extended(humanoid.rig().as_bytes(), 1));
    assert_eq!(refused.err(), Some(LoadError::UnknownSection { kind: 99, version: 1 }));
}
