//! A `<source>`: an array, read through its accessor.
//!
//! Exporters get `count` wrong, so it is believed only where accessors share an array.

use foldhash::HashSet;

use super::document::{
    Document, IdKind, SharedArrays, XmlNode, attribute, child, children, is, is_keyword,
};
use super::numbers::{self, NO_BREAK_SPACE};
use crate::diagnostic::{Code, Finding};

pub(crate) struct DataSource<'a> {
    pub element: XmlNode<'a>,
    pub array: XmlNode<'a>,
    accessor: Option<XmlNode<'a>>,
    offset: usize,
    /// The accessor's `count`, if other accessors read the same array.
    shared_count: Option<usize>,
    /// 0 if none is given.
    pub stride: usize,
}

impl<'a> DataSource<'a> {
    /// The source of the `<input>` with this semantic, preferring ids within `scope`.
    pub(crate) fn of_input(
        document: &Document<'a>,
        parent: XmlNode<'a>,
        semantic: &str,
        scope: XmlNode<'a>,
    ) -> Result<Option<Self>, Finding> {
        let input = children(parent, "input")
            .find(|input| is_keyword(input.attribute("semantic"), semantic));
        let source = input.and_then(|input| {
            document.find(IdKind::Source, input.attribute("source")?, Some(scope))
        });
        source.map_or(Ok(None), |source| Self::new(document, source, scope))
    }

    /// Reads a `<source>` element, unless it has no array.
    pub(crate) fn new(
        document: &Document<'a>,
        source: XmlNode<'a>,
        scope: XmlNode<'a>,
    ) -> Result<Option<Self>, Finding> {
        let accessor = accessor_of(source);
        let Some(array) = array_of(document, source, scope) else { return Ok(None) };
        let index = |name| {
            let Some(accessor) =
                accessor.filter(|a| a.attribute(name).is_some_and(|text| !text.trim().is_empty()))
            else {
                return Ok(0);
            };
            match numbers::of_attribute(document, accessor, name)?.unwrap_or(0.0) {
                number if number >= 0.0 && number.fract() == 0.0 => Ok(number as usize),
                number => Err(document.error(
                    Code::BadNumber,
                    accessor,
                    format!("an accessor's {name} cannot be {number}"),
                )),
            }
        };
        let is_shared = shared_arrays(document).contains_key(&array.id());
        let has_count = accessor.is_some_and(|accessor| accessor.has_attribute("count"));
        let shared_count = if is_shared && has_count { Some(index("count")?) } else { None };
        Ok(Some(Self {
            element: source,
            array,
            accessor,
            offset: index("offset")?,
            shared_count,
            stride: index("stride")?,
        }))
    }

    pub(crate) fn holds_ids(&self) -> bool {
        is(self.array, "IDREF_array")
    }

    /// Every number from the offset on, for values of at least `size` numbers each.
    pub(crate) fn raw_numbers(
        &self,
        document: &Document<'a>,
        size: usize,
    ) -> Result<Vec<f64>, Finding> {
        let Some(parsed) = shared_arrays(document).get(&self.array.id()) else {
            let mut numbers = numbers::of_element(document, self.array)?;
            numbers.drain(..self.offset.min(numbers.len()));
            return Ok(numbers);
        };
        let all = match parsed.get() {
            Some(all) => all,
            None => {
                let all = numbers::of_element(document, self.array)?;
                parsed.get_or_init(|| all)
            }
        };
        let rest = all.get(self.offset..).unwrap_or_default();
        let wanted = self
            .shared_count
            .map_or(usize::MAX, |count| count.saturating_mul(self.stride.max(size)));
        let own = &rest[..rest.len().min(wanted)];
        document.count_values(own.len(), self.array)?;
        Ok(own.to_vec())
    }

    /// Values of `size` numbers each, packed.
    pub(crate) fn numbers(
        &self,
        document: &Document<'a>,
        size: usize,
    ) -> Result<Vec<f64>, Finding> {
        self.packed(document, self.raw_numbers(document, size)?, size)
    }

    /// [`numbers`](Self::numbers), from raw ones that have been read already.
    pub(crate) fn packed(
        &self,
        document: &Document<'a>,
        numbers: Vec<f64>,
        size: usize,
    ) -> Result<Vec<f64>, Finding> {
        if self.stride > size {
            return Ok(self.strided(document, &numbers, size));
        }
        // A number too few or too many shifts every later value.
        if !numbers.len().is_multiple_of(size) {
            let message =
                format!("the array has {} numbers, which is no multiple of {size}", numbers.len());
            return Err(document.error(Code::WrongCount, self.array, message));
        }
        Ok(numbers)
    }

