//! Reads the colours and textures of an `<effect>`'s common profile.

use std::sync::Arc;

use foldhash::HashMap;

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{
    Document, XmlNode, attribute, child, children, is, is_keyword,
};
use crate::import::collada::numbers;
use crate::import::collada::text::url::{decode_url, url_id};
use crate::model::{RawMaterial, RawTexture};
use crate::runtime::Wrap;

/// The shares of red, green and blue in luminance, as the specification gives them.
const LUMINANCE: [f32; 3] = [0.212_671, 0.715_16, 0.072_169];
/// Less opacity than this is taken for a mistake.
const INVISIBLE: f32 = 0.004;

/// Gives the path of the image in `<library_images>` with an id.
pub(crate) type ImageLookup<'l> = &'l mut dyn FnMut(&str) -> Option<String>;

/// A material before a placement has said which coordinates its textures take.
#[derive(Clone, Default)]
pub(crate) struct EffectMaterial {
    pub material: RawMaterial,
    /// What each texture calls its coordinates.
    pub uv_symbols: [Arc<str>; 4],
}

/// The effect that is the document's root.
pub(crate) fn read(
    document: &Document<'_>,
    library_image: ImageLookup<'_>,
) -> Result<EffectMaterial, Finding> {
    let mut material =
        RawMaterial { is_double_sided: is_double_sided(document.root), ..RawMaterial::default() };
    let mut uv_symbols: [Arc<str>; 4] = Default::default();
    let techniques = children(document.root, "profile_COMMON")
        .flat_map(|profile| children(profile, "technique"));
    let is_shading = |&node: &XmlNode<'_>| {
        ["phong", "blinn", "lambert", "constant"].iter().any(|name| is(node, name))
    };
    let Some(shading) = techniques.flat_map(|technique| technique.children()).find(is_shading)
    else {
        return Ok(EffectMaterial { material, uv_symbols });
    };

    let mut effect = EffectReader { document, parameters: HashMap::default() };
    for parameter in shading.ancestors().flat_map(|scope| children(scope, "newparam")) {
        effect
            .parameters
            .entry(parameter.attribute("sid").unwrap_or_default())
            .or_insert(parameter);
    }
    let is_constant = is(shading, "constant");
    let surface = child(shading, if is_constant { "emission" } else { "diffuse" });
    if let Some(color) = effect.color(surface) {
        material.color = color;
    }
    material.opacity = effect.opacity(shading);

    let bump = document
        .root
        .descendants()
        .find(|&node| is(node, "bump") && child(node, "texture").is_some());
    let slots = [surface, bump, child(shading, "specular"), child(shading, "emission")];
    for (number, slot) in slots.into_iter().enumerate() {
        if let Some(element) = slot.and_then(|slot| child(slot, "texture")) {
            material.textures[number] = effect.texture(element, library_image)?;
            uv_symbols[number] = attribute(element, "texcoord").unwrap_or_default().into();
        }
    }
    Ok(EffectMaterial { material, uv_symbols })
}

/// Whether any profile's `<extra>` at or below an element says so.
pub(crate) fn is_double_sided(element: XmlNode<'_>) -> bool {
    element.descendants().any(|node| is(node, "double_sided") && is_true(node))
}

fn is_true(element: XmlNode<'_>) -> bool {
    is_keyword(element.text(), "1") || is_keyword(element.text(), "true")
}

/// The path of an `<image>`, without what belongs to a URL.
pub(crate) fn image_path(image: XmlNode<'_>) -> Option<String> {
    let source = child(image, "init_from")?;
    let path = decode_url(child(source, "ref").unwrap_or(source).text()?.trim()).replace('\\', "/");
    Some(without_file_scheme(&path).to_owned()).filter(|path| !path.is_empty())
}

/// A `file:` URL as a path. One that names a host keeps its two slashes.
fn without_file_scheme(url: &str) -> &str {
    let after = |text, start: &str| {
        let (own_start, rest) = str::split_at_checked(text, start.len())?;
        own_start.eq_ignore_ascii_case(start).then_some(rest)
    };
    let mut path = after(url, "file://localhost").or(after(url, "file:")).unwrap_or(url);
    // Exporters also write `file://` before a bare name, a drive or `./`.
    if path != url
        && let Some(rest) = path.strip_prefix("//")
    {
        let is_host = |first: &str| !(first.is_empty() || first.ends_with([':', '.']));
        if !rest.split_once('/').is_some_and(|(first, _)| is_host(first)) {
            path = rest;
        }
    }
    match path.as_bytes() {
        [b'/', b'a'..=b'z' | b'A'..=b'Z', b':', ..] => &path[1..],
        _ => path,
    }
}

