//! The checks on a clips section.

use super::Section;
use crate::runtime::error::{LoadError, ensure};
use crate::runtime::format::{ClipRecord, Part, Target, Track, all_finite, every, table};

#[inline]
pub(in crate::runtime) fn check(section: &Section, joint_count: usize) -> Result<(), LoadError> {
    let clip_fits = |clip: &ClipRecord| {
        clip.name.fits(section.text.len())
            & clip.times.fits(section.times.len())
            & clip.constants.fits(section.constants.len())
            & clip.rotation_tracks.fits(section.rotation_tracks.len())
            & clip.vector_tracks.fits(section.vector_tracks.len())
            & clip.exact_tracks.fits(section.exact_tracks.len())
            & (0.0..=f32::MAX).contains(&clip.duration)
    };
    ensure(every(table(&section.clips), clip_fits), "clip ranges")?;

    let target_fits = |target: Target| {
        (target.joint < joint_count as u16) & (target.part < Part::ALL.len() as u16)
    };
    let fits = |track: &Track, keys: usize| target_fits(track.target) & track.keys.fits(keys);
    let rotation_keys = section.rotation_keys.len();
    let tracks_fit = section.rotation_frames.len() == rotation_keys
        && every(table(&section.constants), |constant| target_fits(constant.target))
        && every(table(&section.rotation_tracks), |track| fits(track, rotation_keys))
        && every(table(&section.vector_tracks), |v| fits(&v.track, section.vector_keys.len()))
        && every(table(&section.exact_tracks), |track| fits(track, section.exact_keys.len()));
    ensure(tracks_fit, "clip tracks")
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
