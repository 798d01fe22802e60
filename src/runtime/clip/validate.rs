//! The checks on a clips section.

use super::Section;
use crate::runtime::error::{LoadError, ensure};
use crate::runtime::format::{ClipRecord, Constant, Part, Span, Track, all_finite, every, table};

#[inline]
pub(in crate::runtime) fn check(section: &Section, joint_count: usize) -> Result<(), LoadError> {
    let clip_fits = |clip: &ClipRecord| {
        clip.name.fits(section.text.len())
            & clip.times.fits(section.times.len())
            & clip.common_frames.fits(section.rotation_frames.len())
            & clip.constants.fits(section.constants.len())
            & clip.rotation_tracks.fits(section.rotation_tracks.len())
            & clip.vector_tracks.fits(section.vector_tracks.len())
            & clip.exact_tracks.fits(section.exact_tracks.len())
            & (0.0..=f32::MAX).contains(&clip.duration)
    };
    ensure(every(table(&section.clips), clip_fits), "clip ranges")?;

    let limits = |keys: usize| Limits { joints: joint_count as u32, keys: keys as u32 };
    let constants = table(&section.constants)
        .iter()
        .map(|&Constant { target, .. }| Track { target, keys: Span::default() });
    let vector_tracks = table(&section.vector_tracks).iter().map(|vector| vector.track);
    let rotation_tracks = table(&section.rotation_tracks).iter();
    let tracks_fit = every(rotation_tracks.clone(), |rotation| {
        rotation.frames().fits(section.rotation_frames.len())
    }) && limits(0).hold(constants)
        && limits(section.rotation_keys.len()).hold(rotation_tracks.map(|rotation| rotation.track))
        && limits(section.vector_keys.len()).hold(vector_tracks)
        && limits(section.exact_keys.len()).hold(table(&section.exact_tracks).iter().copied());
    ensure(tracks_fit, "clip tracks")
}

struct Limits {
    joints: u32,
    keys: u32,
}

impl Limits {
    /// Whether every track's joint, part and keys exist. A difference that goes below zero sets
    /// the top bit, which is cheaper to collect than comparisons.
    #[inline]
    fn hold(&self, tracks: impl Iterator<Item = Track>) -> bool {
        let (last_joint, last_part) =
            (u64::from(self.joints).wrapping_sub(1), Part::ALL.len() as u64 - 1);
        let signs = |Track { target, keys }: Track| {
            last_joint.wrapping_sub(target.joint.into())
                | last_part.wrapping_sub(target.part.into())
                | u64::from(self.keys).wrapping_sub(keys.end.into())
                | u64::from(keys.end).wrapping_sub(keys.start.into())
        };
        tracks.map(signs).fold(0, |a, b| a | b) >> 63 == 0
    }
}

pub(in crate::runtime) fn verify(section: &Section) -> Result<(), LoadError> {
    let clip = |c: &ClipRecord| all_finite(&[c.start, c.position_error, c.angle_error_degrees]);
    let finite = every(table(&section.clips), clip)
        && all_finite(table(&section.times))
        && every(table(&section.constants), |constant| all_finite(&constant.value))
        && every(table(&section.vector_tracks), |v| all_finite(&v.min) & all_finite(&v.step))
        && all_finite(bytemuck::cast_slice(table(&section.exact_keys)));
    ensure(finite, "a clip's numbers")?;
    ensure(str::from_utf8(&section.text).is_ok(), "clip names")
}
