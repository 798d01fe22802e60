//! Whole runs of the command beside `cat`, `find` and assimp.
//!
//! ```text
//! cargo bench --bench convert -- FOLDER    a folder of your own files
//! cargo bench --bench convert              generated files: scaling, reruns, long takes and dense meshes
//! ```
//!
//! `ASSIMP_LIBRARY` names assimp's shared library if it is not on the search path, and `RIGBAKE`
//! another build of the command. Outputs go to `TMPDIR`. Memory is read from GNU `time`.
//! `BRIEF=1` only shows that the benchmark works: its inputs are smaller than their labels say.

mod assimp;
mod characters;
mod clips;
#[path = "../common/mod.rs"]
mod common;
mod large;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use common::{collada, creature, median, scaled};
use rigbake::batch::{Batch, Formats};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A name, and one run that returns its seconds.
type Contender<'a> = (&'a str, &'a dyn Fn() -> Result<f64>);

fn rigbake() -> PathBuf {
    env::var_os("RIGBAKE").map_or(env!("CARGO_BIN_EXE_rigbake").into(), Into::into)
}

fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    // Status 1 only says that some of the user's files are bad.
    if matches!(status.code(), Some(0 | 1)) {
        Ok(start.elapsed().as_secs_f64())
    } else {
        Err(format!("{command:?}: {status}").into())
    }
}

fn bake(input: &Path, output: &Path, flags: &[&str]) -> Result<f64> {
    seconds(Command::new(rigbake()).arg("bake").arg(input).arg("-o").arg(output).args(flags))
}

/// Into an empty folder, so that every blob is written.
fn bake_afresh(input: &Path, flags: &[&str]) -> Result<f64> {
    bake(input, tempfile::tempdir()?.path(), flags)
}

