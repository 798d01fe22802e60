//! `rigbake bake` on folders.

mod accidents;
mod build_script;
mod characters;
mod config;
mod formats;
mod incremental;
mod links;
mod other_files;
mod outfits;
mod outputs;
mod walking;

use rigbake::OwnedRig;

use crate::support::dae::{joint, scene};
use crate::support::project::Project;

fn one_joint(name: &str) -> String {
    scene(&joint(name, ""))
}

#[track_caller]
fn open(project: &Project, blob: &str) -> OwnedRig {
    OwnedRig::open(project.path(blob)).unwrap()
}
