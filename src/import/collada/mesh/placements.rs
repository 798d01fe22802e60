//! Decides which geometries become meshes: one per skin, then the rigid ones on joints.
//!
//! If that gives none, the body hangs on no joint, and the larger meshes outside the skeleton are it.

use std::sync::Arc;

use foldhash::HashMap;
use roxmltree::NodeId;

use super::geometry::MaterialSlots;
use super::library::{self, Library};
use super::material::list::{self as materials, MaterialBinding, MaterialList};
use super::morphs::{MorphFinder, MorphWeights, TargetSources};
use super::values::MeshBudget;
use super::visibility::Visibility;
use super::{geometry, weights};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, IdKind, XmlNode, child, children};
use crate::import::collada::scene::graph::SceneGraph;
use crate::import::collada::scene::world::WorldMatrices;
use crate::import::collada::skeleton::ImportedSkeleton;
use crate::import::collada::skin::bind::BoundSkin;
use crate::import::collada::skin::controller::{chain, source_url};
use crate::import::collada::text::url::by_url;
use crate::import::unmissed::is_invisible_shape;
use crate::model::{Attachment, JointChoice, RawMesh, RawMeshes, RawSkin};

/// A mesh outside the skeleton with no more triangles is a bounding box, a collision shape or a floor.
const MOST_SCENERY_TRIANGLES: usize = 100;

/// A geometry, and the material of each of its lists of faces.
type DressedGeometry = (usize, Arc<[Option<usize>]>);

pub(crate) fn read<'a>(
    document: &Document<'a>,
    scene: &SceneGraph<'a>,
    choice: &JointChoice,
    skeleton: &ImportedSkeleton,
    skins: &[(&BoundSkin<'a>, &RawSkin)],
    morph_weights: &mut MorphWeights,
) -> RawMeshes {
    let mut reader = MeshReader {
        document,
        geometry_library: Library::new(document, "library_geometries"),
        materials: MaterialList::new(document),
        budget: MeshBudget::default(),
        morphs: MorphFinder::new(document, scene),
        morph_weights,
        geometries: HashMap::default(),
        slots: Vec::new(),
        weights: HashMap::default(),
        instances: HashMap::default(),
        out: RawMeshes::default(),
    };
    let mut visibility = Visibility::new(document, scene);
    for (skin, (bound, raw)) in skins.iter().enumerate() {
        if let Some(dressed) = reader.instance(bound.instance)
            && let Some(weights) = reader.weights(bound.controller.element)
        {
            reader.push(
                bound.instance,
                raw.node_name.clone(),
                dressed,
                Attachment::Skinned { skin, weights },
                visibility.is_hidden(bound.mesh_node),
            );
        }
    }

    let is_unskinned = |&instance: &XmlNode<'a>| {
        controller_of(document, instance)
            .is_some_and(|first| chain(document, first).all(|link| child(link, "skin").is_none()))
    };
    let rigid_instances = |node: XmlNode<'a>| -> Vec<_> {
        children(node, "instance_geometry")
            .chain(children(node, "instance_controller").filter(is_unskinned))
            .collect()
    };
    let per_definition: Vec<_> =
        scene.definitions.iter().map(|node| rigid_instances(node.element)).collect();
    let mut count = 0;
    let mut outside = Vec::new();
    for (node, joint) in skeleton.joint_of.iter().enumerate() {
        let instances = &per_definition[scene.nodes[node].definition];
        let Some(&first) = instances.first() else { continue };
        let Some(joint) = *joint else {
            if choice.chosen.contains(&node) {
                outside.push((node, &instances[..]));
            }
            continue;
        };
        count += instances.len();
        if reader.or_warn(document.check(limits::MESHES, count, first)).is_none() {
            break;
        }
        let names = &skeleton.joints[joint].names;
        let name = if names.name.is_empty() { &names.id } else { &names.name };
        for &instance in instances {
            if let Some(dressed) = reader.instance(instance) {
                reader.push(
                    instance,
                    name.clone(),
                    dressed,
                    Attachment::Rigid { joint },
                    visibility.is_hidden(node),
                );
            }
        }
    }
    reader.keep_body_among(&outside, scene, skeleton, &mut visibility);
    RawMeshes { materials: reader.materials.used, ..reader.out }
}

