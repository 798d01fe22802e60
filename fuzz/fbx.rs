//! Any bytes as an FBX file: a refusal or a blob that verifies and poses, and never a panic.
#![no_main]

mod exercise;

use rigbake::batch::{Code, Options, convert};
use rigbake::{OwnedRig, UpAxis};

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    // The length picks the options, so that every input stays a plain file.
    let options = match source.len() % 4 {
        0 => Options::new().up(UpAxis::Z).meters(true).all_nodes(true),
        1 => Options::new().lossless(true),
        2 => Options::new().max_influences(4),
        _ => Options::new().clips(false),
    };
    let options = options.meshes(true);
    match convert(source, "fuzz.fbx", &options).map(|converted| converted.blob) {
        Ok(Some(blob)) => exercise::everything(OwnedRig::from_bytes(blob).unwrap().rig()),
        Ok(None) => {}
        Err(error) => assert_ne!(error.code, Code::Internal, "{error}"),
    }
});
