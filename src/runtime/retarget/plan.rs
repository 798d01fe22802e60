//! What a retargeter works out once, as named views of the storage that it was given.
//!
//! A target joint is **driven** if a source joint turns it. Every joint moves rigidly with its
//! **anchor**, the nearest driven joint that carries it. An undriven joint without one stays at rest.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DQuat, DVec3, Vec4};

use super::matching::JointMap;
use crate::format::records::NO_JOINT;
use crate::math::unit_quaternion;
use crate::runtime::block::{LANES, PoseBlock, Row};

/// Who moves a target joint.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct JointLink {
    /// Its parent in the target, or none.
    pub parent: u16,
    /// A source joint, or none. Several target joints can have the same.
    pub driver: u16,
    /// A target joint, or none.
    pub anchor: u16,
    /// The source joint that its bone is aimed at in each frame, or none.
    pub aim: u16,
}

impl JointLink {
    pub(super) const NONE: Self =
        Self { parent: NO_JOINT, driver: NO_JOINT, anchor: NO_JOINT, aim: NO_JOINT };

    #[inline]
    pub(super) fn parent(self) -> Option<usize> {
        joint_or_none(self.parent)
    }

    #[inline]
    pub(super) fn driver(self) -> Option<usize> {
        joint_or_none(self.driver)
    }

    #[inline]
    pub(super) fn anchor(self) -> Option<usize> {
        joint_or_none(self.anchor)
    }

    /// Whether nothing moves the joint.
    #[inline]
    pub(super) fn rests(self) -> bool {
        self.driver == NO_JOINT && self.anchor == NO_JOINT
    }
}

#[inline]
pub(super) fn joint_or_none(joint: u16) -> Option<usize> {
    (joint != NO_JOINT).then_some(joint.into())
}

/// How a target joint is placed in world space.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WorldFactors {
    /// Its rotation is its driver's, else its anchor's, times this. At rest, this is all of it.
    pub turn: [f32; 4],
    /// Its position in its anchor's axes, or at rest in the scene's.
    pub offset: [f32; 3],
    /// The lengths of its axes. They are all negative if it is mirrored.
    pub scale: [f32; 3],
    /// The direction of its bone in its own axes, if that is aimed.
    pub bone: [f32; 3],
}

/// For eight joints, how each takes its local rotation straight from its driver's.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LocalFactors {
    /// The rotation is before × the driver's × after.
    pub before: [Row; 4],
    pub after: [Row; 4],
    /// 1 for a joint that does so, and 0 for any other.
    pub is_copied: Row,
    unused: [Row; 4],
}

/// How the source's way through its scene becomes the target's.
#[derive(Clone, Copy, Debug)]
pub(super) struct SceneTravel {
    pub turn: DMat3,
    /// Of the target's size to the source's.
    pub ratio: f64,
    pub shift: DVec3,
    /// For humanoids, the source's thighs and the target's. The point between them is what travels,
    /// so that feet stay planted under legs that are in proportion.
    pub thighs: Option<[[usize; 2]; 2]>,
}

/// The lengths of the two skeletons.
#[derive(Clone, Copy, Debug)]
pub(super) struct JointCounts {
    pub source: usize,
    pub target: usize,
}

/// Storage holds these one after the other.
pub(super) struct PlanTables<'t> {
    /// One target for each driver.
    pub pairs: JointMap<'t>,
    /// Where in the pose each source joint is decoded to.
    pub sampling: JointMap<'t>,
    /// Each source joint's position among those whose world transforms are kept, or none.
    pub kept: &'t [u16],
    pub links: &'t [JointLink],
    /// The target joints that are solved in world space. The list ends at the first none.
    pub solved: &'t [u16],
}

pub(super) struct PlanTablesMut<'t> {
    /// Each is the targets, then the sources. They are also where names are matched.
    pub pairs_and_sampling: &'t mut [u16],
    pub kept: &'t mut [u16],
    pub links: &'t mut [JointLink],
    pub solved: &'t mut [u16],
}

impl JointCounts {
    const LINK_WORDS: usize = size_of::<JointLink>() / size_of::<u16>();

    pub(super) const fn table_words(self) -> usize {
        self.source
            .saturating_mul(3)
            .saturating_add(self.target.saturating_mul(3 + Self::LINK_WORDS))
    }

