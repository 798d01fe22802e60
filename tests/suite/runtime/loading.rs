//! Any bytes are refused, or safe to use.

use std::ops::Range;
use std::sync::LazyLock;

use proptest::prelude::*;
use rigbake::Skeleton;
use rigbake::batch::{ClipSettings, Options};
use rigbake::{LoadError, OpenError, OwnedRig, Rig};

use crate::support::dae::{IDENTITY, arm, body, controller, file, joint, keys, scene};
use crate::support::*;

#[path = "../../../fuzz/exercise.rs"]
mod exercise;

/// A small blob with something in every array of the skeleton, the skins and the clips.
fn blob() -> Vec<u8> {
    let turning: String = (0..8).map(|n| keys(&format!("j{n}/r.ANGLE"), "0 1", "0 3")).collect();
    let curves = turning
        + &keys("arm/t.X", "0 1", "0 0.1")
        + &keys("arm/s.Y", "0", "2")
        + &keys("far/t.X", "0 0.3 1", "0 7777 1e5");
    let libraries = controller("skin", "arm tip", &IDENTITY.repeat(2))
        + &format!("<library_animations>{curves}</library_animations>");
    let roots: String =
        (0..8).map(|n| joint(&format!("j{n}"), "<rotate sid='r'>0 0 1 0</rotate>")).collect();
    let far = joint("far", "<translate sid='t'>0 0 0</translate><skew>20 0 1 0 1 0 0</skew>");
    let (rig, _) =
        bake_with(file(&libraries, &(roots + &arm() + &far + &body("skin", &[]))), &Options::new());
    rig.rig().as_bytes().into()
}

