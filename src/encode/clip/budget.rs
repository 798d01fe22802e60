//! Shares a world-space error bound out among the joints of each chain.
//!
//! Errors of different tracks seldom peak together, so they are added as squares. That is a
//! guess, which the measurement of the finished clip then checks.

use glam::{DVec3, DVec4};

use super::Animated;
use super::samples::Samples;
use crate::encode::skeleton::OrderedSkeleton;
use crate::math::{Component, Decomposed};
use crate::options::Options;

/// The share of the bound that is handed out at first. Most clips then pass the first measurement.
pub(crate) const FIRST_SHARE: f64 = 0.6;

/// An error in world space: a distance, and an angle in radians.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    pub position: f64,
    pub angle: f64,
}

impl Budget {
    pub(crate) fn of_options(options: &Options, rig_size: f64) -> Self {
        let (percent, degrees) = match options.lossless {
            // Curves can only be followed, not stored, so even this setting has a bound.
            Some(true) => (0.005, 0.01),
            _ => {
                (options.max_position_error.unwrap_or(0.05), options.max_angle_error.unwrap_or(0.1))
            }
        };
        Self { position: rig_size * percent / 100.0, angle: degrees.to_radians() }
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { position: self.position * factor, angle: self.angle * factor }
    }

    pub(crate) fn ratio_to(self, bound: Self) -> f64 {
        (self.position / bound.position).max(self.angle / bound.angle)
    }
}

/// How far one joint's own parts may be off.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub translation: f64,
    /// In radians. Scale and shear move the tip of an axis, so this bounds them too.
    pub angle: f64,
    /// Scale errors are relative, but not to less than this.
    least_scale: f64,
}

impl Tolerance {
    /// No more than the rounding to 32 bits.
    pub(crate) fn rounding_only(within: Self, samples: &Samples) -> Self {
        let rounding = 2.0 * f64::from(f32::EPSILON);
        Self {
            translation: largest(samples, |parts| parts.translation.length()) * rounding,
            angle: rounding,
            ..within
        }
    }

    pub(crate) fn of(&self, component: Component) -> f64 {
        if component == Component::Translation { self.translation } else { self.angle }
    }

    /// The square of a value's error. A rotation may have any length, but `truth` has unit length.
    #[inline(always)]
    pub(crate) fn error_squared(&self, component: Component, value: DVec4, truth: DVec4) -> f64 {
        match component {
            Component::Translation => value.distance_squared(truth),
            Component::Rotation => {
                let across = value - truth * value.dot(truth);
                4.0 * (across.length_squared() / value.length_squared()).min(1.0)
            }
            Component::Scale => {
                let least = self.least_scale.max(truth.abs().max_element() * 0.01);
                ((value - truth) / truth.abs().max(DVec4::splat(least))).length_squared() / 2.0
            }
            Component::Shear => ((value - truth) / truth.abs().max(DVec4::ONE)).length_squared(),
        }
    }

    /// By how many tolerances the worst part is off.
    pub(crate) fn miss(&self, value: &Decomposed, truth: &Decomposed) -> f64 {
        let squared = |component: Component| {
            self.error_squared(component, value.get(component), truth.get(component))
                / (self.of(component) * self.of(component))
        };
        Component::ALL.map(squared).into_iter().fold(0.0, f64::max).sqrt()
    }
}

fn largest(samples: &Samples, measure: impl Fn(&Decomposed) -> f64) -> f64 {
    samples.iter().map(|sample| measure(&sample.parts)).fold(0.0, f64::max)
}

/// How an error in each joint spreads into the world.
pub(crate) struct Reach {
    /// The longest side of the box around the joints at rest.
    pub rig_size: f64,
    joints: Vec<JointReach>,
}

#[derive(Clone, Copy, Default)]
struct JointReach {
    /// The most that the parent magnifies a translation, and that the joint does for its children.
    outer_scale: f64,
    inner_scale: f64,
    /// The world length of the bone that leads to the joint, and of the longest chain below it.
    bone: f64,
    lever: f64,
    /// The most moving tracks on any chain from the joint down.
    tracks: usize,
    own_tracks: usize,
}

