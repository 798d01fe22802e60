//! A whole blob, checked and viewed in place.

use core::fmt;

use rkyv::Portable;
use rkyv::api::low::LowValidator;
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;

use super::clip::codec::ClipList;
use super::clip::view::Clip;
use super::kernel::dispatch::Kernel;
use super::material::Material;
use super::mesh::Mesh;
use super::morph::weights::Morphs;
use super::size::BoneSizes;
use super::skeleton::Skeleton;
use super::skin::Skin;
use super::views::Views;
use crate::format::container::{self, Container, Section, SectionEntry};
use crate::format::error::{LoadError, ensure};
use crate::format::events_v1::ArchivedEventsSection;
use crate::format::looks_v1::ArchivedLooksSection;
use crate::format::materials_v1::ArchivedMaterialsSection;
use crate::format::meshes_v1::ArchivedMeshesSection;
use crate::format::morphs_v1::ArchivedMorphsSection;
use crate::format::motion_v1::ArchivedMotionSection;
use crate::format::records::table;
use crate::format::rest_pose_v1::{ArchivedRestPoseSection, REPLACED};
use crate::format::skeleton_v1::ArchivedSkeletonSection;
use crate::format::skins_v1::ArchivedSkinsSection;

/// One skeleton with its skins, clips and meshes, borrowed from the bytes of a blob.
///
/// ```
/// let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../examples/humanoid.rig"))?;
/// assert_eq!((rig.skeleton().joint_count(), rig.skins().len(), rig.clips().len()), (68, 1, 1));
/// # Ok::<(), rigbake::LoadError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Rig<'a> {
    container: Container<'a>,
    skeleton: Skeleton<'a>,
    sizes: BoneSizes,
    rest_pose: Option<&'a ArchivedRestPoseSection>,
    skins: Option<&'a ArchivedSkinsSection<'static>>,
    clips: ClipList<'a>,
    events: Option<&'a ArchivedEventsSection<'static>>,
    morphs: Option<&'a ArchivedMorphsSection<'static>>,
    motion: Option<&'a ArchivedMotionSection<'static>>,
    meshes: Option<&'a ArchivedMeshesSection<'static>>,
    materials: Option<&'a ArchivedMaterialsSection<'static>>,
    looks: Option<&'a ArchivedLooksSection<'static>>,
}

