//! A player's frame: its time, root motion, events and pose.

use super::clip_set::ClipSet;
use super::layer::{PlayerLayer, PlayingClip};
use super::root::Root;
use crate::runtime::clip::events::Event;
use crate::runtime::error::PoseError;
use crate::runtime::identity::JointIndex;
use crate::runtime::pose::layer::Layer;
use crate::runtime::pose::storage::Pose;
use crate::runtime::root_motion::axes::MotionAxes;
use crate::runtime::root_motion::step::RootMotion;
use crate::runtime::skeleton::Skeleton;

/// Plays a character's clips over time: loops, cross-fades, blends in step, and layers.
///
/// It is plain data that borrows nothing. It knows clips by number, and is handed a [`ClipSet`] in
/// each call. Which clip to play when is the game's business.
///
/// ```
/// use rigbake::glam::Mat4;
/// use rigbake::{Play, Playback, Player, Pose};
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../examples/humanoid.rig"))?;
/// let skeleton = rig.skeleton();
/// let mut player = Player::new().with_root_motion(skeleton.find("Hips").ok_or("no hips")?);
/// player.base.play(Play::clip(0).with_playback(Playback::Loop), 0.0);
/// let mut pose = Pose::rest(skeleton);
/// let mut scratch = [pose.clone(), pose.clone()];
///
/// let mut character = Mat4::IDENTITY;
/// for _ in 0..120 {
///     character *= player.advance(skeleton, &rig, 1.0 / 60.0)?.to_matrix();
///     player.sample(skeleton, &rig, &[], &mut scratch, &mut pose)?;
/// }
/// assert!((character.w_axis.y + 2.4).abs() < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Player {
    /// The layer that poses the whole body, and gives the root motion.
    pub base: PlayerLayer,
    /// The layers on top of it, from the lowest up.
    pub layers: [PlayerLayer; 3],
    root: Option<(JointIndex, Option<MotionAxes>)>,
}

impl Player {
    /// A player with nothing playing, which leaves the clips' travel in the pose.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes each clip's [root motion](crate::RootPath) out of the pose: its travel on the ground
    /// and its real turn. [`advance`](Self::advance) then returns them. `joint` says which
    /// character is meant: name its root bone or its hips.
    #[must_use]
    pub fn with_root_motion(self, joint: JointIndex) -> Self {
        Self { root: Some((joint, None)), ..self }
    }

    /// Like [`with_root_motion`](Self::with_root_motion), with a choice of axes.
    #[must_use]
    pub fn with_root_axes(self, joint: JointIndex, axes: MotionAxes) -> Self {
        Self { root: Some((joint, Some(axes))), ..self }
    }

    /// The joint whose root motion is taken, with the axes if they were chosen.
    pub fn root_joint(&self) -> Option<(JointIndex, Option<MotionAxes>)> {
        self.root
    }

    /// Lets time pass, and returns the character's step.
    ///
    /// # Errors
    ///
    /// [`PoseError::InvalidValue`] if the time is negative, or it or a speed is not finite;
    /// [`PoseError::UnknownClip`]; [`PoseError::OtherSkeleton`] if a clip or the root joint is not for
    /// this skeleton. The layers before the faulty one have then advanced.
    pub fn advance(
        &mut self,
        skeleton: Skeleton<'_>,
        clips: &(impl ClipSet + ?Sized),
        seconds: f32,
    ) -> Result<RootMotion, PoseError> {
        if !(0.0..=f32::MAX).contains(&seconds) {
            return Err(PoseError::InvalidValue);
        }
        let root = self.root(skeleton)?;
        let step = self.base.advance(seconds, clips, root, true)?;
        for layer in self.layers.iter_mut().filter(|layer| layer.active().next().is_some()) {
            layer.advance(seconds, clips, root, false)?;
        }
        let axes = root.and_then(|root| root.axes);
        Ok(step.to_motion(axes.map_or_else(|| skeleton.up_axis(), |axes| axes.up)))
    }

