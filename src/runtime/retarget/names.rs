//! Which strings tell that joints of two files are the same joint.

use crate::runtime::skeleton::Joint;

/// Prefixes that exporters join on with an underscore. Any prefix that ends in `:` or `|` is a
/// namespace or a path, and goes too.
const PREFIXES: [&str; 2] = ["Armature_", "mixamorig"];

pub(crate) type NameKey = for<'a> fn(Joint<'a>) -> Option<&'a str>;

/// The ways to match joints, surest first.
pub(crate) const KEYS: [NameKey; 5] = [
    |joint| joint.name(),
    |joint| joint.name().map(without_prefixes),
    |joint| joint.id(),
    |joint| joint.id().map(without_prefixes),
    // Exporters number SIDs per file, so equal counters mean nothing.
    |joint| joint.sid().filter(|sid| !is_counter(sid)).map(without_prefixes),
];

fn without_prefixes(name: &str) -> &str {
    let mut bare = name.rsplit([':', '|']).next().unwrap_or(name);
    for prefix in PREFIXES {
        let Some(rest) = bare.strip_prefix(prefix) else { continue };
        // Mixamo numbers its prefix: `mixamorig1_Hips`.
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        bare = after_number.strip_prefix('_').unwrap_or(rest);
    }
    if bare.is_empty() { name } else { bare }
}

/// Without a list of every exporter's word (`joint7`, `Bone44`, `SID_21`), any SID that ends in a
/// digit has to count as a counter.
fn is_counter(sid: &str) -> bool {
    sid.ends_with(|c: char| c.is_ascii_digit())
}
