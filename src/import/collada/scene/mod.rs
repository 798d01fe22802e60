//! The visual scene: its nodes, their names and their transforms.

pub(crate) mod graph;
pub(crate) mod names;
pub(crate) mod paths;
pub(crate) mod transform;
pub(crate) mod world;
