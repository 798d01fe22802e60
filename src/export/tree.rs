//! The GLB's nodes: one for each joint, and those that glTF's rules make necessary.

use glam::{DAffine3, DQuat, DVec3, Vec3, Vec4};
use serde_json::{Value, json};

use super::container::GlbWriter;
use super::shear;
use crate::math::{Decomposed, UpAxis};
use crate::model::SpaceChange;
use crate::runtime::{Joint, Mesh, Rig};

/// The name of the node that is added above a skeleton with several roots.
const ORIGIN: &str = "Origin";

/// Scales that differ by less than this share are the same.
const EVEN: f32 = 1e-4;

pub(super) struct GlbNode {
    /// It comes before this node.
    pub parent: Option<usize>,
    pub rest: Decomposed,
    /// Whether it belongs to the armature.
    pub is_bone: bool,
    /// Its name, and what it shows.
    pub json: Value,
}

/// The nodes of one joint.
#[derive(Clone, Copy)]
pub(super) struct JointNodes {
    pub own: usize,
    /// The outer node of a joint with shear, which comes just before its own.
    pub helper: Option<usize>,
    /// The even scale that was taken out of the nodes above the armature, up to its parent and up to
    /// itself. An engine then finds an armature of scale 1, and bones that are measured in metres.
    pub parent_scale: f64,
    pub removed_scale: f64,
}

pub(super) struct GlbTree {
    /// From the rig's axes and unit to glTF's.
    pub space: SpaceChange,
    pub nodes: Vec<GlbNode>,
    /// There are none for a joint that only names a skinned mesh, which gets a node at the root.
    pub joints: Vec<Option<JointNodes>>,
    /// The common root that a skin needs, if the skeleton has none. It never moves, so it also
    /// carries the vertices that no joint does.
    pub origin: Option<usize>,
}

impl GlbTree {
    pub(super) fn new(rig: Rig<'_>, is_sheared: &[bool]) -> Self {
        let skeleton = rig.skeleton();
        let space =
            SpaceChange::new(skeleton.up_axis(), UpAxis::Y, skeleton.meters_per_unit().into());
        let mut tree = Self { space, nodes: Vec::new(), joints: Vec::new(), origin: None };
        let is_bone = bones(rig);
        let mut holds_bone = is_bone.clone();
        for joint in skeleton.joints().rev() {
            if let Some(parent) = joint.parent() {
                holds_bone[parent.position()] |= holds_bone[joint.position()];
            }
        }
        let roots = skeleton.children_of(None).filter(|root| holds_bone[root.position()]);
        if roots.count() > 1 || rig.meshes().any(has_weight_without_joint) {
            tree.origin = Some(tree.add(ORIGIN, None));
        }
        let only_names_mesh = mesh_nodes(rig, &holds_bone);
        let mut is_above_bones = vec![false; skeleton.joint_count()];
        for joint in skeleton.joints() {
            let at = joint.position();
            is_above_bones[at] = holds_bone[at]
                && !is_bone[at]
                && joint.parent().is_none_or(|it| is_above_bones[it.position()]);
            let parent = match joint.parent() {
                Some(parent) => tree.joints[parent.position()].map(|nodes| nodes.own),
                None => tree.origin.filter(|_| holds_bone[at]),
            };
            if only_names_mesh[at] {
                tree.joints.push(None);
                continue;
            }
            let helper =
                is_sheared[at].then(|| tree.add(&format!("{}.shear", joint.label()), parent));
            let own = tree.add(joint.label(), helper.or(parent));
            let parent_scale =
                joint.parent().map_or(1.0, |parent| tree.removed_scale(parent.position()));
            let removed_scale =
                parent_scale * if is_above_bones[at] { even_scale(joint) } else { 1.0 };
            let nodes = JointNodes { own, helper, parent_scale, removed_scale };
            tree.set_rest(joint, nodes, is_bone[at]);
            tree.joints.push(Some(nodes));
        }
        tree
    }

    /// Adds a node that lies where its parent does.
    pub(super) fn add(&mut self, name: &str, parent: Option<usize>) -> usize {
        let json = if name.is_empty() { json!({}) } else { json!({ "name": name }) };
        self.nodes.push(GlbNode { parent, rest: Decomposed::IDENTITY, is_bone: false, json });
        self.nodes.len() - 1
    }

    pub(super) fn removed_scale(&self, joint: usize) -> f64 {
        self.joints[joint].map_or(1.0, |nodes| nodes.removed_scale)
    }

    fn set_rest(&mut self, joint: Joint<'_>, nodes: JointNodes, is_bone: bool) {
        let mut rests = Vec::new();
        let parts = joint.skeleton.rest_components(joint.position());
        self.convert(parts, nodes, &[Decomposed::IDENTITY; 2], &mut rests);
        for (node, rest) in self.nodes[nodes.helper.unwrap_or(nodes.own)..].iter_mut().zip(rests) {
            (node.rest, node.is_bone) = (rest, is_bone);
        }
    }

