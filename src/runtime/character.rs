//! Everything that one character keeps, so that its frame is one call.

use core::ops::Range;

use glam::{Mat4, Vec3};

use super::clip::events::Event;
use super::error::PoseError;
use super::identity::JointIndex;
use super::player::frame::Player;
use super::pose::storage::Pose;
use super::pose::world_pose::WorldPose;
use super::rig::Rig;
use super::root_motion::step::RootMotion;
use crate::math::affine_product;

/// A player with all the buffers that it takes to draw a rig's own clips.
///
/// It borrows nothing, and is handed its [`Rig`] in each call. A frame does not allocate.
///
/// ```
/// use rigbake::{Character, Play};
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../examples/humanoid.rig"))?;
/// let mut hero = Character::new(rig);
/// hero.player.base.play(Play::clip(0), 0.0);
///
/// hero.update(rig, 0.5)?;
/// let for_the_shader = hero.mesh_palette(0).ok_or("no mesh")?;
/// assert!((hero.matrix.w_axis.y + 0.6).abs() < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Character {
    /// What plays. It takes root motion, unless it is replaced by one that does not.
    pub player: Player,
    /// Where the character stands. Each frame multiplies it by the root motion's step.
    pub matrix: Mat4,
    /// What the layers' [masks](crate::PlayerLayer::mask) refer to.
    pub masks: Vec<Vec<f32>>,
    pose: Pose<'static>,
    scratch_poses: [Pose<'static>; 2],
    world: WorldPose<'static>,
    morph_weights: Vec<f32>,
    scratch_weights: Vec<f32>,
    palettes: Palettes,
}

impl Character {
    /// A character in its rest pose at the origin, with nothing playing.
    pub fn new(rig: Rig<'_>) -> Self {
        let (pose, world) = (Pose::rest(rig.skeleton()), WorldPose::rest(rig.skeleton()));
        let morph_weights = rig.morphs().default_weights().to_vec();
        let mut palettes = Palettes::default();
        // The world pose is this rig's own, so the call cannot fail.
        let _ = palettes.update(rig, &world);
        Self {
            player: root_joint(rig)
                .map_or_else(Player::new, |joint| Player::new().with_root_motion(joint)),
            matrix: Mat4::IDENTITY,
            masks: Vec::new(),
            scratch_poses: [pose.clone(), pose.clone()],
            pose,
            world,
            scratch_weights: morph_weights.clone(),
            morph_weights,
            palettes,
        }
    }

    /// Lets time pass, moves the character, poses it and computes its palettes. Returns the step
    /// that [`matrix`](Self::matrix) made.
    ///
    /// # Errors
    ///
    /// As [`Player::advance`] and [`Player::sample`], and [`PoseError::InvalidValue`] if the matrix
    /// is not finite. The palettes are then those of the last good frame.
    pub fn update(&mut self, rig: Rig<'_>, seconds: f32) -> Result<RootMotion, PoseError> {
        self.update_with(rig, seconds, |_, _, _| Ok(()))
    }

    /// Like [`update`](Self::update), and lets `edit` change the pose, the world pose and the morph
    /// weights before the palettes are made.
    ///
    /// The palettes come from the world pose, so [update](WorldPose::update_below) that after
    /// changing the pose alone. Its root becomes the character's matrix.
    ///
    /// ```
    /// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../examples/humanoid.rig"))?;
    /// let mut hero = rigbake::Character::new(rig);
    /// let head = rig.skeleton().find("Head").ok_or("no head")?;
    /// hero.update_with(rig, 1.0 / 60.0, |pose, world, weights| {
    ///     rig.morphs().set("Blink", 1.0, weights)?;
    ///     world.turn(rig.skeleton(), pose, head, rigbake::glam::Quat::from_rotation_z(0.4))
    /// })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Also the error that `edit` returns.
    pub fn update_with(
        &mut self,
        rig: Rig<'_>,
        seconds: f32,
        edit: impl FnOnce(&mut Pose<'_>, &mut WorldPose<'_>, &mut [f32]) -> Result<(), PoseError>,
    ) -> Result<RootMotion, PoseError> {
        let step = self.play(rig, seconds)?;
        edit(&mut self.pose, &mut self.world, &mut self.morph_weights)?;
        self.matrix = self.world.root();
        self.palettes.update(rig, &self.world)?;
        Ok(step)
    }

    /// The [events](Player::events) that the last frame passed.
    pub fn events<'r>(&self, rig: &'r Rig<'_>) -> impl Iterator<Item = Event<'r>> {
        self.player.events(rig)
    }

