//! The rule that tells Make or Ninja what a blob was made from.

use std::path::{Path, PathBuf};

use crate::batch::files::write_atomically;
use crate::diagnostic::{Code, Diagnostic};

pub(crate) fn write<'p>(
    path: &Path,
    blob: &Path,
    inputs: impl Iterator<Item = &'p PathBuf>,
) -> Result<(), Diagnostic> {
    let mut rule = escaped(blob)?;
    rule.push(b':');
    for input in inputs {
        rule.push(b' ');
        rule.extend(escaped(input)?);
    }
    rule.push(b'\n');
    write_atomically(path, &rule)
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
