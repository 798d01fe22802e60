//! Any bytes as a blob: once they are accepted, no call panics.
#![no_main]

mod exercise;

use rigbake::{Aligned, Rig};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut buffer = Aligned([0; 1 << 16]);
    if let Some(aligned) = buffer.0.get_mut(..bytes.len()) {
        aligned.copy_from_slice(bytes);
        // Not `OwnedRig`, whose checksum would stop nearly every input.
        Rig::from_bytes(aligned).into_iter().for_each(exercise::everything);
    }
});
