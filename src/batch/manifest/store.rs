//! Reads and writes the manifest's file.
//!
//! The file is a signature, a version as a `u32`, an rkyv archive, and a checksum of the archive.
//! One that is damaged counts as empty: everything is then converted, and nothing is removed.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::Path;

use rkyv::rancor::Failure;

use super::records::{Manifest, stays_inside};
use super::released::{self, checksum_of, verified};
use crate::batch::files::{draft_of, replace, write_failed};
use crate::diagnostic::{Code, Diagnostic};

pub(crate) const MANIFEST_NAME: &str = ".rigbake-manifest";
const SIGNATURE: &[u8] = b"rigbake manifest";
const VERSION: u32 = 3;

impl Manifest {
    /// Whether a file with this name makes its folder an output folder that may hold copies.
    pub(crate) fn is_kept_in(name: &OsStr) -> bool {
        name == MANIFEST_NAME || name == released::IMAGE_LIST
    }

    /// The manifest of a canonical folder, or that which the lists of an earlier release amount to.
    ///
    /// # Errors
    ///
    /// If a later release wrote it, since replacing it would lose track of that release's files.
    pub(crate) fn read(folder: &Path) -> Result<Self, Diagnostic> {
        let path = folder.join(MANIFEST_NAME);
        let mut manifest = match fs::read(&path) {
            Ok(file) => Self::parse(&file, &path)?.unwrap_or_default(),
            Err(_) => released::migrate(folder),
        };
        manifest.blobs.retain(|blob| {
            let mut images = blob.images.iter().map(|image| Path::new(&image.stored_path));
            stays_inside(blob.path.as_path()) && images.all(stays_inside)
        });
        manifest.copies.retain(|copy| stays_inside(copy.path.as_path()));
        Ok(manifest)
    }

    fn parse(file: &[u8], path: &Path) -> Result<Option<Self>, Diagnostic> {
        let Some((version, rest)) =
            file.strip_prefix(SIGNATURE).and_then(<[u8]>::split_first_chunk)
        else {
            return Ok(None);
        };
        let version = u32::from_le_bytes(*version);
        let Some(archive) = verified(rest, version.into()) else { return Ok(None) };
        if version > VERSION {
            let message = "a later release of rigbake baked this folder: update rigbake, or choose another output folder";
            return Err(Diagnostic::error(Code::OutputClash, path, message));
        }
        if version < VERSION {
            return Ok(None);
        }
        Ok(rkyv::from_bytes::<Self, Failure>(&archive).ok())
    }

    /// Call this only with the folder's lock.
    pub(crate) fn write(&self, folder: &Path) -> Result<(), Diagnostic> {
        let path = folder.join(MANIFEST_NAME);
        let archive = rkyv::to_bytes::<Failure>(self).map_err(io::Error::other);
        let written = archive.and_then(|archive| {
            let checksum = checksum_of(&archive, VERSION.into()).to_le_bytes();
            let file = [SIGNATURE, &VERSION.to_le_bytes(), &archive, &checksum].concat();
            replace(&path, &draft_of(&path), &file)
        });
        written.map_err(|cause| write_failed(&path, &cause))?;
        released::remove_lists(folder);
        Ok(())
    }
}
