//! Tells the results of one build of rigbake, with one set of options, from those of another.

use xxhash_rust::xxh3::xxh3_64;

use crate::options::Options;

/// Raise this when the same source and options give other bytes or warnings, so that a manifest
/// notices even between two builds with one version number.
const REVISION: u32 = 5;

pub(crate) fn settings_hash(options: &Options) -> u64 {
    xxh3_64(format!("{} {REVISION} {options:?}", env!("CARGO_PKG_VERSION")).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::UpAxis;
    use crate::options::{ClipSettings, Cut};
    use crate::runtime::OwnedRig;

    /// The same on every machine, since baking is deterministic.
    #[test]
    fn the_revision_follows_what_is_baked_and_reported() {
        let humanoid = include_str!("../../samples/characters/humanoid.dae");
        let crane = include_str!("../../samples/characters/maya/crane.dae");
        let banner = include_str!("../../tests/frozen/v2/banner.dae");
        let sources = [
            humanoid,
            include_str!("../../samples/scenes/duel.dae"),
            include_str!("../../tests/cases/reading/untyped-beside-joints.dae"),
            crane,
            &crane.replace("0.01", "0,01"),
            &banner.replace("glow.png", "C:/art/glow.png"),
        ];
        let converted = Options::new().up(UpAxis::X).meters(true).all_nodes(true).lossless(true);
        let step = ClipSettings::new().name("step").looping(true).event("heel", 0.25);
        let cut = Options::new().cuts([Cut::new("half", 0.0, 0.5)]).clip_settings([step]);
        let mut bakes = vec![(humanoid, cut.meshes(true).max_influences(2))];
        for options in [Options::new(), converted.meshes(true)] {
            bakes.extend(sources.map(|source| (source, options.clone())));
        }

        let mut hashed = Vec::new();
        let (mut warnings, mut meshes, mut materials, mut events) = (0, 0, 0, 0);
        for (source, options) in bakes {
            let converted = crate::convert::convert(source.as_bytes(), "a.dae", &options).unwrap();
            let rig = OwnedRig::from_bytes(converted.blob.unwrap()).unwrap();
            hashed.extend(rig.rig().as_bytes());
            hashed.extend(converted.warnings.iter().flat_map(|one| one.to_string().into_bytes()));
            warnings += converted.warnings.len();
            meshes += rig.meshes().len();
            materials += rig.materials().len();
            events += rig.clips().flat_map(|clip| clip.events()).count();
        }
        assert!(warnings >= 3 && meshes >= 4 && materials >= 4 && events == 1);
        assert_eq!(
            (REVISION, xxh3_64(&hashed)),
            (5, 1_665_110_422_025_525_287),
            "the results changed: raise REVISION, then this pair"
        );
    }
}
