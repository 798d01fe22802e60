//! The visual scene, with every `instance_node` expanded in place.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use roxmltree::NodeId;

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{
    Document, IdKind, XmlNode, attribute, child, children, is, is_keyword,
};
use crate::model::NodeNames;

/// A `<node>` as the file writes it, however often it is instanced.
pub(crate) struct Definition<'a> {
    pub element: XmlNode<'a>,
    pub names: NodeNames<Option<&'a str>>,
    pub is_typed_joint: bool,
    /// The `<node>` and `<instance_controller>` elements that it holds or instances, in order.
    contents: Vec<XmlNode<'a>>,
}

/// One place in the scene where a definition stands.
#[derive(Clone, Copy)]
pub(crate) struct Instance {
    pub definition: usize,
    pub parent: Option<usize>,
    pub depth: usize,
    /// One past its last descendant.
    end: usize,
}

#[derive(Default)]
pub(crate) struct SceneGraph<'a> {
    pub definitions: Vec<Definition<'a>>,
    /// Depth first, so a subtree is a range.
    pub nodes: Vec<Instance>,
    /// Each `<instance_controller>` with the node that holds it, depth first.
    pub controllers: Vec<(usize, XmlNode<'a>)>,
}

impl<'a> SceneGraph<'a> {
    pub(crate) fn expand(
        document: &Document<'a>,
        visual_scene: Option<XmlNode<'a>>,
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
                scene.controllers.extend(parent.map(|mesh_node| (mesh_node, element)));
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

    pub(crate) fn definition(&self, node: usize) -> &Definition<'a> {
        &self.definitions[self.nodes[node].definition]
    }

    /// A node and its descendants.
    pub(crate) fn subtree(&self, node: usize) -> Range<usize> {
        node..self.nodes[node].end
    }

    /// A node and its ancestors, upwards.
    pub(crate) fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }
}

/// The visual scene that `<scene>` names, else the first.
pub(crate) fn visual_scene<'a>(document: &Document<'a>) -> Option<XmlNode<'a>> {
    let instance =
        children(document.root, "scene").find_map(|scene| child(scene, "instance_visual_scene"));
    let named = instance.and_then(|instance| document.follow(IdKind::VisualScene, instance, "url"));
    named.or_else(|| document.library("library_visual_scenes", "visual_scene").next())
}

fn define<'a>(document: &Document<'a>, element: XmlNode<'a>) -> Definition<'a> {
    Definition {
        element,
        names: NodeNames {
            sid: attribute(element, "sid"),
            id: attribute(element, "id"),
            name: attribute(element, "name"),
        },
        is_typed_joint: is_keyword(element.attribute("type"), "JOINT"),
        contents: contents(document, element),
    }
}

fn contents<'a>(document: &Document<'a>, parent: XmlNode<'a>) -> Vec<XmlNode<'a>> {
    let content = |child| match is(child, "instance_node") {
        true => document.follow(IdKind::Node, child, "url"),
        false => (is(child, "node") || is(child, "instance_controller")).then_some(child),
    };
    parent.children().filter_map(content).collect()
}
