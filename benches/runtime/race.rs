//! Timing contenders side by side, and the yardstick.

use std::time::Instant;

use rigbake::glam::Mat4;
use rigbake::{Options, OwnedRig, Pose, Skeleton, Transform, convert};

use crate::common::{median, scaled};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Names, each with how many times faster than its yardstick it is.
pub(crate) type Ratios = Vec<(String, f64)>;

pub(crate) fn bake(source: &[u8], options: &Options) -> Result<OwnedRig> {
    Ok(OwnedRig::from_bytes(convert(source, "bench.dae", options)?.blob.ok_or("no skeleton")?)?)
}

/// What a game would write without a library.
#[inline(never)]
pub(crate) fn plain_world(transforms: &[Transform], parents: &[Option<u16>], world: &mut [Mat4]) {
    for (joint, (transform, parent)) in transforms.iter().zip(parents).enumerate() {
        let local = Mat4::from_scale_rotation_translation(
            transform.scale,
            transform.rotation,
            transform.translation,
        );
        world[joint] = match parent {
            Some(parent) => world[usize::from(*parent)] * local,
            None => local,
        };
    }
}

pub(crate) fn parents(skeleton: Skeleton<'_>) -> Vec<Option<u16>> {
    skeleton
        .parents()
        .iter()
        .map(|&parent| (parent != Skeleton::NO_PARENT).then_some(parent))
        .collect()
}

/// The plain loop on a skeleton's rest pose, as a contender.
pub(crate) fn plain_loop(skeleton: Skeleton<'_>) -> impl FnMut() + use<> {
    let transforms: Vec<_> = Pose::rest(skeleton).transforms().collect();
    let parents = parents(skeleton);
    let mut world = skeleton.world_matrices().to_vec();
    move || plain_world(std::hint::black_box(&transforms), &parents, &mut world)
}

/// The nanoseconds that one call of each contender took, round by round.
pub(crate) struct Timings(Vec<Vec<f64>>);

impl Timings {
    pub(crate) fn of(rounds: usize, calls: usize, contenders: &mut [&mut dyn FnMut()]) -> Self {
        let (rounds, calls) = (scaled(rounds), scaled(calls));
        let mut timings = vec![Vec::new(); contenders.len()];
        for _ in 0..rounds {
            for (work, times) in contenders.iter_mut().zip(&mut timings) {
                let start = Instant::now();
                (0..calls).for_each(|_| work());
                times.push(start.elapsed().as_secs_f64() * 1e9 / calls as f64);
            }
        }
        Self(timings)
    }

    pub(crate) fn nanoseconds(&self, contender: usize) -> f64 {
        median(self.0[contender].clone())
    }

    /// How many times faster a contender is than a yardstick.
    pub(crate) fn ratio(&self, contender: usize, yardstick: usize) -> f64 {
        median(
            self.0[yardstick]
                .iter()
                .zip(&self.0[contender])
                .map(|(plain, ours)| plain / ours)
                .collect(),
        )
    }
}

/// Gives the times of a clip that plays forward at 60 frames a second, again and again.
pub(crate) fn clock(duration: f32) -> impl FnMut() -> f32 {
    let mut time = 0.0;
    move || {
        time = if time + 1.0 / 60.0 < duration { time + 1.0 / 60.0 } else { 0.0 };
        time
    }
}
