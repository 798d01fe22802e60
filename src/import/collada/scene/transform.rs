//! A node's transform elements.

use glam::DAffine3;

use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, XmlNode, is};
use crate::import::collada::numbers;
use crate::model::{Element, ElementKind, from_rows, is_transposed};

const KINDS: [(&str, ElementKind); 6] = [
    ("matrix", ElementKind::Matrix),
    ("rotate", ElementKind::Rotate),
    ("translate", ElementKind::Translate),
    ("scale", ElementKind::Scale),
    ("lookat", ElementKind::LookAt),
    ("skew", ElementKind::Skew),
];

fn kind_of(element: XmlNode<'_>) -> Option<ElementKind> {
    KINDS.iter().find(|(name, _)| is(element, name)).map(|&(_, kind)| kind)
}

/// The transform elements of a node, in the order of its stack. It stops one past the limit.
pub(crate) fn elements<'a>(
    document: &Document<'a>,
    node: XmlNode<'a>,
) -> Vec<(XmlNode<'a>, ElementKind)> {
    use ElementKind::{Rotate, Scale, Translate};

    let elements = node.children().filter_map(|child| Some((child, kind_of(child)?)));
    let mut elements: Vec<_> = elements.take(limits::STACK.most + 1).collect();
    // Blender's "Decomposed" export writes the scale and the translation in each other's places.
    let kinds = elements.iter().map(|&(_, kind)| kind);
    if document.is_from_new_blender && kinds.eq([Scale, Rotate, Rotate, Rotate, Translate]) {
        elements.swap(0, 4);
    }
    elements
}

pub(crate) fn stack<'a>(
    document: &Document<'a>,
    node: XmlNode<'a>,
) -> Result<Vec<Element>, Finding> {
    let mut stack = Vec::new();
    for (child, kind) in elements(document, node) {
        stack.push(element(document, child, kind)?);
        document.check(limits::STACK, stack.len(), child)?;
    }
    for child in node.children().filter(XmlNode::is_element) {
        let name = child.tag_name().name();
        if !(kind_of(child).is_some()
            || is(child, "node")
            || is(child, "asset")
            || is(child, "extra")
            || name.to_ascii_lowercase().starts_with("instance_"))
        {
            document.warn(Code::UnknownElement, child, || {
                format!("<{name}> is no transform, and was ignored")
            });
        }
    }
    Ok(stack)
}

pub(crate) fn element<'a>(
    document: &Document<'a>,
    node: XmlNode<'a>,
    kind: ElementKind,
) -> Result<Element, Finding> {
    let (numbers, name) = (numbers::of_element(document, node)?, node.tag_name().name());
    if numbers.len() != kind.value_count() {
        let message =
            format!("<{name}> needs {} numbers, and has {}", kind.value_count(), numbers.len());
        return Err(document.error(Code::WrongCount, node, message));
    }
    let element = Element::new(kind, &numbers);
    match kind {
        ElementKind::Matrix => drop(matrix(document, node, &numbers)?),
        ElementKind::LookAt | ElementKind::Skew if !element.matrix().is_finite() => {
            let message = format!(
                "the directions of <{name}> are zero or parallel, so it has no finite matrix"
            );
            return Err(document.error(Code::NotFinite, node, message));
        }
        ElementKind::LookAt if element.looks_along_up() => {
            document.warn(Code::DegenerateLookAt, node, || {
                "<lookat> looks along its own up vector, so its roll was chosen freely".into()
            });
        }
        _ => {}
    }
    Ok(element)
}

/// Sixteen numbers, row by row, with a warning if the last row would have mattered.
pub(crate) fn matrix(
    document: &Document<'_>,
    node: XmlNode<'_>,
    rows: &[f64],
) -> Result<DAffine3, Finding> {
    refuse_transposed(document, node, rows)?;
    let last = &rows[12..16];
    if last
        .iter()
        .zip([0.0, 0.0, 0.0, 1.0])
        .any(|(written, affine)| (written - affine).abs() > 1e-3)
    {
        document.warn(Code::MatrixLastRow, node, || {
            format!("a matrix's last row is {last:?}, and was taken as 0 0 0 1")
        });
    }
    Ok(from_rows(rows))
}

/// Such a matrix would put its joint at its parent's origin, and turn it the wrong way.
pub(crate) fn refuse_transposed(
    document: &Document<'_>,
    node: XmlNode<'_>,
    rows: &[f64],
) -> Result<(), Finding> {
    if !is_transposed(rows) {
        return Ok(());
    }
    let message = "a matrix is transposed: its translation is in the last row, but COLLADA writes matrices row by row";
    Err(document.error(Code::TransposedMatrix, node, message))
}
