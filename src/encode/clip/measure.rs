//! Plays the tracks beside the samples, and compares the joints in world space.

use glam::{DAffine3, DVec4};

use super::Animated;
use super::budget::Budget;
use super::samples::progress;
use crate::diagnostic::Finding;
use crate::encode::skeleton::OrderedSkeleton;
use crate::math::Decomposed;

/// Joints whose curves bend at different times would make the work quadratic. Past this many
/// comparisons per sample, an even selection of the times is compared.
const COMPARISONS_PER_SAMPLE: usize = 3;
const LEAST_COMPARISONS: usize = 16_384;

/// A joint that moves in the clip, by its own channels or by an ancestor's.
struct Compared<'a> {
    index: usize,
    /// The parent's position among the compared joints, or its fixed world matrix.
    parent: Result<usize, DAffine3>,
    rest: [DVec4; 4],
    rest_local: DAffine3,
    animated: Option<&'a Animated<'a>>,
    /// The square of the least axis length that an error is relative to.
    least_axis: f64,
    sample_cursor: usize,
    key_cursors: [usize; 4],
}

pub(crate) fn world_error<'a>(
    skeleton: &OrderedSkeleton<'_>,
    joints: &'a [Option<Box<Animated<'a>>>],
) -> Result<Budget, Finding> {
    let mut compared = moving_joints(skeleton, joints);
    let mut worlds = vec![[DAffine3::IDENTITY; 2]; compared.len()];
    let mut worst = Budget::default();
    for time in times(joints, compared.len()) {
        for (position, joint) in compared.iter_mut().enumerate() {
            let [true_local, baked_local] = joint.locals(time);
            let [true_parent, baked_parent] =
                joint.parent.map_or_else(|fixed| [fixed; 2], |parent| worlds[parent]);
            let (truth, baked) = (true_parent * true_local, baked_parent * baked_local);
            worlds[position] = [truth, baked];

            let (longest, distance) = (longest_axis(&truth), truth.translation.length_squared());
            if !(0.0..f64::from(f32::MAX) * f64::from(f32::MAX)).contains(&(longest + distance)) {
                return Err(skeleton.joints[joint.index].overflow("animated world matrix"));
            }
            // A turn by θ moves the tips of three unit axes by 2θ² in summed squares.
            let moved =
                (truth.matrix3 - baked.matrix3).to_cols_array().iter().map(|n| n * n).sum::<f64>();
            worst.angle = worst.angle.max(moved / (2.0 * longest.max(joint.least_axis)));
            worst.position =
                worst.position.max(truth.translation.distance_squared(baked.translation));
        }
    }
    Ok(Budget { position: worst.position.sqrt(), angle: worst.angle.sqrt() })
}

#[inline]
fn longest_axis(matrix: &DAffine3) -> f64 {
    let axes = matrix.matrix3;
    axes.x_axis.length_squared().max(axes.y_axis.length_squared()).max(axes.z_axis.length_squared())
}

fn moving_joints<'a>(
    skeleton: &OrderedSkeleton<'_>,
    joints: &'a [Option<Box<Animated<'a>>>],
) -> Vec<Compared<'a>> {
    let (mut compared, mut positions) = (Vec::new(), Vec::<Option<usize>>::new());
    for (index, (joint, animated)) in skeleton.joints.iter().zip(joints).enumerate() {
        let parent = match joint.parent {
            Some(parent) => positions[parent].ok_or(skeleton.joints[parent].world),
            None => Err(DAffine3::IDENTITY),
        };
        let moves = parent.is_ok() || animated.is_some();
        positions.push(moves.then_some(compared.len()));
        if moves {
            // A joint that rests collapsed is measured as if it were of its file's own size.
            let rest_axis =
                Some(longest_axis(&joint.world)).filter(|&length| length > 1e-24).unwrap_or(1.0);
            compared.push(Compared {
                index,
                parent,
                rest: joint.rest.to_vectors(),
                rest_local: joint.rest.to_affine(),
                animated: animated.as_deref(),
                least_axis: rest_axis * 1e-4,
                sample_cursor: 0,
                key_cursors: [0; 4],
            });
        }
    }
    compared
}

/// The times of all samples. Both sides are straight between them, so errors peak there.
fn times(joints: &[Option<Box<Animated<'_>>>], compared: usize) -> impl Iterator<Item = f32> {
    // Times are never negative, so their bits sort as they do.
    let mut times: Vec<u32> = joints
        .iter()
        .flatten()
        .flat_map(|joint| joint.samples.iter().map(|s| s.time.to_bits()))
        .collect();
    let affordable =
        (times.len() * COMPARISONS_PER_SAMPLE).max(LEAST_COMPARISONS) / compared.max(1);
    // The stable sort merges the joints' sorted runs.
    times.sort();
    times.dedup();
    let count = times.len().min(affordable.max(64));
    // Steps of the golden ratio within each stride keep the selection out of step with the keys.
    (0..count).map(move |index| {
        let (first, end) = (index * times.len() / count, (index + 1) * times.len() / count);
        let within = (index as f64 * 0.618_033_988_75).fract() * (end - first) as f64;
        f32::from_bits(times[first + within as usize])
    })
}

impl Compared<'_> {
    /// The true and the baked local matrix. Times must not go backwards.
    #[inline]
    fn locals(&mut self, time: f32) -> [DAffine3; 2] {
        let Some(Animated { samples, tracks, .. }) = self.animated else {
            return [self.rest_local; 2];
        };
        let (from, to, along) = seek(samples, |sample| sample.time, time, &mut self.sample_cursor);
        let mut baked = self.rest;
        for ((value, track), cursor) in baked.iter_mut().zip(tracks).zip(&mut self.key_cursors) {
            if !track.keys.is_empty() {
                let (from, to, along) = seek(&track.keys, |key| key.0, time, cursor);
                *value = from.1 + (to.1 - from.1) * along;
            }
        }
        [from.parts.lerp(&to.parts, along).to_affine(), Decomposed::from_vectors(baked).to_affine()]
    }
}

#[inline(always)]
fn seek<'k, K>(
    keys: &'k [K],
    time_of: impl Fn(&K) -> f32,
    time: f32,
    cursor: &mut usize,
) -> (&'k K, &'k K, f64) {
    while *cursor + 2 < keys.len() && time_of(&keys[*cursor + 1]) <= time {
        *cursor += 1;
    }
    let (from, to) = (&keys[*cursor], &keys[(*cursor + 1).min(keys.len() - 1)]);
    (from, to, progress(time_of(from), time_of(to), time))
}
