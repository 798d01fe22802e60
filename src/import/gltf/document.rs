//! A file's lists and buffers, each read when it is first needed, and the budget for reading them.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};

use super::container::GltfChunks;
use super::json::{GltfFault, JsonList, JsonObject, Parsed};
use super::meshopt;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Place, Warnings, limits};
use crate::import::embedded::{after, from_data_uri};
use crate::import::git_lfs;
use crate::import::places::NamedPlaces;
use crate::import::request::SideFiles;

/// What each byte of the file and its buffers adds to the budget.
const NUMBERS_PER_BYTE: usize = 4;
/// Some exporters count padding that they do not write.
const MOST_PADDING: usize = 3;

/// The lists whose entries others refer to.
#[derive(Clone, Copy)]
pub(super) enum GltfList {
    Accessors,
    BufferViews,
    Buffers,
    Images,
    Materials,
    Meshes,
    Samplers,
    Textures,
}

/// In the order of [`GltfList`].
const LIST_KEYS: [&str; 8] = [
    "accessors",
    "bufferViews",
    "buffers",
    "images",
    "materials",
    "meshes",
    "samplers",
    "textures",
];

/// A buffer view's bytes, and its stride if it has one.
type ViewBytes<'b> = (&'b [u8], Option<usize>);
/// What each entry of a list gave, once it has been asked for.
type Loaded<T> = OnceCell<Vec<OnceCell<Parsed<T>>>>;

pub(super) struct GltfDocument<'d> {
    pub root: JsonObject<'d>,
    binary: Option<&'d [u8]>,
    side_file: SideFiles<'d>,
    places: &'d NamedPlaces,
    lists: [OnceCell<Parsed<JsonList<'d>>>; LIST_KEYS.len()],
    buffers: Loaded<Cow<'d, [u8]>>,
    decoded_views: Loaded<Vec<u8>>,
    /// Those of the JSON and of the buffers that have been read.
    input_bytes: Cell<usize>,
    spent: Cell<usize>,
    /// How many offsets the morph targets have, which are limited on their own.
    target_offsets: Cell<usize>,
    pub warnings: RefCell<Warnings>,
}

impl<'d> GltfDocument<'d> {
    pub(super) fn new(
        chunks: &'d GltfChunks<'d>,
        side_file: SideFiles<'d>,
        places: &'d NamedPlaces,
    ) -> Parsed<Self> {
        let root = JsonObject::parse(&chunks.json, String::new())?;
        let asset = root.object("asset")?;
        if let Some(version) = asset.text("version").filter(|version| !version.starts_with('2')) {
            return Err(
                asset.fault(format!("this is glTF {}, and only 2.0 is read", quoted(&version)))
            );
        }
        if !root.has("asset") && !root.has("nodes") {
            return Err(root.fault("this JSON is not glTF: it has neither an asset nor nodes"));
        }
        Ok(Self {
            root,
            binary: chunks.binary,
            side_file,
            places,
            lists: Default::default(),
            buffers: OnceCell::new(),
            decoded_views: OnceCell::new(),
            input_bytes: Cell::new(chunks.json.len()),
            spent: Cell::new(0),
            target_offsets: Cell::new(0),
            warnings: RefCell::default(),
        })
    }

    pub(super) fn place(&self, object: &JsonObject<'_>) -> Place {
        self.places.add(&object.pointer)
    }

    pub(super) fn warn(&self, code: Code, pointer: &str, message: impl Into<String>) {
        let mut warnings = self.warnings.borrow_mut();
        let is_first = warnings.firsts.iter().all(|(first, _)| first.code != code);
        let place = if is_first { self.places.add(pointer) } else { None };
        warnings.add(code, place, || message.into());
    }

    /// Turns a fault into a warning that says what was lost.
    pub(super) fn or_warn<T>(&self, code: Code, what: &str, result: Parsed<T>) -> Option<T> {
        let warn = |fault: GltfFault| {
            self.warn(code, &fault.pointer, format!("{what} was left out: {}", fault.message));
        };
        result.map_err(warn).ok()
    }

    /// Counts numbers before they are allocated or worked on. A file can use one accessor any
    /// number of times, and an accessor can be far larger than its bytes.
    pub(super) fn spend(&self, numbers: usize, pointer: &str) -> Parsed<()> {
        let spent = self.spent.get().saturating_add(numbers);
        let beyond = spent.saturating_sub(self.input_bytes.get().saturating_mul(NUMBERS_PER_BYTE));
        limits::GLTF_NUMBERS.check(beyond, None).map_err(|past| GltfFault::of(past, pointer))?;
        self.spent.set(spent);
        Ok(())
    }

    /// A sparse target is small in the file, but has an offset for every vertex once it is read.
    pub(super) fn spend_on_targets(&self, offsets: usize, pointer: &str) -> Parsed<()> {
        let offsets = self.target_offsets.get().saturating_add(offsets);
        limits::MORPH_OFFSETS.check(offsets, None).map_err(|past| GltfFault::of(past, pointer))?;
        self.target_offsets.set(offsets);
        Ok(())
    }

    /// Takes back numbers that were counted as a target's offsets already.
    pub(super) fn refund(&self, numbers: usize) {
        self.spent.set(self.spent.get().saturating_sub(numbers));
    }

