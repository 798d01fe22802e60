//! Imports point only to the right of the diagram in `docs/architecture.md`.

use crate::support::*;

/// Each layer with the rank of its column, and the crates that no other layer may name.
const LAYERS: [(&str, usize, &[&str]); 8] = [
    ("cli", 0, &["clap", "serde_json", "notify", "indicatif"]),
    ("build", 0, &[]),
    ("batch", 1, &["walkdir", "rayon", "toml"]),
    ("collada", 2, &["roxmltree", "zip", "encoding_rs"]),
    ("bake", 2, &[]),
    ("model", 3, &[]),
    ("scene", 4, &[]),
    ("runtime", 5, &[]),
];

/// The first name of each path that starts with `crate::`, in braces too.
fn imports(code: &str) -> Vec<&str> {
    fn name(path: &str) -> &str {
        path.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap()
    }
    let paths = code.split("crate::").skip(1).flat_map(|path| match path.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![path],
    });
    paths.map(name).collect()
}

#[test]
fn imports_follow_the_arrows() {
    let mut arrows = 0;
    for file in
        files_below(&repository("src")).iter().filter(|file| file.extension().unwrap() == "rs")
    {
        let relative = file.strip_prefix(repository("src")).unwrap().with_extension("");
        let Some(&(layer, rank, _)) = LAYERS.iter().find(|layer| relative.starts_with(layer.0))
        else {
            assert!(
                relative.as_os_str() == "lib" || relative.as_os_str() == "main",
                "{file:?} is in no layer"
            );
            continue;
        };
        let text = std::fs::read_to_string(file).unwrap();
        let code: String =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        assert!(!code.contains("super::super"), "{file:?} hides where it imports from");
        for &(other, other_rank, own_crates) in LAYERS.iter().filter(|other| other.0 != layer) {
            let is_imported = imports(&code).contains(&other);
            assert!(!is_imported || rank < other_rank, "{file:?} imports {other}");
            assert!(
                !own_crates.iter().any(|name| code.contains(&format!("{name}::"))),
                "{file:?} uses a crate of {other}"
            );
            arrows += usize::from(is_imported);
        }
    }
    assert!(arrows > 50);
}
