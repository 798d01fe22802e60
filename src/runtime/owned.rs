//! A rig that owns its bytes.

use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use bytemuck::{Pod, Zeroable};
use thiserror::Error;

use super::humanoid::part::BodyPart;
use super::identity::JointIndex;
use super::kernel::dispatch::Kernel;
use super::material::Material;
use super::mesh::Mesh;
use super::morph::weights::Morphs;
use super::rig::Rig;
use super::skeleton::Skeleton;
use super::skin::Skin;
use crate::format::error::LoadError;
use crate::runtime::clip::view::Clip;
use crate::runtime::player::clip_set::{ClipSet, Playable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
struct Chunk([u8; 16]);

/// A verified rig that owns its bytes. It is `Send + Sync + 'static`, and clones share the bytes.
///
/// ```
/// let hero = rigbake::OwnedRig::open("examples/humanoid.rig")?;
/// assert!(hero.skeleton().find("Hips").is_some());
/// # Ok::<(), rigbake::OpenError>(())
/// ```
#[derive(Clone)]
pub struct OwnedRig {
    /// Borrows from `_chunks`, and leaves this type only with the lifetime of `&self`.
    /// Always initialised. The wrapper keeps the compiler from assuming that the references outlive
    /// a function that is handed the rig and drops it.
    rig: MaybeUninit<Rig<'static>>,
    _chunks: Arc<[Chunk]>,
}

/// Why a blob file could not be opened. `Debug` prints as `Display` does, so `main` can return it.
#[derive(Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The file could not be read.
    #[error("cannot read {path:?}: {cause}")]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
    /// The file is not a usable blob.
    #[error("cannot load {path:?}: {cause}")]
    Load {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: LoadError,
    },
}

impl fmt::Debug for OpenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl OwnedRig {
    /// Reads and [verifies](Rig::verify) a blob file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is no sound blob.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|cause| OpenError::Read { path: path.into(), cause })?;
        Self::from_bytes(bytes).map_err(|cause| OpenError::Load { path: path.into(), cause })
    }

    /// Copies a `Vec<u8>` or slice of any alignment into aligned storage, and
    /// [verifies](Rig::verify) it.
    ///
    /// # Errors
    ///
    /// As [`Rig::from_bytes`] and [`Rig::verify`].
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self, LoadError> {
        let bytes = bytes.as_ref();
        let padded = |piece: &[u8]| {
            let mut chunk = Chunk::zeroed();
            chunk.0.iter_mut().zip(piece).for_each(|(to, from)| *to = *from);
            chunk
        };
        let chunks: Arc<[Chunk]> = bytes.chunks(size_of::<Chunk>()).map(padded).collect();
        #[expect(unsafe_code, reason = "byte cast")]
        // SAFETY: the chunks hold at least this many initialised bytes. They neither move nor
        // change while the `Arc` lives, which is as long as the view that is stored beside it.
        let aligned = unsafe { std::slice::from_raw_parts(chunks.as_ptr().cast(), bytes.len()) };
        let rig = Rig::from_bytes(aligned)?;
        rig.verify()?;
        Ok(Self { rig: MaybeUninit::new(rig), _chunks: chunks })
    }

    /// Views the rig. Nothing is checked again.
    #[inline]
    pub fn rig(&self) -> Rig<'_> {
        self.view()
    }

    /// The same rig, whose views compute with the given kernel.
    #[must_use]
    pub fn with_kernel(mut self, kernel: Kernel) -> Self {
        self.rig = MaybeUninit::new(self.view().with_kernel(kernel));
        self
    }

    #[inline]
    #[expect(unsafe_code, reason = "the view of the cast bytes")]
    fn view(&self) -> Rig<'static> {
        // SAFETY: the field is only ever set with `MaybeUninit::new`.
        unsafe { self.rig.assume_init() }
    }
}

/// Repeats methods of [`Rig`], so that `.rig()` is seldom needed.
macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        impl OwnedRig {$(
            #[doc = concat!("See [`Rig::", stringify!($name), "`].")]
            #[inline]
            pub fn $name(&self, $($argument: $type),*) -> $result {
                self.rig().$name($($argument),*)
            }
        )*}
    };
}

forward! {
    fn as_bytes() -> &[u8];
    fn kernel() -> Kernel;
    fn skeleton() -> Skeleton<'_>;
    fn find_part(part: BodyPart) -> Option<JointIndex>;
    fn forward_of(joint: JointIndex) -> Option<glam::Vec3>;
    fn skins() -> impl ExactSizeIterator<Item = Skin<'_>> + Clone;
    fn skin(index: usize) -> Option<Skin<'_>>;
    fn find_skin(name: &str) -> Option<Skin<'_>>;
    fn clips() -> impl ExactSizeIterator<Item = Clip<'_>> + Clone;
    fn clip(index: usize) -> Option<Clip<'_>>;
    fn find_clip(name: &str) -> Option<Clip<'_>>;
    fn meshes() -> impl ExactSizeIterator<Item = Mesh<'_>> + Clone;
    fn mesh(index: usize) -> Option<Mesh<'_>>;
    fn find_mesh(name: &str) -> Option<Mesh<'_>>;
    fn morphs() -> Morphs<'_>;
    fn materials() -> impl ExactSizeIterator<Item = Material<'_>> + Clone;
    fn material(index: usize) -> Option<Material<'_>>;
    fn find_material(name: &str) -> Option<Material<'_>>;
}

impl ClipSet for OwnedRig {
    fn playable(&self, number: usize) -> Option<Playable<'_>> {
        self.clip(number).map(Playable::own)
    }
}

impl fmt::Debug for OwnedRig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rig().fmt(f)
    }
}
