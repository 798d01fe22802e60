//! Decides which of a source's nodes are joints.
//!
//! The skeleton is the bones, all their descendants, such as sockets and end markers, and all their
//! ancestors. 3ds Max calls a node a joint only if a skin in the same file uses it. So in a file
//! without bones, the root that the user named is one, or else each node that moves.

use std::ops::Range;

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding};
use crate::model::{JointChoice, Outline};
use crate::options::Options;

pub(crate) fn choose_joints(
    outline: &Outline<'_>,
    options: &Options,
) -> Result<JointChoice, Finding> {
    let keeps_all = options.all_nodes == Some(true);
    let mut bones: Vec<bool> = outline.nodes.iter().map(|node| keeps_all || node.is_bone).collect();
    let mut chosen = 0..bones.len();
    let Some(name) = &options.root else {
        if !bones.contains(&true) {
            bones = (outline.moving_nodes)()?;
        }
        return Ok(JointChoice {
            is_kept: with_relatives(outline, bones, &chosen),
            chosen,
            is_partial: false,
        });
    };

    let candidates = nodes_called(outline, name);
    if !bones.contains(&true) {
        match candidates[..] {
            [root] if outline.subtree(root).len() > 1 => bones[root] = true,
            // A root that is set for a whole folder must not fail its props.
            _ => return Ok(JointChoice { is_kept: bones, chosen, is_partial: true }),
        }
    }
    let bad_root = |node: Option<usize>, message: String| {
        Finding::new(Code::BadRoot, node.and_then(|node| outline.nodes[node].place), message)
    };
    let name = quoted(name);
    chosen = match candidates[..] {
        [root] => outline.subtree(root),
        [] => return Err(bad_root(None, format!("no node has the name, id or SID {name}"))),
        [_, second, ..] => {
            let message =
                format!("several nodes are called {name}: give the id of the one that is the root");
            return Err(bad_root(Some(second), message));
        }
    };
    let is_kept = with_relatives(outline, bones, &chosen);
    if !is_kept.contains(&true) {
        let message = format!("there is no skeleton at or below the root {name}");
        return Err(bad_root(Some(chosen.start), message));
    }
    Ok(JointChoice { is_kept, chosen, is_partial: true })
}

/// The nodes with this name, else with this id, else with this SID.
fn nodes_called(outline: &Outline<'_>, text: &str) -> Vec<usize> {
    let with_field = |field: usize| -> Vec<usize> {
        let has_text = |&node: &usize| *outline.nodes[node].names.in_order()[field] == Some(text);
        (0..outline.nodes.len()).filter(has_text).collect()
    };
    (0..3).rev().map(with_field).find(|nodes| !nodes.is_empty()).unwrap_or_default()
}

/// The bones and their descendants, as far as they are `chosen`, and all ancestors of those.
fn with_relatives(
    outline: &Outline<'_>,
    mut is_kept: Vec<bool>,
    chosen: &Range<usize>,
) -> Vec<bool> {
    let family =
        outline.nodes.iter().enumerate().filter_map(|(node, own)| Some((node, own.parent?)));
    for (node, parent) in family.clone() {
        is_kept[node] |= is_kept[parent];
    }
    is_kept[..chosen.start].fill(false);
    is_kept[chosen.end..].fill(false);
    for (node, parent) in family.rev() {
        is_kept[parent] |= is_kept[node];
    }
    is_kept
}
