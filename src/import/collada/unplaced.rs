//! Warns of skins and joints that the file holds, but its scene does not.

use foldhash::HashSet;

use super::document::{Document, XmlNode, attribute, child, children, is, is_keyword};
use super::scene::graph::SceneGraph;
use super::skin::controller::{placed, source_url};
use crate::diagnostic::Code;
use crate::diagnostic::text::quoted;

pub(crate) fn warn<'a>(document: &Document<'a>, scene: &SceneGraph<'a>) {
    warn_of_skins(document, scene);
    warn_of_joints(document, scene);
}

/// A spare controller for a geometry that another one skins loses nothing.
fn warn_of_skins<'a>(document: &Document<'a>, scene: &SceneGraph<'a>) {
    let skin_source =
        |controller: XmlNode<'a>| child(controller, "skin").map(|_| source_url(controller));
    let skinned: HashSet<_> = placed(document, scene).into_iter().filter_map(skin_source).collect();
    for controller in document.library("library_controllers", "controller") {
        if skin_source(controller).is_some_and(|source| !skinned.contains(&source)) {
            document.warn(Code::UnplacedSkin, controller, || {
                let id = quoted(controller.attribute("id").unwrap_or_default());
                format!(
                    "the skin {id} was left out: no <instance_controller> in the scene names it"
                )
            });
        }
    }
}

/// A copy of a joint that the scene has under the same name loses nothing.
fn warn_of_joints<'a>(document: &Document<'a>, scene: &SceneGraph<'a>) {
    let label = |node: XmlNode<'a>| {
        ["name", "id", "sid"].into_iter().find_map(|field| attribute(node, field))
    };
    let mut placed_labels = None;
    let scenes = document.library("library_visual_scenes", "visual_scene");
    for owner in scenes.chain(children(document.root, "library_nodes")) {
        let is_joint =
            |&node: &XmlNode<'a>| is(node, "node") && is_keyword(node.attribute("type"), "JOINT");
        let mut unplaced = owner
            .descendants()
            .filter(is_joint)
            .filter(|node| !scene.defined.contains_key(&node.id()));
        let lost = unplaced.find(|&node| {
            let labels = scene.definitions.iter().map(|definition| label(definition.element));
            !placed_labels
                .get_or_insert_with(|| labels.collect::<HashSet<_>>())
                .contains(&label(node))
        });
        if let Some(joint) = lost {
            document.warn(Code::UnplacedJoints, joint, || {
                let cause = if is(owner, "visual_scene") {
                    "they stand in a scene that <scene> does not name"
                } else {
                    "no <instance_node> or <skeleton> brings them from the library into the scene"
                };
                format!(
                    "the joint {} and its relatives were left out: {cause}",
                    quoted(label(joint).unwrap_or_default())
                )
            });
        }
    }
}
