//! Skins, and the search for the nodes that they bind.

pub(crate) mod bind;
pub(crate) mod controller;
pub(crate) mod search;
mod search_roots;
