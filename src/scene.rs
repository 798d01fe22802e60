//! A small scene graph, for building a rig by hand or hanging props on a loaded one.
//!
//! ```
//! use rigbake::glam::{Mat4, Vec3};
//! use rigbake::scene::Scene;
//!
//! let mut scene = Scene::new();
//! let arm = scene.add("arm", Mat4::from_rotation_z(45_f32.to_radians()));
//! let far = scene.add("far", Mat4::from_translation(Vec3::X * 3.0));
//! let near = scene.add("near", Mat4::from_translation(Vec3::X));
//! scene.set_parent(far, Some(arm))?;
//! scene.set_parent(near, Some(arm))?;
//! scene.update_world();
//!
//! let position = |node| scene.node(node).map(|node| node.world_matrix().w_axis.truncate());
//! assert!(position(far)?.abs_diff_eq(Vec3::new(2.1213, 2.1213, 0.0), 1e-4));
//! assert!(position(near)?.abs_diff_eq(Vec3::new(0.7071, 0.7071, 0.0), 1e-4));
//! # Ok::<(), rigbake::scene::SceneError>(())
//! ```

use std::iter::successors;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{DAffine3, Mat4};
use thiserror::Error;

use crate::math::{Matrix, UpAxis, invert, narrow, to_mat4, widen};
use crate::runtime::{JointIndex, Pose, Skeleton};

/// Names one node of one scene and of its clones. Using it with another scene is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeIndex {
    index: usize,
    /// Unique in the process, since clones of a scene can each go on to add nodes.
    serial: usize,
}

impl NodeIndex {
    /// The node's position in [`Scene::nodes`].
    pub fn get(self) -> usize {
        self.index
    }
}

/// Why a change to a scene was refused. A refused change changes nothing.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum SceneError {
    /// The node belongs to another scene.
    #[error("the node belongs to another scene")]
    OtherScene,
    /// The scene was not made from the skeleton of this pose.
    #[error("the scene was not made from this skeleton")]
    OtherSkeleton,
    /// The node would become its own ancestor.
    #[error("a node cannot become its own ancestor")]
    Cycle,
    /// The new parent has a zero scale, so no local matrix keeps the node where it is.
    #[error("the new parent has zero scale, so the world transform cannot be kept")]
    Singular,
}

/// One node of a [`Scene`].
#[derive(Clone, Debug)]
pub struct Node {
    index: NodeIndex,
    sid: String,
    id: String,
    name: String,
    is_typed_joint: bool,
    local: Mat4,
    world: Mat4,
    parent: Option<NodeIndex>,
    children: Vec<NodeIndex>,
}

impl Node {
    /// The handle that the scene's methods take.
    pub fn index(&self) -> NodeIndex {
        self.index
    }

    /// The SID of the joint that the node was made from.
    pub fn sid(&self) -> Option<&str> {
        present(&self.sid)
    }

    /// The id of the joint that the node was made from.
    pub fn id(&self) -> Option<&str> {
        present(&self.id)
    }

    /// The name.
    pub fn name(&self) -> Option<&str> {
        present(&self.name)
    }

    /// False only for a node made from a joint that its source did not type as one.
    pub fn is_typed_joint(&self) -> bool {
        self.is_typed_joint
    }

    /// The matrix relative to the parent.
    pub fn local_matrix(&self) -> Mat4 {
        self.local
    }

    /// The matrix relative to the scene, as of the last [`Scene::update_world`].
    pub fn world_matrix(&self) -> Mat4 {
        self.world
    }

    /// The parent, unless this is a root.
    pub fn parent(&self) -> Option<NodeIndex> {
        self.parent
    }

    /// The children, in the order in which they were attached.
    pub fn children(&self) -> &[NodeIndex] {
        &self.children
    }
}

