//! Chooses the frames: the samples at which any track may have a key.
//!
//! A range is split at the sample that a straight line misses most, until all lines hold. That
//! finds the corners, where the source has its keys.

use std::ops::Range;

use super::bundle::Bundle;
use super::tracks::{Strand, Track};
use crate::runtime::Kernel;
use crate::runtime::block::LANES;
use crate::runtime::kernel::lanes::{KernelJob, Lanes};

/// A line that misses by this many tolerances, squared, is split whatever the other tracks say.
const FAR_OFF: f32 = 100.0;
/// Splitting a long range near its ends again and again would take quadratic time, so each part
/// gets at least one in this many of its samples.
const MOST_UNEVEN_SPLIT: usize = 32;

/// The first and the last of the samples are among the frames.
pub(crate) fn choose(tracks: &[Track<'_>], samples: Range<usize>, share: f32) -> Vec<usize> {
    let strands = tracks.iter().flat_map(|track| track.strands(samples.clone(), share));
    let moving = strands.filter(|(_, constant)| constant.is_none()).map(|(strand, _)| strand);
    let (rotations, numbers): (Vec<_>, Vec<_>) =
        moving.partition(|strand: &Strand<'_>| strand.is_rotation());
    let bundles: Vec<_> = (rotations.chunks(LANES).chain(numbers.chunks(LANES)))
        .map(|strands| Bundle::new(strands, samples.clone(), share))
        .collect();
    let mut frames = vec![0];
    Kernel::Auto.run(Splitting { bundles: &bundles, last: samples.len() - 1, frames: &mut frames });
    frames.into_iter().map(|frame| samples.start + frame).collect()
}

/// The samples from the first of these frames to the last.
pub(crate) fn span(frames: &[usize]) -> Range<usize> {
    frames[0]..frames[frames.len() - 1] + 1
}

struct Splitting<'s> {
    bundles: &'s [Bundle<'s>],
    last: usize,
    frames: &'s mut Vec<usize>,
}

impl KernelJob for Splitting<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let mut ends = vec![self.last];
        while let (Some(&from), Some(&to)) = (self.frames.last(), ends.last()) {
            let mut worst_miss = 1.0;
            let mut split = None;
            for bundle in self.bundles {
                if to - from == 1 || worst_miss > FAR_OFF {
                    break;
                }
                let line = bundle.line::<L>([from, to], [&bundle.truth[from], &bundle.truth[to]]);
                let (miss, sample) = line.worst();
                if miss > worst_miss {
                    worst_miss = miss;
                    split = Some(sample);
                }
            }
            let least_part = (to - from) / MOST_UNEVEN_SPLIT;
            match split {
                Some(sample) => ends.push(sample.clamp(from + least_part, to - least_part)),
                None => self.frames.extend(ends.pop()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encode::clip::packing::tracks::tests::{slide, turn, window};

    #[test]
    fn the_frames_are_the_corners_of_all_tracks() {
        let window = window(21);
        let tracks = [
            slide(&window, |time| (time - 5.0).abs()),
            turn(&window, |time| 0.02 * time.min(12.0)),
        ];
        assert_eq!(choose(&tracks, 0..21, 1.0), [0, 5, 12, 20]);
        assert_eq!(choose(&tracks, 6..12, 1.0), [6, 11]);
    }
}
