//! The section that describes a humanoid.

use super::writer::{BlobWriter, plain};
use crate::diagnostic::Finding;
use crate::format::humanoid_v1::HumanoidSection;
use crate::format::plain::Plain;
use crate::runtime::humanoid::describe::{Corrections, OwnedDescription, describe};

/// Writes the section, if the skeleton, skins and clips that the writer holds are a humanoid's.
pub(crate) fn write(corrections: &Corrections, writer: &mut BlobWriter) -> Result<(), Finding> {
    let Some(OwnedDescription { facts, framed, joints }) =
        writer.view(|rig| Ok(describe(rig, corrections)))?
    else {
        return Ok(());
    };
    writer.add(&HumanoidSection {
        facts: Plain(facts),
        framed: plain(&framed),
        joints: plain(&joints),
    })
}
