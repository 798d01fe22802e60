//! JSON that is parsed one level at a time, and only where it is asked for.
//!
//! So a fault in one entry costs no other, and what is not wanted is only skipped. As in a
//! browser, the last of two equal keys counts and `1.0` is a whole number. `null` is no value.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::places::NamedPlaces;

/// What is wrong at a JSON pointer. Only one that is reported becomes a finding.
#[derive(Clone)]
pub(super) struct GltfFault {
    pub code: Code,
    pub pointer: String,
    pub message: String,
}

pub(super) type Parsed<T> = Result<T, GltfFault>;

impl GltfFault {
    pub(super) fn of(finding: Finding, pointer: &str) -> Self {
        Self { code: finding.code, pointer: pointer.into(), message: finding.message }
    }

    pub(super) fn into_finding(self, places: &NamedPlaces) -> Finding {
        let place = if self.pointer.is_empty() { None } else { places.add(self.pointer) };
        Finding::new(self.code, place, self.message)
    }
}

/// Borrowed, unless it has escapes.
#[derive(Deserialize)]
struct JsonText<'j>(#[serde(borrow)] Cow<'j, str>);

#[derive(Default)]
pub(super) struct JsonObject<'j> {
    pub pointer: String,
    members: Vec<(Cow<'j, str>, &'j RawValue)>,
}

struct MembersVisitor;

impl<'j> Visitor<'j> for MembersVisitor {
    type Value = Vec<(Cow<'j, str>, &'j RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'j>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut members = Vec::new();
        while let Some((JsonText(key), value)) = map.next_entry()? {
            members.push((key, value));
        }
        Ok(members)
    }
}

impl<'j> JsonObject<'j> {
    pub(super) fn parse(text: &'j str, pointer: String) -> Parsed<Self> {
        let (code, message) =
            match serde_json::Deserializer::from_str(text).deserialize_map(MembersVisitor) {
                Ok(members) => {
                    let object = Self { pointer, members };
                    object.check(limits::JSON_MEMBERS, object.members.len())?;
                    return Ok(object);
                }
                Err(_) if !pointer.is_empty() => (Code::BadGltf, "expected an object".into()),
                Err(cause) if cause.is_eof() => (Code::Truncated, "the JSON is cut short".into()),
                Err(cause) => (Code::BadGltf, format!("this is not the JSON of glTF: {cause}")),
            };
        Err(GltfFault { code, pointer, message })
    }

    pub(super) fn fault(&self, message: impl Into<String>) -> GltfFault {
        GltfFault { code: Code::BadGltf, pointer: self.pointer.clone(), message: message.into() }
    }

    pub(super) fn check(&self, limit: limits::Limit, count: usize) -> Parsed<()> {
        limit.check(count, None).map_err(|finding| GltfFault::of(finding, &self.pointer))
    }

    fn expected(&self, key: &str, what: &str) -> GltfFault {
        GltfFault {
            pointer: format!("{}/{key}", self.pointer),
            ..self.fault(format!("expected {what}"))
        }
    }

    /// A member's JSON.
    pub(super) fn raw(&self, key: &str) -> Option<&'j str> {
        let (_, value) = self.members.iter().rfind(|(own, _)| own == key)?;
        (value.get() != "null").then(|| value.get())
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    pub(super) fn is_true(&self, key: &str) -> bool {
        self.raw(key) == Some("true")
    }

