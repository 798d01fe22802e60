//! A scratch folder in which the command runs.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs};

use super::{files_below, repository};

/// The command under test. `RIGBAKE` names an optimised build instead.
pub(crate) fn binary() -> PathBuf {
    env::var_os("RIGBAKE").map_or(env!("CARGO_BIN_EXE_rigbake").into(), Into::into)
}

#[derive(Debug)]
pub(crate) struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8_lossy(&b).into());
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        // "0 converted" must not match "60 converted", nor "hand 1" match "hand 12".
        let is_digit = |c: Option<char>| c.is_some_and(|c| c.is_ascii_digit());
        let is_whole = |(at, _): (usize, &str)| {
            let continues_left =
                is_digit(text.chars().next()) && is_digit(all[..at].chars().next_back());
            let continues_right = is_digit(text.chars().next_back())
                && is_digit(all[at + text.len()..].chars().next());
            !continues_left && !continues_right
        };
        assert!(all.match_indices(text).any(is_whole), "{text:?} is not in:\n{all}");
        self
    }

    #[track_caller]
    pub(crate) fn lacks(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(!all.contains(text), "{text:?} is in:\n{all}");
        self
    }

    pub(crate) fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub(crate) struct Project(tempfile::TempDir);

impl Project {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    pub(crate) fn with_samples() -> Self {
        let project = Self::with(&[]);
        for file in files_below(&repository("samples")) {
            let path = file.strip_prefix(repository("")).unwrap();
            project.write(path.to_str().unwrap(), fs::read(&file).unwrap());
        }
        project
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    #[track_caller]
    pub(crate) fn text(&self, path: &str) -> String {
        String::from_utf8(self.read(path)).unwrap()
    }

    pub(crate) fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).or_else(|_| fs::remove_dir_all(self.path(path))).unwrap();
    }

    pub(crate) fn modified(&self, path: &str) -> SystemTime {
        self.path(path).metadata().unwrap().modified().unwrap()
    }

    pub(crate) fn set_modified(&self, path: &str, time: SystemTime) {
        fs::File::options().write(true).open(self.path(path)).unwrap().set_modified(time).unwrap();
    }

    /// The files below a folder, but for the manifest and its lock.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let folder = self.path(folder);
        let name = |file: &PathBuf| {
            file.strip_prefix(&folder).unwrap().to_string_lossy().replace('\\', "/")
        };
        let is_shown = |name: &String| name != ".rigbake-manifest" && name != ".rigbake-lock";
        files_below(&folder).iter().map(name).filter(is_shown).collect()
    }

    pub(crate) fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    /// rigbake, with arguments that are split at blanks.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(binary());
        command.args(arguments.split_whitespace());
        command
    }

    pub(crate) fn start(&self, arguments: &str) -> Stop {
        Stop(self.command(arguments).stderr(std::process::Stdio::null()).spawn().unwrap())
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> Run {
        self.run(arguments).exits(0)
    }

    /// Runs a shell script that finds `rigbake` on its path.
    #[cfg(unix)]
    pub(crate) fn shell(&self, script: &str) -> Run {
        let path =
            format!("{}:{}", binary().parent().unwrap().display(), env::var("PATH").unwrap());
        Run::of(self.program("sh").args(["-ec", script]).env("PATH", path))
    }
}

/// Waits for another process. The deadline only keeps a failure from hanging.
#[track_caller]
pub(crate) fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// A command in the background, which ends when this is dropped.
pub(crate) struct Stop(std::process::Child);

impl Drop for Stop {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
