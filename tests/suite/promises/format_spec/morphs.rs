//! The morphs section.

use rigbake::{OwnedRig, Playback};
use xxhash_rust::xxh3::xxh3_64;

use super::Seen;
use super::bytes::{float, number, section, span, string, u32_at};

pub(super) fn check(rig: &OwnedRig, seen: &mut Seen) {
    let found = section(rig.as_bytes(), (9, 1), 4, [1, 24, 4, 8, 20, 4, 4]);
    seen.note("morphs", found.is_some());
    let Some((facts, [text, weights, by_key, owners, runs, vertices, numbers])) = found else {
        return assert_eq!(rig.morphs().count(), 0);
    };
    let numbers: Vec<f32> = numbers.iter().map(|bytes| float(bytes, 0)).collect();
    assert_eq!(numbers[..weights.len()], *rig.morphs().default_weights());
    for (weight, name) in weights.iter().zip(rig.morphs().names()) {
        assert_eq!(string(weight, 8, &text), name);
        assert_eq!(number(weight, 0, 8), xxh3_64(name.to_lowercase().as_bytes()));
        assert_eq!((u32_at(weight, 16), u32_at(weight, 20)), (0, 1));
    }
    assert!(by_key.is_sorted_by_key(|weight| number(weights[u32_at(weight, 0)], 0, 8)));

    let (of_meshes, of_clips) = owners.split_at(u32_at(facts, 0));
    for (owner, mesh) in of_meshes.iter().zip(rig.meshes()) {
        assert_eq!(span(owner, 0, &runs).len(), mesh.morph_targets().len());
        for (run, target) in span(owner, 0, &runs).iter().zip(mesh.morph_targets()) {
            assert_eq!(u32_at(run, 0), target.weight);
            let moved = span(run, 4, &vertices).iter().map(|vertex| u32_at(vertex, 0) as u32);
            assert!(moved.eq(target.vertices.iter().copied()));
            let offsets = [target.positions, target.normals].concat();
            assert_eq!(span(run, 12, &numbers), offsets.as_flattened());
        }
    }
    for (owner, clip) in of_clips.iter().zip(rig.clips()) {
        for run in span(owner, 0, &runs) {
            seen.note("weight track", true);
            for &[time, value] in span(run, 12, &numbers).as_chunks().0 {
                let mut played = vec![0.0; weights.len()];
                rig.morphs().sample(clip, time, Playback::Clamp, &mut played).unwrap();
                assert_eq!(played[u32_at(run, 0)], value);
            }
        }
    }
}
