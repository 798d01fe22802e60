//! The manifest of an output folder: each output that rigbake wrote there, with its inputs.
//!
//! It says what is up to date, and it is the only list of files that rigbake may remove.

pub(crate) mod records;
mod released;
pub(crate) mod store;
