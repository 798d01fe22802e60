//! The runtime against the plain glam loop: `cargo bench --bench runtime -- [FOLDER]`.
//!
//! The rows named `real-` are for the folder's clips that have at least 20 joints, or the samples'.
//! Contenders take turns in short slices, and a ratio is the median over all rounds, so noise hits
//! both sides alike. `ONLY=real` or `ONLY=features` runs one part, and `BRIEF=1` only shows
//! that the benchmark works.

#[path = "../common/mod.rs"]
mod common;
mod features;
mod generated;
mod morphs;
mod race;
mod real;

use std::env;
use std::path::PathBuf;

fn main() -> race::Result<()> {
    let folder = env::args_os().skip(1).find(|argument| argument != "--bench");
    let folder =
        folder.map_or(concat!(env!("CARGO_MANIFEST_DIR"), "/samples").into(), PathBuf::from);
    let is_wanted = |part: &str| env::var("ONLY").map_or(true, |only| only == part);
    println!("kernel: {}\n", rigbake::Kernel::Auto.name());

    let mut ratios = Vec::new();
    if is_wanted("generated") {
        ratios.extend(generated::run()?);
    }
    if is_wanted("features") {
        ratios.extend(features::run()?);
    }
    if is_wanted("morphs") {
        ratios.extend(morphs::run()?);
    }
    if is_wanted("real") {
        ratios.extend(real::run(&folder)?);
    }
    for (name, ratio) in ratios {
        println!("{name} {ratio:.2}x");
    }
    Ok(())
}
