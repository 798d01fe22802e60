//! The section of root motion.

use rigbake::glam::Vec3;
use rigbake::{OwnedRig, Playback};

use super::Seen;
use super::bytes::{arrays, float, floats, span, u16_at};
use crate::support::assert_within;

/// How many bytes of the section are a clip's.
pub(super) fn byte_size(rig: &OwnedRig, clip: usize) -> usize {
    let [records, keys, riders] = arrays(rig.as_bytes(), (8, 1), [60, 12, 2]);
    let size =
        |record| 60 + 12 * span(record, 44, &keys).len() + 2 * span(record, 52, &riders).len();
    records.get(clip).copied().map_or(0, size)
}

pub(super) fn check(rig: &OwnedRig, seen: &mut Seen) {
    let [records, keys, riders] = arrays(rig.as_bytes(), (8, 1), [60, 12, 2]);
    let up = rig.skeleton().up_axis() as usize;
    let on_ground = |[first, second]: [f32; 2]| {
        Vec3::AXES[(up + 1) % 3] * first + Vec3::AXES[(up + 2) % 3] * second
    };
    for (record, clip) in records.iter().zip(rig.clips()) {
        let motion = clip.motion();
        assert_eq!(motion.joint.unwrap().get(), u16_at(record, 0));
        assert_eq!(motion.velocity, on_ground(floats(record, 28)));
        assert_eq!(motion.turn_degrees, float(record, 24).to_degrees());
        assert_eq!([motion.gap_distance, motion.gap_degrees], floats(record, 36));
        assert!(span(record, 52, &riders).iter().all(|it| u16_at(it, 0) != u16_at(record, 0)));

        let keys = span(record, 44, &keys);
        assert_eq!(keys.is_empty(), u16_at(record, 2) & 8 != 0);
        seen.note("steady root motion", keys.is_empty());
        seen.note("keys of root motion", !keys.is_empty());
        let positions = keys.iter().map(|key| floats(key, 0)).chain([floats(record, 16)]);
        let axes = rigbake::MotionAxes::ground(rig.skeleton().up_axis()).without_turn();
        let path = clip.root_path(motion.joint.unwrap()).unwrap().along(axes);
        for (passed, position) in (1..).zip(positions) {
            let time = clip.duration() * passed as f32 / (keys.len() + 1) as f32;
            let step = path.motion(0.0, time, Playback::Clamp);
            assert_within(1e-3, step.translation, on_ground(position));
        }
    }
}
