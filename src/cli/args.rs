//! The command line.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand};
use glam::{DQuat, DVec3, Quat, Vec3};

use super::flags::OptionFlags;
use crate::batch::Batch;
use crate::batch::globs::Globs;
use crate::diagnostic::Code;

/// Bakes skeletons, skins and clips into blobs that games use in place
#[derive(Parser)]
#[command(
    name = "rigbake",
    version,
    after_help = "Exit status: 0 done, 1 some input failed, 2 wrong usage."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Convert COLLADA, glTF, FBX and BVH files to .rig blobs
    Bake(BakeArgs),
    /// Write sources and blobs as GLB files, with their meshes, clips and images
    #[command(
        mut_arg("output", |arg| arg.help("The folder for the GLBs, or FILE.glb for a single input file")),
        mut_arg("force", |arg| arg.help("Export every file, replace exports that were made elsewhere, and clear the GLBs of an empty folder")),
        mut_arg("watch", |arg| arg.help("Keep running, and export again whenever an input changes")),
        mut_arg("depfile", |arg| arg.help("With -o FILE.glb: write the files that it depends on, for Make or Ninja")),
    )]
    Export(BakeArgs),
    /// Show the joints, skins and clips of a blob or source
    Inspect(InspectArgs),
    /// Compute world matrices and palettes with the runtime
    Pose(PoseArgs),
    /// Check blobs in full, checksum included
    Verify {
        /// Blobs, or folders of them
        #[arg(required = true, value_name = "BLOB")]
        blobs: Vec<PathBuf>,
    },
    /// Say what in a folder needs a decision, and which clips fit which bodies
    Check(CheckArgs),
    /// Draw one rig as SVG, or a whole folder as one HTML page
    Preview(PreviewArgs),
    /// Print a shell's completion script
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(crate) struct BakeArgs {
    /// Files, and folders to search
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The folder for the blobs, or FILE.rig for a single input file
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Treat warnings as errors
    #[arg(long)]
    pub strict: bool,
    /// Convert every file, replace foreign .rig files and images, and clear the blobs of an empty folder
    #[arg(long)]
    pub force: bool,
    /// List each rigbake.toml that was read, and the files that were skipped
    #[arg(short, long)]
    pub verbose: bool,
    /// Keep running, and bake again whenever an input changes
    #[arg(long)]
    pub watch: bool,
    /// Write what happened to each file as JSON
    #[arg(long, value_name = "FILE.json")]
    pub report: Option<PathBuf>,
    /// With -o FILE.rig: write the files that it depends on, for Make or Ninja
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub conversion: Conversion,
}

#[derive(Args)]
pub(crate) struct InspectArgs {
    /// A blob, or a source of any format
    #[arg(value_name = "BLOB")]
    pub file: PathBuf,
    /// Print JSON, with every matrix
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub conversion: Conversion,
}

#[derive(Args)]
pub(crate) struct PoseArgs {
    /// A blob, or a source of any format
    #[arg(value_name = "BLOB")]
    pub file: PathBuf,
    /// Print JSON, with world matrices and palettes
    #[arg(long)]
    pub json: bool,
    /// Add the skinned meshes to the JSON
    #[arg(long, requires = "json")]
    pub vertices: bool,
    #[command(flatten)]
    pub posing: Posing,
    #[command(flatten)]
    pub conversion: Conversion,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// Folders or files: blobs or sources
    #[arg(required = true, value_name = "DIR")]
    pub inputs: Vec<PathBuf>,
    /// List only the N best bodies for each clip [default: 5, or all with --json]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub best: Option<usize>,
    /// Print only rules for rigbake.toml: units, up axes, materials, and each body's clips
    #[arg(long, conflicts_with = "json")]
    pub suggest: bool,
    /// List every warning, note and clip, not only their groups
    #[arg(short, long)]
    pub verbose: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub conversion: Conversion,
}

