//! Migrates the lists that releases 0.1.0 and 0.1.1 left in an output folder.
//!
//! The types here are frozen: they are the layouts of those files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize};
use walkdir::WalkDir;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::records::{
    BakeRecord, BlobRecord, CopyRecord, ImageUse, Manifest, Original, RecordedPath,
};
use crate::batch::files::{real_path, relative_to};
use crate::batch::stamp::{FileFingerprint, Stamp};
use crate::images::names::is_image;
use crate::images::written_path::WrittenPath;

const BLOB_LIST: &str = ".rigbake-cache";
pub(super) const IMAGE_LIST: &str = ".rigbake-images";
const LAYOUT: u64 = 2;

#[derive(Archive, Deserialize)]
struct OldBlob {
    root: Vec<u8>,
    source: Vec<u8>,
    is_pending: bool,
    found: Option<OldStamp>,
    state: Option<OldResult>,
}

#[derive(Archive, Deserialize)]
struct OldResult {
    source: OldFingerprint,
    _settings: u64,
    blob: Option<OldFingerprint>,
    _warnings: Vec<OldWarning>,
}

#[derive(Archive, Deserialize)]
struct OldWarning {
    _code: String,
    _message: String,
    _count: u64,
    _location: Option<(u64, u64, u64, String)>,
}

#[derive(Default, Archive, Deserialize)]
struct OldImages {
    blobs: BTreeMap<Vec<u8>, OldUses>,
    copies: BTreeMap<Vec<u8>, OldCopy>,
}

#[derive(Archive, Deserialize)]
struct OldUses {
    blob: OldStamp,
    /// Each image's path in the material, and the path of its copy.
    images: Vec<(String, Vec<u8>)>,
}

#[derive(Archive, Deserialize)]
struct OldCopy {
    _original: OldFingerprint,
    written: OldFingerprint,
}

#[derive(Clone, Copy, Archive, Deserialize)]
struct OldFingerprint {
    stamp: OldStamp,
    hash: u64,
}

#[derive(Clone, Copy, Archive, Deserialize)]
struct OldStamp {
    size: u64,
    modified: u64,
}

impl From<OldStamp> for Stamp {
    fn from(old: OldStamp) -> Self {
        Self::partial(old.size, old.modified)
    }
}

impl From<OldFingerprint> for FileFingerprint {
    fn from(old: OldFingerprint) -> Self {
        Self { stamp: old.stamp.into(), hash: old.hash }
    }
}

/// The seed makes an archive count as damaged if it has another layout, or other features of rkyv.
pub(super) fn checksum_of(archive: &[u8], layout: u64) -> u64 {
    xxh3_64_with_seed(archive, layout << 16 | u64::from(crate::format::container::rkyv_features()))
}

/// The archive that precedes a checksum, unless it is damaged.
pub(super) fn verified(bytes: &[u8], layout: u64) -> Option<AlignedVec> {
    let (archive, checksum) = bytes.split_last_chunk()?;
    let mut aligned = AlignedVec::with_capacity(archive.len());
    aligned.extend_from_slice(archive);
    (u64::from_le_bytes(*checksum) == checksum_of(archive, layout)).then_some(aligned)
}

pub(super) fn remove_lists(folder: &Path) {
    for name in [BLOB_LIST, IMAGE_LIST] {
        let _ = fs::remove_file(folder.join(name));
    }
}