    /// The events that the last [`advance`](Self::advance) passed.
    ///
    /// In each layer the heaviest play fires, and within it the heaviest clip that has events. With
    /// root motion, one that travels goes first, and a heavier one with other events fires too.
    pub fn events<'c>(
        &self,
        clips: &'c (impl ClipSet + ?Sized),
    ) -> impl Iterator<Item = Event<'c>> {
        let upper = self.layers.iter().enumerate().filter(|(_, layer)| layer.weight > 0.0);
        let layers = [(None, &self.base)].into_iter().chain(upper.map(|(at, it)| (Some(at), it)));
        let plays = layers.filter_map(|(position, layer)| {
            Some((position, &layer.active().max_by(|a, b| a.weight.total_cmp(&b.weight))?.voices))
        });
        let voices = plays.flat_map(|(layer, voices)| {
            voices.firing().map(move |voice| (layer, voice, voices.playback))
        });
        let events = voices.filter_map(move |(layer, voice, playback)| {
            let clip = clips.playable(voice.number)?.clip();
            let events = clip.events_in_phases(voice.from, voice.to, playback);
            Some(events.map(move |event| Event { clip: voice.number, layer, ..event }))
        });
        events.flatten()
    }

    /// Writes the frame's pose. `masks` are what layers' [masks](PlayerLayer::mask) refer to.
    /// The scratch poses keep nothing between calls, so a crowd can share them.
    ///
    /// # Errors
    ///
    /// [`PoseError::UnknownClip`]; [`PoseError::BufferTooShort`] if a mask is missing or short;
    /// [`PoseError::OtherSkeleton`] if a clip or pose is not for this skeleton. The pose may then be
    /// partly written.
    pub fn sample(
        &self,
        skeleton: Skeleton<'_>,
        clips: &(impl ClipSet + ?Sized),
        masks: &[&[f32]],
        scratch: &mut [Pose<'_>; 2],
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        self.sample_masked(skeleton, clips, masks, scratch, pose)
    }

    /// [`sample`](Self::sample), for masks that are borrowed or owned.
    #[inline]
    pub(crate) fn sample_masked(
        &self,
        skeleton: Skeleton<'_>,
        clips: &(impl ClipSet + ?Sized),
        masks: &[impl AsRef<[f32]>],
        scratch: &mut [Pose<'_>; 2],
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        let [first, second] = scratch;
        let root = self.root(skeleton)?;
        let total = average(&self.base, skeleton, root, clips, first, pose)?;
        if total == 0.0 {
            pose.reset(skeleton)?;
        } else if total < 0.9999 {
            first.reset(skeleton)?;
            pose.blend_toward(Layer::new(first, 1.0 - total))?;
        }
        for layer in
            self.layers.iter().filter(|layer| layer.weight > 0.0 && layer.active().next().is_some())
        {
            let missing = |number: usize| PoseError::BufferTooShort {
                needed: number.saturating_add(1),
                actual: masks.len(),
            };
            let mask = layer
                .mask
                .map(|number| masks.get(number).map(AsRef::as_ref).ok_or(missing(number)))
                .transpose()?;
            if !layer.is_additive {
                let total = average(layer, skeleton, root, clips, second, first)?;
                let weight = total * layer.weight;
                pose.blend_toward(Layer::new(first, weight).with_optional_mask(mask))?;
                continue;
            }
            layer.each_clip(clips, root, |playing| {
                write(skeleton, root, playing, first)?;
                write(skeleton, root, &PlayingClip { phase: 0.0, ..*playing }, second)?;
                pose.add(
                    Layer::new(first, playing.weight * layer.weight).with_optional_mask(mask),
                    second,
                )
            })?;
        }
        Ok(())
    }

    #[inline]
    fn root<'a>(&self, skeleton: Skeleton<'a>) -> Result<Option<Root<'a>>, PoseError> {
        let Some((joint, axes)) = self.root else { return Ok(None) };
        Ok(Some(Root { joint: skeleton.joint(joint).ok_or(PoseError::OtherSkeleton)?, axes }))
    }
}

/// Writes the weighted average of a layer's clips, and returns their total weight.
#[inline]
fn average(
    layer: &PlayerLayer,
    skeleton: Skeleton<'_>,
    root: Option<Root<'_>>,
    clips: &(impl ClipSet + ?Sized),
    scratch: &mut Pose<'_>,
    pose: &mut Pose<'_>,
) -> Result<f32, PoseError> {
    let mut total = 0.0;
    layer.each_clip(clips, root, |playing| {
        let weight = playing.weight;
        if total == 0.0 {
            write(skeleton, root, playing, pose)?;
        } else {
            write(skeleton, root, playing, scratch)?;
            pose.blend_toward(Layer::new(scratch, weight / (total + weight)))?;
        }
        total += weight;
        Ok(())
    })?;
    Ok(total)
}

/// Samples one clip, on the spot if root motion is taken.
fn write(
    skeleton: Skeleton<'_>,
    root: Option<Root<'_>>,
    PlayingClip { playable, phase, track, .. }: &PlayingClip<'_, '_>,
    pose: &mut Pose<'_>,
) -> Result<(), PoseError> {
    playable.sample(skeleton, playable.clip().time_at(*phase), pose)?;
    if let Some(root) = root {
        root.remove(playable, *track, *phase, pose)?;
    }
    Ok(())
}
