//! Any bytes as a source: a refusal or a blob that verifies and poses, and never a panic.
#![no_main]

mod exercise;
mod source;

use rigbake::Options;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.starts_with(b"HIERARCHY") { "fuzz.bvh" } else { "fuzz.dae" };
    source::bake(bytes, name, Options::new());
});
