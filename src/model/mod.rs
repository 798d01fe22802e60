//! What an importer produces and the baker consumes: nodes, skins and curves in f64, with the
//! options and findings that both sides share. Nothing here knows XML.

mod curve;
pub(crate) mod diagnostic;
mod element;
pub(crate) mod limits;
pub(crate) mod options;
pub(crate) mod text;

use std::rc::Rc;

pub(crate) use curve::{Curve, Handles, Interpolation, Side};
pub(crate) use diagnostic::{Code, Finding, Place, Warnings};
pub(crate) use element::{Element, ElementKind, from_rows, product};
use glam::DAffine3;

use crate::runtime::UpAxis;

pub(crate) struct Model {
    pub up_axis: UpAxis,
    pub meters_per_unit: f64,
    /// A parent precedes its children, and siblings keep the source's order.
    pub joints: Vec<Joint>,
    /// The copies of an instanced node share one stack, so a channel moves them all.
    pub stacks: Vec<Vec<Element>>,
    pub skins: Vec<Skin>,
    /// Of two channels on one value, the later wins.
    pub channels: Vec<Channel>,
    pub clips: Vec<Clip>,
}

#[derive(Clone)]
pub(crate) struct Joint {
    /// SID, id and name. An absent one is empty.
    pub names: [Rc<str>; 3],
    pub parent: Option<usize>,
    pub is_typed_joint: bool,
    pub stack: usize,
    pub place: Place,
}

pub(crate) struct Skin {
    pub id: Rc<str>,
    pub geometry_id: Rc<str>,
    pub node_name: Rc<str>,
    pub node_world: DAffine3,
    pub bind_shape: DAffine3,
    pub slots: Vec<Slot>,
    pub place: Place,
}

pub(crate) struct Slot {
    pub name: Rc<str>,
    pub joint: Option<usize>,
    pub inverse_bind: DAffine3,
}

/// A curve that drives a run of the values of one element of a stack.
pub(crate) struct Channel {
    pub stack: usize,
    pub element: usize,
    pub first_value: usize,
    pub curve: Curve,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) struct Clip {
    pub name: String,
    pub start: f64,
    pub end: f64,
    /// In ascending order.
    pub channels: Rc<[usize]>,
    /// False for the clip that gathers the channels that no declared clip claims.
    pub is_declared: bool,
    pub place: Place,
}
