//! The skeleton section, version 1.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::plain::Plain;
use super::records::{NO_JOINT, Span, StoredMatrix, all_finite, all_within, every, table};
use crate::math::UpAxis;

/// How many numbers of a rest transform are stored for every joint: translation, rotation, scale.
pub(crate) const REST_PLANES: usize = 10;

#[derive(Archive, Serialize)]
pub(crate) struct SkeletonSection<'a> {
    pub facts: Plain<SkeletonFacts>,
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    /// SID, id and name of each joint.
    #[rkyv(with = InlineAsBox)]
    pub names: &'a [Plain<[Span; 3]>],
    #[rkyv(with = InlineAsBox)]
    pub parents: &'a [Plain<u16>],
    /// Bit 0: the source typed the node as a joint.
    #[rkyv(with = InlineAsBox)]
    pub flags: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub local: &'a [Plain<StoredMatrix>],
    #[rkyv(with = InlineAsBox)]
    pub world: &'a [Plain<StoredMatrix>],
    /// One plane per number, so that a pose of any lane width is filled by copying runs.
    #[rkyv(with = InlineAsBox)]
    pub rest: &'a [Plain<f32>],
    #[rkyv(with = InlineAsBox)]
    pub shears: &'a [Plain<ShearRecord>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SkeletonFacts {
    pub fingerprint: u64,
    pub meters_per_unit: f32,
    pub up_axis: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShearRecord {
    pub joint: u32,
    pub shear: [f32; 3],
}

impl Section for ArchivedSkeletonSection<'_> {
    const ID: SectionId = SectionId { kind: 1, version: 1, is_required: true };
}

impl ArchivedSkeletonSection<'_> {
    /// Checks that the arrays agree, and that every index is in range.
    #[inline]
    pub(crate) fn check(&self) -> Result<(), LoadError> {
        let count = self.parents.len();
        let lengths = [self.names.len(), self.flags.len(), self.local.len(), self.world.len()];
        ensure(count <= usize::from(NO_JOINT), "joint count")?;
        ensure(lengths == [count; 4] && self.rest.len() == count * REST_PLANES, "joint arrays")?;
        // Adding one turns a root's parent into 0, so one comparison covers both cases.
        let excess = |(excess, joint): (u16, u16), parent: &u16| {
            (excess | parent.wrapping_add(1).saturating_sub(joint), joint.wrapping_add(1))
        };
        ensure(table(&self.parents).iter().fold((0, 0), excess).0 == 0, "parent order")?;
        ensure(all_within(table(&self.names).as_flattened(), self.text.len()), "joint names")?;
        ensure(every(table(&self.shears), |s| (s.joint as usize) < count), "sheared joint")?;
        ensure((self.facts.0.up_axis as usize) < UpAxis::ALL.len(), "up axis")
    }

    /// Checks that the numbers are finite, the joints are sorted and the names are text.
    pub(crate) fn verify(&self) -> Result<(), LoadError> {
        let numbers = [
            bytemuck::cast_slice(table(&self.local)),
            bytemuck::cast_slice(table(&self.world)),
            table(&self.rest),
            &[self.facts.0.meters_per_unit],
        ];
        let shears_are_finite = every(table(&self.shears), |s| all_finite(&s.shear));
        ensure(every(numbers, all_finite) && shears_are_finite, "a joint's numbers")?;
        // Adding one puts the roots first. Children and shears are found by binary search.
        ensure(
            table(&self.parents).is_sorted_by_key(|parent| parent.wrapping_add(1)),
            "joint order",
        )?;
        ensure(table(&self.shears).is_sorted_by(|a, b| a.joint < b.joint), "shear order")?;
        ensure(str::from_utf8(&self.text).is_ok(), "joint names")
    }
}