    #[inline]
    pub(super) fn tables(self, storage: &[u16]) -> PlanTables<'_> {
        let (pairs, rest) = JointMap::split(storage, self.source, self.target);
        let (sampling, rest) = JointMap::split(rest, self.source, self.target);
        let (kept, rest) = rest.split_at_checked(self.source).unwrap_or_default();
        let (links, solved) =
            rest.split_at_checked(self.target * Self::LINK_WORDS).unwrap_or_default();
        PlanTables { pairs, sampling, kept, links: bytemuck::cast_slice(links), solved }
    }

    pub(super) fn tables_mut(self, storage: &mut [u16]) -> PlanTablesMut<'_> {
        let maps = 2 * (self.source + self.target);
        let (pairs_and_sampling, rest) = storage.split_at_mut_checked(maps).unwrap_or_default();
        let (kept, rest) = rest.split_at_mut_checked(self.source).unwrap_or_default();
        let (links, solved) =
            rest.split_at_mut_checked(self.target * Self::LINK_WORDS).unwrap_or_default();
        PlanTablesMut { pairs_and_sampling, kept, links: bytemuck::cast_slice_mut(links), solved }
    }
}

/// Storage holds three runs of blocks, each as long as a pose of the target.
pub(super) struct PlanBlocks<Run> {
    /// The local transforms that are not solved or copied.
    pub reference: Run,
    /// Each block is a [`LocalFactors`].
    pub local: Run,
    /// Each block is eight [`WorldFactors`].
    pub world: Run,
}

pub(super) const BLOCK_RUNS: usize = 3;

impl<'b> PlanBlocks<&'b [PoseBlock]> {
    #[inline]
    pub(super) fn of(blocks: &'b [PoseBlock]) -> Self {
        let (reference, rest) = blocks.split_at(blocks.len() / BLOCK_RUNS);
        let (local, world) = rest.split_at(rest.len() / 2);
        Self { reference, local, world }
    }
}

impl<'b> PlanBlocks<&'b mut [PoseBlock]> {
    pub(super) fn of_mut(blocks: &'b mut [PoseBlock]) -> Self {
        let (reference, rest) = blocks.split_at_mut(blocks.len() / BLOCK_RUNS);
        let (local, world) = rest.split_at_mut(rest.len() / 2);
        Self { reference, local, world }
    }
}

#[inline]
pub(super) fn world_factors(run: &[PoseBlock], joint: usize) -> &WorldFactors {
    const NONE: &WorldFactors = &WorldFactors {
        turn: [0.0, 0.0, 0.0, 1.0],
        offset: [0.0; 3],
        scale: [1.0; 3],
        bone: [0.0; 3],
    };

    let eight =
        run.get(joint / LANES).map(|it| bytemuck::cast_ref::<_, [WorldFactors; LANES]>(&it.0));
    eight.and_then(|eight| eight.get(joint % LANES)).unwrap_or(NONE)
}

pub(super) fn world_factors_mut(run: &mut [PoseBlock], joint: usize) -> Option<&mut WorldFactors> {
    bytemuck::cast_mut::<_, [WorldFactors; LANES]>(&mut run.get_mut(joint / LANES)?.0)
        .get_mut(joint % LANES)
}

#[inline]
pub(super) fn local_factors(block: &PoseBlock) -> &LocalFactors {
    bytemuck::cast_ref(&block.0)
}

/// A rotation as it is stored. Products of rounding noise would be subnormal, which is very slow.
#[inline(never)]
pub(super) fn narrowed(rotation: DQuat) -> [f32; 4] {
    let rotation = Vec4::from(rotation.as_quat());
    let is_noise = rotation.abs().cmplt(Vec4::splat(1e-7));
    unit_quaternion(Vec4::select(is_noise, Vec4::ZERO, rotation)).to_array()
}

pub(super) fn widened(rotation: [f32; 4]) -> DQuat {
    DQuat::from_array(rotation.map(f64::from))
}

/// The half turn that a joint's negative scales amount to, once all three are made alike.
///
/// A mirrored joint is treated as the rotation that is left when all of its axes are reversed.
/// Reversing all three commutes with every rotation, so it can be left where it is.
#[inline]
pub(super) fn mirror_turn(scale: Vec4) -> Vec4 {
    let [x, y, z] = [scale.x, scale.y, scale.z].map(|scale| scale < 0.0);
    let odd_one_out = |own: bool, a: bool, b: bool| a == b && own != a;
    let parts =
        [odd_one_out(x, y, z), odd_one_out(y, x, z), odd_one_out(z, x, y), x == y && y == z];
    Vec4::from(parts.map(|is_set| f32::from(u8::from(is_set))))
}
