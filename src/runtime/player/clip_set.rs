//! The clips that a player chooses among.

use crate::runtime::clip::driver::Driven;
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::PoseError;
use crate::runtime::pose::storage::Pose;
use crate::runtime::retarget::binding::Binding;
use crate::runtime::retarget::retargeter::Retargeter;
use crate::runtime::rig::Rig;
use crate::runtime::size::BoneSizes;
use crate::runtime::skeleton::Skeleton;

/// A clip, with what it needs to play on a character: nothing, a binding or a retargeter.
#[derive(Clone, Copy, Debug)]
pub struct Playable<'a> {
    pub(crate) driven: Driven<'a>,
}

impl<'a> Playable<'a> {
    /// A clip of the character's own skeleton.
    #[inline]
    pub fn own(clip: Clip<'a>) -> Self {
        Self { driven: Driven::own(clip) }
    }

    /// A clip of another export of the character. Unmatched joints are at rest.
    pub fn bound(clip: Clip<'a>, binding: &'a Binding<'_>) -> Self {
        Self { driven: Driven { clip, driver: Some(binding) } }
    }

    /// A clip of another body.
    pub fn retargeted(clip: Clip<'a>, retargeter: &'a Retargeter<'_>) -> Self {
        Self { driven: Driven { clip, driver: Some(retargeter) } }
    }

    /// The clip.
    #[inline]
    pub fn clip(self) -> Clip<'a> {
        self.driven.clip
    }

    /// Writes every joint of a pose of the character, at a time within the clip.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the clip cannot play on this skeleton and pose,
    /// or [`PoseError::OtherSize`] or [`PoseError::OtherBody`] if it would distort the character.
    #[inline]
    pub fn sample(
        self,
        skeleton: Skeleton<'_>,
        time: f32,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        match self.driven.driver {
            Some(driver) => driver.write_all(self.clip(), time, skeleton, pose),
            None => {
                // The skeleton tells the size, so characters of several sizes can share scratch poses.
                self.check(skeleton)?;
                pose.identity.expect(skeleton.identity())?;
                pose.sizes = self.clip().sizes;
                self.clip().sample(time, Playback::Clamp, pose)
            }
        }
    }

    #[inline]
    pub(crate) fn check(self, skeleton: Skeleton<'_>) -> Result<(), PoseError> {
        match self.driven.driver {
            Some(driver) => driver.check(self.clip(), skeleton),
            None if core::ptr::eq(skeleton.section, self.clip().skeleton.section) => Ok(()),
            None => {
                skeleton.identity().expect(self.clip().skeleton().identity())?;
                BoneSizes::of(skeleton).expect(self.clip().sizes)
            }
        }
    }
}

/// Gives a [`Player`](crate::Player) the clips that it knows by number.
///
/// A rig is the set of its own clips, and an array, slice or `Vec` of [`Playable`]s can mix files.
pub trait ClipSet {
    /// The clip with this number.
    fn playable(&self, number: usize) -> Option<Playable<'_>>;
}

/// The clip with this number, or the error for one that a set lacks.
#[inline]
pub(crate) fn find(
    clips: &(impl ClipSet + ?Sized),
    number: usize,
) -> Result<Playable<'_>, PoseError> {
    clips.playable(number).ok_or(PoseError::UnknownClip { number })
}

impl ClipSet for Rig<'_> {
    #[inline]
    fn playable(&self, number: usize) -> Option<Playable<'_>> {
        self.clip(number).map(Playable::own)
    }
}

impl ClipSet for [Playable<'_>] {
    #[inline]
    fn playable(&self, number: usize) -> Option<Playable<'_>> {
        self.get(number).copied()
    }
}

impl<const N: usize> ClipSet for [Playable<'_>; N] {
    #[inline]
    fn playable(&self, number: usize) -> Option<Playable<'_>> {
        self.get(number).copied()
    }
}

#[cfg(feature = "std")]
impl ClipSet for Vec<Playable<'_>> {
    #[inline]
    fn playable(&self, number: usize) -> Option<Playable<'_>> {
        self.get(number).copied()
    }
}
