//! The materials section, version 1.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::plain::Plain;
use super::records::{Span, all_finite, every, table};

/// A material's flag.
pub(crate) const DOUBLE_SIDED: u32 = 1;

#[derive(Archive, Serialize)]
pub(crate) struct MaterialsSection<'a> {
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub materials: &'a [Plain<MaterialRecord>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MaterialRecord {
    pub id: Span,
    pub name: Span,
    pub color: [f32; 4],
    pub opacity: f32,
    pub flags: u32,
    /// Colour, normal, specular and emissive.
    pub textures: [TextureRecord; 4],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TextureRecord {
    /// Empty if there is no such texture.
    pub path: Span,
    pub uv_set: u16,
    /// Along u and v: 0 repeat, 1 mirror, 2 clamp.
    pub wrap: [u8; 2],
}

impl Section for ArchivedMaterialsSection<'_> {
    const ID: SectionId = SectionId { kind: 5, version: 1, is_required: false };
}

impl ArchivedMaterialsSection<'_> {
    /// A string that is out of range reads as absent, so loading has nothing to check.
    pub(crate) fn verify(&self) -> Result<(), LoadError> {
        let is_sound = |material: &MaterialRecord| {
            let strings = material
                .textures
                .iter()
                .map(|texture| texture.path)
                .chain([material.id, material.name]);
            all_finite(&material.color)
                && material.opacity.is_finite()
                && every(strings, |string| string.fits(self.text.len()))
        };
        ensure(
            every(table(&self.materials), is_sound) && str::from_utf8(&self.text).is_ok(),
            "a material",
        )
    }
}
