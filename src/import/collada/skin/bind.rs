//! Binds the instanced skins to scene nodes, and then to joints.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use glam::DAffine3;

use super::armature::parent_when_bound;
use super::controller::Controller;
use super::search::Resolver;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, IdKind, XmlNode};
use crate::import::collada::scene::graph::SceneGraph;
use crate::import::collada::scene::names::Names;
use crate::import::collada::scene::world::WorldMatrices;
use crate::model::{JointChoice, RawSkin, RawSlot};

/// A skin whose slots have been matched to scene nodes.
pub(crate) struct BoundSkin<'a> {
    pub controller: Arc<Controller<'a>>,
    /// The `<instance_controller>`, and the node that holds it.
    pub instance: XmlNode<'a>,
    pub mesh_node: usize,
    nodes: Vec<Option<usize>>,
}

/// Resolves every instanced skin, and marks the nodes that they make joints.
pub(crate) fn bind_skins<'a>(
    document: &Document<'a>,
    names: &Names<'_, 'a>,
    seeds: &mut [bool],
) -> Result<Vec<BoundSkin<'a>>, Finding> {
    let mut controllers = HashMap::default();
    let (mut resolver, mut skins, mut slots) = (Resolver::new(document, names), Vec::new(), 0);
    for (count, &(mesh_node, instance)) in names.scene.controllers.iter().enumerate() {
        document.check(limits::SKINS, count + 1, instance)?;
        let mut search = resolver.search(mesh_node, instance, seeds)?;
        let Some(element) = document.follow(IdKind::Controller, instance, "url") else { continue };
        let controller = match controllers.entry(element.id()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Controller::read(document, names, element)?.map(Arc::new))
            }
        };
        let Some(controller) = controller.clone() else { continue };
        slots += controller.slots.len();
        document.check(limits::SLOTS, slots, instance)?;
        let nodes = controller
            .slots
            .iter()
            .map(|(name, _)| search.find(name, controller.names_are_ids))
            .collect::<Result<_, _>>()?;
        let skin = BoundSkin { controller, instance, mesh_node, nodes };
        if is_usable(document, &skin) {
            skin.nodes.iter().flatten().for_each(|&node| seeds[node] = true);
            skins.push(skin);
        }
    }
    Ok(skins)
}

/// Keeps the skins of the character that the user chose, and unbinds slots outside it.
pub(crate) fn keep_chosen(
    document: &Document<'_>,
    skins: &mut Vec<BoundSkin<'_>>,
    choice: &JointChoice,
) {
    skins.retain_mut(|skin| {
        let is_ours = skin.nodes.iter().flatten().any(|node| choice.chosen.contains(node));
        for node in &mut skin.nodes {
            *node = node.filter(|&node| choice.is_kept[node]);
        }
        is_ours && is_usable(document, skin)
    });
}

fn is_usable(document: &Document<'_>, skin: &BoundSkin<'_>) -> bool {
    let (slots, unbound) =
        (skin.nodes.len(), skin.nodes.iter().filter(|node| node.is_none()).count());
    let is_usable = slots > 0 && unbound * 2 <= slots;
    if !is_usable {
        document.warn(Code::SkinDropped, skin.controller.element, || {
            let cause = match slots {
                0 => "it has no joints with inverse binds".into(),
                _ => format!("{unbound} of its {slots} joints match no node"),
            };
            format!("the skin {} was left out: {cause}", quoted(&skin.controller.id))
        });
    }
    is_usable
}

pub(crate) fn finish_skin(
    document: &Document<'_>,
    scene: &SceneGraph<'_>,
    worlds: &mut WorldMatrices<'_, '_>,
    skin: &BoundSkin<'_>,
    joint_of: &[Option<usize>],
) -> Result<RawSkin, Finding> {
    let controller = &skin.controller;
    let mesh_node = scene.definition(skin.mesh_node);
    // Blender writes the bind shape relative to the parent of the mesh's node.
    let bind_shape = match scene.nodes[skin.mesh_node].parent {
        Some(parent) if document.is_from_new_blender => {
            let slots = controller.slots.iter().zip(&skin.nodes);
            let bound: Vec<_> = slots.filter_map(|(slot, &node)| Some((node?, slot.1))).collect();
            parent_when_bound(document, scene, worlds, &bound, parent) * controller.bind_shape
        }
        _ => controller.bind_shape,
    };
    let slot = |((name, inverse_bind), node): (&(Arc<str>, DAffine3), &Option<usize>)| {
        if node.is_none() {
            document.warn(Code::UnboundSlot, controller.element, || {
                format!(
                    "the joint {} of the skin {} matches no node, so its vertices will not move",
                    quoted(name),
                    quoted(&controller.id)
                )
            });
        }
        RawSlot {
            name: name.clone(),
            joint: node.and_then(|node| joint_of[node]),
            inverse_bind: *inverse_bind,
        }
    };
    Ok(RawSkin {
        id: controller.id.clone(),
        geometry_id: controller.geometry_id.clone(),
        node_name: document.name(mesh_node.names.name.or(mesh_node.names.id), mesh_node.element)?,
        node_world: worlds.of(skin.mesh_node),
        bind_shape,
        slots: controller.slots.iter().zip(&skin.nodes).map(slot).collect(),
        place: document.place(controller.element),
    })
}
