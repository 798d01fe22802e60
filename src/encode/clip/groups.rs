//! Packs up to eight strands into a group: as few bits and as few keys as their tolerances allow.

use glam::{Vec3, Vec4};

use super::tracks::{Bundle, LaneValues, Strand, thin};
use crate::format::clips_v2::{GroupHeader, MOST_BITS, Placement, RANGE_UNIT};
use crate::runtime::block::LANES;
use crate::runtime::clip::v2::group::progress;

/// The largest step between stored values, in tolerances. Rounding then costs a number half a step,
/// and a rotation up to 3.5 steps, but seldom more than 2.5.
const SCALAR_STEP: f32 = 1.4;
const ROTATION_STEP: f32 = 0.4;
/// Stereographic coordinates grow without limit as w nears −1, so such a key changes its sign.
const LEAST_W: f32 = -0.3;

/// A strand's keys at each frame of a segment, as the numbers that will be stored.
pub(crate) struct StoredStrand<'t> {
    pub strand: Strand<'t>,
    keys: Vec<Vec3>,
    least: Vec3,
    most: Vec3,
    /// What each of its rows needs.
    bits: [u32; 3],
}

impl<'t> StoredStrand<'t> {
    /// Gives `None` if the strand needs more bits than a group has.
    pub(crate) fn new(strand: Strand<'t>, frames: &[usize], share: f32) -> Option<Self> {
        let values = frames.iter().map(|&sample| strand.track.values[sample]);
        let keys: Vec<Vec3> = if strand.is_rotation() {
            let sign = 1.0_f32.copysign(values.clone().map(|rotation| rotation.w).sum());
            values.map(|rotation| stereographic(rotation * sign)).collect()
        } else {
            values.map(|vector| Vec3::X * vector[strand.axis]).collect()
        };
        let mut least = keys.iter().copied().fold(Vec3::MAX, Vec3::min) + 0.0;
        let most = keys.iter().copied().fold(Vec3::MIN, Vec3::max) + 0.0;
        let mut step = strand.tolerance(share) * SCALAR_STEP;
        if strand.is_rotation() {
            least = (least / RANGE_UNIT).floor() * RANGE_UNIT;
            // Away from the origin, a step in the coordinates is a smaller angle.
            step = strand.tolerance(share)
                * ROTATION_STEP
                * (1.0 + Vec3::ZERO.max(least).min(most).length_squared());
        }
        let steps = ((most - least) / step).ceil().to_array();
        let bits = steps.map(|steps| u32::BITS - (steps as u32).leading_zeros());
        bits.iter().all(|&bits| bits <= MOST_BITS).then_some(Self {
            strand,
            keys,
            least,
            most,
            bits,
        })
    }

    /// The step that spreads a row's range over all numbers of this many bits.
    fn step(&self, row: usize, bits: u32) -> f32 {
        let step = (self.most[row] - self.least[row]) / ((1 << bits) - 1).max(1) as f32;
        if !self.strand.is_rotation() {
            return step;
        }
        // The low half of the step's bits holds the least value, so the high half is rounded up.
        let least = (self.least[row] / RANGE_UNIT) as i16 as u16;
        f32::from_bits(((step.max(1e-12).to_bits() >> 16) + 1) << 16 | u32::from(least))
    }
}

fn stereographic(rotation: Vec4) -> Vec3 {
    let rotation = if rotation.w < LEAST_W { -rotation } else { rotation };
    rotation.truncate() / (1.0 + rotation.w)
}

/// A group whose header still needs its mask in terms of the frames that are kept.
pub(crate) struct PackedGroup {
    pub header: GroupHeader,
    body: Vec<u8>,
}

impl PackedGroup {
    /// Appends the group, for a segment that keeps only the frames in this mask.
    pub(crate) fn write(mut self, kept_frames: u64, out: &mut Vec<u8>) {
        let frames = (0..u64::BITS).filter(|frame| kept_frames >> frame & 1 != 0);
        self.header.key_mask = frames
            .enumerate()
            .map(|(position, frame)| (self.header.key_mask >> frame & 1) << position)
            .sum();
        out.extend(bytemuck::bytes_of(&self.header));
        out.extend(self.body);
    }
}

