//! The world transforms of the source's joints, at one time of a clip.

use glam::{Vec3, Vec4};

use super::matching::JointMap;
use super::plan::{joint_or_none, mirror_turn};
use crate::math::{quaternion_product, rotate_f32};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::view::Clip;
use crate::runtime::skeleton::Joint;

/// So many are computed in one pass. A humanoid needs fewer. Any other is decoded when it is asked for.
pub(super) const MOST_KEPT: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct SourceWorld {
    /// With any mirroring folded in.
    pub rotation: Vec4,
    pub position: Vec3,
    /// They are all negative if the joint is mirrored.
    scale: Vec3,
}

impl SourceWorld {
    pub(super) const IDENTITY: Self =
        Self { rotation: Vec4::W, position: Vec3::ZERO, scale: Vec3::ONE };

    /// The child with this local transform. Shear is left out.
    #[inline]
    fn child(&self, [translation, mut rotation, scale, _]: [Vec4; 4]) -> Self {
        let mut own_scale = scale.truncate();
        if own_scale.min_element() < 0.0 {
            rotation = quaternion_product(rotation, mirror_turn(scale));
            own_scale = own_scale.abs() * own_scale.element_product().signum();
        }
        Self {
            rotation: quaternion_product(self.rotation, rotation),
            position: self.position
                + rotate_f32(self.rotation, self.scale * translation.truncate()),
            scale: self.scale * own_scale,
        }
    }
}

pub(super) struct SourcePose<'p> {
    pub clip: &'p Clip<'p>,
    pub time: f32,
    /// Each source joint's position in `worlds`, or none.
    pub kept: &'p [u16],
    pub worlds: &'p [SourceWorld],
}

impl SourcePose<'_> {
    #[inline]
    pub(super) fn world(&self, joint: usize) -> SourceWorld {
        let kept = self.kept.get(joint).and_then(|&number| self.worlds.get(usize::from(number)));
        kept.copied().unwrap_or_else(|| self.decoded(joint))
    }

    /// A transform within the parent is a child of the identity, so the chain can go upwards.
    #[cold]
    #[inline(never)]
    fn decoded(&self, joint: usize) -> SourceWorld {
        let lineage = self.clip.skeleton().joint_at(joint).into_iter().flat_map(Joint::lineage);
        lineage.fold(SourceWorld::IDENTITY, |below, link| {
            let above = SourceWorld::IDENTITY.child(self.clip.joint_at(link.position(), self.time));
            let child =
                above.child([below.position.extend(0.0), below.rotation, Vec4::ONE, Vec4::ZERO]);
            SourceWorld { scale: above.scale * below.scale, ..child }
        })
    }
}

/// Computes the kept joints, which `list` names parents first, from a pose that they were decoded into.
#[inline]
pub(super) fn keep(
    (clip, time): (&Clip<'_>, f32),
    (list, kept): (&[u16; MOST_KEPT], &[u16]),
    (sampling, blocks): (JointMap<'_>, &[PoseBlock]),
    worlds: &mut [SourceWorld; MOST_KEPT],
) {
    let parents = clip.skeleton().parents();
    for (number, joint) in list.iter().map_while(|&joint| joint_or_none(joint)).enumerate() {
        let local = match sampling.target_of(joint) {
            Some(place) => block::get(blocks, place),
            None => clip.joint_at(joint, time),
        };
        let parent = parents.get(joint).and_then(|&parent| kept.get(usize::from(parent)));
        let parent =
            parent.and_then(|&it| worlds.get(usize::from(it))).unwrap_or(&SourceWorld::IDENTITY);
        let world = parent.child(local);
        if let Some(slot) = worlds.get_mut(number) {
            *slot = world;
        }
    }
}
