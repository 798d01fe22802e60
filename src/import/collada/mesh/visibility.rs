//! Which nodes the artist hid. COLLADA has no word for that, so exporters use an `<extra>`.

use crate::import::collada::document::{Document, XmlNode, children, is, is_keyword};
use crate::import::collada::scene::graph::SceneGraph;

/// Answers for each node once, and reads only the nodes at and above those that are asked about.
pub(super) struct Visibility<'v, 'a> {
    document: &'v Document<'a>,
    scene: &'v SceneGraph<'a>,
    of_nodes: Vec<Option<bool>>,
    of_definitions: Vec<Option<bool>>,
}

impl<'v, 'a> Visibility<'v, 'a> {
    pub(super) fn new(document: &'v Document<'a>, scene: &'v SceneGraph<'a>) -> Self {
        let of_nodes = vec![None; scene.nodes.len()];
        Self { document, scene, of_nodes, of_definitions: vec![None; scene.definitions.len()] }
    }

    /// A node is hidden if it says so, or if its parent is hidden. A joint hides nothing below it,
    /// since artists hide the bones of a finished rig.
    pub(super) fn is_hidden(&mut self, node: usize) -> bool {
        let nodes = &self.scene.nodes;
        let lineage = std::iter::successors(Some(node), |&node| nodes[node].parent);
        let unknown: Vec<_> = lineage.take_while(|&node| self.of_nodes[node].is_none()).collect();
        for node in unknown.into_iter().rev() {
            let is_inherited = nodes[node].parent.is_some_and(|parent| {
                self.of_nodes[parent] == Some(true) && !self.scene.definition(parent).is_typed_joint
            });
            let element = self.scene.definition(node).element;
            let own = &mut self.of_definitions[nodes[node].definition];
            let is_own = *own.get_or_insert_with(|| says_hidden(self.document, element));
            self.of_nodes[node] = Some(is_inherited || is_own);
        }
        self.of_nodes[node] == Some(true)
    }
}

fn says_hidden(document: &Document<'_>, node: XmlNode<'_>) -> bool {
    let is_off = |setting: XmlNode<'_>| {
        let number = setting.text().and_then(|text| text.trim().replace(',', ".").parse().ok());
        number == Some(0.0_f32) || is_keyword(setting.text(), "false")
    };
    let hides = |extra: XmlNode<'_>| {
        let mut settings = children(extra, "technique").flat_map(|technique| technique.children());
        Some(settings.any(|one| (is(one, "visibility") || is(one, "visible")) && is_off(one)))
    };
    children(node, "extra").any(|extra| document.peek(extra, hides) == Some(true))
}
