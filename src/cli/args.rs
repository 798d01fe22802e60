//! The command line.

use std::path::PathBuf;

use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand};
use glam::{DQuat, DVec3, Quat};

use crate::batch::Batch;
use crate::batch::config::globs;
use crate::math::UpAxis;
use crate::options::{Options, is_positive};

/// Bakes COLLADA skeletons, skins and clips into blobs that games use in place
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
    /// Convert .dae and .zae files to .rig blobs
    Bake(BakeArgs),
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
    /// Say which clips fit which skeletons, and which joints are missing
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
    /// Convert every file, changed or not
    #[arg(long)]
    pub force: bool,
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
    /// A blob, .dae or .zae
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
    /// A blob, .dae or .zae
    #[arg(value_name = "BLOB")]
    pub file: PathBuf,
    /// Print JSON, with world matrices and palettes
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub posing: Posing,
    #[command(flatten)]
    pub conversion: Conversion,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// Folders or files: blobs, .dae or .zae
    #[arg(required = true, value_name = "DIR")]
    pub inputs: Vec<PathBuf>,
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
    /// A blob, .dae or .zae; for a page also a folder of them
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
    /// Take the clip, by default the first, from this other blob or source
    #[arg(long, value_name = "BLOB")]
    pub from: Option<PathBuf>,
    /// Seconds from the clip's own start [default: 0]
    #[arg(long, value_name = "S", requires = "played", allow_hyphen_values = true, value_parser = seconds)]
    pub time: Option<f32>,
    /// Wrap the time around instead of clamping it
    #[arg(long = "loop", requires = "played")]
    pub is_looped: bool,
    /// Scale the other file's translations by the ratio of the bone lengths
    #[arg(long, requires = "from")]
    pub match_size: bool,
    /// Start from a skin's bind pose: an id or #index [default: #0]
    #[arg(long, value_name = "SKIN", conflicts_with = "played")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "#0")]
    pub bind_pose: Option<String>,
    /// Turn a joint (a name or #index) about an axis of its own frame
    #[arg(long, value_name = "JOINT=X,Y,Z,DEG", value_parser = turn)]
    pub rotate: Vec<(String, Quat)>,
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

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Conversion (a flag wins over rigbake.toml)")]
pub(crate) struct Conversion {
    /// Convert to this up axis
    #[arg(long, value_name = "x|y|z", value_parser = axis)]
    up: Option<UpAxis>,
    /// Convert the unit to metres
    #[arg(long)]
    meters: bool,
    /// The files' true up axis, whatever they declare
    #[arg(long, value_name = "x|y|z", value_parser = axis)]
    source_up: Option<UpAxis>,
    /// The files' true unit in metres, whatever they declare
    #[arg(long, value_name = "METERS", value_parser = positive)]
    source_unit: Option<f64>,
    /// Take only the character at and below the node with this name, id or SID
    #[arg(long, value_name = "NAME")]
    root: Option<String>,
    /// Keep every scene node, not only the skeleton
    #[arg(long)]
    all_nodes: bool,
    /// Leave animation out
    #[arg(long)]
    no_clips: bool,
    /// Keep clip keys as 32-bit numbers, and drop only redundant ones
    #[arg(long, conflicts_with_all = ["max_position_error", "max_angle_error"])]
    lossless: bool,
    /// How far compression may move a joint, in percent of the rig's size [default: 0.05]
    #[arg(long, value_name = "PERCENT", value_parser = positive)]
    max_position_error: Option<f64>,
    /// How far compression may turn a joint [default: 0.1]
    #[arg(long, value_name = "DEGREES", value_parser = positive)]
    max_angle_error: Option<f64>,
    /// Read this file instead of each rigbake.toml in and above a source's folder
    #[arg(long, value_name = "FILE.toml")]
    pub config: Option<PathBuf>,
}

impl Conversion {
    pub(crate) fn batch<P: Into<PathBuf>>(&self, inputs: impl IntoIterator<Item = P>) -> Batch {
        let options = Options {
            up: self.up,
            meters: self.meters.then_some(true),
            source_up: self.source_up,
            source_unit: self.source_unit,
            root: self.root.clone(),
            all_nodes: self.all_nodes.then_some(true),
            clips: self.no_clips.then_some(false),
            lossless: self.lossless.then_some(true),
            max_position_error: self.max_position_error,
            max_angle_error: self.max_angle_error,
            cuts: None,
        };
        let batch = inputs.into_iter().fold(Batch::new().options(options), Batch::input);
        self.config.iter().fold(batch, Batch::config)
    }
}

impl Selection {
    pub(crate) fn apply(&self, batch: Batch) -> Batch {
        let batch = self.include.iter().fold(batch, Batch::include);
        self.exclude.iter().fold(batch, Batch::exclude).jobs(self.jobs.unwrap_or(0))
    }
}

fn axis(text: &str) -> Result<UpAxis, &'static str> {
    UpAxis::named(text).ok_or("expected x, y or z")
}

fn glob(text: &str) -> Result<String, String> {
    globs(&[text]).map(|_| text.into())
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&number| is_positive(number)).ok_or("expected a positive number")
}

fn seconds(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|time: &f32| time.is_finite()).ok_or("expected a number")
}

fn turn(text: &str) -> Result<(String, Quat), &'static str> {
    const FORM: &str = "expected JOINT=X,Y,Z,DEG, such as LeftForeArm=0,0,1,45";
    let (joint, numbers) = text.rsplit_once('=').ok_or(FORM)?;
    let numbers: Option<Vec<f64>> =
        numbers.split(',').map(|n| n.trim().parse().ok().filter(|n: &f64| n.is_finite())).collect();
    let [x, y, z, degrees] = numbers.ok_or(FORM)?[..] else { return Err(FORM) };
    let axis = DVec3::new(x, y, z).try_normalize().ok_or("the axis has no direction")?;
    Ok((joint.into(), DQuat::from_axis_angle(axis, degrees.to_radians()).as_quat()))
}

/// Ends the process as clap does for wrong usage, with status 2.
pub(crate) fn wrong_usage(message: &str) -> ! {
    Cli::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit()
}