    /// The whole values of `size` items that the accessor picks from all of its array, packed.
    pub(crate) fn select<T: Copy>(
        &self,
        document: &Document<'a>,
        mut items: Vec<T>,
        size: usize,
    ) -> Vec<T> {
        items.drain(..self.offset.min(items.len()));
        if self.stride > size {
            items = self.strided(document, &items, size);
        }
        items.truncate((items.len() / size).min(self.shared_count.unwrap_or(usize::MAX)) * size);
        items
    }

    /// Takes `size` items out of each stride.
    pub(crate) fn strided<T: Copy>(
        &self,
        document: &Document<'a>,
        items: &[T],
        size: usize,
    ) -> Vec<T> {
        let columns = self.columns(document, size);
        let last = columns.last().copied().unwrap_or(0);
        let values = items.chunks(self.stride.max(size)).filter(|value| last < value.len());
        let mut packed = Vec::with_capacity(items.len().div_ceil(self.stride.max(size)) * size);
        for value in values {
            packed.extend(columns.iter().map(|&column| value[column]));
        }
        packed
    }

    /// The positions within a stride that hold a value of `size` items. A `<param>` without a
    /// name is skipped, if enough named ones are left.
    pub(crate) fn columns(&self, document: &Document<'a>, size: usize) -> Vec<usize> {
        if self.stride > size
            && let Some(accessor) = self.accessor
            && let Some(named) = document.peek(accessor, named_columns)
            && named.len() >= size
            && named[size - 1] < self.stride
        {
            return named[..size].into();
        }
        (0..size).collect()
    }

    /// A no-break space can be part of a name, so it splits only if the words are fewer than `wanted`.
    pub(crate) fn words(
        &self,
        document: &Document<'a>,
        wanted: usize,
    ) -> Result<Vec<&'a str>, Finding> {
        let text = self.text(document);
        let words = self.take_words(document, text, text.split_ascii_whitespace())?;
        if words.len() >= wanted || !text.contains(NO_BREAK_SPACE) {
            return Ok(words);
        }
        numbers::warn_of_no_break_space(document, self.array);
        self.take_words(document, text, text.split_whitespace())
    }

    /// An array of numbers has no words.
    fn text(&self, document: &Document<'a>) -> &'a str {
        match self.array.text() {
            None if self.array.has_tag_name("Name_array") => {
                str::from_utf8(document.content(self.array)).unwrap_or_default()
            }
            kept => kept.unwrap_or_default(),
        }
    }

    fn take_words(
        &self,
        document: &Document<'a>,
        text: &str,
        words: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<&'a str>, Finding> {
        // A word costs about as much memory and time as four numbers.
        let words: Vec<_> = words.take(document.values_left() / 4 + 1).collect();
        document.count_values((words.len() * 4).max(text.len() / 64), self.array)?;
        Ok(self.select(document, words, 1))
    }
}

fn accessor_of(source: XmlNode<'_>) -> Option<XmlNode<'_>> {
    child(child(source, "technique_common")?, "accessor")
}

/// A source has one array, so its own is the one meant, whatever the accessor calls it.
fn array_of<'a>(
    document: &Document<'a>,
    source: XmlNode<'a>,
    scope: XmlNode<'a>,
) -> Option<XmlNode<'a>> {
    let own = source.children().find(|&child| IdKind::of(child) == Some(IdKind::Array));
    own.or_else(|| {
        document.find(IdKind::Array, accessor_of(source)?.attribute("source")?, Some(scope))
    })
}

/// An array is shared if a source without an array of its own reads it too.
fn shared_arrays<'d>(document: &'d Document<'_>) -> &'d SharedArrays {
    document.shared_arrays.get_or_init(|| {
        let mut shared = SharedArrays::default();
        let mut borrowed = HashSet::default();
        for source in document.root.descendants().filter(|&node| is(node, "source")) {
            let array = array_of(document, source, source.parent().unwrap_or(source));
            let Some(array) = array.filter(|array| array.parent() != Some(source)) else {
                continue;
            };
            let has_owner = array.parent().is_some_and(|parent| accessor_of(parent).is_some());
            if has_owner || !borrowed.insert(array.id()) {
                shared.entry(array.id()).or_default();
            }
        }
        shared
    })
}

fn named_columns(accessor: XmlNode<'_>) -> Option<Vec<usize>> {
    let mut named = Vec::new();
    let mut column = 0;
    for param in children(accessor, "param") {
        let width = match param.attribute("type").map(str::trim) {
            Some("float4x4") => 16,
            Some("float4") => 4,
            Some("float3") => 3,
            Some("float2") => 2,
            _ => 1,
        };
        if attribute(param, "name").is_some() {
            named.extend(column..column + width);
        }
        column += width;
    }
    Some(named)
}
