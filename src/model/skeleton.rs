//! Joints and skins as the source has them.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use crate::diagnostic::Place;
use crate::runtime::humanoid::BodyPart;

/// The three strings that can identify a node.
#[derive(Clone, Copy, Default)]
pub(crate) struct NodeNames<T> {
    /// The scoped identifier, which is unique only among the node's relatives.
    pub sid: T,
    pub id: T,
    /// What the artist saw.
    pub name: T,
}

impl<T> NodeNames<T> {
    /// The three in the order in which a blob stores them.
    pub(crate) fn in_order(&self) -> [&T; 3] {
        [&self.sid, &self.id, &self.name]
    }
}

#[derive(Clone)]
pub(crate) struct RawJoint {
    /// An absent one is empty.
    pub names: NodeNames<Arc<str>>,
    pub parent: Option<usize>,
    pub is_typed_joint: bool,
    pub stack: usize,
    pub place: Place,
}

/// What a source itself says of its humanoid. It can be wrong.
pub(crate) struct DeclaredHumanoid {
    /// A part's joint, or that the body lacks it.
    pub parts: Vec<(BodyPart, Option<usize>)>,
    /// In the source's space.
    pub forward: DVec3,
}

pub(crate) struct RawSkin {
    pub id: Arc<str>,
    pub geometry_id: Arc<str>,
    pub node_name: Arc<str>,
    pub node_world: DAffine3,
    pub bind_shape: DAffine3,
    pub slots: Vec<RawSlot>,
    pub place: Place,
}

pub(crate) struct RawSlot {
    pub name: Arc<str>,
    pub joint: Option<usize>,
    pub inverse_bind: DAffine3,
}
