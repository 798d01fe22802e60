//! The visual scene: its nodes, their names and their transforms.

pub(crate) mod graph;
pub(crate) mod names;
pub(crate) mod transform;