#[derive(Args)]
pub(crate) struct PreviewArgs {
    /// A blob, or a source of any format; for a page also a folder of them
    #[arg(value_name = "INPUT")]
    pub input: PathBuf,
    /// FILE.svg or FILE.html
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub posing: Posing,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub conversion: Conversion,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Posing", group(ArgGroup::new("played").args(["clip", "from"]).multiple(true)))]
pub(crate) struct Posing {
    /// Play this clip: a name or #index
    #[arg(long)]
    pub clip: Option<String>,
    /// Take the clip, by default the first, from this other blob or source. A page offers all its clips
    #[arg(long, value_name = "BLOB")]
    pub from: Option<PathBuf>,
    /// Seconds from the clip's own start [default: 0]
    #[arg(long, value_name = "S", requires = "played", allow_hyphen_values = true, value_parser = seconds)]
    pub time: Option<f32>,
    /// Wrap the time around instead of clamping it
    #[arg(long = "loop", requires = "played")]
    pub is_looped: bool,
    /// Retarget the other file's clip even if both files seem to hold the same body
    #[arg(long, requires = "from")]
    pub retarget: bool,
    /// Let a joint of the other file drive a joint of this rig, whatever their names
    #[arg(long, value_name = "SOURCE=TARGET", requires = "from", value_parser = pair)]
    pub pair: Vec<(String, String)>,
    /// This rig's reference pose for retargeting: rest, bind or CLIP@SECONDS [default: bind, else rest]
    #[arg(long, value_name = "POSE", requires = "retarget", value_parser = reference)]
    pub reference: Option<Reference>,
    /// The other file's reference pose, likewise
    #[arg(long, value_name = "POSE", requires = "retarget", value_parser = reference)]
    pub from_reference: Option<Reference>,
    /// Start from the bind pose of every skin, or of one: an id or #index
    #[arg(long, value_name = "SKIN", conflicts_with = "played")]
    #[arg(num_args = 0..=1, require_equals = true)]
    pub bind_pose: Option<Option<String>>,
    /// Turn a joint (a name or #index) about an axis of its own frame
    #[arg(long, value_name = "JOINT=X,Y,Z,DEG", value_parser = turn)]
    pub rotate: Vec<(String, Quat)>,
    /// Last of all, bend a joint's parent and grandparent to bring it to a world position
    #[arg(long, value_name = "JOINT=X,Y,Z", value_parser = target)]
    pub reach: Vec<(String, Vec3)>,
    /// Use the kernel whose last bits do not depend on the CPU
    #[arg(long)]
    pub portable: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Folders")]
pub(crate) struct Selection {
    /// Take only the files that match one of these globs
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    include: Vec<String>,
    /// Leave out the files and folders that match
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    exclude: Vec<String>,
    /// How many threads to use [default: one per core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Conversion (a flag wins over rigbake.toml)")]
pub(crate) struct Conversion {
    #[command(flatten)]
    flags: OptionFlags,
    /// Accepts a kind of warning, in all files or in those that match a glob
    #[arg(long, value_name = "CODE[=GLOB]", value_parser = allowance)]
    allow: Vec<(Code, Option<String>)>,
    /// Reads this file instead of each rigbake.toml in and above a source's folder
    #[arg(long, value_name = "FILE.toml")]
    pub config: Option<PathBuf>,
}

impl Conversion {
    pub(crate) fn with_meshes_if(&self, is_wanted: bool) -> Self {
        let mut conversion = self.clone();
        if is_wanted {
            conversion.flags.0.meshes = Some(true);
        }
        conversion
    }

    pub(crate) fn batch<P: Into<PathBuf>>(&self, inputs: impl IntoIterator<Item = P>) -> Batch {
        let mut batch =
            inputs.into_iter().fold(Batch::new().options(self.flags.0.clone()), Batch::input);
        for (code, glob) in &self.allow {
            match glob {
                Some(glob) => batch = batch.allow(*code, glob),
                None => batch.options.allow.get_or_insert_default().push(*code),
            }
        }
        self.config.iter().fold(batch, Batch::config)
    }
}

impl Selection {
    pub(crate) fn apply(&self, batch: Batch) -> Batch {
        let batch = self.include.iter().fold(batch, Batch::include);
        self.exclude.iter().fold(batch, Batch::exclude).jobs(self.jobs.unwrap_or(0))
    }
}

/// The pose by which a body is compared with another.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reference {
    Rest,
    Bind,
    /// A clip, and a time in it.
    Frame(String, f32),
}

fn reference(text: &str) -> Result<Reference, &'static str> {
    match (text, text.rsplit_once('@')) {
        ("rest", _) => Ok(Reference::Rest),
        ("bind", _) => Ok(Reference::Bind),
        (_, Some((clip, time))) => Ok(Reference::Frame(clip.into(), seconds(time)?)),
        _ => Err("expected rest, bind or CLIP@SECONDS, such as '#0@0.5'"),
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (source, target) =
        text.split_once('=').ok_or("expected SOURCE=TARGET, such as Hips=pelvis")?;
    Ok((source.into(), target.into()))
}

/// Reads `JOINT=` and a list of finite numbers.
fn joint_and_numbers<const N: usize>(text: &str) -> Option<(String, [f64; N])> {
    let (joint, numbers) = text.rsplit_once('=')?;
    let numbers: Option<Vec<f64>> =
        numbers.split(',').map(|n| n.trim().parse().ok().filter(|n: &f64| n.is_finite())).collect();
    Some((joint.into(), numbers?.try_into().ok()?))
}

fn target(text: &str) -> Result<(String, Vec3), &'static str> {
    let (joint, position) =
        joint_and_numbers(text).ok_or("expected JOINT=X,Y,Z, such as LeftHand=0.3,-0.3,1.2")?;
    Ok((joint, DVec3::from(position).as_vec3()))
}

fn glob(text: &str) -> Result<String, String> {
    Globs::new(&[text]).map(|_| text.into())
}

fn allowance(text: &str) -> Result<(Code, Option<String>), String> {
    let (name, pattern) =
        text.split_once('=').map_or((text, None), |(name, glob)| (name, Some(glob)));
    let code = Code::named(name)
        .filter(|code| code.is_warning())
        .ok_or("expected the code of a warning")?;
    Ok((code, pattern.map(glob).transpose()?))
}

fn seconds(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|time: &f32| time.is_finite()).ok_or("expected a number")
}

fn turn(text: &str) -> Result<(String, Quat), &'static str> {
    const FORM: &str = "expected JOINT=X,Y,Z,DEG, such as LeftForeArm=0,0,1,45";
    let (joint, [x, y, z, degrees]) = joint_and_numbers(text).ok_or(FORM)?;
    let axis = DVec3::new(x, y, z).try_normalize().ok_or("the axis has no direction")?;
    Ok((joint, DQuat::from_axis_angle(axis, degrees.to_radians()).as_quat()))
}

/// Ends the process as clap does for wrong usage, with status 2.
pub(crate) fn wrong_usage(message: &str) -> ! {
    Cli::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit()
}
