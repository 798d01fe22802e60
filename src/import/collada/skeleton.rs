//! Reads the nodes that are joints.

use super::document::Document;
use super::scene::graph::SceneGraph;
use super::scene::transform;
use crate::diagnostic::{Finding, limits};
use crate::model::{Element, NodeNames, RawJoint};

#[derive(Default)]
pub(crate) struct ImportedSkeleton {
    pub joints: Vec<RawJoint>,
    pub stacks: Vec<Vec<Element>>,
    /// The joint that each of the scene's nodes became.
    pub joint_of: Vec<Option<usize>>,
    /// The stack of each of the scene's definitions that is part of the skeleton.
    pub stack_of: Vec<Option<usize>>,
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
