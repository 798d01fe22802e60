//! The GLB itself: a header, a chunk of JSON with glTF's lists, and a chunk of binary data.

use std::collections::{BTreeMap, BTreeSet};

use bytemuck::Pod;
use foldhash::HashMap;
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::xxh3_128;

use crate::diagnostic::{Code, Finding, limits};

/// The JSON always opens with this, so that an export can be told from a user's own GLB.
const OPENING: &str = r#"{"asset":{"generator":"rigbake","version":"2.0"},"#;
/// The file's header and that of the first chunk.
const HEADER_BYTES: usize = 20;
/// How many bytes of a file [`is_export`] needs.
pub(crate) const SIGNATURE_BYTES: usize = HEADER_BYTES + OPENING.len();

// The numbers of OpenGL.
const UNSIGNED_SHORT: u32 = 5123;
pub(super) const UNSIGNED_INT: u32 = 5125;
pub(super) const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// Whether a file that starts with these bytes was written here.
pub(crate) fn is_export(start: &[u8]) -> bool {
    let json = start.get(HEADER_BYTES..).unwrap_or_default();
    start.starts_with(b"glTF") && json.starts_with(OPENING.as_bytes())
}

/// What an accessor's numbers are for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AccessorUse {
    Positions,
    Attribute,
    Times,
    Other,
}

#[derive(Default)]
pub(super) struct GlbWriter {
    lists: BTreeMap<&'static str, Vec<Value>>,
    /// The position of each entry that is stored once, by its list and its JSON.
    shared: HashMap<(&'static str, String), usize>,
    /// Likewise, by a hash of the bytes and a description of their layout.
    accessors: HashMap<(u128, String), usize>,
    views: HashMap<u128, usize>,
    extensions: BTreeSet<&'static str>,
    binary: Vec<u8>,
    has_overflow: bool,
}

impl GlbWriter {
    /// Appends an entry to one of glTF's lists, and returns its position.
    pub(super) fn push(&mut self, list: &'static str, entry: Value) -> usize {
        let list = self.lists.entry(list).or_default();
        list.push(entry);
        list.len() - 1
    }

    pub(super) fn list(&self, list: &str) -> &[Value] {
        self.lists.get(list).map_or(&[], Vec::as_slice)
    }

    /// Like [`push`](Self::push), unless the list has an equal entry.
    pub(super) fn share(&mut self, list: &'static str, entry: Value) -> usize {
        let key = (list, entry.to_string());
        let known = self.shared.get(&key).copied();
        let position = known.unwrap_or_else(|| self.push(list, entry));
        self.shared.insert(key, position);
        position
    }

    /// Gives an object an extension, which a reader is free to ignore.
    pub(super) fn extend(&mut self, object: &mut Value, name: &'static str, content: Value) {
        self.extensions.insert(name);
        object["extensions"][name] = content;
    }

    /// A buffer view of data that a GPU does not read as it is. Equal bytes share one.
    pub(super) fn view(&mut self, bytes: &[u8]) -> usize {
        let hash = xxh3_128(bytes);
        let known = self.views.get(&hash).copied();
        let view = known.unwrap_or_else(|| self.new_view(bytes, None));
        self.views.insert(hash, view);
        view
    }