fn present(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// A forest of nodes, each with a local and a world matrix.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The up axis that a blob written from the scene records.
    pub up_axis: UpAxis,
    /// The unit that a blob written from the scene records.
    pub meters_per_unit: f32,
    nodes: Vec<Node>,
    /// The joint of each of the first nodes, in a scene made from a skeleton.
    joints: Vec<JointIndex>,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene {
    /// An empty scene, Y up and in metres.
    pub fn new() -> Self {
        Self { up_axis: UpAxis::Y, meters_per_unit: 1.0, nodes: vec![], joints: vec![] }
    }

    /// A scene with one node per joint, in the rest pose.
    pub fn from_skeleton(skeleton: Skeleton<'_>) -> Self {
        let mut scene = Self::new();
        (scene.up_axis, scene.meters_per_unit) = (skeleton.up_axis(), skeleton.meters_per_unit());
        for joint in skeleton.joints() {
            let index = scene.add(joint.name().unwrap_or_default(), joint.local_matrix());
            let node = &mut scene.nodes[index.index];
            node.sid = joint.sid().unwrap_or_default().into();
            node.id = joint.id().unwrap_or_default().into();
            node.is_typed_joint = joint.is_typed_joint();
            node.world = joint.world_matrix();
            scene.attach(index, joint.parent().map(|p| scene.nodes[p.index().get()].index));
            scene.joints.push(joint.index());
        }
        scene
    }

    /// Adds a root node.
    pub fn add(&mut self, name: impl Into<String>, local: impl Matrix) -> NodeIndex {
        static SERIAL: AtomicUsize = AtomicUsize::new(0);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let index = NodeIndex { index: self.nodes.len(), serial };
        self.nodes.push(Node {
            index,
            sid: String::new(),
            id: String::new(),
            name: name.into(),
            is_typed_joint: true,
            local: to_mat4(local),
            world: to_mat4(local),
            parent: None,
            children: Vec::new(),
        });
        index
    }

    /// Every node, in the order in which they were added.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The node with this index.
    pub fn node(&self, node: NodeIndex) -> Result<&Node, SceneError> {
        self.nodes.get(node.index).filter(|found| found.index == node).ok_or(SceneError::OtherScene)
    }

    /// The first node with this name, else with this id, else with this SID.
    pub fn find(&self, text: &str) -> Option<NodeIndex> {
        let fields: [fn(&Node) -> Option<&str>; 3] = [Node::name, Node::id, Node::sid];
        let found =
            fields.iter().find_map(|field| self.nodes.iter().find(|n| field(n) == Some(text)));
        found.map(Node::index)
    }

    /// Sets a node's matrix relative to its parent.
    pub fn set_local_matrix(
        &mut self,
        node: NodeIndex,
        local: impl Matrix,
    ) -> Result<(), SceneError> {
        self.node(node)?;
        self.nodes[node.index].local = to_mat4(local);
        Ok(())
    }

    /// Sets the local matrices of the nodes that were made from the pose's skeleton.
    pub fn set_pose(&mut self, pose: &Pose<'_>) -> Result<(), SceneError> {
        if pose.joint_count() != self.joints.len() {
            return Err(SceneError::OtherSkeleton);
        }
        for (node, &joint) in self.nodes.iter_mut().zip(&self.joints) {
            node.local = pose.local_matrix(joint).map_err(|_| SceneError::OtherSkeleton)?;
        }
        Ok(())
    }

    /// Detaches a node from its parent and attaches it to another, or makes it a root. Its local
    /// matrix stays, so it moves with the change.
    pub fn set_parent(
        &mut self,
        node: NodeIndex,
        parent: Option<NodeIndex>,
    ) -> Result<(), SceneError> {
        self.check_parent(node, parent)?;
        self.attach(node, parent);
        Ok(())
    }

    /// Like [`set_parent`](Self::set_parent), but changes the local matrix so that the node stays
    /// where it is. It needs no [`update_world`](Self::update_world) beforehand.
    pub fn set_parent_keep_world(
        &mut self,
        node: NodeIndex,
        parent: Option<NodeIndex>,
    ) -> Result<(), SceneError> {
        self.check_parent(node, parent)?;
        let world_of = |node| {
            self.lineage(node).fold(DAffine3::IDENTITY, |below, node| widen(node.local) * below)
        };
        let to_parent = invert(&world_of(parent)).ok_or(SceneError::Singular)?;
        self.nodes[node.index].local = narrow(&(to_parent * world_of(Some(node))));
        self.attach(node, parent);
        Ok(())
    }

    /// Computes every node's world matrix. It does not recurse, so any depth is fine.
    pub fn update_world(&mut self) {
        for index in self.parents_first() {
            let Node { local, parent, .. } = self.nodes[index.index];
            let world = parent.map_or(local, |parent| self.nodes[parent.index].world * local);
            self.nodes[index.index].world = world;
        }
    }

    /// The nodes breadth first.
    pub(crate) fn parents_first(&self) -> Vec<NodeIndex> {
        let roots = self.nodes.iter().filter(|node| node.parent.is_none());
        let mut order: Vec<_> = roots.map(Node::index).collect();
        let mut next = 0;
        while let Some(node) = order.get(next) {
            order.extend(&self.nodes[node.index].children);
            next += 1;
        }
        order
    }

    /// A node and its ancestors.
    fn lineage(&self, node: Option<NodeIndex>) -> impl Iterator<Item = &Node> {
        let get = |node: NodeIndex| &self.nodes[node.index];
        successors(node.map(get), move |node| node.parent.map(get))
    }

    fn check_parent(&self, node: NodeIndex, parent: Option<NodeIndex>) -> Result<(), SceneError> {
        parent.map(|parent| self.node(parent)).transpose()?;
        // A leaf is nobody's ancestor, which keeps building a long chain linear.
        let reach = if self.node(node)?.children.is_empty() { 1 } else { usize::MAX };
        let is_cycle = self.lineage(parent).take(reach).any(|ancestor| ancestor.index == node);
        if is_cycle { Err(SceneError::Cycle) } else { Ok(()) }
    }

    fn attach(&mut self, node: NodeIndex, parent: Option<NodeIndex>) {
        if let Some(old) = std::mem::replace(&mut self.nodes[node.index].parent, parent) {
            self.nodes[old.index].children.retain(|&child| child != node);
        }
        if let Some(parent) = parent {
            self.nodes[parent.index].children.push(node);
        }
    }
}
