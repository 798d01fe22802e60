//! The integration tests, in one binary so that they link once.
//!
//! The ignored ones need outside programs or an optimised build, and `.ci/run` runs them.

mod clips;
mod commands;
mod export;
mod folders;
mod images;
mod meshes;
mod motion;
mod promises;
mod reading;
mod runtime;
mod support;