    fn new_view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view =
            json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.binary.extend_from_slice(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    /// Notes numbers that a change of unit may have taken beyond 32 bits.
    pub(super) fn check_finite(&mut self, numbers: &[f32]) {
        self.has_overflow |= !numbers.iter().fold(true, |all, number| all & number.is_finite());
    }

    pub(super) fn floats<const N: usize>(
        &mut self,
        values: &[[f32; N]],
        usage: AccessorUse,
    ) -> usize {
        self.check_finite(values.as_flattened());
        let mut layout = json!({ "componentType": FLOAT, "type": type_name(N) });
        if matches!(usage, AccessorUse::Positions | AccessorUse::Times) {
            set_bounds(&mut layout, values.iter().copied());
        }
        let is_vertex = matches!(usage, AccessorUse::Positions | AccessorUse::Attribute);
        self.accessor(values, layout, is_vertex.then_some(ARRAY_BUFFER))
    }

    /// Four joints or, if they are shares of 65,535, four weights for each vertex.
    pub(super) fn influences(&mut self, values: &[[u16; 4]], are_shares: bool) -> usize {
        let layout =
            json!({ "componentType": UNSIGNED_SHORT, "type": "VEC4", "normalized": are_shares });
        self.accessor(values, layout, Some(ARRAY_BUFFER))
    }

    pub(super) fn indices(&mut self, indices: &[u32]) -> usize {
        let layout = |component: u32| json!({ "componentType": component, "type": "SCALAR" });
        // The highest number of a type restarts a strip, so glTF forbids it.
        if indices.iter().all(|&index| index < u16::MAX.into()) {
            let short: Vec<_> = indices.iter().map(|&index| index as u16).collect();
            self.accessor(&short, layout(UNSIGNED_SHORT), Some(ELEMENT_ARRAY_BUFFER))
        } else {
            self.accessor(indices, layout(UNSIGNED_INT), Some(ELEMENT_ARRAY_BUFFER))
        }
    }

    fn accessor(&mut self, values: &[impl Pod], mut layout: Value, target: Option<u32>) -> usize {
        let bytes = bytemuck::cast_slice(values);
        let key = (xxh3_128(bytes), format!("{layout}{target:?}"));
        let known = self.accessors.get(&key).copied();
        let accessor = known.unwrap_or_else(|| {
            layout["count"] = values.len().into();
            layout["bufferView"] = self.new_view(bytes, target).into();
            self.push("accessors", layout)
        });
        self.accessors.insert(key, accessor);
        accessor
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, Finding> {
        if self.has_overflow {
            return Err(Finding::new(
                Code::NotFinite,
                None,
                "in metres, a number is too large for 32 bits",
            ));
        }
        let lists = self.lists.into_iter().map(|(name, list)| (name.to_owned(), list.into()));
        let mut root = Value::from(Map::from_iter(lists));
        root["scene"] = 0.into();
        if !self.extensions.is_empty() {
            root["extensionsUsed"] = self.extensions.into_iter().collect();
        }
        if !self.binary.is_empty() {
            root["buffers"] = json!([{ "byteLength": self.binary.len() }]);
        }
        // Another crate may switch on the feature that keeps keys in their order of insertion.
        root.sort_all_objects();
        let mut text = root.to_string().replacen('{', OPENING, 1).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');

        let chunks = [(b"JSON", text), (b"BIN\0", self.binary)];
        let chunks = chunks.iter().filter(|(_, bytes)| !bytes.is_empty());
        let length = 12 + chunks.clone().map(|(_, bytes)| 8 + bytes.len()).sum::<usize>();
        limits::GLB_BYTES.check(length, None)?;
        let mut file = Vec::with_capacity(length);
        file.extend([*b"glTF", 2_u32.to_le_bytes(), (length as u32).to_le_bytes()].as_flattened());
        for (kind, bytes) in chunks {
            file.extend([(bytes.len() as u32).to_le_bytes(), **kind].as_flattened());
            file.extend_from_slice(bytes);
        }
        Ok(file)
    }
}

fn type_name(width: usize) -> &'static str {
    match width {
        1 => "SCALAR",
        2 => "VEC2",
        3 => "VEC3",
        4 => "VEC4",
        _ => "MAT4",
    }
}

/// glTF requires these of positions and of times.
pub(super) fn set_bounds<const N: usize>(
    accessor: &mut Value,
    values: impl Iterator<Item = [f32; N]>,
) {
    let (mut low, mut high) = ([f32::INFINITY; N], [f32::NEG_INFINITY; N]);
    for value in values {
        for (axis, number) in value.into_iter().enumerate() {
            // Unlike `min` and `max`, comparisons choose between the two zeros alike on every platform.
            low[axis] = if number < low[axis] { number } else { low[axis] };
            high[axis] = if number > high[axis] { number } else { high[axis] };
        }
    }
    accessor["min"] = low[..].into();
    accessor["max"] = high[..].into();
}
