//! Orders the joints breadth first, and computes their rest pose.

use glam::{DAffine3, DVec3};
use xxhash_rust::xxh3::Xxh3Default;

use super::writer::{BlobWriter, TextPool, plain, stored};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding};
use crate::format::plain::Plain;
use crate::format::records::{NO_JOINT, StoredMatrix};
use crate::format::skeleton_v1::{ShearRecord, SkeletonFacts, SkeletonSection};
use crate::math::Decomposed;
use crate::model::{Model, NEGLIGIBLE_SHEAR, RawJoint};

pub(crate) struct OrderedJoint<'m> {
    pub source: &'m RawJoint,
    pub parent: Option<usize>,
    pub rest: Decomposed,
    pub local: DAffine3,
    pub world: DAffine3,
    stored: [StoredMatrix; 2],
}

impl OrderedJoint<'_> {
    pub(crate) fn overflow(&self, what: &str) -> Finding {
        overflow(self.source, what)
    }
}

fn overflow(joint: &RawJoint, what: &str) -> Finding {
    let label =
        joint.names.in_order().into_iter().rfind(|name| !name.is_empty()).map_or("", |name| name);
    Finding::new(
        Code::NotFinite,
        joint.place,
        format!("the {what} of the joint {} overflows 32-bit numbers", quoted(label)),
    )
}

pub(crate) struct OrderedSkeleton<'m> {
    pub joints: Vec<OrderedJoint<'m>>,
    /// The position in `joints` of each of the model's joints.
    pub positions: Vec<usize>,
}

impl<'m> OrderedSkeleton<'m> {
    pub(crate) fn new(model: &'m Model) -> Result<Self, Finding> {
        let locals = model.rest_pose();
        let worlds = model.to_world(&locals);
        let mut skeleton = Self {
            joints: Vec::with_capacity(model.joints.len()),
            positions: vec![0; model.joints.len()],
        };
        for index in breadth_first(&model.joints) {
            let source = &model.joints[index];
            let (local, world) = (locals[index], worlds[index]);
            let parent = source.parent.map(|parent| skeleton.positions[parent]);
            let mut rest = Decomposed::from_affine(&local, &Decomposed::IDENTITY);
            if rest.shear.abs().max_element() < NEGLIGIBLE_SHEAR {
                rest.shear = DVec3::ZERO;
            }
            let (Some(stored_local), true) = (stored(&local), rest.fits_f32()) else {
                return Err(overflow(source, "local matrix"));
            };
            let stored =
                [stored_local, stored(&world).ok_or_else(|| overflow(source, "world matrix"))?];
            skeleton.positions[index] = skeleton.joints.len();
            skeleton.joints.push(OrderedJoint { source, parent, rest, local, world, stored });
        }
        Ok(skeleton)
    }

    pub(crate) fn write(&self, model: &Model, writer: &mut BlobWriter) -> Result<(), Finding> {
        let joints = || self.joints.iter();
        let mut text = TextPool::default();
        let names: Vec<_> =
            joints().map(|j| j.source.names.in_order().map(|name| text.add(name))).collect();
        let parents: Vec<_> =
            joints().map(|j| j.parent.map_or(NO_JOINT, |parent| parent as u16)).collect();
        let flags: Vec<_> = joints().map(|j| u8::from(j.source.is_typed_joint)).collect();
        let [local, world] =
            [0, 1].map(|which| joints().map(|j| j.stored[which]).collect::<Vec<_>>());
        let planes = [(0, 3), (1, 4), (2, 3)]
            .into_iter()
            .flat_map(|(component, count)| (0..count).map(move |i| (component, i)));
        let rest: Vec<_> = planes
            .flat_map(|(component, i)| {
                joints().map(move |j| j.rest.to_vectors()[component][i] as f32 + 0.0)
            })
            .collect();
        let sheared = (0..).zip(joints()).filter(|(_, j)| j.rest.shear != DVec3::ZERO);
        let shears: Vec<_> = sheared
            .map(|(joint, j)| ShearRecord { joint, shear: j.rest.shear.as_vec3().into() })
            .collect();
        let section = SkeletonSection {
            facts: Plain(SkeletonFacts {
                fingerprint: self.fingerprint(&parents),
                meters_per_unit: model.meters_per_unit as f32,
                up_axis: model.up_axis as u32,
            }),
            text: &text.bytes,
            names: plain(&names),
            parents: plain(&parents),
            flags: &flags,
            local: plain(&local),
            world: plain(&world),
            rest: plain(&rest),
            shears: plain(&shears),
        };
        writer.add(&section)
    }

    fn fingerprint(&self, parents: &[u16]) -> u64 {
        let mut hash = Xxh3Default::new();
        for (joint, parent) in self.joints.iter().zip(parents) {
            hash.update(&parent.to_le_bytes());
            for name in joint.source.names.in_order() {
                hash.update(&(name.len() as u32).to_le_bytes());
                hash.update(name.as_bytes());
            }
        }
        hash.digest()
    }
}

pub(crate) fn breadth_first(joints: &[RawJoint]) -> Vec<usize> {
    let mut by_parent: Vec<usize> = (0..joints.len()).collect();
    by_parent.sort_by_key(|&joint| joints[joint].parent);
    let children = |parent: Option<usize>| {
        let first = by_parent.partition_point(|&joint| joints[joint].parent < parent);
        by_parent[first..].iter().copied().take_while(move |&joint| joints[joint].parent == parent)
    };
    let mut order: Vec<usize> = children(None).collect();
    for next in 0..joints.len() {
        order.extend(children(Some(order[next])));
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joints_come_level_by_level_and_siblings_keep_their_order() {
        let joint = |parent| RawJoint {
            names: Default::default(),
            parent,
            is_typed_joint: true,
            stack: 0,
            place: None,
        };
        let depth_first = [None, Some(0), Some(1), Some(0), None, Some(4)].map(joint);
        assert_eq!(breadth_first(&depth_first), [0, 4, 1, 3, 5, 2]);
    }
}