    /// Skins, meshes and clips have a budget each, so that a fault in one costs no other.
    pub(super) fn renew_budget(&self) {
        self.spent.set(0);
    }

    pub(super) fn list(&self, list: GltfList) -> Parsed<&JsonList<'d>> {
        let parse = || self.root.list(LIST_KEYS[list as usize]);
        self.lists[list as usize].get_or_init(parse).as_ref().map_err(Clone::clone)
    }

    pub(super) fn entry(&self, list: GltfList, index: usize) -> Parsed<JsonObject<'d>> {
        self.item(self.list(list)?, index)
    }

    /// An entry is parsed at each use, so its length is spent.
    pub(super) fn item(&self, list: &JsonList<'d>, index: usize) -> Parsed<JsonObject<'d>> {
        self.spend(list.bytes_of(index), list.pointer())?;
        list.get(index)
    }

    pub(super) fn view(&self, index: usize) -> Parsed<ViewBytes<'_>> {
        let view = self.entry(GltfList::BufferViews, index)?;
        let stride = view.whole("byteStride")?.filter(|&stride| stride > 0);
        let Some(packed) = meshopt::EXTENSIONS.iter().find_map(|name| view.extension(name)) else {
            return Ok((self.slice(&view)?, stride));
        };
        let decode = || {
            let source = self.slice(&packed)?;
            let bytes = packed.required("count")?.saturating_mul(packed.required("byteStride")?);
            self.spend(bytes / 2, &packed.pointer)?;
            meshopt::decode(&packed, source)
        };
        Ok((self.load(&self.decoded_views, GltfList::BufferViews, index, decode)?, stride))
    }

    fn slice(&self, view: &JsonObject<'_>) -> Parsed<&[u8]> {
        let index = view.required("buffer")?;
        let buffer = self.load(&self.buffers, GltfList::Buffers, index, || self.buffer(index))?;
        let (offset, length) = (view.whole("byteOffset")?, view.required("byteLength")?);
        let bytes = buffer.get(offset.unwrap_or(0)..).and_then(|rest| {
            // The last view may count padding that was never written.
            (rest.len() + MOST_PADDING >= length).then(|| &rest[..length.min(rest.len())])
        });
        bytes
            .ok_or_else(|| view.fault(format!("it ends past its buffer of {} bytes", buffer.len())))
    }

    fn load<'s, T>(
        &self,
        loaded: &'s Loaded<T>,
        list: GltfList,
        index: usize,
        read: impl FnOnce() -> Parsed<T>,
    ) -> Parsed<&'s T> {
        let list = self.list(list)?;
        let cells = loaded.get_or_init(|| (0..list.len()).map(|_| OnceCell::new()).collect());
        let cell = cells.get(index).ok_or_else(|| list.missing(index))?;
        cell.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    fn buffer(&self, index: usize) -> Parsed<Cow<'d, [u8]>> {
        let buffer = self.list(GltfList::Buffers)?.get(index)?;
        buffer.check(limits::FILE_BYTES, self.input_bytes.get())?;
        let bytes = match buffer.text("uri").map(|uri| Linked::of(&buffer, &uri)).transpose()? {
            None => {
                self.binary.ok_or_else(|| buffer.fault("it has no URI, and no GLB chunk"))?.into()
            }
            Some(Linked::Bytes(bytes)) => Cow::Owned(bytes),
            Some(Linked::Path(path)) => {
                let at_buffer = |finding| GltfFault::of(finding, &buffer.pointer);
                let bytes = (self.side_file)(&path).map_err(at_buffer)?;
                git_lfs::refuse_pointer(&bytes).map_err(at_buffer)?;
                Cow::Owned(bytes)
            }
        };
        let declared = buffer.whole("byteLength")?.unwrap_or(0);
        if bytes.len() + MOST_PADDING < declared {
            let message = format!("the buffer has {} of its {declared} bytes", bytes.len());
            return Err(GltfFault { code: Code::Truncated, ..buffer.fault(message) });
        }
        // Only the first buffer may be the chunk, so no other may earn its budget again.
        if index == 0 || matches!(bytes, Cow::Owned(_)) {
            self.input_bytes.set(self.input_bytes.get() + bytes.len());
        }
        Ok(bytes)
    }

    /// A buffer that is needed, but missing or cut short, means that a part of the file is not there.
    pub(super) fn check_buffers(&self) -> Parsed<()> {
        let loaded = self.buffers.get().into_iter().flatten().filter_map(OnceCell::get);
        loaded.filter_map(|buffer| buffer.as_ref().err()).next().cloned().map_or(Ok(()), Err)
    }
}

/// What a URI stands for.
pub(super) enum Linked {
    Bytes(Vec<u8>),
    /// Without URL escapes.
    Path(String),
}

impl Linked {
    pub(super) fn of(owner: &JsonObject<'_>, uri: &str) -> Parsed<Self> {
        if after(uri, "data:").is_some() {
            let bytes = from_data_uri(uri).ok_or_else(|| owner.fault("its data is not base64"))?;
            return Ok(Self::Bytes(bytes));
        }
        let path = percent_encoding::percent_decode_str(uri).decode_utf8();
        Ok(Self::Path(path.unwrap_or(uri.into()).replace('\\', "/")))
    }
}