impl Reach {
    pub(crate) fn new(
        skeleton: &OrderedSkeleton<'_>,
        animated: &[Option<Box<Animated<'_>>>],
    ) -> Self {
        let mut joints: Vec<JointReach> = Vec::with_capacity(animated.len());
        for (joint, animated) in skeleton.joints.iter().zip(animated) {
            let most = |measure: fn(&Decomposed) -> f64| {
                animated.as_ref().map_or(measure(&joint.rest), |a| largest(&a.samples, measure))
            };
            let outer_scale = joint.parent.map_or(1.0, |parent| joints[parent].inner_scale);
            joints.push(JointReach {
                outer_scale,
                inner_scale: outer_scale * most(|parts| parts.scale.abs().max_element()),
                bone: outer_scale * most(|parts| parts.translation.length_squared()).sqrt(),
                ..JointReach::default()
            });
        }
        let origins = || skeleton.joints.iter().map(|joint| joint.world.translation);
        let sides = origins().fold(DVec3::MIN, DVec3::max) - origins().fold(DVec3::MAX, DVec3::min);
        // A rig that is a single point has only its travel to go by.
        let travel = joints.iter().map(|joint| joint.bone).fold(0.0, f64::max);
        let rig_size = [sides.max_element(), travel]
            .into_iter()
            .find(|&size| size > travel * 1e-5 && size > 1e-20)
            .unwrap_or(1.0);

        for (index, (joint, animated)) in skeleton.joints.iter().zip(animated).enumerate().rev() {
            let own = &mut joints[index];
            if let Some(Animated { samples, .. }) = animated.as_deref() {
                let noise = Tolerance {
                    translation: 1e-5 * rig_size / own.outer_scale,
                    angle: 4e-5,
                    least_scale: 1e-9,
                };
                let moves = |&component: &Component| {
                    let first = samples[0].parts.get(component);
                    let change = |parts: &Decomposed| {
                        noise.error_squared(component, parts.get(component), first)
                    };
                    samples.iter().any(|sample| {
                        change(&sample.parts) > noise.of(component) * noise.of(component)
                    })
                };
                own.own_tracks = Component::ALL.into_iter().filter(moves).count();
                own.tracks += own.own_tracks;
            }
            let own = *own;
            if let Some(parent) = joint.parent.map(|parent| &mut joints[parent]) {
                parent.lever = parent.lever.max(own.lever + own.bone);
                parent.tracks = parent.tracks.max(own.tracks);
            }
        }
        Self { rig_size, joints }
    }

    /// The most moving tracks on any chain, and at least 1.
    pub(crate) fn most_tracks(&self) -> usize {
        self.joints.iter().map(|joint| joint.tracks).fold(1, usize::max)
    }

    /// A joint's even share of what its ancestors have left.
    pub(crate) fn tolerance(&self, joint: usize, left: Budget, samples: &Samples) -> Tolerance {
        let JointReach { outer_scale, lever, tracks, own_tracks, .. } = self.joints[joint];
        let share = left.scaled(((tracks + usize::from(own_tracks == 0)) as f64).sqrt().recip());
        let least_scale =
            (largest(samples, |parts| parts.scale.abs().max_element()) * 1e-3).max(1e-30);
        // Below these floors 32-bit keys could not follow anyway.
        let floor = Tolerance::rounding_only(
            Tolerance { translation: 0.0, angle: 0.0, least_scale },
            samples,
        );
        Tolerance {
            translation: (share.position / outer_scale)
                .clamp(0.0, 1e30)
                .max(floor.translation)
                .max(1e-30),
            angle: share.angle.min(share.position / lever).max(floor.angle),
            least_scale,
        }
    }

    /// What is left for a joint's children after its tracks' errors, given by [`Component`].
    pub(crate) fn spend(
        &self,
        joint: usize,
        left: Budget,
        [translation, turns @ ..]: [f64; 4],
    ) -> Budget {
        let JointReach { outer_scale, lever, .. } = self.joints[joint];
        let angle_squared: f64 = turns.iter().map(|turn| turn * turn).sum();
        let shift = translation * outer_scale;
        let less = |left: f64, spent: f64| (left * left - spent).max(left * left / 16.0).sqrt();
        Budget {
            position: less(left.position, shift * shift + angle_squared * lever * lever),
            angle: less(left.angle, angle_squared),
        }
    }
}
