//! The up axis, the unit and the exporter.

use super::document::{Document, XmlNode, child, children, is, is_keyword};
use super::numbers;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding};
use crate::import::request::ReadRequest;
use crate::math::UpAxis;
use crate::options::is_positive;

/// The up axis and the unit. One that is not declared or not wanted has its default.
pub(crate) fn read(
    document: &Document<'_>,
    request: &ReadRequest<'_>,
) -> Result<(UpAxis, f64), Finding> {
    let declared = |name| children(document.root, "asset").find_map(|asset| child(asset, name));
    let up_axis = match declared("up_axis") {
        Some(element) if request.wants_up_axis => up_axis(document, element)?,
        _ => UpAxis::Y,
    };
    let unit = match declared("unit") {
        Some(element) if request.wants_unit => unit(document, element)?,
        _ => 1.0,
    };
    Ok((up_axis, unit))
}

/// The specification lets a scene or a node override the document's axis and unit, and importers disagree on it.
pub(crate) fn warn_of_override(
    document: &Document<'_>,
    owner: XmlNode<'_>,
    request: &ReadRequest<'_>,
    (axis, meters): (UpAxis, f64),
) {
    let Some(asset) = child(owner, "asset") else { return };
    let other_axis = child(asset, "up_axis")
        .filter(|&found| request.wants_up_axis && up_axis(document, found).ok() != Some(axis));
    let other_unit = child(asset, "unit")
        .filter(|&found| request.wants_unit && unit(document, found).ok() != Some(meters));
    if let Some(element) = other_axis.or(other_unit) {
        document.warn(Code::SceneAsset, element, || {
            let owner = if is(owner, "node") { "a node" } else { "the scene" };
            format!("{owner} declares another up axis or unit than the file, whose own was taken")
        });
    }
}

fn up_axis(document: &Document<'_>, element: XmlNode<'_>) -> Result<UpAxis, Finding> {
    let text = element.text().unwrap_or_default();
    let keywords = [("X_UP", UpAxis::X), ("Y_UP", UpAxis::Y), ("Z_UP", UpAxis::Z), ("", UpAxis::Y)];
    let known = keywords.into_iter().find(|(keyword, _)| is_keyword(Some(text), keyword));
    known.map(|(_, axis)| axis).ok_or_else(|| {
        let message = format!("the up axis {} is none of X_UP, Y_UP and Z_UP", quoted(text.trim()));
        document.error(Code::BadUpAxis, element, message)
    })
}

fn unit(document: &Document<'_>, element: XmlNode<'_>) -> Result<f64, Finding> {
    let meters = numbers::of_attribute(document, element, "meter")?.unwrap_or(1.0);
    if is_positive(meters) {
        return Ok(meters);
    }
    Err(document.error(
        Code::BadUnit,
        element,
        format!("the unit is {meters} metres, and must be positive"),
    ))
}

/// Whether the first `<authoring_tool>` names Blender 2.80 or later.
pub(crate) fn is_from_new_blender(document: &Document<'_>) -> bool {
    let tool = authoring_tool(document);
    tool.as_deref().and_then(blender_version).is_some_and(|version| version >= (2, 80))
}

pub(crate) fn authoring_tool(document: &Document<'_>) -> Option<String> {
    let mut contributors =
        children(document.root, "asset").flat_map(|asset| children(asset, "contributor"));
    let tool =
        |contributor: XmlNode<'_>| Some(child(contributor, "authoring_tool")?.text()?.to_owned());
    contributors.find_map(|contributor| document.peek(contributor, tool))
}

pub(crate) fn blender_version(tool: &str) -> Option<(u32, u32)> {
    let version = tool.trim().strip_prefix("Blender")?.trim_start().trim_start_matches('v');
    let mut numbers = version.split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