/// A small blob with meshes, a material and events. Each of three triangles has texture coordinates
/// of its own, which makes nine vertices: the vector kernel only skins eight at a time.
fn banner() -> Vec<u8> {
    let source = read("tests/frozen/v2/banner.dae")
        .replace(r##""#uvs" offset="0""##, r##""#uvs" offset="1""##)
        .replace(r#""front" count="1""#, r#""front" count="3""#)
        .replace("<p>0 1 2</p>", "<p>0 0 1 0 2 0  0 1 1 1 2 1  0 2 1 2 2 2</p>");
    let settings = ClipSettings::new().looping(true).event("flap", 0.25).event("top", 1.0);
    let (rig, _) = bake_with(source, &Options::new().meshes(true).clip_settings([settings]));
    assert!(rig.meshes().map(|mesh| mesh.vertex_count()).eq([9, 9]));
    rig.as_bytes().into()
}

fn frozen(name: &str) -> Vec<u8> {
    std::fs::read(repository(&format!("tests/frozen/{name}.rig"))).unwrap()
}

/// Small blobs that together hold every version of every section.
fn small_blobs() -> Vec<Vec<u8>> {
    vec![blob(), banner(), frozen("v1/sheared"), frozen("v3/face")]
}

/// Where the section of this kind lies.
fn section(blob: &[u8], kind: usize) -> Range<usize> {
    let word = |at: usize| u32::from_le_bytes(*blob[at..].first_chunk().unwrap()) as usize;
    let entry = (32..).step_by(16).take(word(20)).find(|&entry| word(entry) == kind).unwrap();
    word(entry + 8)..word(entry + 8) + word(entry + 12)
}

/// Loads a copy of the bytes that starts `offset` past a multiple of 16.
fn placed<T>(bytes: &[u8], offset: usize, load: impl FnOnce(Result<Rig<'_>, LoadError>) -> T) -> T {
    let mut buffer = vec![0_u8; bytes.len() + offset + 16];
    let start = buffer.as_ptr().addr().wrapping_neg() % 16 + offset;
    let copy = &mut buffer[start..][..bytes.len()];
    copy.copy_from_slice(bytes);
    load(Rig::from_bytes(copy))
}

fn error(bytes: &[u8]) -> Option<LoadError> {
    placed(bytes, 0, |rig| rig.and_then(|rig| rig.verify()).err())
}

#[test]
fn each_kind_of_bad_bytes_has_its_own_error() {
    let blob = blob();
    let changed = |at: usize, byte: u8| error(&[&blob[..at], &[byte], &blob[at + 1..]].concat());
    assert_eq!(error(&blob), None);
    assert_eq!(error(b"<COLLADA/>"), Some(LoadError::Foreign));
    assert_eq!(placed(&blob, 8, |rig| rig.err()), Some(LoadError::Misaligned { excess: 8 }));
    assert_eq!(changed(16, 2), Some(LoadError::TooNew { version: 2 }));
    assert_eq!(changed(18, 2), Some(LoadError::FeatureMismatch { feature: "unaligned" }));
    assert_eq!(changed(100, 0), Some(LoadError::Corrupt { what: "checksum" }));
    let (length, actual) = (blob.len(), blob.len() + 1);
    assert_eq!(
        error(&[&blob[..], &[0]].concat()),
        Some(LoadError::TrailingBytes { length, actual })
    );
}

#[test]
fn every_truncation_is_told_as_one() {
    let blob = blob();
    for end in 0..blob.len() {
        assert!(
            matches!(error(&blob[..end]), Some(LoadError::Truncated { actual, .. }) if actual == end)
        );
    }
}

#[test]
fn verify_catches_every_flipped_bit() {
    let mut blob = blob();
    for bit in 0..blob.len() * 8 {
        blob[bit / 8] ^= 1 << (bit % 8);
        assert!(error(&blob).is_some(), "bit {bit}");
        blob[bit / 8] ^= 1 << (bit % 8);
    }
}

/// Changes each byte of a range in turn, and makes the calls on every blob that still loads.
fn change_each_byte(mut blob: Vec<u8>, range: Range<usize>, calls: fn(Rig<'_>)) {
    let tries_all = std::env::var_os("EVERY_VALUE").is_some();
    let mut accepted = 0;
    for at in range.clone() {
        let original = blob[at];
        for byte in (0..=0xFF).filter(|&byte| tries_all || byte == 0xFF || byte == original ^ 1) {
            blob[at] = byte;
            let outcome =
                std::panic::catch_unwind(|| placed(&blob, 0, |rig| rig.map(calls).is_ok()));
            let Ok(was_accepted) = outcome else {
                panic!("with {byte:#04x} at {at} of the blob of {} bytes", blob.len());
            };
            accepted += usize::from(was_accepted);
        }
        blob[at] = original;
    }
    assert!(accepted > range.len() / 2, "many changes are to numbers, which `from_bytes` accepts");
}

/// Two values for each byte, or all with `EVERY_VALUE` set, which wants an optimised build.
#[test]
fn no_changed_byte_makes_a_call_panic() {
    const CLIPS: usize = 3;

    std::thread::scope(|scope| {
        for blob in small_blobs() {
            let whole = 0..blob.len();
            scope.spawn(|| change_each_byte(blob, whole, exercise::everything));
        }
        // Only this blob of version 1 has vector tracks, and eight rotations with the same frames.
        let humanoid = frozen("v1/humanoid");
        let clips = section(&humanoid, CLIPS);
        change_each_byte(humanoid, clips, exercise::clips);
    });
}

/// Places in a blob, each with a number that arithmetic copes badly with.
fn odd_numbers(most: usize) -> impl Strategy<Value = Vec<(prop::sample::Index, f32)>> {
    let numbers = vec![0.0, -1.0, 1e-42, f32::MAX, f32::INFINITY, f32::NAN];
    prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(numbers)), 1..=most)
}

fn overwritten(
    original: &[u8],
    range: Range<usize>,
    changes: &[(prop::sample::Index, f32)],
) -> Vec<u8> {
    let mut blob = original.to_vec();
    for (at, number) in changes {
        *at.get_mut(blob[range.clone()].as_chunks_mut().0) = number.to_le_bytes();
    }
    blob
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_odd_numbers_make_a_call_panic(which: prop::sample::Index, changes in odd_numbers(11)) {
        static BLOBS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(small_blobs);
        let original = which.get(&BLOBS);
        let blob = overwritten(original, 0..original.len(), &changes);
        prop_assume!(placed(&blob, 0, |rig| rig.map(exercise::everything).is_ok()));
        prop_assert_eq!(error(&blob).is_some(), blob != *original);
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    /// Retargeting treats humanoids apart, and the small blobs have none.
    #[test]
    fn no_odd_numbers_in_a_humanoid_make_a_call_panic(changes in odd_numbers(24)) {
        const SKELETON: usize = 1;
        const SKINS: usize = 2;

        let original = frozen("v2/humanoid");
        let range = section(&original, SKELETON).start..section(&original, SKINS).end;
        let blob = overwritten(&original, range, &changes);
        prop_assume!(placed(&blob, 0, |rig| rig.map(exercise::everything).is_ok()));
        prop_assert_eq!(error(&blob).is_some(), blob != original);
    }
}

#[test]
fn stored_matrices_are_borrowed_from_the_blob() {
    let bytes = rigbake::include_rig!(file = "../../frozen/v1/humanoid.rig");
    let rig = Rig::from_bytes(bytes).unwrap();
    let (skeleton, skin) = (rig.skeleton(), rig.skin(0).unwrap());
    for matrices in
        [skeleton.local_matrices(), skeleton.world_matrices(), skin.inverse_bind_matrices()]
    {
        assert!(bytes.as_ptr_range().contains(&matrices.as_ptr().cast()));
    }
}

#[test]
fn an_owned_rig_takes_any_bytes_and_crosses_threads() {
    let shifted = [&[0][..], &blob()].concat();
    let rig = std::sync::Arc::new(OwnedRig::from_bytes(&shifted[1..]).unwrap().clone());
    drop(shifted);
    assert_eq!(std::thread::spawn(move || rig.rig().skeleton().joint_count()).join().unwrap(), 11);
    assert!(matches!(OwnedRig::open(repository("missing.rig")), Err(OpenError::Read { .. })));
    let foreign = OwnedRig::open(repository("Cargo.toml"));
    assert!(matches!(foreign, Err(OpenError::Load { cause: LoadError::Foreign, .. })));
}

#[test]
fn verify_refuses_joints_that_are_not_sorted_by_parent() {
    let rig = bake(scene(&(joint("a", &joint("c", "")) + &joint("b", &joint("d", "")))));
    assert_eq!(rig.skeleton().parents(), [Skeleton::NO_PARENT, Skeleton::NO_PARENT, 0, 1]);
    let mut blob = rig.as_bytes().to_vec();
    let parents = rig.skeleton().parents().as_ptr().addr() - rig.as_bytes().as_ptr().addr();
    blob.swap(parents + 4, parents + 6);
    let checksum = xxhash_rust::xxh3::xxh3_64(&blob[16..]);
    blob[8..16].copy_from_slice(&checksum.to_le_bytes());
    assert_eq!(OwnedRig::from_bytes(blob).err(), Some(LoadError::Corrupt { what: "joint order" }));
}

#[test]
fn an_open_error_that_main_returns_prints_its_message() {
    let path = repository("Cargo.toml");
    let error: Box<dyn std::error::Error> = rigbake::OwnedRig::open(&path).unwrap_err().into();
    assert_eq!(
        format!("{error:?}"),
        format!("cannot load {path:?}: {}", rigbake::LoadError::Foreign)
    );
}
