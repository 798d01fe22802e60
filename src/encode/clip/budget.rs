//! The error bound, and how errors in joints add up to errors in the world.

use glam::DVec3;

use crate::encode::skeleton::OrderedSkeleton;
use crate::math::Decomposed;
use crate::model::Model;
use crate::options::Options;

/// The default bound: in percent of the rig's size, and in degrees.
const DEFAULT_BOUND: (f64, f64) = (0.05, 0.1);
/// Curves can only be followed, not stored, so even `lossless` has a bound.
const LOSSLESS_BOUND: (f64, f64) = (0.005, 0.01);
/// A rig that is smaller than this share of its travel is a point, and its travel is its size.
const LEAST_SIZE: f64 = 1e-5;
/// In a rig without typed joints, a top node this many sizes from the others only places them.
const FAR: f64 = 2.0;
/// An error in scale is relative, but not to less than this share of the joint's largest scale.
const LEAST_SCALE: f64 = 1e-2;
/// A normalised blend differs from a turn at an even pace by θ³ / 240 at most, for a turn of θ.
pub(crate) const PACE_PER_CUBED_TURN: f64 = 1.0 / 240.0;

/// An error in world space: a distance, and an angle in radians.
#[derive(Clone, Copy, Default)]
pub(crate) struct WorldError {
    pub position: f64,
    pub angle: f64,
}

impl WorldError {
    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { position: self.position * factor, angle: self.angle * factor }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { position: self.position + other.position, angle: self.angle + other.angle }
    }

    pub(crate) fn max(self, other: Self) -> Self {
        Self { position: self.position.max(other.position), angle: self.angle.max(other.angle) }
    }

    pub(crate) fn ratio_to(self, bound: Self) -> f64 {
        (self.position / bound.position).max(self.angle / bound.angle)
    }
}

/// An error in one joint's local transform.
#[derive(Clone, Copy, Default)]
pub(crate) struct LocalError {
    pub translation: f64,
    /// In radians. Scale and shear move the tips of the axes too, so they count here.
    pub angle: f64,
}

/// How far joints turn between two samples.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sweep {
    /// The largest sum of angles along a chain, in radians.
    pub turn: f64,
    /// The most that normalised blends can miss turns at an even pace by.
    pub pace: WorldError,
}

/// What the options ask for.
pub(crate) struct ErrorBound {
    share_of_size: f64,
    pub angle: f64,
    rest_size: f64,
    pub is_lossless: bool,
}

impl ErrorBound {
    pub(crate) fn new(options: &Options, model: &Model, skeleton: &OrderedSkeleton<'_>) -> Self {
        let is_lossless = options.lossless == Some(true);
        let given = (
            options.max_position_error.unwrap_or(DEFAULT_BOUND.0),
            options.max_angle_error.unwrap_or(DEFAULT_BOUND.1),
        );
        let (percent, degrees) = if is_lossless { LOSSLESS_BOUND } else { given };
        Self {
            share_of_size: percent / 100.0,
            angle: degrees.to_radians(),
            rest_size: rest_size(model, skeleton),
            is_lossless,
        }
    }

    /// About how many times as many samples a curve needs as it does at the default bound.
    pub(crate) fn density(&self) -> f64 {
        let (percent, degrees) = DEFAULT_BOUND;
        let finer = (percent / 100.0 / self.share_of_size).max(degrees.to_radians() / self.angle);
        finer.sqrt()
    }

    /// The bound in the rig's units. `travel` is the longest translation that a joint is given.
    pub(crate) fn in_units(&self, travel: f64) -> WorldError {
        let size = [self.rest_size, travel]
            .into_iter()
            .find(|&size| size > travel * LEAST_SIZE && size > 1e-20);
        WorldError { position: size.unwrap_or(1.0) * self.share_of_size, angle: self.angle }
    }
}

