//! The rule that tells Make or Ninja what a blob was made from.

use std::path::{Path, PathBuf};

use super::output;
use crate::diagnostic::{Code, Diagnostic};

/// Ninja 1.11 splits a path at these characters, and then rebuilds for ever.
const UNSPEAKABLE: &[u8] = b"'&;\"*?<>^`|";

pub(crate) fn rule(
    blob: &Path,
    sources: &[PathBuf],
    configs: &[PathBuf],
) -> Result<Vec<u8>, Diagnostic> {
    let can_name = |path: &&PathBuf| {
        !path.as_os_str().as_encoded_bytes().iter().any(|byte| UNSPEAKABLE.contains(byte))
    };
    for config in configs.iter().filter(|config| !can_name(config)) {
        output::note(format_args!(
            "note: a depfile cannot name {}; list it in the build rule",
            config.display()
        ));
    }
    let configs = configs.iter().filter(can_name);

    let mut rule = escaped(blob)?;
    rule.push(b':');
    // The build rule names the source already, so leaving it out loses nothing.
    for input in sources.iter().filter(can_name).chain(configs.clone()) {
        rule.push(b' ');
        rule.extend(escaped(input)?);
    }
    rule.push(b'\n');
    // With a rule of its own, a deleted configuration makes Make rebuild instead of stopping.
    for config in configs {
        rule.extend(escaped(config)?);
        rule.extend(b":\n");
    }
    Ok(rule)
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
