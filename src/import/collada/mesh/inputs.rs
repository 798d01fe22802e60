//! What each index of a primitive's corners refers to.

use std::sync::Arc;

use foldhash::HashMap;
use roxmltree::NodeId;

use super::values::{MeshBudget, index_attribute, input_offset};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, IdKind, XmlNode, children, is_keyword};
use crate::import::collada::source::DataSource;
use crate::model::{AttributeInput, CornerLayout, srgb_to_linear};

/// How many numbers of a texture coordinate count.
const UV_SIZE: usize = 2;

/// The sources of one `<mesh>`, each parsed once.
pub(crate) struct MeshSources<'s, 'a> {
    pub document: &'s Document<'a>,
    pub budget: &'s MeshBudget,
    /// The inputs inside `<vertices>`.
    pub vertex_inputs: Vec<XmlNode<'a>>,
    /// By the source, the size of a value, and whether the values are colours.
    pub parsed: HashMap<(NodeId, usize, bool), Arc<Vec<f32>>>,
}

pub(crate) fn has_semantic(input: XmlNode<'_>, semantic: &str) -> bool {
    is_keyword(input.attribute("semantic"), semantic)
}

impl<'a> MeshSources<'_, 'a> {
    pub(crate) fn source(&self, input: XmlNode<'a>) -> Result<DataSource<'a>, Finding> {
        let url = input.attribute("source").unwrap_or_default();
        let found = self.document.find(IdKind::Source, url, None);
        let source =
            found.map_or(Ok(None), |source| DataSource::new(self.document, source, source))?;
        source.ok_or_else(|| {
            self.document.error(
                Code::MissingReference,
                input,
                format!("the source {} is missing", quoted(url)),
            )
        })
    }

    /// The layout, and the label of each of its sets of coordinates.
    pub(crate) fn layout(
        &mut self,
        primitive: XmlNode<'a>,
    ) -> Result<(CornerLayout, Vec<u32>), Finding> {
        let mut uv_sets = Vec::new();
        let mut layout = CornerLayout { stride: 1, ..CornerLayout::default() };
        for (count, input) in children(primitive, "input").enumerate() {
            let offset = input_offset(self.document, input)?;
            self.document.check(
                limits::CORNER_INDICES,
                offset.max(count).saturating_add(1),
                input,
            )?;
            layout.stride = layout.stride.max(offset + 1);
            if has_semantic(input, "VERTEX") || has_semantic(input, "POSITION") {
                layout.point_offset = offset;
                for inner in self.vertex_inputs.clone() {
                    self.add(&mut layout, &mut uv_sets, inner, offset, false)?;
                }
            } else {
                self.add(&mut layout, &mut uv_sets, input, offset, true)?;
            }
        }
        uv_sets.sort_by_key(|&(label, _)| label);
        let labels;
        (labels, layout.uv_sets) = uv_sets.into_iter().unzip();
        Ok((layout, labels))
    }

    /// A primitive's own normals win over those in `<vertices>`.
    fn add(
        &mut self,
        layout: &mut CornerLayout,
        uv_sets: &mut Vec<(u32, AttributeInput)>,
        input: XmlNode<'a>,
        offset: usize,
        is_own: bool,
    ) -> Result<(), Finding> {
        if has_semantic(input, "NORMAL") && (is_own || layout.normal.is_none()) {
            layout.normal = self.attribute(input, offset, |_| 3)?;
        } else if has_semantic(input, "COLOR") && layout.color.is_none() {
            layout.color = self.attribute(input, offset, |stride| stride.clamp(3, 4))?;
        } else if has_semantic(input, "TEXCOORD") {
            self.document.check(limits::CORNER_INDICES, uv_sets.len() + 1, input)?;
            let set = self.attribute(input, offset, |_| UV_SIZE)?;
            uv_sets.extend(set.map(|set| (index_attribute(input, "set"), set)));
        }
        Ok(())
    }

    /// `size_for` gives the size of a value from the accessor's stride.
    fn attribute(
        &mut self,
        input: XmlNode<'a>,
        offset: usize,
        size_for: fn(usize) -> usize,
    ) -> Result<Option<AttributeInput>, Finding> {
        let source = match self.source(input) {
            Ok(source) => source,
            Err(fault) => {
                self.document.warn_at(Code::BadAttribute, fault.place, || {
                    format!("an attribute of a mesh was left out: {}", fault.message)
                });
                return Ok(None);
            }
        };
        let size = size_for(source.stride);
        let is_color = has_semantic(input, "COLOR");
        let key = (source.element.id(), size, is_color);
        if !self.parsed.contains_key(&key) {
            let mut values = self.budget.values(self.document, &source, size)?;
            if size == UV_SIZE {
                // COLLADA's origin is at the bottom of an image, and the model's at the top.
                values.as_chunks_mut().0.iter_mut().for_each(|[_, v]| *v = 1.0 - *v);
            }
            if is_color {
                // Vertex colours are sRGB, also Blender's. Their alpha is linear.
                let channels = values.chunks_exact_mut(size).flat_map(|color| &mut color[..3]);
                channels.for_each(|channel| *channel = srgb_to_linear(*channel));
            }
            self.parsed.insert(key, values.into());
        }
        Ok(Some(AttributeInput { offset, size, values: self.parsed[&key].clone() }))
    }
}
