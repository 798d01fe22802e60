//! Orders the joints breadth first, and computes their rest pose.

use glam::{DAffine3, DVec3};
use xxhash_rust::xxh3::Xxh3Default;

use super::space::Space;
use super::writer::{TextPool, Writer, plain, stored};
use crate::model::text::quoted;
use crate::model::{self, Code, Finding, Model, product};
use crate::runtime::format::{
    self, NO_JOINT, Plain, ShearRecord, SkeletonFacts, SkeletonSection, StoredMatrix,
};
use crate::runtime::parts::Parts;

/// Shear below this is the rounding of the source's digits.
const NEGLIGIBLE_SHEAR: f64 = 1e-5;

pub(super) struct Joint<'m> {
    pub source: &'m model::Joint,
    pub parent: Option<usize>,
    pub rest: Parts,
    pub world: DAffine3,
    stored: [StoredMatrix; 2],
}

impl Joint<'_> {
    pub(super) fn overflow(&self, what: &str) -> Finding {
        overflow(self.source, what)
    }
}

fn overflow(joint: &model::Joint, what: &str) -> Finding {
    let label = joint.names.iter().rfind(|name| !name.is_empty()).map_or("", |name| name);
    Finding::new(
        Code::NotFinite,
        joint.place,
        format!("the {what} of the joint {} overflows 32-bit numbers", quoted(label)),
    )
}

pub(super) struct Skeleton<'m> {
    pub joints: Vec<Joint<'m>>,
    /// The position in `joints` of each of the model's joints.
    pub positions: Vec<usize>,
}

impl<'m> Skeleton<'m> {
    pub(super) fn new(model: &'m Model, space: &Space) -> Result<Self, Finding> {
        let locals: Vec<_> =
            model.stacks.iter().map(|stack| space.convert(product(stack))).collect();
        let mut skeleton = Self {
            joints: Vec::with_capacity(model.joints.len()),
            positions: vec![0; model.joints.len()],
        };
        for index in breadth_first(&model.joints) {
            let source = &model.joints[index];
            let (local, parent) =
                (locals[source.stack], source.parent.map(|parent| skeleton.positions[parent]));
            let world = parent.map_or(local, |parent| skeleton.joints[parent].world * local);
            let mut rest = Parts::from_affine(&local, &Parts::IDENTITY);
            if rest.shear.abs().max_element() < NEGLIGIBLE_SHEAR {
                rest.shear = DVec3::ZERO;
            }
            let stored = [
                stored(&local)
                    .filter(|_| rest.fits_f32())
                    .ok_or_else(|| overflow(source, "local matrix"))?,
                stored(&world).ok_or_else(|| overflow(source, "world matrix"))?,
            ];
            skeleton.positions[index] = skeleton.joints.len();
            skeleton.joints.push(Joint { source, parent, rest, world, stored });
        }
        Ok(skeleton)
    }

    pub(super) fn write(&self, space: &Space, writer: &mut Writer) -> Result<(), Finding> {
        let joints = || self.joints.iter();
        let mut text = TextPool::default();
        let names: Vec<_> =
            joints().map(|j| j.source.names.each_ref().map(|name| text.add(name))).collect();
        let parents: Vec<_> =
            joints().map(|j| j.parent.map_or(NO_JOINT, |parent| parent as u16)).collect();
        let flags: Vec<_> = joints().map(|j| u8::from(j.source.is_typed_joint)).collect();
        let [local, world] =
            [0, 1].map(|which| joints().map(|j| j.stored[which]).collect::<Vec<_>>());
        let planes = [(0, 3), (1, 4), (2, 3)]
            .into_iter()
            .flat_map(|(part, count)| (0..count).map(move |i| (part, i)));
        let rest: Vec<_> = planes
            .flat_map(|(part, i)| joints().map(move |j| j.rest.to_vectors()[part][i] as f32 + 0.0))
            .collect();
        let sheared = (0..).zip(joints()).filter(|(_, j)| j.rest.shear != DVec3::ZERO);
        let shears: Vec<_> = sheared
            .map(|(joint, j)| ShearRecord { joint, shear: j.rest.shear.as_vec3().into() })
            .collect();
        let section = SkeletonSection {
            facts: Plain(SkeletonFacts {
                fingerprint: self.fingerprint(&parents),
                meters_per_unit: space.meters_per_unit as f32,
                up_axis: space.up_axis as u32,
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
        writer.add(format::SKELETON, &section)
    }

    fn fingerprint(&self, parents: &[u16]) -> u64 {
        let mut hash = Xxh3Default::new();
        for (joint, parent) in self.joints.iter().zip(parents) {
            hash.update(&parent.to_le_bytes());
            for name in &joint.source.names {
                hash.update(&(name.len() as u32).to_le_bytes());
                hash.update(name.as_bytes());
            }
        }
        hash.digest()
    }
}

fn breadth_first(joints: &[model::Joint]) -> Vec<usize> {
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
