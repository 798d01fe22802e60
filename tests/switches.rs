//! What a game sees when another crate switches one of rkyv's format features.
//!
//! `.ci/run` runs this once per feature, with `SWITCHED` naming it.

use rigbake::batch::{Options, convert};
use rigbake::glam::{Mat4, Vec3};
use rigbake::{LoadError, OwnedRig, Playback, Pose};

fn assert_crane_spins(crane: &OwnedRig) {
    let (skeleton, mut world) = (crane.rig().skeleton(), [Mat4::IDENTITY; 9]);
    let mut pose = Pose::rest(skeleton);
    crane.rig().find_clip("spin").unwrap().sample(1.0, Playback::Clamp, &mut pose).unwrap();
    pose.to_world(skeleton, &mut world).unwrap();
    let tip = world[skeleton.find("tip_L").unwrap().get()].w_axis.truncate();
    assert!(tip.abs_diff_eq(Vec3::new(-155.263, 130.0, -13.0), 0.08), "{tip}");
}

#[test]
fn a_default_blob_plays_or_is_refused_by_the_name_of_the_feature() {
    match (OwnedRig::from_bytes(include_bytes!("frozen/v1/crane.rig")), option_env!("SWITCHED")) {
        (loaded, None) => assert_crane_spins(&loaded.unwrap()),
        (loaded, Some(feature)) => {
            assert_eq!(loaded.err(), Some(LoadError::FeatureMismatch { feature }))
        }
    }
}

#[test]
fn a_blob_baked_with_the_same_features_plays() {
    let source = include_bytes!("../samples/characters/maya/crane.dae");
    let blob = convert(source, "crane.dae", &Options::new()).unwrap().blob.unwrap();
    assert_crane_spins(&OwnedRig::from_bytes(blob).unwrap());
}
