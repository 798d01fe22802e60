//! How errors in joints add up to errors in the world, and how much error each joint may have.

use glam::DVec3;

use super::bound::WorldError;
use crate::encode::skeleton::OrderedSkeleton;
use crate::math::Decomposed;

/// An error in scale is relative, but not to less than this share of the joint's largest scale.
const LEAST_SCALE: f64 = 1e-2;
/// A normalised blend differs from a turn at an even pace by θ³ / 240 at most, for a turn of θ.
pub(crate) const PACE_PER_CUBED_TURN: f64 = 1.0 / 240.0;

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
    pub(crate) fn longest_chains(&self, counts: Vec<usize>) -> Vec<usize> {
        let mut sums = counts;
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

#[cfg(test)]
pub(crate) mod tests {
    use glam::DQuat;

    use super::*;
    use crate::model::{Element, ElementKind, Model, RawJoint};

    pub(crate) const BOUND: WorldError = WorldError { position: 1e-3, angle: 1e-3 };

    /// Joints with these parents, each one unit along X from its parent.
    pub(crate) fn model(parents: &[Option<usize>]) -> Model {
        let joint = |&parent| RawJoint {
            names: Default::default(),
            parent,
            is_typed_joint: true,
            stack: 0,
            place: None,
        };
        Model {
            joints: parents.iter().map(joint).collect(),
            stacks: vec![vec![Element::new(ElementKind::Translate, &[1.0, 0.0, 0.0])]],
            ..Model::default()
        }
    }

    /// The budget where these joints are animated, and reach this scale.
    pub(crate) fn budget(skeleton: &OrderedSkeleton<'_>, joints: &[usize], scale: f64) -> Budget {
        let animated: Vec<_> =
            joints.iter().map(|&joint| (joint, Extremes { translation: 1.0, scale })).collect();
        Budget::new(skeleton, &animated, |_| BOUND)
    }

    /// Joint 1 is a leaf, and joints 2, 3 and 4 are a chain.
    const FORK: [Option<usize>; 5] = [None, Some(0), Some(0), Some(2), Some(3)];

    #[test]
    fn a_lever_is_the_longest_scaled_chain_below_a_joint() {
        let model = model(&FORK);
        let budget = budget(&OrderedSkeleton::new(&model).unwrap(), &[0, 1, 3], 2.0);
        let facts: Vec<_> =
            budget.joints.iter().map(|it| (it.parent, it.outer_scale, it.lever)).collect();
        assert_eq!(facts, [(None, 1.0, 2.0 + 2.0 + 4.0), (Some(0), 2.0, 0.0), (Some(0), 2.0, 4.0)]);
        assert_eq!(budget.tolerance(0, 1.0).angle, BOUND.position / 8.0);
        assert_eq!(budget.tolerance(1, 1.0).angle, BOUND.angle);
        assert_eq!(budget.tolerance(1, 1.0).translation, BOUND.position / 2.0);
    }

    #[test]
    fn errors_add_up_along_chains_and_not_across_them() {
        let model = model(&FORK);
        let budget = budget(&OrderedSkeleton::new(&model).unwrap(), &[0, 1, 2, 3, 4], 1.0);
        let worst = budget.worst_case([LocalError { translation: 0.5, angle: 0.25 }; 5]);
        assert_eq!((worst.position, worst.angle), (4.0 * 0.5 + (3.0 + 2.0 + 1.0) * 0.25, 1.0));
        assert_eq!(budget.longest_chains(vec![1, 5, 1, 0, 2]), [6, 6, 4, 4, 4]);
    }

    #[test]
    fn the_error_of_pace_covers_what_a_normalised_blend_misses() {
        let model = model(&[None]);
        let budget = budget(&OrderedSkeleton::new(&model).unwrap(), &[0], 1.0);
        for angle in [0.1, 0.5, 1.5] {
            let to = Decomposed { rotation: DQuat::from_rotation_z(angle), ..Decomposed::IDENTITY };
            let miss = |step| {
                let progress = f64::from(step) / 100.0;
                let blend = Decomposed::IDENTITY.lerp(&to, progress).rotation;
                (2.0 * blend.z.atan2(blend.w) - angle * progress).abs()
            };
            let largest = (0..100).map(miss).fold(0.0, f64::max);
            let pace = budget.sweep([(&Decomposed::IDENTITY, &to)].into_iter()).pace.angle;
            assert!((largest..1.25 * largest).contains(&pace), "{largest} {pace}");
        }
    }
}