/// Runs the contenders in turn, and prints the median of each ratio `(label, above, below)`.
fn race(
    rounds: usize,
    contenders: &[Contender<'_>],
    ratios: &[(&str, usize, usize)],
) -> Result<()> {
    let mut times = vec![Vec::new(); contenders.len()];
    for round in 0..=scaled(rounds) {
        for ((_, run), times) in contenders.iter().zip(&mut times) {
            // The first round only warms the caches.
            times.extend(Some(run()?).filter(|_| round > 0));
        }
    }
    for ((name, _), times) in contenders.iter().zip(&times) {
        println!("  {name:44} {:9.1} ms", median(times.clone()) * 1e3);
    }
    for &(label, above, below) in ratios.iter().filter(|ratio| ratio.1 < times.len()) {
        println!(
            "  {label:44} {:9.2}x",
            median(times[above].iter().zip(&times[below]).map(|(a, b)| a / b).collect())
        );
    }
    Ok(())
}

fn folder(input: &Path) -> Result<()> {
    let output = tempfile::tempdir()?;
    let report = Batch::new().input(input).bake_into(&output);
    let files: Vec<_> = report.files.iter().map(|file| file.source.clone()).collect();
    if files.is_empty() {
        return Ok(());
    }
    let bytes: u64 = files.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    println!("{} files, {:.1} MB", files.len(), bytes as f64 / 1e6);

    let importer =
        assimp::timer(&files, None).inspect_err(|cause| println!("  without assimp: {cause}")).ok();
    let own: [Contender<'_>; 5] = [
        ("cat", &|| files.chunks(2000).map(|files| seconds(Command::new("cat").args(files))).sum()),
        ("--no-clips -j 1", &|| bake_afresh(input, &["--no-clips", "-j1"])),
        ("--no-clips -j 2", &|| bake_afresh(input, &["--no-clips", "-j2"])),
        ("with clips -j 1", &|| bake_afresh(input, &["-j1"])),
        ("--meshes --no-clips -j 1", &|| bake_afresh(input, &["--meshes", "--no-clips", "-j1"])),
    ];
    let contenders: Vec<_> = own
        .into_iter()
        .chain(importer.iter().map(|run| ("assimp", run as &dyn Fn() -> _)))
        .collect();
    let ratios = [
        ("--no-clips, as a multiple of cat", 1, 0),
        ("two threads against one", 1, 2),
        ("--no-clips against assimp", 5, 1),
        ("with clips against assimp", 5, 3),
        ("--meshes --no-clips against assimp", 5, 4),
    ];
    race(15, &contenders, &ratios)?;

    exports(input, &files)?;

    let with_meshes = Batch::new()
        .input(input)
        .options(rigbake::Options::new().meshes(true))
        .bake_into(output.path().join("meshes"));
    let sizes = with_meshes.files.iter().filter_map(|file| {
        Some((file.blob.metadata().ok()?.len(), file.source.metadata().ok()?.len()))
    });
    let (blobs, sources) = sizes.fold((0, 0), |sums, sizes| (sums.0 + sizes.0, sums.1 + sizes.1));
    println!(
        "  blobs with meshes and clips take {:.2} of their sources' bytes",
        blobs as f64 / sources as f64
    );
    clips::report(&report)
}

/// Both sides read each file and write a GLB, on one thread.
fn exports(input: &Path, files: &[PathBuf]) -> Result<()> {
    let theirs = tempfile::tempdir()?;
    let own = || {
        let output = tempfile::tempdir()?;
        seconds(
            Command::new(rigbake())
                .arg("export")
                .arg(input)
                .arg("-o")
                .arg(output.path())
                .arg("-j1"),
        )
    };
    let converter = assimp::timer(files, Some(theirs.path())).ok();
    let mut contenders: Vec<Contender<'_>> = vec![("export -j 1", &own)];
    contenders.extend(converter.iter().map(|run| ("assimp to GLB", run as &dyn Fn() -> _)));
    race(9, &contenders, &[("export against assimp", 1, 0)])
}

/// A row for each other format that the folder has.
fn other_formats(input: &Path) -> Result<()> {
    for (name, formats) in [("gltf", Formats::GLTF), ("fbx", Formats::FBX), ("bvh", Formats::BVH)] {
        let batch = Batch::new().input(input).options(rigbake::Options::new().formats(formats));
        let report = batch.bake_into(tempfile::tempdir()?);
        let files: Vec<_> = report.files.into_iter().map(|file| file.source).collect();
        if files.is_empty() {
            continue;
        }
        println!("{} files of {name}", files.len());
        let run = |more| bake_afresh(input, &["-j1", "--formats", name, more]);
        let importer = assimp::timer(&files, None).ok();
        let own: [Contender<'_>; 3] = [
            ("--no-clips -j 1", &|| run("--no-clips")),
            ("with clips -j 1", &|| run("--clips")),
            ("--meshes -j 1", &|| run("--meshes")),
        ];
        let theirs = importer.iter().map(|run| ("assimp", run as &dyn Fn() -> _));
        let ratios = [
            ("--no-clips against assimp", 3, 0),
            ("with clips against assimp", 3, 1),
            ("--meshes against assimp", 3, 2),
        ];
        race(5, &Vec::from_iter(own.into_iter().chain(theirs)), &ratios)?;
    }
    Ok(())
}

fn generated(files: usize, joints: usize, frames: usize) -> Result<tempfile::TempDir> {
    let (folder, text) = (tempfile::tempdir()?, collada(&creature(joints), frames, 1.0));
    for file in 0..scaled(files) {
        let subfolder = folder.path().join((file / 100).to_string());
        fs::create_dir_all(&subfolder)?;
        fs::write(subfolder.join(format!("{file}.dae")), &text)?;
    }
    Ok(folder)
}

fn scaling() -> Result<()> {
    println!("files of 20 joints");
    let (few, many, output) =
        (generated(1000, 20, 0)?, generated(10_000, 20, 0)?, tempfile::tempdir()?);
    let contenders: [Contender<'_>; 4] = [
        ("1,000 files", &|| bake_afresh(few.path(), &[])),
        ("10,000 files", &|| bake_afresh(many.path(), &[])),
        ("find, with a stat per file", &|| {
            seconds(Command::new("find").arg(many.path()).args(["-printf", "%s %T@\n"]))
        }),
        ("10,000 files, nothing changed", &|| bake(many.path(), output.path(), &[])),
    ];
    race(
        7,
        &contenders,
        &[("ten times the files", 1, 0), ("a rerun, as a multiple of find", 3, 2)],
    )?;

    println!("20 files with a skin and a clip of 1 s");
    let (small, large) = (generated(20, 100, 31)?, generated(20, 1000, 31)?);
    let contenders: [Contender<'_>; 2] = [
        ("100 joints", &|| bake_afresh(small.path(), &["-j1"])),
        ("1,000 joints", &|| bake_afresh(large.path(), &["-j1"])),
    ];
    race(7, &contenders, &[("ten times the joints", 1, 0)])
}

fn main() -> Result<()> {
    match env::args_os().skip(1).find(|argument| argument != "--bench") {
        Some(input) => other_formats(input.as_ref()).and_then(|()| folder(input.as_ref())),
        None => scaling().and_then(|()| characters::run()).and_then(|()| large::run()),
    }
}
