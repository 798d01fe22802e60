//! What one layer of a player plays.

use super::blend_space::{BlendSpace, MOST_CLIPS};
use crate::runtime::clip::time::Playback;

/// A clip, or a blend of clips that run in step, for a [`PlayerLayer`](crate::PlayerLayer) to play.
///
/// Clips are known by their numbers in a [`ClipSet`](crate::ClipSet).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Play {
    pub(super) space: BlendSpace,
    pub(crate) speed: f32,
    pub(super) playback: Option<Playback>,
    pub(crate) start: Option<f32>,
}

impl Play {
    /// One clip. It loops if its [flag](crate::Clip::is_looping) says so.
    pub fn clip(number: usize) -> Self {
        Self::blend([(number, 0.0)])
    }

    /// From 1 to 17 clips, each with the [parameter](crate::PlayerLayer::parameter) at which it
    /// plays alone, such as a walk at 1.2 m/s and a run at 3. Between two, both play, stretched so
    /// that their steps fall together. The one with the lowest parameter says whether they loop.
    /// An empty or longer array does not compile.
    pub fn blend<const N: usize>(mut clips: [(usize, f32); N]) -> Self {
        const { assert!(N >= 1 && N <= MOST_CLIPS) };
        Self::of(BlendSpace::line(&mut clips))
    }

    /// From 1 to 17 clips, each with the [parameter](crate::PlayerLayer::parameter) and the
    /// [second parameter](crate::PlayerLayer::second_parameter) at which it plays alone, such as
    /// its velocity on the ground. The three clips around a point play, and beyond the outermost
    /// ones the two on the rim do. The first clip says whether they loop.
    ///
    /// This joins the positions into triangles, so make it once and keep it.
    pub fn blend_2d<const N: usize>(clips: [(usize, [f32; 2]); N]) -> Self {
        const { assert!(N >= 1 && N <= MOST_CLIPS) };
        Self::of(BlendSpace::plane(&clips))
    }

    fn of(space: BlendSpace) -> Self {
        Self { space, speed: 1.0, playback: None, start: None }
    }

    /// Plays this many times as fast. A negative speed plays backwards, from the end.
    #[must_use]
    pub fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Loops or holds the last pose, whatever the clip's flag says.
    #[must_use]
    pub fn with_playback(self, playback: Playback) -> Self {
        Self { playback: Some(playback), ..self }
    }

    /// Starts at this share of the length, from 0 to 1, and not in step with what it fades from.
    #[must_use]
    pub fn with_start_phase(self, phase: f32) -> Self {
        Self { start: Some(phase), ..self }
    }
}
