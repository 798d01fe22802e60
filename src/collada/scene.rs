//! The visual scene, with every `instance_node` expanded in place.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use roxmltree::NodeId;

use super::document::{Document, Kind, Node, attribute, child, children, is, is_keyword};
use crate::model::text::quoted;
use crate::model::{Code, Finding, limits};

/// A `<node>` as the file writes it, however often it is instanced.
pub(super) struct Definition<'a> {
    pub element: Node<'a>,
    /// SID, id and name.
    pub names: [Option<&'a str>; 3],
    pub is_typed_joint: bool,
    /// The `<node>` and `<instance_controller>` elements that it holds or instances, in order.
    contents: Vec<Node<'a>>,
}

pub(super) const SID: usize = 0;
pub(super) const ID: usize = 1;
pub(super) const NAME: usize = 2;

/// One place in the scene where a definition stands.
#[derive(Clone, Copy)]
pub(super) struct Instance {
    pub definition: usize,
    pub parent: Option<usize>,
    pub depth: usize,
    /// One past its last descendant.
    end: usize,
}

#[derive(Default)]
pub(super) struct Scene<'a> {
    pub definitions: Vec<Definition<'a>>,
    /// Depth first, so a subtree is a range.
    pub nodes: Vec<Instance>,
    /// Each `<instance_controller>` with the node that holds it, depth first.
    pub controllers: Vec<(usize, Node<'a>)>,
}

impl<'a> Scene<'a> {
    pub(super) fn expand(
        document: &Document<'a>,
        visual_scene: Option<Node<'a>>,
    ) -> Result<Self, Finding> {
        let mut scene = Self::default();
        let Some(visual_scene) = visual_scene else { return Ok(scene) };
        let roots = contents(document, visual_scene);
        let mut defined: HashMap<NodeId, usize> = HashMap::default();
        let mut on_path: HashSet<NodeId> = HashSet::default();
        // Each open node, with how many of its contents have been visited.
        let mut path: Vec<(Option<usize>, usize)> = vec![(None, 0)];
        while let Some((parent, visited)) = path.last_mut() {
            let parent = *parent;
            let contents = parent.map_or(&roots, |parent| &scene.definition(parent).contents);
            let Some(&element) = contents.get(*visited) else {
                if let Some(parent) = parent {
                    scene.nodes[parent].end = scene.nodes.len();
                    on_path.remove(&scene.definition(parent).element.id());
                }
                path.pop();
                continue;
            };
            *visited += 1;
            document.check(
                limits::SCENE_NODES,
                1 + scene.nodes.len() + scene.controllers.len(),
                element,
            )?;
            if !is(element, "node") {
                scene.controllers.extend(parent.map(|holder| (holder, element)));
                continue;
            }
            if !on_path.insert(element.id()) {
                let id = quoted(element.attribute("id").unwrap_or_default());
                let message =
                    format!("the node {id} contains itself: <instance_node> forms a cycle");
                return Err(document.error(Code::InstanceCycle, element, message));
            }
            let definition = *defined.entry(element.id()).or_insert_with(|| {
                scene.definitions.push(define(document, element));
                scene.definitions.len() - 1
            });
            path.push((Some(scene.nodes.len()), 0));
            scene.nodes.push(Instance { definition, parent, depth: path.len(), end: 0 });
        }
        Ok(scene)
    }

    pub(super) fn definition(&self, node: usize) -> &Definition<'a> {
        &self.definitions[self.nodes[node].definition]
    }

    /// A node and its descendants.
    pub(super) fn subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].end
    }

    /// A node and its ancestors, upwards.
    pub(super) fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }
}

/// The visual scene that `<scene>` names, else the first.
pub(super) fn visual_scene<'a>(document: &Document<'a>) -> Option<Node<'a>> {
    let instance =
        children(document.root, "scene").find_map(|scene| child(scene, "instance_visual_scene"));
    let named = instance.and_then(|instance| document.follow(Kind::VisualScene, instance, "url"));
    named.or_else(|| document.library("library_visual_scenes", "visual_scene").next())
}

fn define<'a>(document: &Document<'a>, element: Node<'a>) -> Definition<'a> {
    Definition {
        element,
        names: ["sid", "id", "name"].map(|name| attribute(element, name)),
        is_typed_joint: is_keyword(element.attribute("type"), "JOINT"),
        contents: contents(document, element),
    }
}

fn contents<'a>(document: &Document<'a>, parent: Node<'a>) -> Vec<Node<'a>> {
    let content = |child| match is(child, "instance_node") {
        true => document.follow(Kind::Node, child, "url"),
        false => (is(child, "node") || is(child, "instance_controller")).then_some(child),
    };
    parent.children().filter_map(content).collect()
}
