//! Rest world matrices of scene nodes.

use foldhash::HashMap;
use glam::DAffine3;

use super::graph::SceneGraph;
use super::transform;
use crate::diagnostic::Code;
use crate::import::collada::document::{Document, XmlNode};
use crate::model::{Element, product};

/// The world matrices of the nodes that hold meshes, which need not be joints.
pub(crate) struct WorldMatrices<'w, 'a> {
    document: &'w Document<'a>,
    scene: &'w SceneGraph<'a>,
    /// The stacks that the skeleton has read already, and which of them each definition has.
    stacks: &'w [Vec<Element>],
    stack_of: &'w [Option<usize>],
    known: HashMap<usize, DAffine3>,
    locals: HashMap<usize, DAffine3>,
}

impl<'w, 'a> WorldMatrices<'w, 'a> {
    pub(crate) fn new(
        document: &'w Document<'a>,
        scene: &'w SceneGraph<'a>,
        stacks: &'w [Vec<Element>],
        stack_of: &'w [Option<usize>],
    ) -> Self {
        Self {
            document,
            scene,
            stacks,
            stack_of,
            known: HashMap::default(),
            locals: HashMap::default(),
        }
    }

    pub(crate) fn of(&mut self, node: usize) -> DAffine3 {
        let unknown: Vec<_> =
            self.scene.lineage(node).take_while(|node| !self.known.contains_key(node)).collect();
        for &node in unknown.iter().rev() {
            let parent = self.scene.nodes[node]
                .parent
                .map_or(DAffine3::IDENTITY, |parent| self.known[&parent]);
            let world = parent * self.local(node);
            self.known.insert(node, world);
        }
        self.known[&node]
    }

    fn local(&mut self, node: usize) -> DAffine3 {
        let (definition, document) = (self.scene.nodes[node].definition, self.document);
        let element: XmlNode<'a> = self.scene.definition(node).element;
        *self.locals.entry(definition).or_insert_with(|| match self.stack_of[definition] {
            Some(stack) => product(&self.stacks[stack]),
            None => product(&transform::stack(document, element).unwrap_or_else(|fault| {
                let message = || {
                    format!(
                        "{}: this node above a mesh is recorded as untransformed",
                        fault.message
                    )
                };
                document.warn_at(Code::BadMeshNode, fault.place, message);
                Vec::new()
            })),
        })
    }
}
