//! Finds the material of each primitive, for one placement of its geometry.

use foldhash::HashMap;

use super::effect::{self, EffectMaterial};
use super::geometry::MaterialSlot;
use super::library::{self, Library};
use super::values::index_attribute;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding};
use crate::import::collada::document::{Document, XmlNode, attribute, child, children, is};
use crate::import::collada::text::url::by_url;
use crate::model::RawMaterial;

/// An `<instance_material>`.
pub(crate) struct MaterialBinding {
    url: String,
    /// The label of the coordinate set for each of the material's names for one.
    uv_labels: HashMap<String, u32>,
}

/// The bindings at or below an element, by their symbols.
pub(crate) fn bindings(element: XmlNode<'_>) -> HashMap<String, MaterialBinding> {
    let mut bindings = HashMap::default();
    for instance in element.descendants().filter(|&node| is(node, "instance_material")) {
        let text = |node: XmlNode<'_>, name| node.attribute(name).unwrap_or_default().to_owned();
        let inputs = children(instance, "bind_vertex_input");
        let uv_labels = inputs
            .map(|input| (text(input, "semantic"), index_attribute(input, "input_set")))
            .collect();
        bindings
            .entry(text(instance, "symbol"))
            .or_insert(MaterialBinding { url: text(instance, "target"), uv_labels });
    }
    bindings
}

/// The materials that meshes use. Each element is read once, and is known by its place.
pub(crate) struct MaterialList<'m, 'a> {
    document: &'m Document<'a>,
    material_library: Library,
    effect_library: Library,
    image_library: Library,
    read: HashMap<usize, EffectMaterial>,
    images: HashMap<usize, Option<String>>,
    /// By the material's place, its textures' coordinate sets, and whether it is double-sided.
    positions: HashMap<(usize, [usize; 4], bool), usize>,
    pub used: Vec<RawMaterial>,
}

impl<'m, 'a> MaterialList<'m, 'a> {
    pub(crate) fn new(document: &'m Document<'a>) -> Self {
        Self {
            document,
            material_library: Library::new(document, "library_materials"),
            effect_library: Library::new(document, "library_effects"),
            image_library: Library::new(document, "library_images"),
            read: HashMap::default(),
            images: HashMap::default(),
            positions: HashMap::default(),
            used: Vec::new(),
        }
    }

    /// A symbol is looked up among the bindings, and failing that is a material's id. A primitive
    /// without a symbol takes the only binding.
    pub(crate) fn resolve(
        &mut self,
        slot: &MaterialSlot,
        is_double_sided: bool,
        bindings: &HashMap<String, MaterialBinding>,
        instance: XmlNode<'a>,
    ) -> Option<usize> {
        let binding = match &slot.symbol {
            Some(symbol) => bindings.get(symbol),
            None if bindings.len() == 1 => bindings.values().next(),
            None => None,
        };
        let bound =
            binding.and_then(|binding| by_url(&binding.url, |id| self.material_library.get(id)));
        let Some(place) = bound.or_else(|| self.material_library.get(slot.symbol.as_ref()?)) else {
            self.document.warn_unresolved(instance, &binding?.url);
            return None;
        };
        let EffectMaterial { mut material, uv_symbols } = self.once(place, Self::material);
        material.is_double_sided |= is_double_sided;
        for (texture, symbol) in material.textures.iter_mut().zip(&uv_symbols) {
            let Some(texture) = texture else { continue };
            let label = binding.and_then(|binding| binding.uv_labels.get(&**symbol));
            texture.uv_set = slot.uv_labels.iter().position(|own| Some(own) == label).unwrap_or(0);
        }
        let sets = material
            .textures
            .each_ref()
            .map(|texture| texture.as_ref().map_or(0, |texture| texture.uv_set));
        Some(*self.positions.entry((place, sets, material.is_double_sided)).or_insert_with(|| {
            self.used.push(material);
            self.used.len() - 1
        }))
    }

    /// Reads the material or effect at a place, unless that has been done. A broken one is white.
    fn once(
        &mut self,
        place: usize,
        read: fn(&mut Self, &Document<'_>) -> Result<EffectMaterial, Finding>,
    ) -> EffectMaterial {
        if !self.read.contains_key(&place) {
            let document = self.document;
            let material =
                library::parse(document, place, |part| read(self, part)).unwrap_or_else(|fault| {
                    document.warn_at(Code::BadMaterial, fault.place, || {
                        format!("a material was taken as plain white: {}", fault.message)
                    });
                    EffectMaterial::default()
                });
            self.read.insert(place, material);
        }
        self.read[&place].clone()
    }

    fn material(&mut self, part: &Document<'_>) -> Result<EffectMaterial, Finding> {
        let id = part.name(attribute(part.root, "id"), part.root)?;
        let name = part.name(attribute(part.root, "name"), part.root)?;
        let url = child(part.root, "instance_effect")
            .and_then(|instance| instance.attribute("url"))
            .unwrap_or_default();
        let mut read = EffectMaterial::default();
        match by_url(url, |id| self.effect_library.get(id)) {
            Some(place) => read = self.once(place, Self::effect),
            None => part.warn(Code::BadMaterial, part.root, || {
                format!("the material {} has no effect, and was taken as plain white", quoted(&id))
            }),
        }
        (read.material.id, read.material.name) = (id, name);
        Ok(read)
    }

    fn effect(&mut self, part: &Document<'_>) -> Result<EffectMaterial, Finding> {
        effect::read(part, &mut |id| {
            let place = self.image_library.get(id)?;
            let read = || {
                library::parse(self.document, place, |image| Ok(effect::image_path(image.root)))
                    .ok()?
            };
            self.images.entry(place).or_insert_with(read).clone()
        })
    }
}