impl<'a> Rig<'a> {
    /// Checks the structure of a blob and views it in place, without copying or allocating.
    ///
    /// The bytes must start at a multiple of 16 and hold exactly one blob. Once they are accepted
    /// no call panics or reads out of bounds. A changed *number* is only noticed by
    /// [`verify`](Self::verify).
    ///
    /// # Errors
    ///
    /// If the bytes are no blob, or are misaligned, cut short, damaged or too new.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, LoadError> {
        Self::from_container(Container::open(bytes)?)
    }

    #[inline]
    pub(crate) fn from_container(container: Container<'a>) -> Result<Self, LoadError> {
        let mut skeleton: Option<&ArchivedSkeletonSection<'static>> = None;
        let mut rest_pose = None;
        let mut skins: Option<&ArchivedSkinsSection<'static>> = None;
        let mut clips_v1 = None;
        let mut clips_v2 = None;
        let mut morphs = None;
        let mut motion = None;
        let mut humanoid = None;
        let mut meshes: Option<&ArchivedMeshesSection<'static>> = None;
        let mut materials = None;
        let mut looks = None;
        let mut events = None;
        for entry in container.entries {
            let bytes = container.section(entry)?;
            let is_known = access(entry, bytes, &mut skeleton)?
                || access(entry, bytes, &mut skins)?
                || access(entry, bytes, &mut clips_v2)?
                || access(entry, bytes, &mut clips_v1)?
                || access(entry, bytes, &mut motion)?
                || access(entry, bytes, &mut humanoid)?
                || access(entry, bytes, &mut morphs)?
                || access(entry, bytes, &mut rest_pose)?
                || access(entry, bytes, &mut meshes)?
                || access(entry, bytes, &mut materials)?
                || access(entry, bytes, &mut looks)?
                || access(entry, bytes, &mut events)?;
            if !is_known && entry.flags & container::REQUIRED != 0 {
                return Err(LoadError::UnknownSection { kind: entry.kind, version: entry.version });
            }
        }
        let skeleton = skeleton.ok_or(LoadError::Corrupt { what: "no skeleton" })?;
        skeleton.check()?;
        let skeleton = Skeleton { humanoid, ..Skeleton::new(skeleton) };
        if let Some(skins) = skins {
            skins.check(skeleton.joint_count())?;
        }
        let clips = clips_v2.map(ClipList::V2).or(clips_v1.map(ClipList::V1)).unwrap_or_default();
        clips.check(skeleton.joint_count())?;
        if let Some(meshes) = meshes {
            meshes.check()?;
        }
        Ok(Self {
            container,
            skeleton,
            sizes: BoneSizes::of(skeleton),
            rest_pose,
            skins,
            clips,
            events,
            morphs,
            motion,
            meshes,
            materials,
            looks,
        })
    }

    /// The full check: the checksum, and that every number is finite, every name is text and every
    /// vertex index is in range.
    ///
    /// # Errors
    ///
    /// [`LoadError::Corrupt`], with the part that is wrong.
    pub fn verify(&self) -> Result<(), LoadError> {
        ensure(container::checksum(self.as_bytes()) == self.container.header.checksum, "checksum")?;
        self.skeleton.section.verify()?;
        self.skeleton.humanoid.map_or(Ok(()), |it| it.verify(self.skeleton.joint_count()))?;
        self.skins.map_or(Ok(()), |skins| skins.verify())?;
        self.materials.map_or(Ok(()), |materials| materials.verify())?;
        if let Some(looks) = self.looks {
            looks.verify(self.materials().len(), self.meshes().len())?;
        }
        if let Some(meshes) = self.meshes {
            let (skins, materials) = (self.skins().len(), self.materials().len());
            meshes.verify(self.skeleton.joint_count(), skins, materials)?;
        }
        self.events.map_or(Ok(()), |events| events.verify(self.clips.len()))?;
        if let Some(morphs) = self.morphs {
            let meshes = self.meshes.map_or(&[][..], |section| table(&section.meshes));
            morphs.verify(meshes, self.clips.len())?;
        }
        if let Some(motion) = self.motion {
            motion.verify(self.clips.len(), self.skeleton.joint_count())?;
        }
        self.clips.verify(self.skeleton.joint_count())
    }

    /// The same rig, whose skeleton, skins and clips compute with the given kernel.
    #[must_use]
    pub fn with_kernel(mut self, kernel: Kernel) -> Self {
        self.skeleton.kernel = kernel;
        self
    }

    /// The kernel that the rig's views compute with. [`Kernel::name`] says what it runs here.
    pub fn kernel(&self) -> Kernel {
        self.skeleton.kernel
    }

    /// The blob.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.container.bytes
    }

    /// The bytes of the section of this kind.
    #[cfg(feature = "bake")]
    pub(crate) fn section_bytes(&self, kind: u32) -> Option<&'a [u8]> {
        let entry = self.container.entries.iter().find(|entry| entry.kind == kind)?;
        self.container.section(entry).ok()
    }

    /// The version of the format that the blob is written in.
    pub fn format_version(&self) -> u16 {
        self.container.header.version
    }

    /// The joints.
    #[inline]
    pub fn skeleton(&self) -> Skeleton<'a> {
        self.skeleton
    }

    /// Whether the skeleton's rest pose is the bind pose, in place of the source's own. The
    /// `rest-pose` option decides that.
    pub fn is_rest_pose_replaced(&self) -> bool {
        self.rest_pose.is_some_and(|section| section.flags.0 & REPLACED != 0)
    }

    /// The skins, in the order of the source's scene.
    #[inline]
    pub fn skins(&self) -> impl ExactSizeIterator<Item = Skin<'a>> + Clone + use<'a> {
        let rig = *self;
        Views::new(self.skins.map_or(0, |section| section.skins.len()), move |index| {
            rig.skin(index)
        })
    }

    /// The skin at this position.
    #[inline]
    pub fn skin(&self, index: usize) -> Option<Skin<'a>> {
        let section = self.skins?;
        Some(Skin::new(self.skeleton, section, table(&section.skins).get(index)?))
    }

    /// The first skin whose controller or geometry has this id, or whose node has this name.
    pub fn find_skin(&self, name: &str) -> Option<Skin<'a>> {
        self.skins().find(|s| [s.id(), s.geometry_id(), s.node_name()].contains(&Some(name)))
    }

    /// The clips.
    #[inline]
    pub fn clips(&self) -> impl ExactSizeIterator<Item = Clip<'a>> + Clone + use<'a> {
        let rig = *self;
        Views::new(self.clips.len(), move |index| rig.clip(index))
    }

    /// The clip at this position.
    #[inline]
    pub fn clip(&self, index: usize) -> Option<Clip<'a>> {
        let codec = self.clips.get(index)?;
        Some(Clip {
            skeleton: self.skeleton,
            sizes: self.sizes,
            codec,
            events: self.events,
            morphs: self.morphs,
            motion: self.motion,
            position: index,
        })
    }

    /// The first clip with this name.
    pub fn find_clip(&self, name: &str) -> Option<Clip<'a>> {
        self.clips().find(|clip| clip.name() == name)
    }

    /// The skinned meshes in the order of their skins, then the rigid ones. There are none unless
    /// the blob was baked with the `meshes` option.
    pub fn meshes(&self) -> impl ExactSizeIterator<Item = Mesh<'a>> + Clone + use<'a> {
        let rig = *self;
        Views::new(self.meshes.map_or(0, |section| section.meshes.len()), move |index| {
            rig.mesh(index)
        })
    }

    /// The mesh at this position.
    pub fn mesh(&self, index: usize) -> Option<Mesh<'a>> {
        let section = self.meshes?;
        let record = table(&section.meshes).get(index)?;
        let flags = self.looks.and_then(|looks| table(&looks.mesh_flags).get(index).copied());
        Some(Mesh {
            skeleton: self.skeleton,
            section,
            record,
            flags: flags.unwrap_or_default(),
            morphs: self.morphs,
            position: index,
        })
    }

    /// The first mesh with this name, or whose geometry has this id.
    pub fn find_mesh(&self, name: &str) -> Option<Mesh<'a>> {
        self.meshes().find(|mesh| mesh.name() == name || mesh.geometry_id() == Some(name))
    }

    /// The weights of the meshes' morph targets.
    pub fn morphs(&self) -> Morphs<'a> {
        Morphs { section: self.morphs }
    }

    /// The materials that the meshes use.
    pub fn materials(&self) -> impl ExactSizeIterator<Item = Material<'a>> + Clone + use<'a> {
        let rig = *self;
        Views::new(self.materials.map_or(0, |section| section.materials.len()), move |index| {
            rig.material(index)
        })
    }

    /// The material at this position.
    pub fn material(&self, index: usize) -> Option<Material<'a>> {
        let section = self.materials?;
        Some(Material {
            text: &section.text,
            record: table(&section.materials).get(index)?,
            look: self.looks.and_then(|looks| table(&looks.materials).get(index)),
            look_text: self.looks.map_or(&[], |looks| &looks.text),
        })
    }

    /// The first material with this name or id.
    pub fn find_material(&self, name: &str) -> Option<Material<'a>> {
        self.materials().find(|material| material.name() == name || material.id() == Some(name))
    }
}

impl fmt::Debug for Rig<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rig")
            .field("joints", &self.skeleton.joint_count())
            .field("skins", &self.skins().len())
            .field("clips", &self.clips().len())
            .finish()
    }
}

/// Views a section's bytes as a `T`, if its entry says that it is one. Returns whether it does.
#[inline]
fn access<'a, T>(
    entry: &SectionEntry,
    bytes: &'a [u8],
    found: &mut Option<&'a T>,
) -> Result<bool, LoadError>
where
    T: Section + Portable + for<'v> CheckBytes<LowValidator<'v, Failure>>,
{
    if (entry.kind, entry.version) != (T::ID.kind, T::ID.version) {
        return Ok(false);
    }
    let section = rkyv::api::low::access::<T, Failure>(bytes)
        .map_err(|_| LoadError::Corrupt { what: "section structure" })?;
    ensure(found.replace(section).is_none(), "repeated section")?;
    Ok(true)
}
