//! Typed numbers in a buffer view: interleaved, normalised, sparse, or all zero.

use super::document::{GltfDocument, GltfList};
use super::json::{JsonObject, Parsed};

#[derive(Clone, Copy)]
enum ComponentType {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl ComponentType {
    fn of(owner: &JsonObject<'_>) -> Parsed<Self> {
        Ok(match owner.required("componentType")? {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            // 5124 is signed. glTF does not allow it, but exporters write indices so.
            5124 | 5125 => Self::U32,
            5126 => Self::F32,
            other => return Err(owner.fault(format!("{other} is no component type"))),
        })
    }

    fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// What stands for 1 in a normalised number.
    fn full_scale(self) -> Option<f32> {
        match self {
            Self::I8 => Some(i8::MAX.into()),
            Self::U8 => Some(u8::MAX.into()),
            Self::I16 => Some(i16::MAX.into()),
            Self::U16 => Some(u16::MAX.into()),
            Self::U32 | Self::F32 => None,
        }
    }
}

/// Elements in a buffer view, all of which are known to lie within it.
struct ElementRun<'b> {
    bytes: &'b [u8],
    stride: usize,
    count: usize,
    width: usize,
    component: ComponentType,
}

impl<'b> ElementRun<'b> {
    /// `owner` names the view and the offset.
    fn new(
        document: &'b GltfDocument<'_>,
        owner: &JsonObject<'_>,
        component: ComponentType,
        [count, width]: [usize; 2],
    ) -> Parsed<Self> {
        let (view, stride) = document.view(owner.required("bufferView")?)?;
        let size = width * component.bytes();
        // Sketchfab gives views a stride that is less than the elements of their accessors.
        let stride = stride.unwrap_or(size).max(size);
        let length =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let rest = view.get(owner.whole("byteOffset")?.unwrap_or(0)..);
        let bytes = rest.and_then(|rest| rest.get(..length)).ok_or_else(|| {
            owner.fault(format!("its {count} elements end past their view of {} bytes", view.len()))
        })?;
        Ok(Self { bytes, stride, count, width, component })
    }

    fn read<T>(&self, convert: impl Fn(f64) -> T) -> Vec<T> {
        match self.component {
            ComponentType::I8 => self.each(|bytes| convert(i8::from_le_bytes(bytes).into())),
            ComponentType::U8 => self.each(|bytes| convert(u8::from_le_bytes(bytes).into())),
            ComponentType::I16 => self.each(|bytes| convert(i16::from_le_bytes(bytes).into())),
            ComponentType::U16 => self.each(|bytes| convert(u16::from_le_bytes(bytes).into())),
            ComponentType::U32 => self.each(|bytes| convert(u32::from_le_bytes(bytes).into())),
            ComponentType::F32 => self.each(|bytes| convert(f32::from_le_bytes(bytes).into())),
        }
    }

    fn each<T, const N: usize>(&self, convert: impl Fn([u8; N]) -> T) -> Vec<T> {
        let mut numbers = Vec::with_capacity(self.count * self.width);
        for element in self.bytes.chunks(self.stride) {
            numbers.extend(element.as_chunks().0[..self.width].iter().map(|&bytes| convert(bytes)));
        }
        numbers
    }
}

pub(super) struct GltfAccessor<'a, 'd> {
    document: &'a GltfDocument<'d>,
    pub json: JsonObject<'d>,
    pub count: usize,
    /// How many numbers an element has.
    pub width: usize,
    component: ComponentType,
}

impl<'a, 'd> GltfAccessor<'a, 'd> {
    /// `widths` are those that the use allows.
    pub(super) fn new(
        document: &'a GltfDocument<'d>,
        index: usize,
        widths: &[usize],
    ) -> Parsed<Self> {
        let json = document.entry(GltfList::Accessors, index)?;
        let width = match json.text("type").as_deref() {
            Some("SCALAR") => 1,
            Some("VEC2") => 2,
            Some("VEC3") => 3,
            Some("VEC4") => 4,
            Some("MAT4") => 16,
            _ => 0,
        };
        if !widths.contains(&width) {
            return Err(json.fault("its type does not fit its use"));
        }
        let (count, component) = (json.required("count")?, ComponentType::of(&json)?);
        Ok(Self { document, json, count, width, component })
    }

    /// Without data, every number is zero.
    pub(super) fn has_data(&self) -> bool {
        self.json.has("bufferView") || self.json.has("sparse")
    }

    /// A number that is not finite becomes NaN.
    pub(super) fn floats(&self) -> Parsed<Vec<f32>> {
        match self.component.full_scale() {
            Some(full) if self.json.is_true("normalized") => {
                self.read(|number| (number as f32 / full).max(-1.0))
            }
            _ => self.read(|number| if number.is_finite() { number as f32 } else { f32::NAN }),
        }
    }

    pub(super) fn finite_floats(&self) -> Parsed<Vec<f32>> {
        let numbers = self.floats()?;
        if numbers.iter().any(|number| number.is_nan()) {
            return Err(self.json.fault("it holds a number that is not finite"));
        }
        Ok(numbers)
    }

    pub(super) fn wholes(&self) -> Parsed<Vec<u32>> {
        self.read(|number| number as u32)
    }

    fn read<T: Copy + Default>(&self, convert: impl Fn(f64) -> T) -> Parsed<Vec<T>> {
        let Self { document, ref json, count, width, component } = *self;
        let dense = || ElementRun::new(document, json, component, [count, width]);
        let run = json.has("bufferView").then(dense).transpose()?;
        document.spend(count.saturating_mul(width), &json.pointer)?;
        let mut numbers =
            run.map_or_else(|| vec![T::default(); count * width], |run| run.read(&convert));
        if !json.has("sparse") {
            return Ok(numbers);
        }

        let sparse = json.object("sparse")?;
        let changed = sparse.required("count")?;
        let (indices, values) = (sparse.object("indices")?, sparse.object("values")?);
        let indices =
            ElementRun::new(document, &indices, ComponentType::of(&indices)?, [changed, 1])?;
        let values = ElementRun::new(document, &values, component, [changed, width])?;
        document.spend(changed * width, &sparse.pointer)?;
        let values = values.read(&convert);
        for (index, value) in indices.read(|it| it as usize).into_iter().zip(values.chunks(width)) {
            if index >= count {
                return Err(sparse.fault(format!("it replaces element {index} of only {count}")));
            }
            numbers[index * width..][..width].copy_from_slice(value);
        }
        Ok(numbers)
    }
}
