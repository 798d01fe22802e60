//! The section that says where the rest pose comes from, version 1.

use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::plain::Plain;

/// A flag: the bind pose has replaced the source's own rest pose.
pub(crate) const REPLACED: u32 = 1;

/// Any flags are valid, so its size and alignment are all that there is to check.
#[derive(Archive, Serialize)]
pub(crate) struct RestPoseSection {
    pub flags: Plain<u32>,
}

impl Section for ArchivedRestPoseSection {
    const ID: SectionId = SectionId { kind: 10, version: 1, is_required: false };
}
