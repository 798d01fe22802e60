//! Decides which nodes are joints, and reads them.

use std::ops::Range;

use super::document::Document;
use super::scene::graph::SceneGraph;
use super::scene::names::Names;
use super::scene::transform;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::model::{Element, NodeNames, RawJoint};
use crate::options::Options;

#[derive(Default)]
pub(crate) struct ImportedSkeleton {
    pub joints: Vec<RawJoint>,
    pub stacks: Vec<Vec<Element>>,
    /// The joint that each of the scene's nodes became.
    pub joint_of: Vec<Option<usize>>,
    /// The stack of each of the scene's definitions that is part of the skeleton.
    pub stack_of: Vec<Option<usize>>,
}

/// Which of the scene's nodes become joints.
pub(crate) struct JointChoice {
    pub is_kept: Vec<bool>,
    /// The nodes at and below the root that the user named, else all.
    pub chosen: Range<usize>,
}

/// Chooses the joints, given the seeds: the nodes that are joints by their own right.
///
/// 3ds Max types a node as a joint only if a skin in the same file uses it. So where there is no
/// seed, the root that the user named is one, or else each node that `driven_nodes` marks.
pub(crate) fn choose_joints(
    document: &Document<'_>,
    names: &Names<'_, '_>,
    mut seeds: Vec<bool>,
    options: &Options,
    driven_nodes: impl FnOnce() -> Result<Vec<bool>, Finding>,
) -> Result<JointChoice, Finding> {
    let scene = names.scene;
    if options.all_nodes == Some(true) {
        seeds.fill(true);
    }
    if !seeds.contains(&true) {
        match options.root.as_ref().map(|name| names.nodes_called(name)) {
            Some(&[root]) if scene.subtree(root).len() > 1 => seeds[root] = true,
            // A root that is set for a whole folder must not fail its props.
            Some(_) => {}
            None => seeds = driven_nodes()?,
        }
    }
    let Some(name) = options.root.as_ref().filter(|_| seeds.contains(&true)) else {
        let chosen = 0..scene.nodes.len();
        return Ok(JointChoice { is_kept: with_relatives(scene, seeds, &chosen), chosen });
    };
    let chosen = scene.subtree(find_root(document, names, name)?);
    let is_kept = with_relatives(scene, seeds, &chosen);
    if !is_kept.contains(&true) {
        let message = format!("there is no skeleton at or below the root {}", quoted(name));
        return Err(document.error(Code::BadRoot, scene.definition(chosen.start).element, message));
    }
    Ok(JointChoice { is_kept, chosen })
}

fn find_root(document: &Document<'_>, names: &Names<'_, '_>, name: &str) -> Result<usize, Finding> {
    match *names.nodes_called(name) {
        [node] => Ok(node),
        [] => Err(Finding::new(
            Code::BadRoot,
            None,
            format!("no node has the name, id or SID {}", quoted(name)),
        )),
        [_, second, ..] => {
            let message = format!(
                "several nodes are called {}: give the id of the one that is the root",
                quoted(name)
            );
            Err(document.error(Code::BadRoot, names.scene.definition(second).element, message))
        }
    }
}

/// The seeds and their descendants, as far as they are `chosen`, and all ancestors of those.
fn with_relatives(
    scene: &SceneGraph<'_>,
    mut is_kept: Vec<bool>,
    chosen: &Range<usize>,
) -> Vec<bool> {
    let family = || {
        scene.nodes.iter().enumerate().filter_map(|(node, instance)| Some((node, instance.parent?)))
    };
    for (node, parent) in family() {
        is_kept[node] |= is_kept[parent];
    }
    is_kept[..chosen.start].fill(false);
    is_kept[chosen.end..].fill(false);
    for (node, parent) in family().rev() {
        is_kept[parent] |= is_kept[node];
    }
    is_kept
}

impl ImportedSkeleton {
    /// Only the kept nodes' numbers are ever parsed.
    pub(crate) fn read<'a>(
        document: &Document<'a>,
        scene: &SceneGraph<'a>,
        is_kept: &[bool],
    ) -> Result<Self, Finding> {
        let mut skeleton = Self {
            joint_of: vec![None; scene.nodes.len()],
            stack_of: vec![None; scene.definitions.len()],
            ..Self::default()
        };
        let mut first_of_stack: Vec<usize> = Vec::new();
        for (node, instance) in scene.nodes.iter().enumerate().filter(|&(node, _)| is_kept[node]) {
            let (definition, index) = (scene.definition(node), skeleton.joints.len());
            let element = definition.element;
            document.check(limits::JOINTS, index + 1, element)?;
            let parent = instance.parent.and_then(|parent| skeleton.joint_of[parent]);
            let joint = match skeleton.stack_of[instance.definition] {
                Some(stack) => {
                    RawJoint { parent, ..skeleton.joints[first_of_stack[stack]].clone() }
                }
                None => {
                    let stack = skeleton.stacks.len();
                    skeleton.stack_of[instance.definition] = Some(stack);
                    skeleton.stacks.push(transform::stack(document, element)?);
                    first_of_stack.push(index);
                    let [sid, id, name] =
                        definition.names.in_order().map(|&name| document.name(name, element));
                    let is_typed_joint = definition.is_typed_joint;
                    RawJoint {
                        names: NodeNames { sid: sid?, id: id?, name: name? },
                        parent,
                        is_typed_joint,
                        stack,
                        place: document.place(element),
                    }
                }
            };
            skeleton.joint_of[node] = Some(index);
            skeleton.joints.push(joint);
        }
        Ok(skeleton)
    }
}
