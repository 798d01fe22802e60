//! `.zae` files.

use rigbake::batch::Code;

use crate::support::dae::{archive, joint, scene};
use crate::support::*;

#[test]
fn the_manifest_picks_the_document_else_it_is_the_only_one() {
    let [a, b] = ["a", "b"].map(|name| scene(&joint(name, "")).into_bytes());
    let manifest = b"<?xml version='1.0'?><dae_root> ./my%20rigs/b.dae#scene </dae_root>";
    let both = archive(&[("a.dae", &a), ("my rigs/b.dae", &b), ("manifest.xml", manifest)]);
    assert_eq!(labels(&bake(both)), ["b"]);
    assert_eq!(labels(&bake(archive(&[("skin.png", b""), ("x/A.DAE", &a)]))), ["a"]);
    assert_eq!(refusal(archive(&[("a.dae", &a), ("b.dae", &b)])).code, Code::BadArchive);
    assert_eq!(refusal(archive(&[("skin.png", b"")])).code, Code::BadArchive);
}

#[test]
fn a_damaged_archive_is_an_error() {
    let mut bytes = archive(&[("a.dae", sample_text("scenes/duel").as_bytes())]);
    for end in 4..bytes.len() {
        assert_eq!(refusal(&bytes[..end]).code, Code::BadArchive);
    }
    bytes[200] ^= 1;
    assert_eq!(refusal(bytes).code, Code::BadArchive);
}
