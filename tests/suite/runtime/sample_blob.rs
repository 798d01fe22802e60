//! The blobs that the manual's examples open.

use rigbake::{Options, convert};

use crate::support::*;

#[test]
fn the_baked_samples_are_what_the_baker_gives() {
    for (sample, name, has_meshes) in
        [("characters/humanoid", "humanoid", true), ("clips/wave", "wave", false)]
    {
        let options = Options::new().meshes(has_meshes);
        let baked =
            convert(sample_text(sample).as_bytes(), format!("{name}.dae"), &options).unwrap();
        assert!(
            baked.blob == Some(std::fs::read(repository(&format!("examples/{name}.rig"))).unwrap()),
            "bake samples/{sample}.dae to examples/{name}.rig again, with meshes: {has_meshes}"
        );
    }
}
