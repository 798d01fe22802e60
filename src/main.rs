//! The `rigbake` command.

fn main() -> std::process::ExitCode {
    rigbake::cli::main()
}
