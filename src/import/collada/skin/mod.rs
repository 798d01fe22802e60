//! Skins, and the search for the nodes that they bind.

mod armature;
pub(crate) mod bind;
pub(crate) mod controller;
pub(crate) mod search;
mod search_roots;