struct EffectReader<'r, 'a> {
    document: &'r Document<'a>,
    /// Each `<newparam>` by its SID.
    parameters: HashMap<&'a str, XmlNode<'a>>,
}

impl<'a> EffectReader<'_, 'a> {
    /// The numbers in a slot such as `<diffuse>`, or in the parameter that it refers to.
    fn numbers(&self, slot: Option<XmlNode<'a>>) -> Option<Vec<f32>> {
        let slot = slot?;
        let parameter =
            child(slot, "param").and_then(|param| self.parameters.get(param.attribute("ref")?));
        let owner = parameter.copied().unwrap_or(slot);
        let value = ["color", "float", "float4", "float3"]
            .into_iter()
            .find_map(|name| child(owner, name))?;
        let numbers = numbers::lenient(self.document, value);
        if numbers.iter().any(|number| number.is_nan()) {
            self.document.warn(Code::BadMaterial, value, || {
                "a material's value is no finite number, and was ignored".into()
            });
            return None;
        }
        Some(numbers)
    }

    fn color(&self, slot: Option<XmlNode<'a>>) -> Option<[f32; 4]> {
        match self.numbers(slot)?[..] {
            [red, green, blue] => Some([red, green, blue, 1.0]),
            [red, green, blue, alpha, ..] => Some([red, green, blue, alpha]),
            _ => None,
        }
    }

    fn opacity(&self, shading: XmlNode<'a>) -> f32 {
        let transparent = child(shading, "transparent");
        let mode = |name| is_keyword(transparent.and_then(|slot| slot.attribute("opaque")), name);
        let zero_is_opaque = mode("RGB_ZERO") || mode("A_ZERO");
        let color = self.color(transparent).unwrap_or([if zero_is_opaque { 0.0 } else { 1.0 }; 4]);
        let level = if mode("RGB_ZERO") || mode("RGB_ONE") {
            color.iter().zip(LUMINANCE).map(|(channel, share)| channel * share).sum()
        } else {
            color[3]
        };
        let transparency = self
            .numbers(child(shading, "transparency"))
            .and_then(|numbers| numbers.first().copied());
        let amount = level * transparency.unwrap_or(1.0);
        let opacity = if zero_is_opaque { 1.0 - amount } else { amount };
        if opacity >= INVISIBLE {
            return opacity.min(1.0);
        }
        self.document.warn(Code::InvisibleMaterial, transparent.unwrap_or(shading), || {
            "a material would be invisible, and was taken as opaque: exporters disagree on the sense of transparency".into()
        });
        1.0
    }

    /// A `<texture>` names a sampler, which names a surface or an image. Or it names an image itself.
    fn texture(
        &self,
        element: XmlNode<'a>,
        library_image: ImageLookup<'_>,
    ) -> Result<Option<RawTexture>, Finding> {
        let parameter = |name: &str, kind| child(*self.parameters.get(name)?, kind);
        let text = |parent: XmlNode<'a>, name| Some(child(parent, name)?.text()?.trim());
        let mut name = element.attribute("texture").unwrap_or_default();
        let sampler = parameter(name, "sampler2D");
        if let Some(sampler) = sampler {
            let instanced =
                child(sampler, "instance_image").and_then(|instance| instance.attribute("url"));
            name = instanced.map(url_id).or(text(sampler, "source")).unwrap_or(name);
        }
        name = parameter(name, "surface")
            .and_then(|surface| text(surface, "init_from"))
            .unwrap_or(name);

        let own = self
            .document
            .root
            .descendants()
            .find(|&node| is(node, "image") && node.attribute("id") == Some(name));
        let path = own
            .and_then(image_path)
            .or_else(|| library_image(name))
            .or_else(|| library_image(&decode_url(name)));
        let Some(path) = path else {
            self.document.warn(Code::BadMaterial, element, || {
                format!("the texture {} leads to no image file, and was left out", quoted(name))
            });
            return Ok(None);
        };
        self.document.check(limits::NAME_BYTES, path.len(), element)?;
        let wrap = ["wrap_s", "wrap_t"].map(|axis| {
            match sampler.and_then(|sampler| text(sampler, axis)) {
                mode if is_keyword(mode, "MIRROR") => Wrap::Mirror,
                mode if ["CLAMP", "BORDER", "NONE", "MIRROR_ONCE"]
                    .iter()
                    .any(|name| is_keyword(mode, name)) =>
                {
                    Wrap::Clamp
                }
                _ => Wrap::Repeat,
            }
        });
        Ok(Some(RawTexture { path: path.into(), uv_set: 0, wrap }))
    }
}
