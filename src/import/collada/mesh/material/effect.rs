//! Reads an `<effect>` as the file writes it, before a material has set its parameters.

use std::sync::Arc;

use foldhash::HashMap;

use super::images;
use super::parameters::{self, Numbers, Parameter, Parameters, numbers_in};
use super::sampling::{self, TexturePlacement};
use super::transparency::OpaqueMode;
use crate::diagnostic::Place;
use crate::import::collada::document::{
    Document, XmlNode, attribute, child, children, is, is_keyword,
};
use crate::model::RawImage;

const SHADINGS: [(&str, Shading); 4] = [
    ("phong", Shading::Phong),
    ("blinn", Shading::Blinn),
    ("lambert", Shading::Lambert),
    ("constant", Shading::Constant),
];
const SLOTS: [&str; 10] = [
    "diffuse",
    "emission",
    "ambient",
    "specular",
    "shininess",
    "reflective",
    "reflectivity",
    "index_of_refraction",
    "transparent",
    "transparency",
];
/// Slots that exporters add in an `<extra>`.
const EXTRA_SLOTS: [&str; 4] = ["bump", "specularLevel", "displacement", "filterColor"];
/// The slot that a shader's parameter stands for, by words in its name. The first match counts.
const SHADER_WORDS: [(&str, &[&str]); 5] = [
    ("bump", &["normal", "bump"]),
    ("specular", &["spec"]),
    ("emission", &["emiss", "glow"]),
    ("ambient", &["ambi", "occlusion"]),
    (
        "diffuse",
        &["diffuse", "albedo", "basecolor", "surfcolor", "colorsampler", "colortex", "colormap"],
    ),
];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Shading {
    Constant,
    #[default]
    Lambert,
    Phong,
    Blinn,
    /// A program in Cg or GLSL, of which only the parameters can be read.
    Program,
}

/// What a slot such as `<diffuse>` holds.
pub(super) enum SlotValue {
    Numbers(Numbers),
    /// The name of a parameter.
    Reference(String),
    Texture(TextureUse),
}

/// A `<texture>`.
#[derive(Default)]
pub(super) struct TextureUse {
    /// Of a sampler, or of an image.
    pub name: String,
    /// What it calls its coordinates.
    pub uv_symbol: Arc<str>,
    pub placement: TexturePlacement,
    /// Whether its slot has further textures, as layers.
    pub has_layers: bool,
    pub place: Place,
}

#[derive(Default)]
pub(super) struct Effect {
    pub shading: Shading,
    /// By their elements' names.
    pub slots: HashMap<&'static str, SlotValue>,
    pub parameters: Parameters,
    /// Those that stand inside the effect, by id.
    pub images: HashMap<String, RawImage>,
    pub opaque_mode: OpaqueMode,
    pub is_double_sided: bool,
    pub place: Place,
}

/// The effect that is the document's root.
pub(super) fn read(document: &Document<'_>) -> Effect {
    let root = document.root;
    let mut effect = Effect {
        is_double_sided: is_double_sided(root),
        place: document.place(root),
        ..Effect::default()
    };
    for element in root.descendants().filter(|&node| is(node, "image")) {
        if let Some((id, image)) = element.attribute("id").zip(images::read(element)) {
            effect.images.entry(id.into()).or_insert(image);
        }
    }
    let techniques =
        children(root, "profile_COMMON").flat_map(|profile| children(profile, "technique"));
    let as_shading =
        |node| SHADINGS.iter().find(|(name, _)| is(node, name)).map(|found| (node, found.1));
    let is_profile = |node: XmlNode<'_>| node.tag_name().name().starts_with("profile_");
    if let Some((element, shading)) = techniques.flat_map(|one| one.children()).find_map(as_shading)
    {
        effect.shading = shading;
        read_common(document, element, &mut effect);
    } else if root.children().any(|node| is_profile(node) && !is(node, "profile_COMMON")) {
        effect.shading = Shading::Program;
        read_program(document, &mut effect);
    }
    effect
}

/// Whether any profile's `<extra>` at or below an element says so.
pub(crate) fn is_double_sided(element: XmlNode<'_>) -> bool {
    element.descendants().any(|node| is(node, "double_sided") && is_true(node))
}

fn is_true(element: XmlNode<'_>) -> bool {
    is_keyword(element.text(), "1") || is_keyword(element.text(), "true")
}

