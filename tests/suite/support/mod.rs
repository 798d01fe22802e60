//! What the tests share.

pub(crate) mod dae;
pub(crate) mod project;

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use rigbake::Kernel;
use rigbake::batch::{Code, Diagnostic, Options, convert};
use rigbake::glam::{Mat4, Vec3};
use rigbake::{JointIndex, OwnedRig, Playback, Pose, Skeleton};

pub(crate) const SAMPLES: [&str; 4] =
    ["characters/humanoid", "characters/maya/crane", "clips/wave", "scenes/duel"];

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

pub(crate) fn sample_text(name: &str) -> String {
    read(&format!("samples/{name}.dae"))
}

/// A small input from `tests/cases`.
pub(crate) fn case(name: &str) -> String {
    read(&format!("tests/cases/{name}.dae"))
}

/// The kernels that differ on this CPU. With `BOTH_KERNELS` set, one alone fails the test.
pub(crate) fn kernels() -> Vec<Kernel> {
    let mut kernels = vec![Kernel::Portable, Kernel::Auto];
    kernels.dedup_by_key(|kernel| kernel.name());
    assert!(
        kernels.len() == 2 || std::env::var_os("BOTH_KERNELS").is_none(),
        "this CPU has no AVX2"
    );
    kernels
}

/// Every file below a folder, sorted.
pub(crate) fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The rig and the codes of its warnings.
#[track_caller]
pub(crate) fn bake_with(source: impl AsRef<[u8]>, options: &Options) -> (OwnedRig, Vec<Code>) {
    let converted = convert(source.as_ref(), "take.dae", options).unwrap();
    let rig = OwnedRig::from_bytes(converted.blob.expect("no skeleton")).unwrap();
    (rig, converted.warnings.iter().map(|warning| warning.code).collect())
}

#[track_caller]
pub(crate) fn bake_warned(source: impl AsRef<[u8]>, expected: &[Code]) -> OwnedRig {
    let (rig, warnings) = bake_with(source, &Options::new());
    assert_eq!(warnings, expected);
    rig
}

#[track_caller]
pub(crate) fn bake(source: impl AsRef<[u8]>) -> OwnedRig {
    bake_warned(source, &[])
}

#[track_caller]
pub(crate) fn refusal(source: impl AsRef<[u8]>) -> Diagnostic {
    convert(source.as_ref(), "take.dae", &Options::new()).map(drop).unwrap_err()
}

pub(crate) fn labels(rig: &OwnedRig) -> Vec<&str> {
    rig.rig().skeleton().joints().map(|joint| joint.label()).collect()
}

#[track_caller]
pub(crate) fn index(rig: &OwnedRig, name: &str) -> JointIndex {
    rig.rig().skeleton().find(name).expect("no such joint")
}

#[track_caller]
pub(crate) fn rest(rig: &OwnedRig, name: &str) -> Mat4 {
    rig.rig().skeleton().world_matrices()[index(rig, name).get()]
}

pub(crate) fn world(skeleton: Skeleton<'_>, pose: &Pose<'_>) -> Vec<Mat4> {
    let mut world = vec![Mat4::NAN; skeleton.joint_count()];
    pose.to_world(skeleton, &mut world).unwrap();
    world
}

/// The world matrices of a clip at a time.
pub(crate) fn play(rig: &OwnedRig, clip: usize, time: f32) -> Vec<Mat4> {
    let mut pose = Pose::rest(rig.rig().skeleton());
    rig.rig().clip(clip).expect("no such clip").sample(time, Playback::Clamp, &mut pose).unwrap();
    world(rig.rig().skeleton(), &pose)
}

pub(crate) fn origin(matrix: Mat4) -> Vec3 {
    matrix.w_axis.truncate()
}

pub(crate) fn matrix_of(json: &serde_json::Value) -> Mat4 {
    Mat4::from_cols_array(&serde_json::from_value(json.clone()).unwrap())
}

#[track_caller]
pub(crate) fn assert_within<T: AsRef<[f32; N]> + Debug, const N: usize>(
    tolerance: f32,
    actual: T,
    expected: impl Into<T>,
) {
    let expected = expected.into();
    let is_near =
        actual.as_ref().iter().zip(expected.as_ref()).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{actual:?}\nis not within {tolerance} of\n{expected:?}");
}

#[track_caller]
pub(crate) fn assert_near<T: AsRef<[f32; N]> + Debug, const N: usize>(
    actual: T,
    expected: impl Into<T>,
) {
    assert_within(1e-4, actual, expected);
}
