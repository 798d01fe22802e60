//! Many clips on many bodies, beside baking as many clips on their own skeletons.

use std::fs;

use super::common::scaled;
use super::{Contender, Result, bake_afresh, race};

const BODY: &str = include_str!("../../samples/characters/humanoid.dae");
const CLIPS: [(&str, &str, &str); 2] = [
    ("bound", "dae", include_str!("../../samples/clips/run.dae")),
    ("retargeted", "bvh", include_str!("../../examples/game/assets/moves/strafe.bvh")),
];

pub(super) fn run() -> Result<()> {
    let body_count = scaled(20);
    for ((method, extension, clip), are_alike) in
        CLIPS.into_iter().flat_map(|it| [(it, true), (it, false)])
    {
        println!(
            "200 clips on 20 bodies, {method}, from {}",
            if are_alike { "one skeleton" } else { "200 skeletons" }
        );
        let (bodies, moves) = (tempfile::tempdir()?, tempfile::tempdir()?);
        for number in 0..body_count {
            fs::write(bodies.path().join(format!("{number}.dae")), BODY)?;
        }
        for number in 0..scaled(200) {
            // Another unit or offset, however slight, keeps files from sharing their matching.
            let step = if are_alike { 0 } else { number };
            let clip = clip.replace("meter=\"1\"", &format!("meter=\"1.{step:06}\""));
            let clip = clip.replace("OFFSET 0 100 0", &format!("OFFSET 0 100.{step:04} 0"));
            fs::write(moves.path().join(format!("{number}.{extension}")), clip)?;
        }
        let glob = moves.path().to_str().ok_or("the temporary folder's path is not Unicode")?;
        let own = |_| bake_afresh(moves.path(), &["-j1", "--formats", "all"]);
        let contenders: [Contender<'_>; 2] = [
            ("assembled", &|| bake_afresh(bodies.path(), &["-j1", "--clips-from", glob])),
            ("the clips' files, once per body", &|| (0..body_count).map(own).sum()),
        ];
        race(1, &contenders, &[("assembled, as a multiple", 0, 1)])?;
    }
    Ok(())
}
