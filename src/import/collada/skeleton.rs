//! Decides which nodes are joints, and binds the skins to them.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use glam::DAffine3;

use super::document::{Document, IdKind, XmlNode};
use super::scene::graph::SceneGraph;
use super::scene::names::Names;
use super::scene::transform;
use super::skin::controller::Controller;
use super::skin::search::Resolver;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::model::{Element, NodeNames, RawJoint, RawSkin, RawSlot, product};
use crate::options::Options;

#[derive(Default)]
pub(crate) struct ImportedSkeleton {
    pub joints: Vec<RawJoint>,
    pub stacks: Vec<Vec<Element>>,
    pub skins: Vec<RawSkin>,
    /// The stack of each of the scene's definitions that is part of the skeleton.
    pub stack_of: Vec<Option<usize>>,
}

/// A skin whose slots have been matched to scene nodes.
struct BoundSkin<'a> {
    controller: Rc<Controller<'a>>,
    mesh_node: usize,
    nodes: Vec<Option<usize>>,
}

pub(crate) fn read<'a>(
    document: &Document<'a>,
    scene: &SceneGraph<'a>,
    options: &Options,
) -> Result<ImportedSkeleton, Finding> {
    let names = Names::new(scene);
    let everything = 0..scene.nodes.len();
    let mut seeds: Vec<bool> =
        everything.clone().map(|node| scene.definition(node).is_typed_joint).collect();
    let mut skins = bind_skins(document, &names, &mut seeds)?;
    if options.all_nodes == Some(true) {
        seeds.fill(true);
    }
    let chosen = match &options.root {
        Some(name) if seeds.contains(&true) => scene.subtree(find_root(document, &names, name)?),
        _ => everything,
    };
    let is_kept = with_relatives(scene, seeds, &chosen);
    if let Some(name) = options.root.as_ref().filter(|_| !chosen.is_empty()) {
        if !is_kept.contains(&true) && chosen.len() < scene.nodes.len() {
            let message = format!("there is no skeleton at or below the root {}", quoted(name));
            return Err(document.error(
                Code::BadRoot,
                scene.definition(chosen.start).element,
                message,
            ));
        }
        skins.retain_mut(|skin| {
            let is_ours = skin.nodes.iter().flatten().any(|node| chosen.contains(node));
            skin.nodes.iter_mut().for_each(|node| *node = node.filter(|&node| is_kept[node]));
            is_ours && is_usable(document, skin)
        });
    }

    let mut skeleton = ImportedSkeleton {
        stack_of: vec![None; scene.definitions.len()],
        ..ImportedSkeleton::default()
    };
    let joint_of = skeleton.add_joints(document, scene, &is_kept)?;
    let mut worlds = WorldMatrices {
        document,
        scene,
        skeleton: &skeleton,
        known: HashMap::default(),
        locals: HashMap::default(),
    };
    let skins = skins
        .iter()
        .map(|skin| finish_skin(&mut worlds, skin, &joint_of))
        .collect::<Result<_, _>>()?;
    Ok(ImportedSkeleton { skins, ..skeleton })
}

/// Resolves every instanced skin, and marks the nodes that they make joints.
fn bind_skins<'a>(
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
                new.insert(Controller::read(document, names, element)?.map(Rc::new))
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
        let skin = BoundSkin { controller, mesh_node, nodes };
        if is_usable(document, &skin) {
            skin.nodes.iter().flatten().for_each(|&node| seeds[node] = true);
            skins.push(skin);
        }
    }
    Ok(skins)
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
    /// Returns the joint of each scene node. Only these nodes' numbers are ever parsed.
    fn add_joints<'a>(
        &mut self,
        document: &Document<'a>,
        scene: &SceneGraph<'a>,
        is_kept: &[bool],
    ) -> Result<Vec<Option<usize>>, Finding> {
        let mut joint_of = vec![None; scene.nodes.len()];
        let mut first_of_stack: Vec<usize> = Vec::new();
        for (node, instance) in scene.nodes.iter().enumerate().filter(|&(node, _)| is_kept[node]) {
            let (definition, index) = (scene.definition(node), self.joints.len());
            let element = definition.element;
            document.check(limits::JOINTS, index + 1, element)?;
            let parent = instance.parent.and_then(|parent| joint_of[parent]);
            let joint = match self.stack_of[instance.definition] {
                Some(stack) => RawJoint { parent, ..self.joints[first_of_stack[stack]].clone() },
                None => {
                    let stack = self.stacks.len();
                    self.stack_of[instance.definition] = Some(stack);
                    self.stacks.push(transform::stack(document, element)?);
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
            joint_of[node] = Some(index);
            self.joints.push(joint);
        }
        Ok(joint_of)
    }
}

/// The world matrices of the nodes that hold skins, which need not be joints.
struct WorldMatrices<'w, 'a> {
    document: &'w Document<'a>,
    scene: &'w SceneGraph<'a>,
    skeleton: &'w ImportedSkeleton,
    known: HashMap<usize, DAffine3>,
    locals: HashMap<usize, DAffine3>,
}

impl<'a> WorldMatrices<'_, 'a> {
    fn of(&mut self, node: usize) -> DAffine3 {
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
        *self.locals.entry(definition).or_insert_with(|| match self.skeleton.stack_of[definition] {
            Some(stack) => product(&self.skeleton.stacks[stack]),
            None => product(&transform::stack(document, element).unwrap_or_else(|fault| {
                let message = || {
                    format!(
                        "{}: this node above a skinned mesh is recorded as untransformed",
                        fault.message
                    )
                };
                document.warn_at(Code::BadMeshNode, fault.place, message);
                Vec::new()
            })),
        })
    }
}

fn finish_skin(
    worlds: &mut WorldMatrices<'_, '_>,
    skin: &BoundSkin<'_>,
    joint_of: &[Option<usize>],
) -> Result<RawSkin, Finding> {
    let (document, controller, mesh_node) =
        (worlds.document, &skin.controller, worlds.scene.definition(skin.mesh_node));
    let slot = |((name, inverse_bind), node): (&(Rc<str>, DAffine3), &Option<usize>)| {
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
        bind_shape: controller.bind_shape,
        slots: controller.slots.iter().zip(&skin.nodes).map(slot).collect(),
        place: document.place(controller.element),
    })
}
