//! What both versions of clips share, and their events.

use rigbake::glam::Vec4;
use rigbake::{Clip, OwnedRig, Playback, Pose};

use super::Seen;
use super::bytes::*;
use super::skeleton::{Parts, compose};
use crate::support::*;

/// A time and a value.
pub(super) type Key = (f32, Vec4);

/// The values of the two keys around a time, and how far it is from the first to the second.
pub(super) fn keys_around(time: f32, keys: &[Key]) -> (Vec4, Vec4, f32) {
    let first = keys[..keys.len() - 1].iter().rposition(|key| key.0 <= time).unwrap_or(0);
    let ((from_time, from), (to_time, to)) = (keys[first], keys[first + 1]);
    (from, to, if time < to_time { (time - from_time) / (to_time - from_time) } else { 1.0 })
}

pub(super) fn value_at(time: f32, keys: &[Key]) -> Vec4 {
    let (from, to, progress) = keys_around(time, keys);
    from * (1.0 - progress) + to * progress
}

pub(super) fn exact_keys_of(track: &[u8], all_keys: &[&[u8]]) -> Vec<Key> {
    span(track, 4, all_keys).iter().map(|key| (float(key, 0), floats(key, 4).into())).collect()
}

/// Compares the runtime's clip with a record's first 24 bytes, and with a decoder's poses.
pub(super) fn compare(
    clip: Clip<'_>,
    record: &[u8],
    text: &[&[u8]],
    mut decode_at: impl FnMut(f32) -> Vec<Parts>,
) {
    const STEPS: u8 = 26;

    assert_eq!(string(record, 0, text), clip.name());
    assert_eq!(
        floats(record, 8),
        [clip.start(), clip.duration(), clip.position_error(), clip.angle_error_degrees()]
    );
    let mut pose = Pose::rest(clip.skeleton());
    for step in 0..=STEPS {
        let time = f32::from(step) / f32::from(STEPS) * clip.duration();
        clip.sample(time, Playback::Clamp, &mut pose).unwrap();
        for (joint, parts) in clip.skeleton().joints().zip(decode_at(time)) {
            assert_near(compose(parts), pose.local_matrix(joint.index()).unwrap());
        }
    }
}

pub(super) fn check_events(rig: &OwnedRig, seen: &mut Seen) {
    let [text, records, events] = arrays(rig.as_bytes(), (6, 1), [1, 12, 12]);
    if records.is_empty() {
        assert!(rig.clips().all(|clip| !clip.is_looping() && clip.events().len() == 0));
        return;
    }
    assert_eq!(records.len(), rig.clips().len());
    for (record, clip) in records.iter().zip(rig.clips()) {
        assert_eq!(u32_at(record, 0), usize::from(clip.is_looping()));
        let own = span(record, 4, &events).iter();
        let decoded: Vec<_> = own.map(|event| (float(event, 0), string(event, 4, &text))).collect();
        let played: Vec<_> = clip.events().map(|event| (event.time, event.name.into())).collect();
        assert_eq!(decoded, played);
        assert!(decoded.is_sorted_by_key(|event| event.0));
        seen.note("loop flag", clip.is_looping());
        seen.note("event", !decoded.is_empty());
    }
}
