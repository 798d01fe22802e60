//! What every reader's target does with its bytes.

use rigbake::batch::{Code, Options, convert};
use rigbake::{OwnedRig, UpAxis};

use crate::exercise;

/// Bakes a source with meshes. It must be refused, or give a blob that verifies and poses.
///
/// The length picks the options, so that every input stays a plain file. One length in four gets
/// `own_options`.
pub(crate) fn bake(source: &[u8], name: &str, own_options: Options) {
    let options = match source.len() % 4 {
        0 => Options::new().up(UpAxis::Z).meters(true).all_nodes(true),
        1 => Options::new().lossless(true),
        2 => Options::new().max_influences(4),
        _ => own_options,
    };
    match convert(source, name, &options.meshes(true)).map(|converted| converted.blob) {
        Ok(Some(blob)) => exercise::everything(OwnedRig::from_bytes(blob).unwrap().rig()),
        Ok(None) => {}
        Err(error) => assert_ne!(error.code, Code::Internal, "{error}"),
    }
}