    /// The frame's local transforms.
    pub fn pose(&self) -> &Pose<'static> {
        &self.pose
    }

    /// The frame's world matrices, which include the character's matrix.
    pub fn world(&self) -> &WorldPose<'static> {
        &self.world
    }

    /// The frame's weights of the rig's [morph targets](crate::Morphs).
    pub fn morph_weights(&self) -> &[f32] {
        &self.morph_weights
    }

    /// The [palette](crate::Mesh::palette) of the mesh at this position. It leads into the world.
    pub fn mesh_palette(&self, mesh: usize) -> Option<&[Mat4]> {
        self.palettes.matrices.get(self.palettes.of_meshes.get(mesh)?.clone())
    }

    /// The [palette](crate::Skin::palette) of the skin at this position. It leads into the world,
    /// and an unbound slot follows the character's matrix.
    pub fn skin_palette(&self, skin: usize) -> Option<&[Mat4]> {
        self.palettes.matrices.get(self.palettes.of_skins.get(skin)?.clone()?)
    }

    /// The frame as the clips have it.
    fn play(&mut self, rig: Rig<'_>, seconds: f32) -> Result<RootMotion, PoseError> {
        let Self { player, matrix, pose, morph_weights, scratch_weights, .. } = self;
        let (skeleton, morphs) = (rig.skeleton(), rig.morphs());
        self.world.check(skeleton, pose)?;
        if !matrix.is_finite() {
            return Err(PoseError::InvalidValue);
        }
        let step = player.advance(skeleton, &rig, seconds)?;
        *matrix = affine_product(matrix, &step.to_matrix());
        player.sample_masked(skeleton, &rig, &self.masks, &mut self.scratch_poses, pose)?;
        self.world.update(skeleton, pose, *matrix)?;

        // A rig that was baked again can have other morph targets on the same skeleton.
        morph_weights.resize(morphs.count(), 0.0);
        scratch_weights.resize(morphs.count(), 0.0);
        player.sample_morphs(morphs, &rig, scratch_weights, morph_weights)?;
        Ok(step)
    }
}

/// The topmost joint that carries a clip, since a joint stands for those below it. Clips that
/// travel go first: one that does not may only move a prop.
fn root_joint(rig: Rig<'_>) -> Option<JointIndex> {
    let carriers = rig.clips().filter_map(|clip| {
        let motion = clip.motion();
        Some((motion.velocity == Vec3::ZERO, motion.joint?))
    });
    carriers.min().map(|(_, joint)| joint)
}

/// All palettes, end to end. A skinned mesh starts with its skin's slots, so the two share them.
#[derive(Clone, Debug, Default)]
struct Palettes {
    matrices: Vec<Mat4>,
    of_meshes: Vec<Range<usize>>,
    of_skins: Vec<Option<Range<usize>>>,
}

impl Palettes {
    /// The ranges are laid out anew each time, so a rig that was baked again can have other meshes.
    /// Only a rig that needs more room than any before it allocates.
    fn update(&mut self, rig: Rig<'_>, world: &WorldPose<'_>) -> Result<(), PoseError> {
        self.of_meshes.clear();
        self.of_skins.clear();
        self.of_skins.resize(rig.skins().len(), None);
        let mut end = 0;
        for mesh in rig.meshes() {
            let range = take(&mut end, mesh.slot_count());
            mesh.palette(world.root(), world.matrices(), grown(&mut self.matrices, &range))?;
            if let Some(position) = mesh.skin()
                && let Some((skin, shared)) =
                    rig.skin(position).zip(self.of_skins.get_mut(position))
                && skin.slot_count() <= range.len()
            {
                *shared = Some(range.start..range.start + skin.slot_count());
            }
            self.of_meshes.push(range);
        }
        for (skin, own) in rig.skins().zip(&mut self.of_skins).filter(|(_, own)| own.is_none()) {
            let range = take(&mut end, skin.slot_count());
            skin.palette_under(world.root(), world.matrices(), grown(&mut self.matrices, &range))?;
            *own = Some(range);
        }
        Ok(())
    }
}

/// The next `count` positions after `end`, which moves past them.
fn take(end: &mut usize, count: usize) -> Range<usize> {
    let start = *end;
    *end += count;
    start..*end
}

/// The matrices in a range, which are added if they are not there yet.
fn grown<'m>(matrices: &'m mut Vec<Mat4>, range: &Range<usize>) -> &'m mut [Mat4] {
    matrices.resize(matrices.len().max(range.end), Mat4::IDENTITY);
    matrices.get_mut(range.clone()).unwrap_or_default()
}
