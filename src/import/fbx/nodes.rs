//! The tree of nodes, the file's axes, and the joints.
//!
//! ufbx folds pivots and offsets into one translation, rotation and scale per node. What those cannot
//! express it moves to helper nodes: a transform of the geometry alone, and a scale that children
//! do not inherit.

use std::ops::Range;

use glam::{DAffine3, DMat3, DMat4, DVec3};
use ufbx::{CoordinateAxis, Node, Scene};

use super::numbers::{affine, xyz, xyzw};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Finding, Place, limits};
use crate::import::request::ReadRequest;
use crate::math::UpAxis;
use crate::model::{Element, ElementKind, Model, NodeNames, Outline, OutlineNode, RawJoint};

pub(super) struct FbxNode<'s> {
    pub source: &'s Node,
    /// For a helper, the node of the file that it serves. Else the node itself.
    pub owner: &'s Node,
    pub parent: Option<usize>,
    pub is_hidden: bool,
    /// It is also the number of the joint's stack.
    pub joint: Option<usize>,
    /// The nearest node at or above it that is a joint.
    pub carrier: Option<usize>,
    pub place: Place,
    pub name: String,
}

pub(super) struct FbxTree<'s> {
    pub scene: &'s Scene,
    /// Depth first, without ufbx's own root.
    pub nodes: Vec<FbxNode<'s>>,
    /// The nodes at and below the root that the user named, else all.
    pub chosen: Range<usize>,
    pub is_partial: bool,
    /// By ufbx's number of a node.
    positions: Vec<Option<usize>>,
    /// From the file's axes to the usual ones for its up axis. Mostly the identity.
    correction: DAffine3,
}

impl<'s> FbxTree<'s> {
    /// Gives the model its space, its joints and their stacks.
    pub(super) fn read(
        scene: &'s Scene,
        request: &ReadRequest<'_>,
        model: &mut Model,
    ) -> Result<Self, Finding> {
        limits::SCENE_NODES.check(scene.nodes.len(), None)?;
        let declared = if request.wants_up_axis { axes(scene.settings.axes) } else { None };
        let (up_axis, correction) = declared.unwrap_or((UpAxis::Y, DAffine3::IDENTITY));
        model.up_axis = up_axis;
        model.meters_per_unit = if request.wants_unit { scene.settings.unit_meters } else { 1.0 };

        let nodes = depth_first(scene, request)?;
        let mut positions = vec![None; scene.nodes.len()];
        for (position, node) in nodes.iter().enumerate() {
            positions[node.source.element.typed_id as usize] = Some(position);
        }
        let mut tree =
            Self { scene, nodes, chosen: 0..0, is_partial: false, positions, correction };
        tree.add_joints(request, model)?;
        Ok(tree)
    }

    pub(super) fn position(&self, node: &Node) -> Option<usize> {
        self.positions[node.element.typed_id as usize]
    }

    pub(super) fn world(&self, position: usize) -> DAffine3 {
        self.correction * affine(&self.nodes[position].source.node_to_world)
    }

    fn add_joints(&mut self, request: &ReadRequest<'_>, model: &mut Model) -> Result<(), Finding> {
        let is_bone = self.bones();
        let names: Vec<_> = (self.nodes.iter())
            .map(|node| NodeNames { name: Some(&*node.name), ..NodeNames::default() })
            .collect();
        let mut nodes = Vec::new();
        for ((node, names), &is_bone) in self.nodes.iter().zip(&names).zip(&is_bone) {
            nodes.push(OutlineNode { names, parent: node.parent, is_bone, place: node.place });
        }
        let moving_nodes = &|| Ok(self.moving_nodes(request.wants_meshes));
        let choice = (request.choose_joints)(&Outline { nodes, moving_nodes })?;
        (self.chosen, self.is_partial) = (choice.chosen, choice.is_partial);

        for (position, is_kept) in choice.is_kept.into_iter().enumerate() {
            let above = self.nodes[position].parent.map(|parent| &self.nodes[parent]);
            let (parent, carrier) = above.map_or((None, None), |it| (it.joint, it.carrier));
            let node = &mut self.nodes[position];
            node.carrier = if is_kept { Some(position) } else { carrier };
            if !is_kept {
                continue;
            }
            node.joint = Some(model.joints.len());
            model.joints.push(RawJoint {
                names: NodeNames { name: node.name.as_str().into(), ..NodeNames::default() },
                parent,
                is_typed_joint: is_bone[position] && !is_helper(node.source),
                stack: model.stacks.len(),
                place: node.place,
            });
            let outer = if parent.is_none() { self.correction } else { DAffine3::IDENTITY };
            model.stacks.push(stack(outer, &node.source.local_transform));
        }
        Ok(())
    }

    /// Marks the nodes that the file calls bones, and those that a skin binds.
    fn bones(&self) -> Vec<bool> {
        let mut is_bone = vec![false; self.nodes.len()];
        let typed = self.nodes.iter().map(|node| node.source).filter(|node| node.bone.is_some());
        let bound = self.scene.skin_clusters.iter().filter_map(|it| it.bone_node.as_deref());
        for position in typed.chain(bound).filter_map(|node| self.position(node)) {
            is_bone[position] = true;
            if let Some(owner) = self.position(self.nodes[position].owner) {
                is_bone[owner] = true;
            }
        }
        is_bone
    }

