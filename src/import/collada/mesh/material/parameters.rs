//! The values that an effect declares with `<newparam>`, and a material changes with `<setparam>`.

use foldhash::HashMap;

use super::sampling;
use crate::diagnostic::Place;
use crate::import::collada::document::{Document, XmlNode, child};
use crate::import::collada::numbers;
use crate::import::collada::text::url::url_id;
use crate::model::RawSampler;

const NUMBER_ELEMENTS: [&str; 4] = ["color", "float", "float4", "float3"];
/// A colour's four.
const MOST_NUMBERS: usize = 4;

pub(super) struct Numbers {
    /// Text that is no finite number gives NaN.
    pub values: Vec<f32>,
    pub place: Place,
}

pub(super) enum Parameter {
    Numbers(Numbers),
    /// The source is a surface's name, or an image's id. A `<sampler_image>` has no settings.
    Sampler {
        source: Option<String>,
        settings: Option<RawSampler>,
    },
    Surface {
        image: String,
    },
}

/// By name. The first of a name counts.
pub(super) type Parameters = HashMap<String, Parameter>;

/// Reads elements that have their name in this attribute.
pub(super) fn read<'a>(
    document: &Document<'a>,
    elements: impl Iterator<Item = XmlNode<'a>>,
    name_attribute: &str,
) -> Parameters {
    let mut parameters = Parameters::default();
    for element in elements {
        if let Some(parameter) = parameter(document, element) {
            let name = element.attribute(name_attribute).unwrap_or_default();
            parameters.entry(name.into()).or_insert(parameter);
        }
    }
    parameters
}

/// The colour or the number inside an element.
pub(super) fn numbers_in<'a>(document: &Document<'a>, owner: XmlNode<'a>) -> Option<Numbers> {
    let element = NUMBER_ELEMENTS.into_iter().find_map(|name| child(owner, name))?;
    let values = numbers::lenient(document, element).into_iter().take(MOST_NUMBERS).collect();
    Some(Numbers { values, place: document.place(element) })
}

fn parameter<'a>(document: &Document<'a>, element: XmlNode<'a>) -> Option<Parameter> {
    let text = |parent: XmlNode<'a>, name| Some(child(parent, name)?.text()?.trim());
    if let Some(sampler) = child(element, "sampler2D") {
        let image = child(sampler, "instance_image").and_then(|instance| instance.attribute("url"));
        let source = image.map(url_id).or(text(sampler, "source")).map(Into::into);
        return Some(Parameter::Sampler { source, settings: Some(sampling::sampler(sampler)) });
    }
    if let Some(image) = child(element, "sampler_image") {
        let source = image.attribute("url").map(url_id).map(Into::into);
        return Some(Parameter::Sampler { source, settings: None });
    }
    if let Some(surface) = child(element, "surface") {
        return Some(Parameter::Surface { image: text(surface, "init_from")?.into() });
    }
    numbers_in(document, element).map(Parameter::Numbers)
}
