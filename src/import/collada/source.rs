//! A `<source>`: an array, read through its accessor. No `count` is believed.

use super::document::{Document, IdKind, XmlNode, child, children, is, is_keyword};
use super::numbers::{self, NO_BREAK_SPACE};
use crate::diagnostic::{Code, Finding};

pub(crate) struct DataSource<'a> {
    pub array: XmlNode<'a>,
    offset: usize,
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
        let Some(source) = source else { return Ok(None) };
        let accessor =
            child(source, "technique_common").and_then(|technique| child(technique, "accessor"));
        // A source has one array, so its own is the one meant, whatever the accessor calls it.
        let own = source.children().find(|&child| IdKind::of(child) == Some(IdKind::Array));
        let array = own
            .or_else(|| document.find(IdKind::Array, accessor?.attribute("source")?, Some(scope)));
        let Some(array) = array else { return Ok(None) };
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
        Ok(Some(Self { array, offset: index("offset")?, stride: index("stride")? }))
    }

    pub(crate) fn holds_ids(&self) -> bool {
        is(self.array, "IDREF_array")
    }

    /// Every number from the offset on.
    pub(crate) fn raw_numbers(&self, document: &Document<'a>) -> Result<Vec<f64>, Finding> {
        let mut numbers = numbers::of_element(document, self.array)?;
        numbers.drain(..self.offset.min(numbers.len()));
        Ok(numbers)
    }

    /// Values of `size` numbers each, packed.
    pub(crate) fn numbers(
        &self,
        document: &Document<'a>,
        size: usize,
    ) -> Result<Vec<f64>, Finding> {
        self.packed(document, self.raw_numbers(document)?, size)
    }

    /// [`numbers`](Self::numbers), from raw ones that have been read already.
    pub(crate) fn packed(
        &self,
        document: &Document<'a>,
        numbers: Vec<f64>,
        size: usize,
    ) -> Result<Vec<f64>, Finding> {
        if self.stride > size {
            return Ok(self.strided(&numbers, size));
        }
        // A number too few or too many shifts every later value.
        if !numbers.len().is_multiple_of(size) {
            let message =
                format!("the array has {} numbers, which is no multiple of {size}", numbers.len());
            return Err(document.error(Code::WrongCount, self.array, message));
        }
        Ok(numbers)
    }

    pub(crate) fn strided<T: Copy>(&self, items: &[T], size: usize) -> Vec<T> {
        items
            .chunks(self.stride.max(size))
            .filter_map(|value| value.get(..size))
            .flatten()
            .copied()
            .collect()
    }

    /// A no-break space can be part of a name, so it splits only if the words are fewer than `wanted`.
    pub(crate) fn words(
        &self,
        document: &Document<'a>,
        wanted: usize,
    ) -> Result<Vec<&'a str>, Finding> {
        let text = self.array.text().unwrap_or_default();
        let words = self.take_words(document, text.split_ascii_whitespace())?;
        if words.len() >= wanted || !text.contains(NO_BREAK_SPACE) {
            return Ok(words);
        }
        numbers::warn_of_no_break_space(document, self.array);
        self.take_words(document, text.split_whitespace())
    }

    fn take_words(
        &self,
        document: &Document<'a>,
        words: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<&'a str>, Finding> {
        let text = self.array.text().unwrap_or_default();
        // A word costs about as much memory and time as four numbers.
        let words: Vec<_> = words.take(document.values_left() / 4 + 1).collect();
        document.count_values((words.len() * 4).max(text.len() / 64), self.array)?;
        Ok(words.into_iter().skip(self.offset).step_by(self.stride.max(1)).collect())
    }
}
