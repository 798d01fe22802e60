//! Imports point one way, between the layers of `docs/architecture.md` and between all files.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

/// Each layer with the rank of its column, and the crates that no other layer may name.
const LAYERS: [(&str, usize, &[&str]); 18] = [
    ("cli", 0, &["clap", "notify", "indicatif"]),
    ("build", 0, &[]),
    ("batch", 1, &["walkdir", "rayon", "toml"]),
    ("convert", 2, &[]),
    ("import", 3, &["roxmltree", "zip", "encoding_rs", "meshoptimizer_rs"]),
    ("prepare", 3, &[]),
    ("assemble", 3, &[]),
    ("encode", 3, &[]),
    ("export", 3, &["img_parts"]),
    ("model", 4, &[]),
    ("options", 5, &[]),
    ("diagnostic", 6, &[]),
    ("images", 6, &["unicode_normalization"]),
    ("threads", 6, &[]),
    ("scene", 6, &[]),
    ("runtime", 7, &[]),
    ("format", 8, &[]),
    ("math", 9, &[]),
];

type Module = Vec<String>;

/// The code of each module, without comments and unit tests.
fn modules() -> BTreeMap<Module, String> {
    let files = files_below(&repository("src"))
        .into_iter()
        .filter(|file| file.extension().unwrap() == "rs");
    let module = |file: std::path::PathBuf| {
        let relative = file.strip_prefix(repository("src")).unwrap().with_extension("");
        let path: Module = relative
            .iter()
            .map(|part| part.to_string_lossy().into())
            .filter(|part| part != "mod")
            .collect();
        let text = std::fs::read_to_string(&file).unwrap();
        let lines = text.lines().take_while(|&line| line != "#[cfg(test)]");
        (
            path,
            lines
                .filter(|line| !line.trim_start().starts_with("//"))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    };
    files.map(module).filter(|(path, _)| path[0] != "lib" && path[0] != "main").collect()
}

/// The paths from the crate's root that a module names, one for each item in braces.
fn imports(module: &Module, code: &str) -> Vec<Module> {
    let words = |text: &str| -> Module {
        let end =
            text.find(|c: char| !(c.is_alphanumeric() || "_:".contains(c))).unwrap_or(text.len());
        text[..end].split("::").filter(|word| !word.is_empty()).map(Into::into).collect()
    };
    let mut paths = Vec::new();
    for (prefix, base) in [("crate::", &[][..]), ("use super::", &module[..module.len() - 1])] {
        for rest in code.split(prefix).skip(1) {
            let head = [base, &words(rest)].concat();
            let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_:".contains(c));
            match after.strip_prefix('{') {
                Some(list) => {
                    let items =
                        list.split('}').next().unwrap().split(',').map(|item| words(item.trim()));
                    paths.extend(
                        items
                            .filter(|item| !item.is_empty())
                            .map(|item| [&head[..], &item].concat()),
                    );
                }
                None => paths.push(head),
            }
        }
    }
    paths
}

#[test]
fn imports_follow_the_arrows() {
    let mut arrows = 0;
    for (module, code) in modules() {
        let &(layer, rank, _) =
            LAYERS.iter().find(|layer| layer.0 == module[0]).expect("a file is in no layer");
        assert!(!code.contains("super::super"), "{module:?} hides where it imports from");
        let imports = imports(&module, &code);
        for &(other, other_rank, own_crates) in LAYERS.iter().filter(|other| other.0 != layer) {
            let is_imported =
                imports.iter().any(|path| path.first().is_some_and(|first| first == other));
            assert!(!is_imported || rank < other_rank, "{module:?} imports {other}");
            assert!(
                !own_crates.iter().any(|name| code.contains(&format!("{name}::"))),
                "{module:?} uses a crate of {other}"
            );
            arrows += usize::from(is_imported);
        }
    }
    assert!(arrows > 50);
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let modules = modules();
    let file_of = |path: Module| {
        (1..=path.len())
            .rev()
            .map(|length| path[..length].to_vec())
            .find(|file| modules.contains_key(file))
    };
    let mut edges: BTreeMap<&Module, BTreeSet<Module>> = BTreeMap::new();
    for (module, code) in &modules {
        let mut targets: BTreeSet<_> =
            imports(module, code).into_iter().filter_map(file_of).collect();
        // A folder's `mod.rs` stands above its files.
        targets
            .extend(modules.keys().filter(|inner| inner[..inner.len() - 1] == module[..]).cloned());
        targets.remove(module);
        edges.insert(module, targets);
    }
    assert!(edges.values().map(BTreeSet::len).sum::<usize>() > 400);
    // Whatever is left when nothing more can be peeled off either end lies on a cycle.
    while let Some(end) = edges
        .iter()
        .find(|(module, targets)| {
            targets.iter().all(|target| !edges.contains_key(target))
                || edges.values().all(|others| !others.contains(**module))
        })
        .map(|(&module, _)| module)
    {
        edges.remove(end);
    }
    assert_eq!(edges.keys().map(|module| module.join("/")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_type_has_a_name_of_its_own() {
    let mut owners: BTreeMap<String, Module> = BTreeMap::new();
    for (module, code) in modules() {
        for line in code.lines() {
            let item = line.trim_start_matches("pub(crate) ").trim_start_matches("pub ");
            let Some(rest) = ["struct ", "enum ", "trait "]
                .iter()
                .find_map(|keyword| item.strip_prefix(keyword))
            else {
                continue;
            };
            let name: String = rest.chars().take_while(char::is_ascii_alphanumeric).collect();
            assert_eq!(
                owners.insert(name.clone(), module.clone()),
                None,
                "{name} is in {module:?} too"
            );
        }
    }
    assert!(owners.len() > 100);
}
