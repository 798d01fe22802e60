//! Finds the values that a channel's `target` means.

use std::collections::HashMap;

use super::document::{attribute, decode_url};
use super::scene::{ID, Scene};
use super::skeleton::Skeleton;
use super::transform;
use crate::model::ElementKind;

/// A run of the values of one element of a stack.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub stack: usize,
    pub element: usize,
    pub first_value: usize,
    pub width: usize,
}

pub(super) enum Meaning {
    Drives(Target),
    /// The node's only element is a matrix without a SID, which sixteen values would drive.
    DrivesIfMatrix(Target),
    /// The node is a joint, but the rest of the target matches nothing in it.
    Lost,
    /// Something that is no part of a pose, or a node outside the skeleton.
    Unrelated,
}

struct Addressed<'a> {
    is_typed_joint: bool,
    stack: Option<usize>,
    elements: Vec<(Option<&'a str>, ElementKind)>,
}

pub(super) struct Targets<'a>(HashMap<&'a str, Addressed<'a>>);

impl<'a> Targets<'a> {
    pub(super) fn new(scene: &Scene<'a>, skeleton: &Skeleton) -> Self {
        let mut by_id: HashMap<_, Addressed<'a>> = HashMap::new();
        for (definition, &stack) in scene.definitions.iter().zip(&skeleton.stack_of) {
            let (Some(id), is_typed_joint) = (definition.names[ID], definition.is_typed_joint)
            else {
                continue;
            };
            // Of the nodes that share an id the joint is meant, else the first.
            if by_id.get(id).is_none_or(|earlier| is_typed_joint && !earlier.is_typed_joint) {
                let elements = transform::elements(definition.element).filter(|_| stack.is_some());
                let elements =
                    elements.map(|(node, kind)| (attribute(node, "sid"), kind)).collect();
                by_id.insert(id, Addressed { is_typed_joint, stack, elements });
            }
        }
        Self(by_id)
    }

    pub(super) fn meaning(&self, target: &str) -> Meaning {
        let target = target.trim();
        let split = |at: usize| {
            let id = &target[..at];
            let node =
                self.0.get(id).or_else(|| self.0.get(&*decode_url(id.trim_start_matches('#'))))?;
            Some((node, target.get(at + 1..).unwrap_or_default()))
        };
        // An id can hold slashes too, so the longest that is known wins.
        let slashes = target.rmatch_indices('/').take(8).map(|(at, _)| at);
        let Some((node, path)) = slashes.chain([target.len()]).find_map(split) else {
            return Meaning::Unrelated;
        };
        let Some(stack) = node.stack else { return Meaning::Unrelated };

        let matching = node.elements.iter().enumerate().filter_map(|(element, &(sid, kind))| {
            let member = path.strip_prefix(sid?)?;
            let (first_value, width) = values(member, kind)?;
            Some((member.len(), Target { stack, element, first_value, width }))
        });
        match (matching.min_by_key(|&(unmatched, _)| unmatched), &node.elements[..]) {
            (Some((_, target)), _) => Meaning::Drives(target),
            _ if path.to_ascii_lowercase().contains("visib") => Meaning::Unrelated,
            (None, [(None, ElementKind::Matrix)]) => {
                Meaning::DrivesIfMatrix(Target { stack, element: 0, first_value: 0, width: 16 })
            }
            _ => Meaning::Lost,
        }
    }
}

/// The first value and the number of values that what follows a SID selects.
fn values(member: &str, kind: ElementKind) -> Option<(usize, usize)> {
    let member = member.trim();
    if member.is_empty() {
        return Some((0, kind.value_count()));
    }
    let index = |text: &str| text.trim().parse::<usize>().ok();
    let value = if let Some(name) = member.strip_prefix('.') {
        let is_vector = !matches!(kind, ElementKind::Matrix | ElementKind::Skew);
        match ["X", "Y", "Z"].iter().position(|axis| axis.eq_ignore_ascii_case(name)) {
            Some(axis) => is_vector.then_some(axis)?,
            None => kind.angle().filter(|_| name.eq_ignore_ascii_case("ANGLE"))?,
        }
    } else {
        let inner = member.strip_prefix('(')?.strip_suffix(')')?;
        match inner.split_once(")(").map(|(column, row)| (index(column), index(row))) {
            Some((Some(column @ ..4), Some(row @ ..4))) if kind == ElementKind::Matrix => {
                row * 4 + column
            }
            Some(_) => return None,
            None => index(inner)?,
        }
    };
    (value < kind.value_count()).then_some((value, 1))
}
