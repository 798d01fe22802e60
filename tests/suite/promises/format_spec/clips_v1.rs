//! Clips of version 1.

use rigbake::OwnedRig;
use rigbake::glam::Vec4;

use super::Seen;
use super::bytes::*;
use super::clips::{Key, compare, exact_keys_of, value_at};
use super::skeleton::Parts;

/// Checks the section's clips, and returns how many there are.
pub(super) fn check(rig: &OwnedRig, rest: &[Parts], seen: &mut Seen) -> usize {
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
    ] = arrays(rig.as_bytes(), (3, 1), [1, 72, 4, 20, 16, 2, 8, 36, 8, 12, 20]);
    for (record, clip) in clips.iter().zip(rig.rig().clips()) {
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
            tracks.push((track, exact_keys_of(track, &exact_keys)));
        }
        compare(clip, record, &text, |time| {
            let mut parts = rest.to_vec();
            for (track, keys) in &tracks {
                parts[u16_at(track, 0)][u16_at(track, 2)] = value_at(time, keys);
            }
            parts
        });
    }
    seen.note("version 1 constant", !constants.is_empty());
    seen.note("version 1 rotation track", !rotations.is_empty());
    seen.note("version 1 vector track", !vectors.is_empty());
    seen.note("version 1 exact track", !exacts.is_empty());
    clips.len()
}
