//! A whole blob, checked and viewed in place.

use core::fmt;

use rkyv::Portable;
use rkyv::api::low::LowValidator;
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;

use super::error::{LoadError, ensure};
use super::format::{self, ArchivedClipsSection, ArchivedSkinsSection, Container, table};
use super::{Clip, Kernel, Skeleton, Skin, clip, skin};

/// One skeleton with its skins and clips, borrowed from the bytes of a blob.
#[derive(Clone, Copy)]
pub struct Rig<'a> {
    container: Container<'a>,
    skeleton: Skeleton<'a>,
    skins: Option<&'a ArchivedSkinsSection<'static>>,
    clips: Option<&'a ArchivedClipsSection<'static>>,
}

impl<'a> Rig<'a> {
    /// Checks the structure of a blob and views it in place, without copying or allocating.
    ///
    /// The bytes must start at a multiple of 16 and hold exactly one blob. Once they are accepted
    /// no call panics or reads out of bounds. A changed *number* is only noticed by
    /// [`verify`](Self::verify).
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let container = Container::open(bytes)?;
        let (mut skeleton, mut skins, mut clips) = (None, None, None);
        for entry in container.entries {
            let section = container.section(entry)?;
            match (entry.kind, entry.version) {
                (format::SKELETON, format::SECTION_VERSION) => access(section, &mut skeleton)?,
                (format::SKINS, format::SECTION_VERSION) => access(section, &mut skins)?,
                (format::CLIPS, format::SECTION_VERSION) => access(section, &mut clips)?,
                (kind, version) if entry.flags & format::REQUIRED != 0 => {
                    return Err(LoadError::UnknownSection { kind, version });
                }
                _ => {}
            }
        }
        let skeleton = Skeleton::new(skeleton.ok_or(LoadError::Corrupt { what: "no skeleton" })?)?;
        if let Some(skins) = skins {
            skin::check(skins, skeleton.joint_count())?;
        }
        if let Some(clips) = clips {
            clip::check(clips, skeleton.joint_count())?;
        }
        Ok(Self { container, skeleton, skins, clips })
    }

    /// The full check: the checksum, and that every number is finite and every name is text.
    pub fn verify(&self) -> Result<(), LoadError> {
        ensure(format::checksum(self.as_bytes()) == self.container.header.checksum, "checksum")?;
        self.skeleton.verify()?;
        self.skins.map_or(Ok(()), skin::verify)?;
        self.clips.map_or(Ok(()), clip::verify)
    }

    /// The same rig, whose skeleton, skins and clips compute with the given kernel.
    #[must_use]
    pub fn with_kernel(mut self, kernel: Kernel) -> Self {
        self.skeleton.kernel = kernel;
        self
    }

    /// The blob.
    pub fn as_bytes(&self) -> &'a [u8] {
        self.container.bytes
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

    /// The skins, in the order of the source's scene.
    #[inline]
    pub fn skins(&self) -> impl ExactSizeIterator<Item = Skin<'a>> + Clone + use<'a> {
        let skeleton = self.skeleton;
        let view = self.skins.map(|section| (section, table(&section.skins)));
        Views::new(view, move |section, record| Skin::new(skeleton, section, record))
    }

    /// The skin at this position.
    #[inline]
    pub fn skin(&self, index: usize) -> Option<Skin<'a>> {
        self.skins().nth(index)
    }

    /// The first skin whose controller or geometry has this id, or whose node has this name.
    pub fn find_skin(&self, name: &str) -> Option<Skin<'a>> {
        self.skins().find(|s| [s.id(), s.geometry_id(), s.node_name()].contains(&Some(name)))
    }

    /// The clips.
    #[inline]
    pub fn clips(&self) -> impl ExactSizeIterator<Item = Clip<'a>> + Clone + use<'a> {
        let skeleton = self.skeleton;
        let view = self.clips.map(|section| (section, table(&section.clips)));
        Views::new(view, move |section, record| Clip::new(skeleton, section, record))
    }

    /// The clip at this position.
    #[inline]
    pub fn clip(&self, index: usize) -> Option<Clip<'a>> {
        self.clips().nth(index)
    }

    /// The first clip with this name.
    pub fn find_clip(&self, name: &str) -> Option<Clip<'a>> {
        self.clips().find(|clip| clip.name() == name)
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

#[inline]
fn access<'a, T>(bytes: &'a [u8], found: &mut Option<&'a T>) -> Result<(), LoadError>
where
    T: Portable + for<'v> CheckBytes<LowValidator<'v, Failure>>,
{
    let section = rkyv::api::low::access::<T, Failure>(bytes)
        .map_err(|_| LoadError::Corrupt { what: "section structure" })?;
    ensure(found.replace(section).is_none(), "repeated section")
}

/// Views of the records of a section that may be absent.
struct Views<'a, S, R, F> {
    section: Option<&'a S>,
    records: core::slice::Iter<'a, R>,
    view: F,
}

impl<'a, S, R, V, F: Fn(&'a S, &'a R) -> V> Views<'a, S, R, F> {
    fn new(found: Option<(&'a S, &'a [R])>, view: F) -> Self {
        let (section, records) = found.unzip();
        Self { section, records: records.unwrap_or_default().iter(), view }
    }
}

impl<S, R, F: Clone> Clone for Views<'_, S, R, F> {
    fn clone(&self) -> Self {
        Self { section: self.section, records: self.records.clone(), view: self.view.clone() }
    }
}

impl<'a, S, R, V, F: Fn(&'a S, &'a R) -> V> Iterator for Views<'a, S, R, F> {
    type Item = V;

    fn next(&mut self) -> Option<V> {
        self.nth(0)
    }

    fn nth(&mut self, n: usize) -> Option<V> {
        Some((self.view)(self.section?, self.records.nth(n)?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.records.size_hint()
    }
}

impl<'a, S, R, V, F: Fn(&'a S, &'a R) -> V> ExactSizeIterator for Views<'a, S, R, F> {}
