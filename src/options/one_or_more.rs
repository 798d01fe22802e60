//! A key of `rigbake.toml` that takes a string or a list of them.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, or a list of strings")]
pub(crate) enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl OneOrMore {
    pub(crate) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::More(all) => all,
        }
    }
}