/// `frames` are positions among the window's samples, whose `times` are given.
pub(crate) fn pack(
    strands: &[StoredStrand<'_>],
    frames: &[usize],
    times: &[f32],
    share: f32,
) -> PackedGroup {
    let is_rotation = strands[0].strand.is_rotation();
    let row_count = if is_rotation { 3 } else { 1 };
    let bits =
        [0, 1, 2].map(|row| strands.iter().map(|strand| strand.bits[row]).max().unwrap_or(0));
    let steps: Vec<Vec3> = strands
        .iter()
        .map(|strand| [0, 1, 2].map(|row| strand.step(row, bits[row])).into())
        .collect();
    let largest = bits.map(|bits| (1 << bits) - 1);
    // `as` makes 0 of the NaN that a step of zero gives.
    let whole = |lane: usize, frame: usize| {
        let counts = (strands[lane].keys[frame] - strands[lane].least) / steps[lane] + 0.5;
        [0, 1, 2].map(|row| (counts[row] as u16).min(largest[row]))
    };

    let read_back = |frame: usize| {
        let mut rows: LaneValues = [[0.0; LANES], [0.0; LANES], [0.0; LANES], [1.0; LANES]];
        for (lane, strand) in strands.iter().enumerate() {
            let stored = Vec3::from(whole(lane, frame).map(f32::from)) * steps[lane] + strand.least;
            let squared = stored.length_squared();
            let value = if is_rotation {
                (2.0 * stored).extend(1.0 - squared) / (1.0 + squared)
            } else {
                stored.extend(0.0)
            };
            rows.iter_mut().zip(value.to_array()).for_each(|(row, number)| row[lane] = number);
        }
        rows
    };
    let stored: Vec<_> = (0..frames.len()).map(read_back).collect();
    let plain: Vec<_> = strands.iter().map(|stored| stored.strand).collect();
    let first = frames[0];
    let bundle = Bundle::new(&plain, first..frames[frames.len() - 1] + 1, share);
    let kept = thin(frames.len(), |from, to| {
        let line = bundle.line(&stored[from], &stored[to]);
        let (from, to) = (frames[from], frames[to]);
        let is_near = |sample: usize| {
            line.miss(sample - first, progress(times[from], times[to], times[sample])) <= 1.0
        };
        // A line that is too long usually fails in the middle, so that is tried first.
        is_near((from + to) / 2)
            && line.hidden_miss(to - from) <= 1.0
            && (from + 1..to).all(is_near)
    });

    let mut out = Vec::new();
    if !is_rotation {
        out.extend(strands.iter().flat_map(|strand| strand.least.x.to_le_bytes()));
    }
    for row in 0..row_count {
        out.extend(steps.iter().flat_map(|step| step[row].to_le_bytes()));
    }
    let placements_start = size_of::<GroupHeader>() + out.len();
    out.extend_from_slice(bytemuck::cast_slice(&placements(
        plain.iter().map(|strand| (strand.track.joint, strand.row())),
    )));
    let keys_start = size_of::<GroupHeader>() + out.len();
    let row_bytes = bits.map(|bits| (bits as usize * strands.len()).div_ceil(8));
    for &frame in &kept {
        let mut rows = [0_u128; 3];
        for lane in 0..strands.len() {
            for ((row, number), bits) in rows.iter_mut().zip(whole(lane, frame)).zip(bits) {
                *row |= u128::from(number) << (lane as u32 * bits);
            }
        }
        rows.iter().zip(row_bytes).for_each(|(row, bytes)| out.extend(&row.to_le_bytes()[..bytes]));
    }
    let header = GroupHeader {
        key_mask: kept.iter().map(|frame| 1 << frame).sum(),
        bytes: (size_of::<GroupHeader>() + out.len()) as u16,
        rows: [0, 1, 2].map(|row| (row_bytes[row] << 4) as u8 | bits[row] as u8),
        lanes: strands.len() as u8,
        placements: placements_start as u8,
        keys: keys_start as u8,
    };
    PackedGroup { header, body: out }
}

/// The order in which joints' rows need the fewest placements.
pub(crate) fn placement_order(joint: usize, row: usize) -> (usize, usize, usize) {
    (joint / LANES, row, joint)
}

/// The placements for joints and rows that are in [`placement_order`].
pub(crate) fn placements(targets: impl IntoIterator<Item = (usize, usize)>) -> Vec<Placement> {
    let mut placements: Vec<Placement> = Vec::new();
    for (joint, row) in targets {
        let lanes = 1 << (joint % LANES);
        match placements.last_mut() {
            Some(last) if (last.block(), usize::from(last.row)) == (joint / LANES, row) => {
                last.lanes |= lanes
            }
            _ => placements.push(Placement {
                block: ((joint / LANES) as u16).to_le_bytes(),
                row: row as u8,
                lanes,
            }),
        }
    }
    placements
}
