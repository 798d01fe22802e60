//! The blob that the manual's examples open.

use rigbake::{Options, convert};

use crate::support::*;

#[test]
fn the_baked_sample_is_what_the_baker_gives() {
    let source = sample_text("characters/humanoid");
    let baked = convert(source.as_bytes(), "humanoid.dae", &Options::new().meshes(true)).unwrap();
    assert!(
        baked.blob == Some(std::fs::read(repository("examples/humanoid.rig")).unwrap()),
        "run: cargo run -- bake samples/characters/humanoid.dae --meshes -o examples/humanoid.rig"
    );
}
