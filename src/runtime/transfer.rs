//! Plays another file's clips on a body, in whichever way suits the two.

use std::collections::BTreeSet;

use super::clip::time::Playback;
use super::clip::view::Clip;
use super::error::PoseError;
use super::humanoid::Doubt;
use super::player::clip_set::Playable;
use super::pose::storage::Pose;
use super::retarget::binding::Binding;
use super::retarget::reference_pose::ReferencePose;
use super::retarget::retargeter::Retargeter;
use super::retarget::verdict::Verdict;
use super::rig::Rig;

/// Plays the clips of one rig on another: by a [`Binding`] if both hold the same body, and else by a
/// [`Retargeter`]. Set it up once per pair of rigs. Playing does not allocate.
///
/// ```
/// use rigbake::{OwnedRig, Playback, Pose, Transfer};
///
/// let hero = OwnedRig::open("examples/humanoid.rig")?;
/// let moves = OwnedRig::open("examples/wave.rig")?;
/// let transfer = Transfer::new(moves.rig(), hero.rig(), &[])?;
///
/// let mut pose = Pose::rest(hero.skeleton());
/// transfer.sample(moves.clip(0).ok_or("no clip")?, 0.25, Playback::Loop, &mut pose)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Transfer {
    pub(crate) method: TransferMethod,
}

#[derive(Clone, Debug)]
pub(crate) enum TransferMethod {
    Bound(Box<Binding<'static>>),
    Retargeted(Box<Retargeter<'static>>),
}

impl Transfer {
    /// Binds if the joints that the clips move fit the body, and else retargets. `pairs` holds names
    /// of a joint of `clips` and one of `body`, which win over the matching.
    ///
    /// # Errors
    ///
    /// [`PoseError::UnknownJoint`] if a name is not found, and [`PoseError::NoMatch`] if no joints pair up.
    pub fn new(clips: Rig<'_>, body: Rig<'_>, pairs: &[(&str, &str)]) -> Result<Self, PoseError> {
        let binding = Binding::with_pairs(clips.skeleton(), body.skeleton(), pairs)?;
        let moved: BTreeSet<_> = clips.clips().flat_map(Clip::keyed_joints).collect();
        if binding.verdict(clips.skeleton(), body.skeleton(), &moved) == Verdict::NeedsRetargeting {
            return Self::retargeted(ReferencePose::of(clips), ReferencePose::of(body), pairs);
        }
        Ok(Self { method: TransferMethod::Bound(Box::new(binding)) })
    }

    /// Retargets, whatever the two bodies are.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new).
    pub fn retargeted(
        clips: ReferencePose<'_>,
        body: ReferencePose<'_>,
        pairs: &[(&str, &str)],
    ) -> Result<Self, PoseError> {
        let retargeter = Retargeter::new(clips, body, pairs)?;
        Ok(Self { method: TransferMethod::Retargeted(Box::new(retargeter)) })
    }

    /// Whether the clips are retargeted, and not just bound.
    pub fn is_retargeted(&self) -> bool {
        matches!(self.method, TransferMethod::Retargeted(_))
    }

    /// What may make a retargeted clip look wrong. A bound clip has no doubts.
    pub fn doubts(&self) -> impl Iterator<Item = Doubt> {
        let retargeter = match &self.method {
            TransferMethod::Bound(_) => None,
            TransferMethod::Retargeted(retargeter) => Some(retargeter),
        };
        retargeter.into_iter().flat_map(|retargeter| retargeter.doubts())
    }

    /// The names of the joints that a bound clip moves and the body lacks.
    #[cfg(feature = "bake")]
    pub(crate) fn missing_joints<'a>(&self, clip: Clip<'a>) -> Vec<&'a str> {
        let TransferMethod::Bound(binding) = &self.method else { return Vec::new() };
        let missing = clip.keyed_joints().filter(|&joint| binding.target_of(joint).is_none());
        missing.filter_map(|joint| Some(clip.skeleton().joint(joint)?.label())).collect()
    }

    /// One of the clips, as a [`Player`](crate::Player) takes it.
    pub fn playable<'a>(&'a self, clip: Clip<'a>) -> Playable<'a> {
        match &self.method {
            TransferMethod::Bound(binding) => Playable::bound(clip, binding),
            TransferMethod::Retargeted(retargeter) => Playable::retargeted(clip, retargeter),
        }
    }

    /// Like [`Binding::sample`] or [`Retargeter::sample`], for one of the clips and a pose of the body.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the clip or the pose is another rig's.
    pub fn sample(
        &self,
        clip: Clip<'_>,
        time: f32,
        playback: Playback,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        match &self.method {
            TransferMethod::Bound(binding) => binding.sample(clip, time, playback, pose),
            TransferMethod::Retargeted(retargeter) => retargeter.sample(clip, time, playback, pose),
        }
    }
}