    /// Marks the nodes whose transforms have keys, and perhaps those with blend shapes.
    fn moving_nodes(&self, with_blend_shapes: bool) -> Vec<bool> {
        let has_shapes = |node: &FbxNode<'_>| {
            node.source.mesh.as_ref().is_some_and(|mesh| !mesh.blend_deformers.is_empty())
        };
        let mut is_moving: Vec<_> =
            self.nodes.iter().map(|node| with_blend_shapes && has_shapes(node)).collect();
        for property in self.scene.anim_layers.iter().flat_map(|layer| &layer.anim_props) {
            if property.element.type_ == ufbx::ElementType::Node
                && property.prop_name.starts_with("Lcl ")
                && curves(property).next().is_some()
                && let Some(position) = self.positions[property.element.typed_id as usize]
            {
                is_moving[position] = true;
                if let Some(owner) = self.position(self.nodes[position].owner) {
                    is_moving[owner] = true;
                }
            }
        }
        is_moving
    }
}

/// Those of a property's curves that have keys.
pub(super) fn curves(property: &ufbx::AnimProp) -> impl Iterator<Item = &ufbx::AnimCurve> {
    let all = property.anim_value.curves.iter().filter_map(|curve| curve.as_deref());
    all.filter(|curve| !curve.keyframes.is_empty())
}

fn is_helper(node: &Node) -> bool {
    node.is_geometry_transform_helper || node.is_scale_helper
}

fn depth_first<'s>(
    scene: &'s Scene,
    request: &ReadRequest<'_>,
) -> Result<Vec<FbxNode<'s>>, Finding> {
    // In Blender, a hidden armature does not hide the meshes below it.
    let inherits_visibility = !is_from_blender(scene);
    let children =
        |node: &'s Node, parent| node.children.iter().rev().map(move |it| (&**it, parent));
    let mut nodes: Vec<FbxNode<'s>> = Vec::new();
    let mut pending: Vec<(&Node, Option<usize>)> = children(&scene.root_node, None).collect();
    while let Some((source, parent)) = pending.pop() {
        let above = parent.map(|parent| &nodes[parent]);
        let is_below_hidden = above.is_some_and(|above| above.is_hidden);
        let (owner, is_hidden) = match above {
            Some(above) if is_helper(source) => (above.owner, is_below_hidden),
            _ => (source, !source.visible || (inherits_visibility && is_below_hidden)),
        };
        let ending = match source {
            Node { is_geometry_transform_helper: true, .. } => "_geometry",
            Node { is_scale_helper: true, .. } => "_scale",
            _ => "",
        };
        let place = request.places.add(format!("the node {}", quoted(&owner.element.name)));
        limits::NAME_BYTES.check(owner.element.name.len(), place)?;
        let name = format!("{}{ending}", owner.element.name);
        pending.extend(children(source, Some(nodes.len())));
        nodes.push(FbxNode {
            source,
            owner,
            parent,
            is_hidden,
            joint: None,
            carrier: None,
            place,
            name,
        });
    }
    Ok(nodes)
}

pub(super) fn is_from_blender(scene: &Scene) -> bool {
    matches!(scene.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii)
}

/// It always ends in a translation, a rotation and a scale.
fn stack(outer: DAffine3, local: &ufbx::Transform) -> Vec<Element> {
    let mut stack = Vec::new();
    if outer != DAffine3::IDENTITY {
        let rows = DMat4::from(outer).transpose().to_cols_array();
        stack.push(Element::new(ElementKind::Matrix, &rows));
    }
    stack.extend([
        Element::new(ElementKind::Translate, &xyz(local.translation)),
        Element::new(ElementKind::Quaternion, &xyzw(local.rotation)),
        Element::new(ElementKind::Scale, &xyz(local.scale)),
    ]);
    stack
}

/// The up axis, and the correction for a file whose right, up or front is not the usual one for it.
/// `None` if the three make no frame.
fn axes(declared: ufbx::CoordinateAxes) -> Option<(UpAxis, DAffine3)> {
    let direction = |axis| match axis {
        CoordinateAxis::PositiveX => DVec3::X,
        CoordinateAxis::NegativeX => DVec3::NEG_X,
        CoordinateAxis::PositiveY => DVec3::Y,
        CoordinateAxis::NegativeY => DVec3::NEG_Y,
        CoordinateAxis::PositiveZ => DVec3::Z,
        CoordinateAxis::NegativeZ => DVec3::NEG_Z,
        CoordinateAxis::Unknown => DVec3::ZERO,
    };
    let [right, up, front] = [declared.right, declared.up, declared.front].map(direction);
    let to_y_up = DMat3::from_cols(right, up, front).transpose();
    if to_y_up.determinant() == 0.0 {
        return None;
    }
    let up_axis = UpAxis::ALL.into_iter().find(|axis| axis.direction() == up.abs())?;
    Some((up_axis, DAffine3::from_mat3(up_axis.to_y_up().transpose() * to_y_up)))
}
