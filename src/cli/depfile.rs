//! The rule that tells Make or Ninja what a blob was made from.

use std::path::{Path, PathBuf};

use super::output;
use crate::batch::Report;
use crate::batch::files::{folder_of, real_path};
use crate::batch::manifest::store::MANIFEST_NAME;
use crate::diagnostic::{Code, Diagnostic};

/// Ninja 1.11 splits a path at these characters, and then rebuilds for ever.
const UNSPEAKABLE: &[u8] = b"'&;\"*?<>^`|";

/// Make takes a rule for an assignment if its first prerequisite holds a `=`. This word is empty to
/// Make, and no word at all to Ninja.
const EMPTY_WORD: &[u8] = b" $^";

pub(crate) fn rule(blob: &Path, depfile: &Path, run: &Report) -> Result<Vec<u8>, Diagnostic> {
    let can_name = |path: &&PathBuf| {
        !path.as_os_str().as_encoded_bytes().iter().any(|byte| UNSPEAKABLE.contains(byte))
    };
    let folders = image_folders(blob, depfile, run);
    let found = run
        .configs
        .iter()
        .chain(&run.other_files)
        .chain(&run.glob_folders)
        .chain(&run.images.files)
        .chain(folders);
    let (found, unnamed): (Vec<_>, Vec<_>) = found.partition(can_name);
    for path in unnamed {
        output::note(format_args!(
            "note: a depfile cannot name {}; list it in the build rule",
            path.display()
        ));
    }
    // The build rule names the source already, so leaving it out loses nothing.
    let sources = run.files.iter().map(|file| &file.source).filter(can_name);
    let prerequisites: Vec<_> = sources.chain(found.iter().copied()).collect();

    let mut rule = target(blob)?;
    if prerequisites
        .first()
        .is_some_and(|first| first.as_os_str().as_encoded_bytes().contains(&b'='))
    {
        rule.extend(EMPTY_WORD);
    }
    for path in prerequisites {
        rule.push(b' ');
        rule.extend(escaped(path)?);
    }
    rule.push(b'\n');
    // With a rule of its own, a deleted file makes Make rebuild instead of stopping.
    for path in found {
        rule.extend(target(path)?);
        rule.push(b'\n');
    }
    Ok(rule)
}

/// The folders whose time shows that an image was supplied. The build itself changes the time of
/// some, and so rebuilds each time. Those are listed only while an image is missing.
fn image_folders<'r>(blob: &Path, depfile: &Path, run: &'r Report) -> Vec<&'r PathBuf> {
    let written =
        [folder_of(blob), folder_of(depfile), Path::new(".")].map(|path| real_path(path).ok());
    let is_listed =
        |folder: &&PathBuf| run.images.is_any_missing || !written.contains(&real_path(folder).ok());
    // Nothing new is supplied in another command's output folder.
    let is_output = |folder: &&PathBuf| {
        let has_no_source = !run.files.iter().any(|file| folder_of(&file.source) == *folder);
        has_no_source && folder.join(MANIFEST_NAME).exists()
    };
    run.images.folders.iter().filter(is_listed).filter(|folder| !is_output(folder)).collect()
}

/// A path and a colon. Only Make reads targets: Ninja, with `deps = gcc`, passes over them.
fn target(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut word = Vec::new();
    for byte in escaped(path)? {
        match byte {
            // Make has no escape for it, but does not look at what a function returns.
            b'=' => word.extend(b"$(if ,,=)"),
            b'%' => word.extend(b"\\%"),
            _ => word.push(byte),
        }
    }
    word.push(b':');
    Ok(word)
}

fn escaped(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut word = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            ..b' ' => {
                return Err(Diagnostic::error(
                    Code::WriteFailed,
                    path,
                    "a depfile cannot name a path with a control character",
                ));
            }
            b'\\' if cfg!(windows) => word.push(b'/'),
            b' ' | b'#' => word.extend([b'\\', byte]),
            b':' if !cfg!(windows) => word.extend(b"\\:"),
            b'$' => word.extend(b"$$"),
            _ => word.push(byte),
        }
    }
    Ok(word)
}