fn read_common<'a>(document: &Document<'a>, shading: XmlNode<'a>, effect: &mut Effect) {
    let declarations = shading.ancestors().flat_map(|scope| children(scope, "newparam"));
    effect.parameters = parameters::read(document, declarations, "sid");
    let mode = child(shading, "transparent").and_then(|slot| slot.attribute("opaque"));
    effect.opaque_mode = OpaqueMode::named(mode);

    let own_slots = SLOTS.map(|name| (name, child(shading, name)));
    let extra_slots = EXTRA_SLOTS.map(|name| {
        let is_slot = |&node: &XmlNode<'_>| is(node, name) && child(node, "texture").is_some();
        (name, document.root.descendants().find(is_slot))
    });
    for (name, element) in own_slots.into_iter().chain(extra_slots) {
        if let Some(value) = element.and_then(|element| slot_value(document, element)) {
            effect.slots.insert(name, value);
        }
    }
}

fn slot_value<'a>(document: &Document<'a>, slot: XmlNode<'a>) -> Option<SlotValue> {
    if let Some(texture) = child(slot, "texture") {
        return Some(SlotValue::Texture(TextureUse {
            name: texture.attribute("texture").unwrap_or_default().into(),
            uv_symbol: attribute(texture, "texcoord").unwrap_or_default().into(),
            placement: sampling::placement(document, texture),
            has_layers: children(slot, "texture").count() > 1,
            place: document.place(texture),
        }));
    }
    let reference = child(slot, "param").and_then(|param| param.attribute("ref"));
    let numbers = numbers_in(document, slot).map(SlotValue::Numbers);
    numbers.or(reference.map(|name| SlotValue::Reference(name.into())))
}

/// Guesses each slot from the names of a program's parameters. An image wins over a colour, and an
/// only image whose name says nothing is the colour's.
fn read_program(document: &Document<'_>, effect: &mut Effect) {
    let declarations = document.root.descendants().filter(|&node| is(node, "newparam"));
    effect.parameters = parameters::read(document, declarations.clone(), "sid");
    let mut unknown_textures = Vec::new();
    for declaration in declarations {
        let name = declaration.attribute("sid").unwrap_or_default();
        let semantic = child(declaration, "semantic").and_then(|semantic| semantic.text());
        let slot = slot_called(name).or(semantic.and_then(slot_called));
        let texture = || {
            let place = document.place(declaration);
            SlotValue::Texture(TextureUse { name: name.into(), place, ..TextureUse::default() })
        };
        let has_texture = |slot| matches!(effect.slots.get(slot), Some(SlotValue::Texture(_)));
        match (effect.parameters.get(name), slot) {
            (Some(Parameter::Sampler { .. }), Some(slot)) if !has_texture(slot) => {
                effect.slots.insert(slot, texture());
            }
            (Some(Parameter::Sampler { .. }), None) => unknown_textures.push(texture()),
            (Some(Parameter::Numbers(numbers)), Some(slot)) if numbers.values.len() > 1 => {
                effect.slots.entry(slot).or_insert_with(|| SlotValue::Reference(name.into()));
            }
            _ => {}
        }
    }
    let has_color_image = matches!(effect.slots.get("diffuse"), Some(SlotValue::Texture(_)));
    if !has_color_image && let Ok([only]) = <[_; 1]>::try_from(unknown_textures) {
        effect.slots.insert("diffuse", only);
    }
}

fn slot_called(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    let matches = |words: &[&str]| words.iter().any(|word| name.contains(word));
    SHADER_WORDS.into_iter().find(|(_, words)| matches(words)).map(|(slot, _)| slot)
}

impl Effect {
    /// The numbers in a slot, or in the parameter that it refers to. A material's overrides win.
    pub(super) fn numbers<'e>(
        &'e self,
        slot: &str,
        overrides: &'e Parameters,
    ) -> Option<&'e Numbers> {
        match self.slots.get(slot)? {
            SlotValue::Numbers(numbers) => Some(numbers),
            SlotValue::Reference(name) => {
                match overrides.get(name).or(self.parameters.get(name))? {
                    Parameter::Numbers(numbers) => Some(numbers),
                    _ => None,
                }
            }
            SlotValue::Texture(_) => None,
        }
    }

    pub(super) fn texture(&self, slot: &str) -> Option<&TextureUse> {
        match self.slots.get(slot)? {
            SlotValue::Texture(texture) => Some(texture),
            _ => None,
        }
    }
}
