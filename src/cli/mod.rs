//! The `rigbake` command. Public only so that the binary can reach it: this is no API.

mod args;
mod audit;
mod bake;
mod bind_pose;
mod check;
mod choose;
mod depfile;
mod described;
mod flags;
mod inspect;
mod inspect_humanoid;
mod inspect_materials;
mod json;
mod load;
mod output;
mod pose;
mod preview;
mod size;
mod transfer;
mod verify;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Cli, Command};
use bake::Product;

/// Runs the command with the process's arguments.
pub fn main() -> ExitCode {
    let done = match Cli::parse().command {
        Command::Bake(args) => bake::run(&args, Product::Blobs),
        Command::Export(args) => bake::run(&args, Product::Glbs),
        Command::Inspect(args) => inspect::run(&args),
        Command::Pose(args) => pose::run(&args),
        Command::Verify { blobs } => verify::run(&blobs),
        Command::Check(args) => check::run(&args),
        Command::Preview(args) => preview::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rigbake", &mut script);
            output::data(String::from_utf8_lossy(&script).trim_end())
        }
    };
    done.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