fn controller_of<'a>(document: &Document<'a>, instance: XmlNode<'a>) -> Option<XmlNode<'a>> {
    document.find(IdKind::Controller, instance.attribute("url")?, None)
}

/// The maps remember what has been read, and what has failed.
struct MeshReader<'r, 'a> {
    document: &'r Document<'a>,
    geometry_library: Library,
    materials: MaterialList<'r, 'a>,
    budget: MeshBudget,
    morphs: MorphFinder<'a>,
    morph_weights: &'r mut MorphWeights,
    /// By where a geometry starts, and by the morph controllers that shape it.
    geometries: HashMap<(usize, Vec<NodeId>), Option<usize>>,
    /// For each geometry that has been read.
    slots: Vec<MaterialSlots>,
    weights: HashMap<NodeId, Option<usize>>,
    instances: HashMap<NodeId, Option<DressedGeometry>>,
    out: RawMeshes,
}

impl<'a> MeshReader<'_, 'a> {
    fn push(
        &mut self,
        instance: XmlNode<'a>,
        name: Arc<str>,
        (geometry, materials): DressedGeometry,
        attachment: Attachment,
        is_hidden: bool,
    ) {
        if self.or_warn(self.budget.spend(materials.len() * 8, self.document, instance)).is_some() {
            self.out.meshes.push(RawMesh {
                name,
                geometry,
                attachment,
                materials,
                is_hidden,
                place: self.document.place(instance),
            });
        }
    }

    /// Takes the nodes outside the skeleton, each with its instances. Warns of those that stay out.
    fn keep_body_among(
        &mut self,
        outside: &[(usize, &[XmlNode<'a>])],
        scene: &SceneGraph<'a>,
        skeleton: &ImportedSkeleton,
        visibility: &mut Visibility<'_, 'a>,
    ) {
        let document = self.document;
        let leave_out = |node, instance| {
            let names = scene.definition(node).names;
            if names.name.or(names.id).is_some_and(is_invisible_shape) {
                return;
            }
            document.warn(Code::MeshOutsideSkeleton, instance, || "a mesh on a node outside the skeleton was left out; the all-nodes option keeps it".into());
        };
        // A mesh with morph targets can be all that a skeleton was made for. It may be a face alone.
        let is_face = |mesh: &RawMesh| match mesh.attachment {
            Attachment::Rigid { joint } => {
                !skeleton.joints[joint].is_typed_joint
                    && !self.out.polygon_meshes[mesh.geometry].targets.is_empty()
            }
            _ => false,
        };
        if !self.out.meshes.iter().all(is_face) {
            return outside.iter().for_each(|&(node, instances)| leave_out(node, instances[0]));
        }
        let mut worlds = WorldMatrices::new(document, scene, &skeleton.stacks, &skeleton.stack_of);
        let mut triangle_counts = HashMap::default();
        let placements = outside
            .iter()
            .flat_map(|&(node, own)| own.iter().map(move |&instance| (node, instance)));
        for (count, (node, instance)) in placements.enumerate() {
            if self.or_warn(document.check(limits::MESHES, count + 1, instance)).is_none() {
                break;
            }
            let Some(dressed) = self.instance(instance) else { continue };
            let faces = &self.out.polygon_meshes[dressed.0];
            let triangles =
                *triangle_counts.entry(dressed.0).or_insert_with(|| faces.triangle_count());
            let names = scene.definition(node).names;
            if triangles <= MOST_SCENERY_TRIANGLES {
                leave_out(node, instance);
            } else if let Some(name) =
                self.or_warn(document.name(names.name.or(names.id), instance))
            {
                let attachment = Attachment::Loose { world: worlds.of(node) };
                self.push(instance, name, dressed, attachment, visibility.is_hidden(node));
            }
        }
    }

    fn or_warn<T>(&self, result: Result<T, Finding>) -> Option<T> {
        let warn = |fault: &Finding| {
            self.document.warn_at(Code::MeshDropped, fault.place, || {
                format!("a mesh was left out: {}", fault.message)
            })
        };
        result.inspect_err(warn).ok()
    }

    /// What an `<instance_geometry>` or `<instance_controller>` places.
    fn instance(&mut self, instance: XmlNode<'a>) -> Option<DressedGeometry> {
        if !self.instances.contains_key(&instance.id()) {
            let dressed = self.read_instance(instance);
            self.instances.insert(instance.id(), dressed);
        }
        self.instances[&instance.id()].clone()
    }

    fn read_instance(&mut self, instance: XmlNode<'a>) -> Option<DressedGeometry> {
        let (url, bindings) = self.or_warn(self.url_and_bindings(instance))?;
        let Some(place) = by_url(&url, |id| self.geometry_library.get(id)) else {
            let message = format!("the geometry {} is not in this file", quoted(&url));
            return self.or_warn(Err(self.document.error(Code::MeshDropped, instance, message)));
        };
        let morphs = self.morphs.of(self.document, controller_of(self.document, instance), &url);
        let key = (place, morphs.iter().map(XmlNode::id).collect());
        if !self.geometries.contains_key(&key) {
            let read = self
                .or_warn(library::parse(self.document, place, |part| {
                    geometry::read(part, &self.budget)
                }))
                .flatten();
            self.geometries.insert(key.clone(), read.is_some().then_some(self.slots.len()));
            if let Some((mut mesh, slots)) = read {
                let (geometries, budget) = (&self.geometry_library, &self.budget);
                let sources = TargetSources { document: self.document, geometries, budget };
                morphs.iter().for_each(|&morph| self.morph_weights.read(sources, morph, &mut mesh));
                self.out.polygon_meshes.push(mesh);
                self.slots.push(slots);
            }
        }
        let index = self.geometries[&key]?;
        let MaterialSlots { is_double_sided, lists } = &self.slots[index];
        self.or_warn(self.budget.spend(lists.len() * 64, self.document, instance))?;
        let resolve = |slot: &Option<_>| {
            self.materials.resolve(slot.as_ref()?, *is_double_sided, &bindings, instance)
        };
        Some((index, lists.iter().map(resolve).collect()))
    }

    fn url_and_bindings(
        &self,
        instance: XmlNode<'a>,
    ) -> Result<(String, HashMap<String, MaterialBinding>), Finding> {
        let document = self.document;
        let Some(controller) = controller_of(document, instance) else {
            return library::parse(
                document,
                document.place(instance).unwrap_or_default(),
                |part| {
                    Ok((
                        part.root.attribute("url").unwrap_or_default().into(),
                        materials::bindings(part.root),
                    ))
                },
            );
        };
        let url = chain(document, controller).last().and_then(source_url).unwrap_or_default();
        let start = child(instance, "bind_material").and_then(|stub| document.place(stub));
        let bindings = start.map(|start| {
            library::parse(document, start, |part| Ok(materials::bindings(part.root)))
        });
        Ok((url.into(), bindings.transpose()?.unwrap_or_default()))
    }

    fn weights(&mut self, controller: XmlNode<'a>) -> Option<usize> {
        if !self.weights.contains_key(&controller.id()) {
            let read = self.or_warn(weights::read(self.document, controller, &self.budget));
            self.weights.insert(controller.id(), read.is_some().then_some(self.out.weights.len()));
            self.out.weights.extend(read);
        }
        self.weights[&controller.id()]
    }
}