    fn get<T: Deserialize<'j>>(&self, key: &str, what: &str) -> Parsed<Option<T>> {
        self.raw(key).map(serde_json::from_str).transpose().map_err(|_| self.expected(key, what))
    }

    /// An absent object is empty.
    pub(super) fn object(&self, key: &str) -> Parsed<Self> {
        let text = self.raw(key);
        text.map_or(Ok(Self::default()), |text| {
            Self::parse(text, format!("{}/{key}", self.pointer))
        })
    }

    pub(super) fn extension(&self, name: &str) -> Option<Self> {
        let extensions = self.object("extensions").ok()?;
        if extensions.has(name) { extensions.object(name).ok() } else { None }
    }

    /// An absent list is empty.
    pub(super) fn list(&self, key: &str) -> Parsed<JsonList<'j>> {
        let items = self.get(key, "a list")?.unwrap_or_default();
        Ok(JsonList { pointer: format!("{}/{key}", self.pointer), items })
    }

    /// A value that is no text counts as absent.
    pub(super) fn text(&self, key: &str) -> Option<Cow<'j, str>> {
        self.get(key, "text").ok()?.map(|JsonText(text)| text)
    }

    pub(super) fn texts(&self, key: &str) -> Vec<String> {
        self.get(key, "a list of texts").ok().flatten().unwrap_or_default()
    }

    /// An absent name is empty.
    pub(super) fn name(&self) -> Parsed<Cow<'j, str>> {
        let name = self.text("name").unwrap_or_default();
        self.check(limits::NAME_BYTES, name.len())?;
        Ok(name)
    }

    /// A count, an offset or a position in a list. Old UniVRM writes −1 for an absent one.
    pub(super) fn whole(&self, key: &str) -> Parsed<Option<usize>> {
        const WHAT: &str = "a whole number from 0 to 4294967295";

        let number = self.get::<f64>(key, WHAT)?.filter(|&number| number != -1.0);
        number.map(|number| to_whole(number).ok_or_else(|| self.expected(key, WHAT))).transpose()
    }

    pub(super) fn required(&self, key: &str) -> Parsed<usize> {
        self.whole(key)?.ok_or_else(|| self.fault(format!("{} is missing", quoted(key))))
    }

    pub(super) fn wholes(&self, key: &str) -> Parsed<Vec<usize>> {
        let wholes: Option<_> = self.numbers(key)?.into_iter().map(to_whole).collect();
        wholes.ok_or_else(|| self.expected(key, "a list of whole numbers"))
    }

    pub(super) fn number_or(&self, key: &str, default: f32) -> Parsed<f32> {
        let number = self.get::<f64>(key, "a number")?.map_or(default, |number| number as f32);
        if number.is_finite() { Ok(number) } else { Err(self.expected(key, "a 32-bit number")) }
    }

    pub(super) fn numbers(&self, key: &str) -> Parsed<Vec<f64>> {
        let numbers: Vec<f64> = self.get(key, "a list of numbers")?.unwrap_or_default();
        if numbers.iter().all(|&number| (number as f32).is_finite()) {
            return Ok(numbers);
        }
        Err(GltfFault { code: Code::NotFinite, ..self.expected(key, "32-bit numbers") })
    }

    pub(super) fn array_or<const N: usize>(
        &self,
        key: &str,
        default: [f64; N],
    ) -> Parsed<[f64; N]> {
        let numbers = self.numbers(key)?;
        if numbers.is_empty() {
            return Ok(default);
        }
        numbers.first_chunk().copied().ok_or_else(|| GltfFault {
            code: Code::WrongCount,
            ..self.expected(key, &format!("{N} numbers"))
        })
    }
}

fn to_whole(number: f64) -> Option<usize> {
    (f64::from(number as u32) == number).then_some(number as usize)
}

/// A list of objects.
#[derive(Default)]
pub(super) struct JsonList<'j> {
    pointer: String,
    items: Vec<&'j RawValue>,
}

impl<'j> JsonList<'j> {
    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    /// How long an item's JSON is.
    pub(super) fn bytes_of(&self, index: usize) -> usize {
        self.items.get(index).map_or(0, |item| item.get().len())
    }

    pub(super) fn pointer(&self) -> &str {
        &self.pointer
    }

    pub(super) fn missing(&self, index: usize) -> GltfFault {
        let message = "it is referred to, but the file does not have it".into();
        GltfFault { code: Code::BadGltf, pointer: format!("{}/{index}", self.pointer), message }
    }

    pub(super) fn get(&self, index: usize) -> Parsed<JsonObject<'j>> {
        let item = self.items.get(index).ok_or_else(|| self.missing(index))?;
        JsonObject::parse(item.get(), format!("{}/{index}", self.pointer))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Parsed<JsonObject<'j>>> {
        (0..self.len()).map(|index| self.get(index))
    }
}
