//! How each type of option is written in `rigbake.toml`.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::diagnostic::Code;
use crate::diagnostic::text::quoted;
use crate::math::UpAxis;
use crate::options::{ClipSettings, Cut};

/// Keeps serde out of the public types.
pub(crate) trait ConfigValue: Sized {
    type Written: DeserializeOwned;

    fn read(written: Self::Written) -> Result<Self, String>;
}

macro_rules! written_as_they_are {
    ($($type:ty),*) => {$(
        impl ConfigValue for $type {
            type Written = Self;

            fn read(written: Self) -> Result<Self, String> {
                Ok(written)
            }
        }
    )*};
}
written_as_they_are!(bool, f64, u32, String);

impl<T: ConfigValue> ConfigValue for Vec<T> {
    type Written = Vec<T::Written>;

    fn read(written: Self::Written) -> Result<Self, String> {
        written.into_iter().map(T::read).collect()
    }
}

impl ConfigValue for UpAxis {
    type Written = String;

    fn read(letter: String) -> Result<Self, String> {
        Self::named(&letter).ok_or_else(|| "expected \"x\", \"y\" or \"z\"".into())
    }
}

impl ConfigValue for Code {
    type Written = String;

    fn read(name: String) -> Result<Self, String> {
        Self::named(&name).ok_or_else(|| format!("no warning has the code {}", quoted(&name)))
    }
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table with a name, a start and an end"
)]
pub(crate) struct CutTable {
    name: String,
    start: f64,
    end: f64,
    from_clip: Option<String>,
}

impl ConfigValue for Cut {
    type Written = CutTable;

    fn read(CutTable { name, start, end, from_clip }: CutTable) -> Result<Self, String> {
        Ok(Self { name, start, end, from: from_clip })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(crate) struct ClipTable {
    clip: Option<String>,
    name: Option<String>,
    #[serde(default, rename = "loop")]
    is_looping: bool,
    #[serde(default)]
    events: Vec<EventTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a name and a time")]
struct EventTable {
    name: String,
    time: f64,
}

impl ConfigValue for ClipSettings {
    type Written = ClipTable;

    fn read(ClipTable { clip, name, is_looping, events }: ClipTable) -> Result<Self, String> {
        Ok(Self {
            clip,
            name,
            is_looping,
            events: events.into_iter().map(|event| (event.name, event.time)).collect(),
        })
    }
}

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
