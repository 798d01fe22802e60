//! Names the files that often bear the extension `.dae` and are something else.

use crate::diagnostic::{Code, Finding};

const SIGNATURES: [(&[u8], Code, &str); 5] = [
    (
        b"bplist",
        Code::BinaryPlist,
        "Xcode compressed this file into a binary property list: use the .dae from the project, \
         not the one from the app bundle",
    ),
    (b"Kaydara FBX", Code::NotCollada, "this is an FBX file, not COLLADA"),
    (b"glTF", Code::NotCollada, "this is a glTF file, not COLLADA"),
    (b"\x1f\x8b", Code::NotCollada, "this is a gzip file, not COLLADA: unpack it"),
    (b"\0\x05\x16\x07", Code::NotCollada, "this is a macOS resource fork, not COLLADA"),
];

pub(crate) fn refuse_known_impostors(bytes: &[u8]) -> Result<(), Finding> {
    match SIGNATURES.iter().find(|(signature, ..)| bytes.starts_with(signature)) {
        Some(&(_, code, message)) => Err(Finding::new(code, None, message)),
        None => Ok(()),
    }
}
