//! Any bytes as glTF or GLB: a refusal or a blob that verifies and poses, and never a panic.
#![no_main]

mod exercise;
mod source;

use rigbake::Options;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    source::bake(bytes, "fuzz.gltf", Options::new());
});