    /// Appends the transforms of a joint's one or two nodes. They stay close to the first of `near`.
    pub(super) fn convert(
        &self,
        parts: [Vec4; 4],
        nodes: JointNodes,
        near: &[Decomposed],
        out: &mut Vec<Decomposed>,
    ) {
        let mut own = Decomposed::from_f32(parts);
        own.translation *= nodes.parent_scale;
        own.scale *= nodes.parent_scale / nodes.removed_scale;
        if nodes.helper.is_some() {
            let matrix = self.space.convert(own.to_affine());
            return out.extend(shear::split(&matrix, [&near[0], &near[1]]));
        }
        let rotation = self.space.direction(own.rotation.xyz()).extend(own.rotation.w);
        let rotation = DQuat::from_vec4(rotation.normalize_or(DQuat::IDENTITY.into()));
        out.push(Decomposed {
            translation: self.space.point(own.translation),
            rotation: if rotation.dot(near[0].rotation) < 0.0 { -rotation } else { rotation },
            scale: self.space.scales(own.scale),
            shear: DVec3::ZERO,
        });
    }

    pub(super) fn rest_worlds(&self) -> Vec<DAffine3> {
        let mut worlds: Vec<DAffine3> = Vec::new();
        for node in &self.nodes {
            let local = node.rest.to_affine();
            worlds.push(node.parent.map_or(local, |parent| worlds[parent] * local));
        }
        worlds
    }

    pub(super) fn write(self, glb: &mut GlbWriter) {
        let mut children = vec![Vec::new(); self.nodes.len()];
        let mut roots = Vec::new();
        for (number, node) in self.nodes.iter().enumerate() {
            node.parent.map_or(&mut roots, |parent| &mut children[parent]).push(number);
        }
        let unmoved = Decomposed::IDENTITY.to_f32();
        for (GlbNode { rest, mut json, .. }, children) in self.nodes.into_iter().zip(children) {
            for ((path, width), (value, unmoved)) in
                PATHS.into_iter().zip(rest.to_f32().into_iter().zip(unmoved))
            {
                if value != unmoved {
                    glb.check_finite(&value.to_array());
                    json[path] = value.to_array()[..width].into();
                }
            }
            if !children.is_empty() {
                json["children"] = children.into();
            }
            glb.push("nodes", json);
        }
        glb.push("scenes", json!({ "nodes": roots }));
    }
}

/// glTF's name for each component of a transform, with the count of its numbers.
pub(super) const PATHS: [(&str, usize); 3] = [("translation", 3), ("rotation", 4), ("scale", 3)];

/// A joint's scale if that is the same along all axes, and else 1.
fn even_scale(joint: Joint<'_>) -> f64 {
    let scale = joint.rest_transform().scale;
    let is_even = scale.x > 0.0 && scale.abs_diff_eq(Vec3::splat(scale.x), EVEN * scale.x);
    if is_even { scale.x.into() } else { 1.0 }
}

/// The typed joints and those of skins. A rig with neither, nor a mesh, is all bones.
fn bones(rig: Rig<'_>) -> Vec<bool> {
    let mut is_bone: Vec<_> = rig.skeleton().joints().map(Joint::is_typed_joint).collect();
    for joint in rig.skins().flat_map(|skin| skin.slots()).filter_map(|slot| slot.joint) {
        is_bone[joint.get()] = true;
    }
    let skinned = rig.meshes().filter(|mesh| mesh.skin().is_some());
    skinned.flat_map(Mesh::slot_joints).flatten().for_each(|joint| is_bone[joint.get()] = true);
    if !is_bone.contains(&true) && rig.meshes().len() == 0 {
        is_bone.fill(true);
    }
    is_bone
}

/// For each of a mesh's slots, whether any vertex has weight on it.
pub(super) fn weighted_slots(mesh: Mesh<'_>) -> Vec<bool> {
    let mut is_weighted = vec![false; mesh.slot_count()];
    for set in mesh.influence_sets() {
        for (&slot, &weight) in set.slots.as_flattened().iter().zip(set.weights.as_flattened()) {
            is_weighted[usize::from(slot)] |= weight > 0;
        }
    }
    is_weighted
}

fn has_weight_without_joint(mesh: Mesh<'_>) -> bool {
    mesh.skin().is_some()
        && mesh.slot_joints().any(|joint| joint.is_none())
        && mesh
            .slot_joints()
            .zip(weighted_slots(mesh))
            .any(|(joint, is_weighted)| is_weighted && joint.is_none())
}

/// The plain, childless nodes that have the name of a skinned mesh, and carry no other mesh.
fn mesh_nodes(rig: Rig<'_>, holds_bone: &[bool]) -> Vec<bool> {
    let skinned = rig.meshes().filter(|mesh| mesh.skin().is_some() && mesh.triangle_count() > 0);
    let names: foldhash::HashSet<_> = skinned.map(Mesh::name).collect();
    let only_names_mesh = |joint: Joint<'_>| {
        !holds_bone[joint.position()]
            && names.contains(joint.label())
            && joint.children().next().is_none()
    };
    let mut marks: Vec<_> = rig.skeleton().joints().map(only_names_mesh).collect();
    rig.meshes().filter_map(Mesh::joint).for_each(|joint| marks[joint.get()] = false);
    marks
}