pub(super) fn migrate(folder: &Path) -> Manifest {
    let archive = |name| verified(&fs::read(folder.join(name)).ok()?, LAYOUT);
    let old_blobs: Vec<OldBlob> = archive(BLOB_LIST)
        .and_then(|bytes| rkyv::from_bytes::<_, Failure>(&bytes).ok())
        .unwrap_or_default();
    let old_images: OldImages = archive(IMAGE_LIST)
        .and_then(|bytes| rkyv::from_bytes::<_, Failure>(&bytes).ok())
        .unwrap_or_default();

    let mut blobs: BTreeMap<_, _> =
        old_blobs.into_iter().map(blob_record).map(|blob| (blob.path.clone(), blob)).collect();
    let mut copies = BTreeMap::new();
    for (path, uses) in old_images.blobs {
        let path = RecordedPath(path);
        let named = BlobRecord { path: path.clone(), is_named: true, ..BlobRecord::default() };
        let blob = blobs.entry(path).or_insert(named);
        for (_, copy_path) in uses.images {
            let Some(old) = old_images.copies.get(&copy_path) else { continue };
            let path = RecordedPath(copy_path);
            blob.images.push(image_use(blob.path.as_path(), path.as_path()));
            // 0.1.1 also listed an equal file that it found. Only a copy is younger than its blob.
            let may_be_users = old.written.stamp.modified < uses.blob.modified;
            let written = Some(old.written.into());
            let copy =
                CopyRecord { path: path.clone(), written, may_be_users, ..Default::default() };
            copies.entry(path).or_insert(copy);
        }
    }
    let mut manifest =
        Manifest { blobs: blobs.into_values().collect(), copies: copies.into_values().collect() };
    find_originals(&mut manifest, folder);
    manifest
}

fn blob_record(old: OldBlob) -> BlobRecord {
    let source = RecordedPath(old.source);
    BlobRecord {
        path: RecordedPath::of(&source.as_path().with_extension("rig")),
        root: RecordedPath(old.root),
        source,
        is_pending: old.is_pending,
        found: old.found.map(Into::into),
        // No settings have the hash 0, so each source is converted again.
        baked: old.state.map(|state| BakeRecord {
            source: state.source.into(),
            is_archive: false,
            packed_images: Vec::new(),
            settings: 0,
            inputs: Vec::new(),
            blob: state.blob.map(Into::into),
            warnings: Vec::new(),
        }),
        ..BlobRecord::default()
    }
}

/// A use that keeps its copy until the blob is baked again.
fn image_use(blob: &Path, copy: &Path) -> ImageUse {
    let relative = copy.strip_prefix(blob.parent().unwrap_or(blob)).unwrap_or(copy);
    let path = relative.to_string_lossy().into_owned();
    ImageUse {
        written: WrittenPath::new(&path),
        own_path: path.clone(),
        stored_path: path,
        original: Original::Unusable,
    }
}

/// 0.1.1 did not record where a copy came from. Any other file with its content will do, since an
/// original only has to show that removing the copy loses nothing.
fn find_originals(manifest: &mut Manifest, folder: &Path) {
    if manifest.copies.is_empty() {
        return;
    }
    let real = |relative: &RecordedPath| real_path(&folder.join(relative.as_path())).ok();
    let copies: HashSet<_> = manifest.copies.iter().filter_map(|copy| real(&copy.path)).collect();
    let written = manifest.copies.iter().filter_map(|copy| copy.written);
    let sizes: HashSet<_> = written.map(|written| written.stamp.size).collect();
    let roots: BTreeSet<_> = manifest.blobs.iter().filter_map(|blob| real(&blob.root)).collect();

    let mut by_hash: HashMap<u64, PathBuf> = HashMap::new();
    for entry in roots.iter().flat_map(|root| WalkDir::new(root).follow_links(true)).flatten() {
        if is_image(entry.path())
            && entry.metadata().is_ok_and(|file| file.is_file() && sizes.contains(&file.len()))
            && real_path(entry.path()).is_ok_and(|file| !copies.contains(&file))
            && let Ok(bytes) = fs::read(entry.path())
        {
            by_hash.insert(xxh3_64(&bytes), relative_to(folder, entry.path()));
        }
    }
    for copy in manifest.copies.iter_mut().filter(|copy| !copy.may_be_users) {
        let original = copy.written.and_then(|written| by_hash.get(&written.hash));
        copy.original = original.map(|path| RecordedPath::of(path));
    }
}
