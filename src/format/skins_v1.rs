//! The skins section, version 1.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::plain::Plain;
use super::records::{Span, StoredMatrix, all_finite, all_within, every, table};

#[derive(Archive, Serialize)]
pub(crate) struct SkinsSection<'a> {
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub skins: &'a [Plain<SkinRecord>],
    #[rkyv(with = InlineAsBox)]
    pub slot_names: &'a [Plain<Span>],
    #[rkyv(with = InlineAsBox)]
    pub joints: &'a [Plain<u16>],
    #[rkyv(with = InlineAsBox)]
    pub inverse_bind: &'a [Plain<StoredMatrix>],
    /// Inverse bind × bind shape, so that a palette costs one multiply per slot.
    #[rkyv(with = InlineAsBox)]
    pub mesh_to_joint: &'a [Plain<StoredMatrix>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SkinRecord {
    pub bind_shape: StoredMatrix,
    pub node_world: StoredMatrix,
    pub id: Span,
    pub geometry_id: Span,
    pub node_name: Span,
    pub slots: Span,
}

impl Section for ArchivedSkinsSection<'_> {
    const ID: SectionId = SectionId { kind: 2, version: 1, is_required: true };
}

impl ArchivedSkinsSection<'_> {
    #[inline]
    pub(crate) fn check(&self, joint_count: usize) -> Result<(), LoadError> {
        let (slots, text) = (self.joints.len(), self.text.len());
        let lengths = [self.slot_names.len(), self.inverse_bind.len(), self.mesh_to_joint.len()];
        ensure(lengths == [slots; 3], "slot arrays")?;
        // Adding one turns an unbound slot's joint into 0.
        let excess = |joint: &u16| joint.wrapping_add(1).saturating_sub(joint_count as u16);
        ensure(table(&self.joints).iter().map(excess).fold(0, |a, b| a | b) == 0, "slot joints")?;
        ensure(all_within(table(&self.slot_names), text), "slot names")?;
        let fits = |skin: &SkinRecord| {
            skin.slots.fits(slots)
                & every([skin.id, skin.geometry_id, skin.node_name], |name| name.fits(text))
        };
        ensure(every(table(&self.skins), fits), "skin ranges")
    }

    pub(crate) fn verify(&self) -> Result<(), LoadError> {
        let per_slot = table(&self.inverse_bind).iter().chain(table(&self.mesh_to_joint));
        let per_skin = table(&self.skins).iter().flat_map(|s| [&s.bind_shape, &s.node_world]);
        ensure(
            every(per_slot.chain(per_skin), |matrix| all_finite(&matrix.0)),
            "a skin's numbers",
        )?;
        ensure(str::from_utf8(&self.text).is_ok(), "skin names")
    }
}
