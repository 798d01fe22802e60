//! A player's frame: its time, root motion, events and pose.

use super::clip_set::{ClipSet, Playable};
use super::layer::{ActivePlay, PlayerLayer};
use crate::runtime::clip::events::Event;
use crate::runtime::clip::root_motion::{MotionAxes, RootMotion, RootPath};
use crate::runtime::clip::time::Playback;
use crate::runtime::error::PoseError;
use crate::runtime::identity::JointIndex;
use crate::runtime::pose::layer::Layer;
use crate::runtime::pose::storage::Pose;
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

    /// Takes this joint's travel on the ground, and its turn about the skeleton's up axis, out of
    /// the pose. [`advance`](Self::advance) then returns them.
    #[must_use]
    pub fn with_root_motion(self, joint: JointIndex) -> Self {
        Self { root: Some((joint, None)), ..self }
    }

    /// Like [`with_root_motion`](Self::with_root_motion), with a choice of axes.
    #[must_use]
    pub fn with_root_axes(self, joint: JointIndex, axes: MotionAxes) -> Self {
        Self { root: Some((joint, Some(axes))), ..self }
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
        let layers = [&mut self.base].into_iter().chain(&mut self.layers);
        for layer in layers.filter(|layer| layer.active().next().is_some()) {
            layer.fade(seconds);
            for active in layer.plays.iter_mut().flatten() {
                let mix = active.play.mix(layer.parameter, clips)?;
                let change =
                    f64::from(seconds) * f64::from(active.play.speed) / mix.duration().max(1e-6);
                if !change.is_finite() {
                    return Err(PoseError::InvalidValue);
                }
                let reached = active.phase + change;
                active.step = [active.phase, reached];
                active.phase = if mix.playback == Playback::Loop {
                    reached - libm::floor(reached)
                } else {
                    reached.clamp(0.0, 1.0)
                };
            }
        }

        let mut motion = RootMotion::IDENTITY;
        let mut total = 0.0;
        for active in self.base.active().filter(|active| self.root.is_some() && active.weight > 0.0)
        {
            let mix = active.play.mix(self.base.parameter, clips)?;
            for (playable, share) in mix.shares() {
                let Some(path) = self.root_path(skeleton, playable)? else { continue };
                let [from, to] =
                    active.step.map(|phase| (phase * f64::from(playable.clip().duration())) as f32);
                total += active.weight * share;
                motion = motion
                    .blend(path.motion(from, to, mix.playback), active.weight * share / total);
            }
        }
        // The base layer fades in from the rest pose, and out to it.
        Ok(if total < 0.9999 { motion.scaled(total) } else { motion })
    }

    /// The events that the last [`advance`](Self::advance) passed. In each layer, only the heaviest
    /// clip fires.
    pub fn events<'c>(
        &self,
        clips: &'c (impl ClipSet + ?Sized),
    ) -> impl Iterator<Item = Event<'c>> {
        let layers =
            [&self.base].into_iter().chain(self.layers.iter().filter(|layer| layer.weight > 0.0));
        let events = layers.filter_map(move |layer| {
            let active = layer.active().max_by(|a, b| a.weight.total_cmp(&b.weight))?;
            let mix = active.play.mix(layer.parameter, clips).ok()?;
            let [before, after] = active.step;
            Some(mix.heavier.clip().events_in_phases(before, after, mix.playback))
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
        let [first, second] = scratch;
        let total = self.average(&self.base, skeleton, clips, first, pose)?;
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
                .map(|number| masks.get(number).copied().ok_or(missing(number)))
                .transpose()?;
            if !layer.is_additive {
                let total = self.average(layer, skeleton, clips, second, first)?;
                let weight = total * layer.weight;
                pose.blend_toward(Layer::new(first, weight).with_optional_mask(mask))?;
                continue;
            }
            for active in layer.active() {
                for (playable, share) in active.play.mix(layer.parameter, clips)?.shares() {
                    self.write(skeleton, playable, active, first)?;
                    playable.sample(skeleton, 0.0, second)?;
                    let weight = active.weight * share * layer.weight;
                    pose.add(Layer::new(first, weight).with_optional_mask(mask), second)?;
                }
            }
        }
        Ok(())
    }

    /// Writes the weighted average of a layer's clips, and returns their total weight.
    #[inline]
    fn average(
        &self,
        layer: &PlayerLayer,
        skeleton: Skeleton<'_>,
        clips: &(impl ClipSet + ?Sized),
        scratch: &mut Pose<'_>,
        pose: &mut Pose<'_>,
    ) -> Result<f32, PoseError> {
        let mut total = 0.0;
        for active in layer.active().filter(|active| active.weight > 0.0) {
            for (playable, share) in active.play.mix(layer.parameter, clips)?.shares() {
                let weight = active.weight * share;
                if total == 0.0 {
                    self.write(skeleton, playable, active, pose)?;
                } else {
                    self.write(skeleton, playable, active, scratch)?;
                    pose.blend_toward(Layer::new(scratch, weight / (total + weight)))?;
                }
                total += weight;
            }
        }
        Ok(total)
    }

    /// Samples one clip on the spot.
    #[inline]
    fn write(
        &self,
        skeleton: Skeleton<'_>,
        playable: Playable<'_>,
        active: &ActivePlay,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        let time = active.phase * f64::from(playable.clip().duration());
        playable.sample(skeleton, time as f32, pose)?;
        self.root_path(skeleton, playable)?.map_or(Ok(()), |path| path.remove_from(pose))
    }

    #[inline]
    fn root_path<'a>(
        &self,
        skeleton: Skeleton<'a>,
        playable: Playable<'a>,
    ) -> Result<Option<RootPath<'a>>, PoseError> {
        let Some((joint, axes)) = self.root else { return Ok(None) };
        playable.check(skeleton)?;
        let axes = axes.unwrap_or(MotionAxes::ground(skeleton.up_axis()));
        Ok(Some(playable.root_path(skeleton, joint)?.along(axes)))
    }
}
