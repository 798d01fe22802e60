//! Packs up to eight strands into a group: as few bits and as few keys as their tolerances allow.

use glam::{Vec3, Vec4};

use super::bundle::{Bundle, LaneValues};
use super::frames::span;
use super::tracks::{Strand, range, thin};
use crate::format::clips_v2::{GroupHeader, MOST_BITS, Placement, RANGE_UNIT, RowLayout};
use crate::runtime::Kernel;
use crate::runtime::block::{LANES, Row};
use crate::runtime::kernel::lanes::{KernelJob, Lanes, load_four, scaled};

/// The largest step between stored values, in tolerances. Rounding then costs a number half a step,
/// and a rotation up to 3.5 steps, but seldom more than 2.5.
const SCALAR_STEP: f32 = 1.4;
const ROTATION_STEP: f32 = 0.4;
/// Stereographic coordinates grow without limit as w nears −1, so such a key changes its sign.
const LEAST_W: f32 = -0.3;

/// The range of the numbers that a strand stores in a segment.
pub(crate) struct StoredStrand<'t> {
    pub strand: Strand<'t>,
    /// What a rotation is multiplied by, so that its w is mostly positive.
    sign: f32,
    least: Vec3,
    most: Vec3,
    /// What each of its rows needs.
    bits: [u32; 3],
}