/// The longest side of the box around the bones at rest, without the plain nodes above them.
fn rest_size(model: &Model, skeleton: &OrderedSkeleton<'_>) -> f64 {
    let joints = &skeleton.joints;
    let size_of = |points: &mut dyn Iterator<Item = usize>| {
        let grow = |(low, high): (DVec3, DVec3), joint: usize| {
            (low.min(joints[joint].world.translation), high.max(joints[joint].world.translation))
        };
        let (low, high) = points.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), grow);
        (high - low).max_element().max(0.0)
    };
    let mut is_bone: Vec<bool> = joints.iter().map(|joint| joint.source.is_typed_joint).collect();
    for joint in model.skins.iter().flat_map(|skin| &skin.slots).filter_map(|slot| slot.joint) {
        is_bone[skeleton.positions[joint]] = true;
    }
    for (index, joint) in joints.iter().enumerate() {
        is_bone[index] |= joint.parent.is_some_and(|parent| is_bone[parent]);
    }
    let whole = size_of(&mut (0..joints.len()));
    let bones = size_of(&mut (0..joints.len()).filter(|&joint| is_bone[joint]));
    if bones > whole * LEAST_SIZE {
        return bones;
    }
    // Joints are breadth first, so the nodes that only place a character are among the first few.
    let without_top = (1..joints.len().min(8)).map(|skipped| size_of(&mut (skipped..joints.len())));
    without_top
        .into_iter()
        .find(|&size| size * (1.0 + FAR) < whole && size > whole * LEAST_SIZE)
        .unwrap_or(whole)
}

/// The largest translation and scale that a joint has within some time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extremes {
    pub translation: f64,
    pub scale: f64,
}

impl Extremes {
    pub(crate) fn of<'t>(transforms: impl IntoIterator<Item = &'t Decomposed>) -> Self {
        let mut most = Self::default();
        for transform in transforms {
            most.translation = most.translation.max(transform.translation.length_squared());
            most.scale = most.scale.max(transform.scale.abs().max_element());
        }
        Self { translation: most.translation.sqrt(), ..most }
    }
}

/// How an error in one animated joint spreads into the world.
#[derive(Clone, Copy)]
pub(crate) struct Leverage {
    pub joint: usize,
    /// The nearest animated ancestor, by its position among the animated joints.
    pub parent: Option<usize>,
    /// The most that the ancestors magnify the joint's translation.
    pub outer_scale: f64,
    /// The world length of the longest chain below the joint.
    pub lever: f64,
    pub least_scale: f64,
    pub extremes: Extremes,
}

impl Leverage {
    /// The size of a difference between two transforms near `truth`.
    #[inline(always)]
    pub(crate) fn local_error(&self, difference: &Decomposed, truth: &Decomposed) -> LocalError {
        let across = difference.rotation - truth.rotation * difference.rotation.dot(truth.rotation);
        let mut squared = 4.0 * across.length_squared();
        // Most joints keep their scale and shear, which spares the divisions.
        if difference.scale != DVec3::ZERO || difference.shear != DVec3::ZERO {
            let scale = difference.scale / truth.scale.abs().max(DVec3::splat(self.least_scale));
            let shear = difference.shear / truth.shear.abs().max(DVec3::ONE);
            squared += scale.length_squared() + shear.length_squared();
        }
        LocalError { translation: difference.translation.length(), angle: squared.sqrt() }
    }
}

/// The bound, and the leverage of each animated joint.
pub(crate) struct Budget {
    pub bound: WorldError,
    pub joints: Vec<Leverage>,
}

