//! The visual scene, with every `instance_node` expanded in place.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use roxmltree::NodeId;

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{
    Document, IdKind, XmlNode, attribute, child, children, is, is_keyword,
};
use crate::import::collada::text::url::by_url;
use crate::model::{NodeNames, OutlineNode};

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
    /// The id of the `<visual_scene>`.
    pub id: Option<&'a str>,
    pub definitions: Vec<Definition<'a>>,
    /// The position in `definitions` of each `<node>` element that stands in the scene.
    pub defined: HashMap<NodeId, usize>,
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
        scene.id = attribute(visual_scene, "id");
        scene.add_trees(document, contents(document, visual_scene))?;
        let library_trees = scene.library_skeletons(document);
        scene.add_trees(document, library_trees)?;
        Ok(scene)
    }

    /// The trees in `<library_nodes>` that hold a node which a `<skeleton>` names and the scene lacks.
    fn library_skeletons(&self, document: &Document<'a>) -> Vec<XmlNode<'a>> {
        let mut trees = Vec::new();
        if document.library("library_nodes", "node").next().is_none() {
            return trees;
        }
        let ids: HashSet<&str> = self.definitions.iter().filter_map(|node| node.names.id).collect();
        let mut seen = HashSet::default();
        for &(_, instance) in &self.controllers {
            if !seen.insert(instance.id()) {
                continue;
            }
            for url in children(instance, "skeleton").filter_map(|skeleton| skeleton.text()) {
                if by_url(url, |id| ids.contains(id).then_some(())).is_some() {
                    continue;
                }
                let lineage = document
                    .find(IdKind::Node, url, None)
                    .into_iter()
                    .flat_map(|node| node.ancestors());
                let is_library = |parent: XmlNode<'_>| is(parent, "library_nodes");
                let unseen = lineage.take_while(|node| seen.insert(node.id()));
                trees.extend(unseen.filter(|node| node.parent().is_some_and(is_library)).take(1));
            }
        }
        trees
    }

    /// Walks these roots depth first, without recursion, and adds each node that it meets.
    fn add_trees(
        &mut self,
        document: &Document<'a>,
        roots: Vec<XmlNode<'a>>,
    ) -> Result<(), Finding> {
        let mut on_path: HashSet<NodeId> = HashSet::default();
        // Each open node, with how many of its contents have been visited.
        let mut path: Vec<(Option<usize>, usize)> = vec![(None, 0)];
        while let Some((parent, visited)) = path.last_mut() {
            let parent = *parent;
            let contents = parent.map_or(&roots, |parent| &self.definition(parent).contents);
            let Some(&element) = contents.get(*visited) else {
                if let Some(parent) = parent {
                    self.nodes[parent].end = self.nodes.len();
                    on_path.remove(&self.definition(parent).element.id());
                }
                path.pop();
                continue;
            };
            *visited += 1;
            document.check(
                limits::SCENE_NODES,
                1 + self.nodes.len() + self.controllers.len(),
                element,
            )?;
            if !is(element, "node") {
                self.controllers.extend(parent.map(|mesh_node| (mesh_node, element)));
                continue;
            }
            if !on_path.insert(element.id()) {
                let id = quoted(element.attribute("id").unwrap_or_default());
                let message =
                    format!("the node {id} contains itself: <instance_node> forms a cycle");
                return Err(document.error(Code::InstanceCycle, element, message));
            }
            let definition = *self.defined.entry(element.id()).or_insert_with(|| {
                self.definitions.push(define(document, element));
                self.definitions.len() - 1
            });
            path.push((Some(self.nodes.len()), 0));
            self.nodes.push(Instance { definition, parent, depth: path.len(), end: 0 });
        }
        Ok(())
    }

    pub(crate) fn definition(&self, node: usize) -> &Definition<'a> {
        &self.definitions[self.nodes[node].definition]
    }

    /// `is_bone` has an entry for each node.
    pub(crate) fn outline(
        &self,
        document: &Document<'a>,
        is_bone: &[bool],
    ) -> Vec<OutlineNode<'_>> {
        let outline_node = |(node, &is_bone): (&Instance, &bool)| {
            let Definition { names, element, .. } = &self.definitions[node.definition];
            OutlineNode { names, parent: node.parent, is_bone, place: document.place(*element) }
        };
        self.nodes.iter().zip(is_bone).map(outline_node).collect()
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
    let mut scenes = document.library("library_visual_scenes", "visual_scene");
    let first = scenes.next();
    // An exporter that leaves its only scene unnamed refers to it as `#`.
    let url = instance.and_then(|instance| instance.attribute("url"));
    if url == Some("#") && first.is_some() && scenes.next().is_none() {
        return first;
    }
    instance.and_then(|instance| document.follow(IdKind::VisualScene, instance, "url")).or(first)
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
    let content = |child| {
        if is(child, "instance_node") {
            return document.follow(IdKind::Node, child, "url");
        }
        (is(child, "node") || is(child, "instance_controller")).then_some(child)
    };
    parent.children().filter_map(content).collect()
}
