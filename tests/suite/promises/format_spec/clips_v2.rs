//! Clips of version 2. This reader takes one lane and one bit at a time.

use rigbake::OwnedRig;
use rigbake::glam::{Vec3, Vec4};

use super::Seen;
use super::bytes::*;
use super::clips::{Key, compare, exact_keys_of, keys_around, value_at};
use super::skeleton::Parts;

/// The first row of each part.
const FIRST_ROWS: [usize; 4] = [0, 3, 7, 10];
const ROTATION: usize = 1;

/// The joint and the row of each destination.
fn destinations(placements: &[u8]) -> Vec<(usize, usize)> {
    let mut destinations = Vec::new();
    for placement in placements.chunks(4) {
        for bit in (0..8).filter(|bit| placement[3] >> bit & 1 == 1) {
            destinations.push((8 * u16_at(placement, 0) + bit, placement[2].into()));
        }
    }
    destinations
}

fn set_row(pose: &mut [Parts], (joint, row): (usize, usize), value: f32) {
    let part = FIRST_ROWS.iter().rposition(|&first| first <= row).unwrap();
    pose[joint][part][row - FIRST_ROWS[part]] = value;
}

/// The bytes of one group, and the times of its segment's frames.
struct Group<'b> {
    bytes: &'b [u8],
    times: &'b [f32],
}

impl Group<'_> {
    fn lanes(&self) -> usize {
        self.bytes[13].into()
    }

    fn destinations(&self) -> Vec<(usize, usize)> {
        let destinations = destinations(&self.bytes[self.bytes[14].into()..self.bytes[15].into()]);
        assert_eq!(destinations.len(), self.lanes());
        destinations
    }

    /// The ranges from a lane's word in one run of them.
    fn range(&self, run: usize, lane: usize) -> &[u8] {
        &self.bytes[16..self.bytes[14].into()][4 * (run * self.lanes() + lane)..]
    }

    /// One lane's keys, given how its three whole numbers become a value.
    fn keys(&self, lane: usize, value: impl Fn([f32; 3]) -> Vec4) -> Vec<Key> {
        let mask = number(self.bytes, 0, 8);
        let mut unread = &self.bytes[self.bytes[15].into()..];
        let mut keys = Vec::new();
        for frame in (0..64).filter(|frame| mask >> frame & 1 == 1) {
            let numbers = [10, 11, 12].map(|at| {
                let bits = usize::from(self.bytes[at] & 15);
                let field = unread.split_off(..usize::from(self.bytes[at] >> 4)).unwrap();
                assert_eq!(field.len(), (self.lanes() * bits).div_ceil(8));
                let bit = |at: usize| u16::from(field[at / 8] >> (at % 8) & 1);
                f32::from((0..bits).map(|place| bit(lane * bits + place) << place).sum::<u16>())
            });
            keys.push((self.times[frame], value(numbers)));
        }
        assert!(unread.is_empty());
        keys
    }

    fn scalar(&self, lane: usize, time: f32) -> f32 {
        let [least, step] = [0, 1].map(|run| float(self.range(run, lane), 0));
        value_at(time, &self.keys(lane, |[q, ..]| Vec4::splat(least + step * q))).x
    }

    fn rotation(&self, lane: usize, time: f32) -> Vec4 {
        let words = [0, 1, 2].map(|axis| self.range(axis, lane));
        let step = Vec3::from(words.map(|word| float(word, 0)));
        let least = Vec3::from(words.map(|word| f32::from(u16_at(word, 0) as i16) / 16_384.0));
        let keys = self.keys(lane, |q| {
            let p = least + step * Vec3::from(q);
            (2.0 * p).extend(1.0 - p.dot(p)) / (1.0 + p.dot(p))
        });
        let (from, to, progress) = keys_around(time, &keys);
        from.lerp(if from.dot(to) < 0.0 { -to } else { to }, progress)
    }
}

fn write_constants(segment: &[u8], data: &[u8], pose: &mut [Parts], seen: &mut Seen) {
    let (placements, values) = data[u32_at(segment, 16)..].split_at(4 * u32_at(segment, 20));
    for (index, destination) in destinations(placements).into_iter().enumerate() {
        set_row(pose, destination, float(values, 4 * index));
    }
    seen.note("constant", !placements.is_empty());
}

fn write_groups(
    segment: &[u8],
    data: &[u8],
    times: &[f32],
    time: f32,
    pose: &mut [Parts],
    seen: &mut Seen,
) {
    let rotation_groups = u32_at(segment, 28);
    let mut unread = &data[u32_at(segment, 24)..];
    for index in 0..rotation_groups + u32_at(segment, 32) {
        let length = u16_at(unread, 8);
        let group = Group { bytes: unread.split_off(..length).unwrap(), times };
        let is_rotation = index < rotation_groups;
        for (lane, (joint, row)) in group.destinations().into_iter().enumerate() {
            if is_rotation {
                assert_eq!(row, FIRST_ROWS[ROTATION]);
                pose[joint][ROTATION] = group.rotation(lane, time);
            } else {
                set_row(pose, (joint, row), group.scalar(lane, time));
            }
            seen.note("packed shear", row >= FIRST_ROWS[3]);
        }
        seen.note("rotation group", is_rotation);
        seen.note("scalar group", !is_rotation);
        seen.note("group of eight", group.lanes() == 8);
        seen.note(
            "frame without a key",
            (number(group.bytes, 0, 8).count_ones() as usize) < times.len(),
        );
    }
}

/// Checks the section's clips, and returns how many there are.
pub(super) fn check(rig: &OwnedRig, rest: &[Parts], seen: &mut Seen) -> usize {
    let [text, clips, segments, times, data, exact_tracks, exact_keys] =
        arrays(rig.as_bytes(), (3, 2), [1, 36, 44, 4, 1, 12, 20]);
    let data = data.concat();
    assert!(data.is_empty() || data.ends_with(&[0; 96]));
    let times: Vec<f32> = times.iter().map(|time| float(time, 0)).collect();
    for (record, clip) in clips.iter().zip(rig.clips()) {
        assert_eq!(
            u32_at(record, 32),
            clip.byte_size() - super::motion::byte_size(rig, clip.number())
        );
        let own_segments = span(record, 24, &segments);
        seen.note("second segment", own_segments.len() > 1);
        let mut end = 0.0;
        for segment in own_segments {
            let frames = span(segment, 8, &times);
            assert_eq!([float(segment, 0), frames[0]], [end; 2]);
            end = frames[frames.len() - 1];
        }
        assert_eq!(end, clip.duration());

        compare(clip, record, &text, |time| {
            let segment = own_segments.iter().rfind(|segment| float(segment, 0) <= time).unwrap();
            let mut pose = rest.to_vec();
            write_constants(segment, &data, &mut pose, seen);
            write_groups(segment, &data, span(segment, 8, &times), time, &mut pose, seen);
            for track in span(segment, 36, &exact_tracks) {
                pose[u16_at(track, 0)][u16_at(track, 2)] =
                    value_at(time, &exact_keys_of(track, &exact_keys));
            }
            pose
        });
    }
    seen.note("exact track", !exact_tracks.is_empty());
    clips.len()
}