impl Budget {
    /// `animated` is sorted by joint. `bound` gives the bound for the longest animated translation.
    pub(crate) fn new(
        skeleton: &OrderedSkeleton<'_>,
        animated: &[(usize, Extremes)],
        bound: impl FnOnce(f64) -> WorldError,
    ) -> Self {
        let all = &skeleton.joints;
        let mut extremes: Vec<_> = all.iter().map(|joint| Extremes::of([&joint.rest])).collect();
        let mut nearest_animated = vec![None; all.len()];
        for (position, &(joint, most)) in animated.iter().enumerate() {
            extremes[joint] = most;
            nearest_animated[joint] = Some(position);
        }
        let mut outer_scales = vec![1.0; all.len()];
        let parents =
            || all.iter().enumerate().filter_map(|(joint, own)| Some((joint, own.parent?)));
        for (joint, parent) in parents() {
            outer_scales[joint] = outer_scales[parent] * extremes[parent].scale;
            nearest_animated[joint] = nearest_animated[joint].or(nearest_animated[parent]);
        }
        let bone = |joint: usize| outer_scales[joint] * extremes[joint].translation;
        let mut levers = vec![0.0_f64; all.len()];
        for (joint, parent) in parents().rev() {
            levers[parent] = levers[parent].max(levers[joint] + bone(joint));
        }
        let leverage = |&(joint, extremes): &(usize, Extremes)| Leverage {
            joint,
            parent: all[joint].parent.and_then(|parent| nearest_animated[parent]),
            outer_scale: outer_scales[joint],
            lever: levers[joint],
            least_scale: (extremes.scale * LEAST_SCALE).max(1e-15),
            extremes,
        };
        let travel = animated.iter().map(|&(joint, _)| bone(joint)).fold(0.0, f64::max);
        Self { bound: bound(travel), joints: animated.iter().map(leverage).collect() }
    }

    /// The most that these errors, one per animated joint, can add up to on any chain.
    pub(crate) fn worst_case(&self, errors: impl IntoIterator<Item = LocalError>) -> WorldError {
        let spread = |(joint, error): (&Leverage, LocalError)| {
            [error.translation * joint.outer_scale + error.angle * joint.lever, error.angle]
        };
        let [position, angle] = self.largest_sums(self.joints.iter().zip(errors).map(spread));
        WorldError { position, angle }
    }

    /// How far the chains turn between two transforms of each animated joint.
    pub(crate) fn sweep<'t>(
        &self,
        pairs: impl Iterator<Item = (&'t Decomposed, &'t Decomposed)>,
    ) -> Sweep {
        let sizes = self.joints.iter().zip(pairs).map(|(joint, (from, to))| {
            // Twice the chord is a little less than the angle.
            let turn = 2.1 * (from.rotation - to.rotation).length();
            let pace = turn * turn * turn * PACE_PER_CUBED_TURN;
            [pace * joint.lever, pace, turn]
        });
        let [position, angle, turn] = self.largest_sums(sizes);
        Sweep { turn, pace: WorldError { position, angle } }
    }

    /// Adds up some numbers of each animated joint along every chain, and gives the largest sums.
    #[inline]
    fn largest_sums<const N: usize>(&self, numbers: impl Iterator<Item = [f64; N]>) -> [f64; N] {
        let mut sums: Vec<[f64; N]> = Vec::with_capacity(self.joints.len());
        let mut largest = [0.0; N];
        for (joint, own) in self.joints.iter().zip(numbers) {
            let above = joint.parent.map_or([0.0; N], |parent| sums[parent]);
            let sum: [f64; N] = std::array::from_fn(|index| above[index] + own[index]);
            largest = std::array::from_fn(|index| larger(largest[index], sum[index]));
            sums.push(sum);
        }
        largest
    }

    /// For each animated joint, the largest sum of these counts on any chain through it.
    pub(crate) fn longest_chains(&self, counts: &[usize]) -> Vec<usize> {
        let mut sums = counts.to_vec();
        for (position, joint) in self.joints.iter().enumerate() {
            sums[position] += joint.parent.map_or(0, |parent| sums[parent]);
        }
        for (position, joint) in self.joints.iter().enumerate().rev() {
            if let Some(parent) = joint.parent {
                sums[parent] = sums[parent].max(sums[position]);
            }
        }
        sums
    }

    /// The local error that uses up a share of the bound. It is never finer than 32-bit numbers.
    pub(crate) fn tolerance(&self, position: usize, share: f64) -> LocalError {
        let joint = &self.joints[position];
        let allowed = self.bound.scaled(share);
        let rounding = f64::from(f32::EPSILON);
        LocalError {
            translation: (allowed.position / joint.outer_scale)
                .max(joint.extremes.translation * rounding)
                .clamp(1e-15, 1e15),
            angle: allowed.angle.min(allowed.position / joint.lever).max(4.0 * rounding),
        }
    }
}

/// Quicker than `f64::max`, which also looks for NaN.
#[inline]
pub(crate) fn larger(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}
