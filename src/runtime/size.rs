//! Tells skeletons with the same names apart by their size.
//!
//! A blob stores no size, and a clip file's rest pose may have any one joint far from its place. So a
//! few bones, spread over the skeleton, are each measured roughly. The measures fill one word, and two
//! exports of one body nearly always have the same word. Only if not are the bones compared.

use super::error::PoseError;
use super::skeleton::Skeleton;

const SAMPLES: usize = 8;
/// The bits of a squared length above these count eighths of a doubling of the length.
const FINE_BITS: u32 = 21;
/// Lengths this many steps apart differ by about a quarter.
const CLEAR_STEPS: i8 = 3;
/// One bone of another length may be the joint that travels.
const LEAST_CHANGED: usize = 2;
/// The measure of a bone that is absent or has no length.
const UNKNOWN: u8 = 0;

/// The rough lengths of a few of a skeleton's bones, on a logarithmic scale that wraps around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BoneSizes([u8; SAMPLES]);

impl BoneSizes {
    #[inline(never)]
    pub(crate) fn of(skeleton: Skeleton<'_>) -> Self {
        let stride = (skeleton.joint_count() / SAMPLES).max(1);
        let joints = skeleton.local_matrices().iter().zip(skeleton.parents());
        let mut sizes = [UNKNOWN; SAMPLES];
        for (size, (local, &parent)) in sizes.iter_mut().zip(joints.rev().step_by(stride)) {
            let squared = local.w_axis.truncate().length_squared();
            if parent != Skeleton::NO_PARENT && squared > 0.0 {
                *size = ((squared.to_bits() >> FINE_BITS) as u8).max(UNKNOWN + 1);
            }
        }
        Self(sizes)
    }

    #[inline]
    pub(crate) fn expect(self, other: Self) -> Result<(), PoseError> {
        if self == other || !self.differs_clearly(other) {
            Ok(())
        } else {
            Err(PoseError::OtherSize)
        }
    }

    /// Whether more than half of the bones are clearly longer, or more than half clearly shorter.
    #[inline(never)]
    fn differs_clearly(self, other: Self) -> bool {
        let (mut known, mut longer, mut shorter) = (0, 0, 0);
        for (own, other) in self.0.into_iter().zip(other.0) {
            if own != UNKNOWN && other != UNKNOWN {
                let steps = own.wrapping_sub(other).cast_signed();
                known += 1;
                longer += usize::from(steps >= CLEAR_STEPS);
                shorter += usize::from(steps <= -CLEAR_STEPS);
            }
        }
        let changed = longer.max(shorter);
        changed >= LEAST_CHANGED && changed * 2 > known
    }
}
