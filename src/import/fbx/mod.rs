//! Reads fbx.

use foldhash::HashMap;

use super::request::ReadRequest;
use crate::diagnostic::{Code, Finding, Warnings};
use crate::model::Model;

pub(super) fn read(
    _: &[u8],
    request: &ReadRequest<'_>,
    _: &mut Warnings,
) -> Result<Model, Finding> {
    Err(Finding::new(Code::MissingFeature, request.places.add("the file"), "it cannot be read yet"))
}

pub(super) fn embedded_images(
    _: &[u8],
    _: super::request::SideFiles<'_>,
) -> Result<HashMap<u64, Vec<u8>>, Finding> {
    Ok(HashMap::default())
}
