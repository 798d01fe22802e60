//! GLBs, which are read back and held against the rigs that they were written from.

mod folders;
mod looks;
mod poses;

use std::path::Path;

use rigbake::export::{Exported, to_glb};
use rigbake::{Options, OwnedRig, UpAxis};
use serde_json::Value;

use crate::support::*;

fn whole() -> Options {
    Options::new().meshes(true).all_nodes(true).lossless(true)
}

/// The options that give a source's rig in a GLB's space.
fn in_metres() -> Options {
    whole().up(UpAxis::Y).meters(true)
}

fn exported(rig: &OwnedRig, options: &Options, images: &Path) -> Exported {
    to_glb(rig.rig(), options, |texture| std::fs::read(texture.find_image(images)?).ok()).unwrap()
}

fn read_back(glb: &[u8]) -> OwnedRig {
    let (rig, warnings) = bake_with(glb, &whole().rest_pose(rigbake::batch::RestPose::File));
    assert_eq!(warnings, []);
    rig
}

/// The JSON and the binary chunk.
fn chunks(glb: &[u8]) -> (Value, &[u8]) {
    let end = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    (serde_json::from_slice(&glb[20..end]).unwrap(), glb.get(end + 8..).unwrap_or_default())
}
