//! The sample humanoid, as Blender exports it in each format. See `samples/blender/formats.py`.

use rigbake::batch::{Options, convert};
use rigbake::{OwnedRig, Playback, Pose, Transfer, UpAxis};

use crate::support::*;

const FILES: [&str; 4] = [
    "samples/characters/humanoid.dae",
    "tests/cases/formats/humanoid.glb",
    "tests/cases/formats/humanoid.fbx",
    "tests/cases/formats/humanoid.bvh",
];
/// Frames that every format has a key for, and one between two keys.
const TIMES: [f32; 4] = [0.0, 0.25, 0.4375, 0.75];

fn baked(path: &str) -> OwnedRig {
    let mut options = Options::new().up(UpAxis::Y).meters(true).lossless(true);
    if path.ends_with(".bvh") {
        options = options.source_up(UpAxis::Z);
    }
    let converted = convert(&std::fs::read(repository(path)).unwrap(), path, &options).unwrap();
    assert!(converted.warnings.is_empty(), "{:?}", converted.warnings);
    OwnedRig::from_bytes(converted.blob.unwrap()).unwrap()
}

/// Every bone is where the COLLADA file's own clip has it.
#[track_caller]
fn assert_walks(
    original: &OwnedRig,
    time: f32,
    body: &OwnedRig,
    found: &[rigbake::glam::Mat4],
    tolerance: f32,
    what: &str,
) {
    let expected = play(original, 0, time);
    let bones: Vec<_> = labels(original)
        .into_iter()
        .filter(|it| !["Armature", "Body", "Sword"].contains(it))
        .collect();
    assert_eq!(bones.len(), 66);
    for name in bones {
        let (found, expected) =
            (found[index(body, name).get()], expected[index(original, name).get()]);
        let distance = origin(found).distance(origin(expected));
        assert!(distance < tolerance, "{what}: at {time} s, {name} is off by {distance} m");
    }
}

#[test]
fn all_four_give_the_same_motion() {
    let rigs = FILES.map(baked);
    for (rig, path) in rigs.iter().zip(FILES) {
        for time in TIMES {
            assert_walks(&rigs[0], time, rig, &play(rig, 0, time), 2e-3, path);
        }
    }
}

#[test]
fn a_clip_of_each_plays_on_the_body_of_each() {
    let rigs = FILES.map(baked);
    for (clips, clip_path) in rigs.iter().zip(FILES) {
        for (body, body_path) in rigs.iter().zip(FILES) {
            let transfer = Transfer::new(clips.rig(), body.rig(), &[]).unwrap();
            for time in TIMES {
                let mut pose = Pose::rest(body.skeleton());
                transfer.sample(clips.clip(0).unwrap(), time, Playback::Clamp, &mut pose).unwrap();
                let what = format!("{clip_path} on {body_path}");
                assert_walks(&rigs[0], time, body, &world(body.skeleton(), &pose), 1e-2, &what);
            }
        }
    }
}
