//! What a layer plays, by the names of its clips.

use bevy::prelude::*;
use rigbake::{Play, Playback};

/// A clip or a blend, by names. It can be made before any blob has loaded. Text converts to the
/// clip of that name.
#[derive(Clone, Debug)]
pub struct Motion {
    clips: Vec<(String, Vec2)>,
    /// Makes the play from the clips' numbers. It knows how many they are, as `Play` must.
    build: fn(&[(usize, Vec2)]) -> Play,
    speed: f32,
    playback: Option<Playback>,
}

impl Motion {
    /// One clip. It loops if it was baked with `loop = true`.
    pub fn clip(name: impl Into<String>) -> Self {
        Self::blend([(name, 0.0)])
    }

    /// Up to 17 clips, each with the value of its layer's `parameter` at which it plays alone.
    pub fn blend<const N: usize>(clips: [(impl Into<String>, f32); N]) -> Self {
        let clips = clips.map(|(name, parameter)| (name, Vec2::new(parameter, 0.0)));
        Self::of(clips, |found| {
            Play::blend::<N>(std::array::from_fn(|at| (found[at].0, found[at].1.x)))
        })
    }

    /// Up to 17 clips, each with the `parameter` and `second_parameter` at which it plays alone.
    pub fn blend_2d<const N: usize>(clips: [(impl Into<String>, Vec2); N]) -> Self {
        Self::of(clips, |found| {
            Play::blend_2d::<N>(std::array::from_fn(|at| (found[at].0, found[at].1.into())))
        })
    }

    fn of<const N: usize>(
        clips: [(impl Into<String>, Vec2); N],
        build: fn(&[(usize, Vec2)]) -> Play,
    ) -> Self {
        let clips = clips.map(|(name, point)| (name.into(), point)).into();
        Self { clips, build, speed: 1.0, playback: None }
    }

    /// Plays this many times as fast. A negative speed plays backwards.
    #[must_use]
    pub fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Loops, whatever the clips' flags say.
    #[must_use]
    pub fn looped(self) -> Self {
        Self { playback: Some(Playback::Loop), ..self }
    }

    /// The error is the first name that `find` does not know.
    pub(crate) fn to_play(&self, find: impl Fn(&str) -> Option<usize>) -> Result<Play, &str> {
        let found =
            self.clips.iter().map(|(name, point)| Ok((find(name).ok_or(name.as_str())?, *point)));
        let play = (self.build)(&found.collect::<Result<Vec<_>, &str>>()?).with_speed(self.speed);
        Ok(self.playback.map_or(play, |playback| play.with_playback(playback)))
    }
}

impl<Name: Into<String>> From<Name> for Motion {
    fn from(name: Name) -> Self {
        Self::clip(name)
    }
}
