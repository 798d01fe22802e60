//! A second reader, written from `format-spec.md` with no rkyv, and compared with the runtime.

mod bytes;
mod clips;
mod clips_v1;
mod clips_v2;
mod humanoid;
mod looks;
mod meshes;
mod morphs;
mod motion;
mod skeleton;

use std::collections::BTreeMap;

use rigbake::OwnedRig;
use rigbake::batch::Options;
use xxhash_rust::xxh3::xxh3_64;

use super::frozen::frozen;
use crate::support::dae::{animated, arm, each, file, joint, keys};
use crate::support::*;
use bytes::{number, section, u16_at, u32_at};

/// For each feature of the format that the reader looked for, whether any blob had it.
#[derive(Default)]
struct Seen(BTreeMap<&'static str, bool>);

impl Seen {
    fn note(&mut self, feature: &'static str, is_present: bool) {
        *self.0.entry(feature).or_default() |= is_present;
    }
}

fn check(rig: &OwnedRig, seen: &mut Seen) {
    let blob = rig.as_bytes();
    assert_eq!((&blob[..8], number(blob, 8, 8)), (&b"RIGBAKE\0"[..], xxh3_64(&blob[16..])));
    assert_eq!(
        (u16_at(blob, 16), u16_at(blob, 18), number(blob, 24, 8)),
        (1, 0, blob.len() as u64)
    );
    let rest = skeleton::check_joints(rig);
    skeleton::check_skins(rig);
    let rest_pose = section(blob, (10, 1), 4, []);
    let is_replaced = rest_pose.is_some_and(|(flags, [])| u32_at(flags, 0) & 1 != 0);
    assert_eq!(is_replaced, rig.rig().is_rest_pose_replaced());
    seen.note("replaced rest pose", is_replaced);
    let clip_count = clips_v1::check(rig, &rest, seen) + clips_v2::check(rig, &rest, seen);
    assert_eq!(clip_count, rig.clips().len());
    clips::check_events(rig, seen);
    motion::check(rig, seen);
    humanoid::check(rig, seen);
    morphs::check(rig, seen);
    meshes::check_meshes(rig, seen);
    meshes::check_materials(rig, seen);
    looks::check(rig, seen);
}

/// A sheared arm that spins and shakes for more frames than a segment has.
fn long_take() -> String {
    const KEYS: usize = 100;

    let times = each(KEYS, |key| format!("{} ", key as f32 / 30.0));
    let angles = each(KEYS, |key| format!("{} ", key * 11 + key * key % 7));
    let shifts = each(KEYS, |key| format!("0.{} ", key * key % 5));
    let curves = keys("arm/r.ANGLE", &times, &angles)
        + &keys("arm/t.X", &times, &shifts)
        + &keys("arm/s.Y", "0 3.3", "1 2");
    let skews = "<skew>20 0 1 0 1 0 0</skew><skew>10 0 0 1 1 2 0</skew>";
    animated(&curves, &arm().replace("<scale", &format!("{skews}<scale")))
}

/// A strip with one vertex more than short indices are used for.
fn long_strip() -> String {
    const VERTICES: usize = 65_536;

    let points = each(VERTICES, |n| format!("{} {} 0 ", (n / 2) as f32 / 4096.0, n % 2));
    let corners = each(VERTICES, |n| format!("{n} "));
    let geometry = format!(
        "<library_geometries><geometry id='strip'><mesh>\
        <source id='p'><float_array>{points}</float_array></source>\
        <vertices id='v'><input semantic='POSITION' source='#p'/></vertices>\
        <tristrips><input semantic='VERTEX' source='#v' offset='0'/><p>{corners}</p></tristrips>\
        </mesh></geometry></library_geometries>"
    );
    file(&geometry, &joint("a", "<instance_geometry url='#strip'/>"))
}

#[test]
fn the_page_alone_is_enough_to_read_a_blob() {
    let mut seen = Seen::default();
    for name in [
        "v1/humanoid",
        "v1/crane",
        "v1/duel",
        "v1/sheared",
        "v2/humanoid",
        "v2/banner",
        "v2/exact",
        "v3/face",
        "v3/banner",
        "v3/turns",
        "0.2.0/folder/baked/face",
        "0.2.0/folder/baked/heap",
        "0.2.0/folder/baked/hero",
        "0.2.0/folder/baked/maps/leaf",
    ] {
        check(&frozen(name), &mut seen);
    }
    let with_meshes = Options::new().meshes(true);
    let fresh = [
        (sample_text("characters/maya/crane"), Options::new()),
        (sample_text("characters/humanoid"), Options::new()),
        (sample_text("clips/wave"), Options::new().humanoid(false)),
        (long_take(), Options::new()),
        (long_take(), Options::new().lossless(true)),
        (long_strip(), with_meshes.clone()),
        (case("materials/mask-separate/mask-separate"), with_meshes.clone()),
        (case("materials/maya-repeat/maya-repeat"), with_meshes.clone()),
        (read("tests/frozen/v2/banner.dae"), with_meshes.max_influences(4)),
    ];
    for (source, options) in fresh {
        check(&bake_with(source, &options).0, &mut seen);
    }
    seen.0.retain(|_, was_present| !*was_present);
    assert!(seen.0.is_empty(), "no blob has {:?}", seen.0.keys());
}
