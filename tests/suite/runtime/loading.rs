//! Any bytes are refused, or safe to use.

use proptest::prelude::*;
use rigbake::Skeleton;
use rigbake::batch::Options;
use rigbake::{Aligned, LoadError, OpenError, OwnedRig, Rig};

use crate::support::dae::{IDENTITY, arm, body, controller, file, joint, keys, scene};
use crate::support::*;

#[path = "../../../fuzz/exercise.rs"]
mod exercise;

/// A small blob with something in every array of every section.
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

fn placed<T>(bytes: &[u8], offset: usize, load: impl FnOnce(Result<Rig<'_>, LoadError>) -> T) -> T {
    let mut buffer = Aligned([0; 8192]);
    buffer.0[offset..][..bytes.len()].copy_from_slice(bytes);
    load(Rig::from_bytes(&buffer.0[offset..][..bytes.len()]))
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

/// Two values for each byte, or all with `EVERY_VALUE` set, which wants an optimised build.
#[test]
fn no_changed_byte_makes_a_call_panic() {
    let (mut blob, mut accepted) = (blob(), 0);
    let tries_all = std::env::var_os("EVERY_VALUE").is_some();
    for at in 0..blob.len() {
        let original = blob[at];
        for byte in (0..=0xFF).filter(|&byte| tries_all || byte == 0xFF || byte == original ^ 1) {
            blob[at] = byte;
            accepted += usize::from(placed(&blob, 0, |rig| rig.map(exercise::everything).is_ok()));
        }
        blob[at] = original;
    }
    assert!(accepted > blob.len(), "most changes are to numbers, which `from_bytes` accepts");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_odd_numbers_make_a_call_panic(
        changes in prop::collection::vec(
            (any::<prop::sample::Index>(), prop::sample::select(vec![0.0, -1.0, 1e-42, f32::MAX, f32::INFINITY, f32::NAN])),
            1..12,
        ),
    ) {
        static BLOB: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(blob);
        let mut blob = BLOB.clone();
        for (at, number) in changes {
            *at.get_mut(blob.as_chunks_mut().0) = number.to_le_bytes();
        }
        prop_assume!(placed(&blob, 0, |rig| rig.map(exercise::everything).is_ok()));
        prop_assert_eq!(error(&blob).is_some(), blob != *BLOB);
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