impl<'t> StoredStrand<'t> {
    /// Gives `None` if the strand needs more bits than a group has.
    pub(crate) fn new(strand: Strand<'t>, frames: &[usize], share: f32) -> Option<Self> {
        let values = frames.iter().map(|&sample| strand.track.values[sample]);
        let mut sign = 1.0_f32;
        let (least, most) = if strand.is_rotation() {
            sign = sign.copysign(values.clone().map(|rotation| rotation.w).sum());
            range(values.map(|rotation| stereographic(rotation * sign)))
        } else {
            range(values.map(|vector| Vec4::X * vector.as_ref()[strand.axis]))
        };
        let (mut least, most) = (least.truncate(), most.truncate());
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
        let fits = bits.iter().all(|&bits| bits <= MOST_BITS);
        fits.then_some(Self { strand, sign, least, most, bits })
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

/// The fourth number means nothing.
#[inline]
fn stereographic(rotation: Vec4) -> Vec4 {
    let rotation = if rotation.w < LEAST_W { -rotation } else { rotation };
    rotation / (1.0 + rotation.w)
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

/// `frames` are positions among the window's samples.
pub(crate) fn pack(strands: &[StoredStrand<'_>], frames: &[usize], share: f32) -> PackedGroup {
    let is_rotation = strands[0].strand.is_rotation();
    let row_count = if is_rotation { 3 } else { 1 };
    let bits =
        [0, 1, 2].map(|row| strands.iter().map(|strand| strand.bits[row]).max().unwrap_or(0));
    let plain: Vec<_> = strands.iter().map(|stored| stored.strand).collect();
    let bundle = Bundle::new(&plain, span(frames), share);
    let mut grid = Grid { largest: bits.map(|bits| ((1 << bits) - 1) as f32), ..Grid::default() };
    for (lane, strand) in strands.iter().enumerate() {
        grid.signs[lane] = strand.sign;
        for (row, &bits) in bits.iter().enumerate() {
            grid.least[row][lane] = strand.least[row];
            grid.steps[row][lane] = strand.step(row, bits);
        }
    }
    let mut keys = Vec::new();
    Kernel::Auto.run(KeyChoice { bundle: &bundle, grid: &grid, frames, keys: &mut keys });

    let mut out = Vec::new();
    if !is_rotation {
        out.extend(strands.iter().flat_map(|strand| strand.least.x.to_le_bytes()));
    }
    for steps in &grid.steps[..row_count] {
        out.extend(steps[..strands.len()].iter().flat_map(|step| step.to_le_bytes()));
    }
    let placements_start = size_of::<GroupHeader>() + out.len();
    let targets = plain.iter().map(|strand| (strand.track.joint, strand.row()));
    out.extend_from_slice(bytemuck::cast_slice(&placements(targets)));
    let keys_start = size_of::<GroupHeader>() + out.len();
    let row_bytes = bits.map(|bits| (bits as usize * strands.len()).div_ceil(8));
    for (_, counts) in &keys {
        for row in 0..row_count {
            let numbers = counts[row][..strands.len()].iter().rev();
            let packed =
                numbers.fold(0, |later, &count| later << bits[row] | u128::from(count as u16));
            out.extend_from_slice(&packed.to_le_bytes()[..row_bytes[row]]);
        }
    }
    let header = GroupHeader {
        key_mask: keys.iter().map(|(frame, _)| 1 << frame).sum(),
        bytes: (size_of::<GroupHeader>() + out.len()) as u16,
        rows: [0, 1, 2].map(|row| RowLayout::new(bits[row], row_bytes[row])),
        lanes: strands.len() as u8,
        placements: placements_start as u8,
        keys: keys_start as u8,
    };
    PackedGroup { header, body: out }
}

/// The values that a group can store: per row and lane, the least plus a whole number of steps.
#[derive(Default)]
struct Grid {
    signs: Row,
    least: [Row; 3],
    steps: [Row; 3],
    /// The most steps that a row's bits can count.
    largest: [f32; 3],
}

/// A key as it is stored, in steps.
type Counts = [Row; 3];

impl Grid {
    /// The nearest key that can be stored, and the values that it stands for.
    #[inline(always)]
    fn round<L: Lanes>(&self, truth: &LaneValues, is_rotation: bool) -> (Counts, LaneValues) {
        let (mut counts, mut values) = (Counts::default(), LaneValues::default());
        if !is_rotation {
            values[0] = self.round_row(0, L::load(truth[0]), &mut counts).to_row();
            return (counts, values);
        }
        let (one, signs) = (L::splat(1.0), L::load(self.signs));
        let flipped = L::splat(0.0) - signs;
        let signs = (L::load(truth[3]) * signs).if_less(L::splat(LEAST_W), flipped, signs);
        let [x, y, z, w] = scaled(load_four(truth), signs);
        let x = self.round_row(0, x / (one + w), &mut counts);
        let y = self.round_row(1, y / (one + w), &mut counts);
        let z = self.round_row(2, z / (one + w), &mut counts);
        let squared = x * x + y * y + z * z;
        let [x, y, z, w] = scaled([x + x, y + y, z + z, one - squared], one / (one + squared));
        (counts, [x.to_row(), y.to_row(), z.to_row(), w.to_row()])
    }

    #[inline(always)]
    fn round_row<L: Lanes>(&self, row: usize, numbers: L, counts: &mut Counts) -> L {
        /// A sum with this has no bits left for a fraction.
        const WHOLE: f32 = (1 << 23) as f32;

        let (least, step) = (L::load(self.least[row]), L::load(self.steps[row]));
        // `at_least` makes 0 of the NaN that a step of zero gives.
        let steps = ((numbers - least) / step).at_least(L::splat(0.0));
        let count = steps.at_most(L::splat(self.largest[row])) + L::splat(WHOLE) - L::splat(WHOLE);
        counts[row] = count.to_row();
        count * step + least
    }
}

/// Rounds a group's values at each frame, and keeps the frames that the lines between them need.
struct KeyChoice<'k> {
    bundle: &'k Bundle<'k>,
    grid: &'k Grid,
    frames: &'k [usize],
    keys: &'k mut Vec<(usize, Counts)>,
}

impl KernelJob for KeyChoice<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { bundle, grid, frames, keys } = self;
        let sample = |frame: usize| frames[frame] - frames[0];
        let (mut counts, mut values) =
            (Vec::with_capacity(frames.len()), Vec::with_capacity(frames.len()));
        for frame in 0..frames.len() {
            let (count, value) = grid.round::<L>(&bundle.truth[sample(frame)], bundle.is_rotation);
            counts.push(count);
            values.push(value);
        }
        let kept = thin(
            0..frames.len(),
            #[inline(always)]
            |from, to| {
                let ends = [&values[from], &values[to]];
                bundle.line::<L>([sample(from), sample(to)], ends).holds()
            },
        );
        keys.extend(kept.into_iter().map(|frame| (frame, counts[frame])));
    }
}

/// The order in which joints' rows need the fewest placements.
pub(crate) fn placement_order(joint: usize, row: usize) -> (usize, usize, usize) {
    (joint / LANES, row, joint)
}

/// The placements for joints and rows that are in [`placement_order`].
pub(crate) fn placements(targets: impl IntoIterator<Item = (usize, usize)>) -> Vec<Placement> {
    let mut placements: Vec<Placement> = Vec::new();
    for (joint, row) in targets {
        let block = ((joint / LANES) as u16).to_le_bytes();
        let (row, lanes) = (row as u8, 1 << (joint % LANES));
        match placements.last_mut() {
            Some(last) if last.block == block && last.row == row => last.lanes |= lanes,
            _ => placements.push(Placement { block, row, lanes }),
        }
    }
    placements
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encode::clip::packing::tracks::tests::{slide, window};

    #[test]
    fn a_tent_is_three_keys_of_the_bits_that_its_height_needs() {
        let window = window(5);
        let frames = [0, 1, 2, 3, 4];
        let tent =
            |height: f32| slide(&window, move |time| height * (1.0 - (time - 2.0).abs() / 2.0));
        // A height of 1 is 90 steps of 0.0112, and 1000 is more than 15 bits count.
        let (low, high) = (tent(1.0), tent(1000.0));
        assert!(StoredStrand::new(Strand { track: &high, axis: 0 }, &frames, 1.0).is_none());
        let stored = StoredStrand::new(Strand { track: &low, axis: 0 }, &frames, 1.0).unwrap();
        let group = pack(&[stored], &frames, 1.0);
        assert_eq!(
            ({ group.header.key_mask }, group.header.rows[0].bits_per_number()),
            (0b10101, 7)
        );
        assert!(group.body.ends_with(&[0, 127, 0]));

        let mut written = Vec::new();
        group.write(0b11101, &mut written);
        assert_eq!(written[..8], 0b1011_u64.to_le_bytes());
    }

    #[test]
    fn joints_of_one_block_share_a_placement_for_each_row() {
        let found = placements([(1, 0), (6, 0), (6, 3), (9, 3)]);
        let found: Vec<_> = found.iter().map(|it| (it.block(), it.row, it.lanes)).collect();
        assert_eq!(found, [(0, 0, 0b100_0010), (0, 3, 0b100_0000), (1, 3, 0b10)]);
    }
}
