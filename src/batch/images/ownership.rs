//! Which images in an output folder are rigbake's to replace or remove.
//!
//! Equal content does not prove that a file is a copy: the user may have moved the original over
//! it. So a copy is removed only while its original is elsewhere, or if it is the very file that
//! rigbake wrote, in a place where no user would keep an original.

use std::fs;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use crate::batch::files::draft_of;
use crate::batch::manifest::records::CopyRecord;
use crate::batch::stamp::{FileFingerprint, Stamp};

impl CopyRecord {
    /// The record as of now, unless the file in the output folder is gone or has other content.
    pub(crate) fn confirmed(&self, folder: &Path) -> Option<Self> {
        let file = folder.join(self.path.as_path());
        let mut record = Self { announced: None, ..self.clone() };
        if let Some(hash) = self.announced
            && let Some(stamp) = Stamp::at(&file)
            && fs::read(&file).is_ok_and(|bytes| xxh3_64(&bytes) == hash)
        {
            record.written = Some(FileFingerprint { stamp, hash });
            return Some(record);
        }
        let before = self.written?;
        let now = before.find_at(&file)?;
        record.written = Some(now);
        record.may_be_users |= !before.stamp.is_same_file(now.stamp);
        Some(record)
    }

    /// Removes what a killed run left of this copy. The folder must be locked.
    pub(crate) fn remove_draft(&self, folder: &Path) {
        if self.announced.is_some() {
            let _ = fs::remove_file(draft_of(&folder.join(self.path.as_path())));
        }
    }

    /// Whether the original of a confirmed copy is still there, as another file than the copy.
    pub(crate) fn has_original(&self, folder: &Path) -> bool {
        let stamp = self.original.as_ref().and_then(|path| Stamp::at(&folder.join(path.as_path())));
        stamp.is_some() && stamp != self.written.map(|written| written.stamp)
    }

    /// Whether a confirmed copy may have become the user's only image. It has, if the original's
    /// path now leads to it.
    pub(crate) fn may_be_only_image(&self, folder: &Path) -> bool {
        let is_reachable = || self.original.iter().any(|path| folder.join(path.as_path()).exists());
        !self.has_original(folder) && (self.may_be_users || is_reachable())
    }
}
