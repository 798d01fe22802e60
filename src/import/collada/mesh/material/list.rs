//! Finds the material of each primitive, for one placement of its geometry.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::effect::{self, Effect};
use super::shading::{self, ExporterHabits, MaterialReader, UnboundMaterial};
use super::transparency::Sense;
use super::{images, parameters};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::format::looks_v1::TEXTURE_ROLES;
use crate::import::collada::document::{Document, XmlNode, attribute, child, children, is};
use crate::import::collada::mesh::geometry::MaterialSlot;
use crate::import::collada::mesh::library::{self, Library};
use crate::import::collada::mesh::values::index_attribute;
use crate::import::collada::text::url::by_url;
use crate::import::collada::text::xml::trim::Treatment;
use crate::model::{RawImage, RawMaterial};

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
    habits: ExporterHabits,
    sense: OnceCell<Sense>,
    materials: HashMap<usize, UnboundMaterial>,
    effects: HashMap<usize, Rc<Effect>>,
    images: RefCell<HashMap<usize, Option<RawImage>>>,
    /// By the material's place, its textures' coordinate sets, and whether it is double-sided.
    positions: HashMap<(usize, [usize; TEXTURE_ROLES], bool), usize>,
    pub used: Vec<RawMaterial>,
}

impl<'m, 'a> MaterialList<'m, 'a> {
    pub(crate) fn new(document: &'m Document<'a>) -> Self {
        Self {
            document,
            material_library: Library::new(document, "library_materials"),
            effect_library: Library::new(document, "library_effects"),
            image_library: Library::new(document, "library_images"),
            habits: ExporterHabits::of(document),
            sense: OnceCell::new(),
            materials: HashMap::default(),
            effects: HashMap::default(),
            images: RefCell::default(),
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
        let UnboundMaterial { mut material, uv_symbols } = self.material(place);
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
        let key = (place, sets, material.is_double_sided);
        if !self.positions.contains_key(&key) {
            if let Err(fault) = limits::MATERIALS.check(self.used.len() + 1, Some(place)) {
                self.warn_of_fault(&fault);
                return None;
            }
            self.positions.insert(key, self.used.len());
            self.used.push(material);
        }
        Some(self.positions[&key])
    }

    fn warn_of_fault(&self, fault: &Finding) {
        self.document.warn_at(Code::BadMaterial, fault.place, || {
            format!("a material was taken as plain white: {}", fault.message)
        });
    }

    /// The material at a place. A broken one is white.
    fn material(&mut self, place: usize) -> UnboundMaterial {
        if !self.materials.contains_key(&place) {
            let read = library::parse(self.document, place, |part| self.read_material(part));
            let read = read.inspect_err(|fault| self.warn_of_fault(fault));
            self.materials.insert(place, read.unwrap_or_default());
        }
        self.materials[&place].clone()
    }

    fn read_material(&mut self, part: &Document<'_>) -> Result<UnboundMaterial, Finding> {
        let id = part.name(attribute(part.root, "id"), part.root)?;
        let name = part.name(attribute(part.root, "name"), part.root)?;
        let instance = child(part.root, "instance_effect");
        let url = instance.and_then(|instance| instance.attribute("url")).unwrap_or_default();
        let mut read = UnboundMaterial::default();
        if let Some(place) = by_url(url, |id| self.effect_library.get(id)) {
            let effect = self.effect(place);
            let settings = instance.into_iter().flat_map(|instance| children(instance, "setparam"));
            let reader = MaterialReader {
                document: self.document,
                effect: &effect,
                overrides: &parameters::read(part, settings, "ref"),
                habits: self.habits,
                library_image: &|id| self.image(id),
                sense: &|| self.sense(),
            };
            read = reader.read().inspect_err(|fault| self.warn_of_fault(fault)).unwrap_or_default();
        } else {
            part.warn(Code::BadMaterial, part.root, || {
                format!("the material {} has no effect, and was taken as plain white", quoted(&id))
            });
        }
        (read.material.id, read.material.name) = (id, name);
        Ok(read)
    }

    /// The effect at a place. A broken one is white.
    fn effect(&mut self, place: usize) -> Rc<Effect> {
        if !self.effects.contains_key(&place) {
            let read = library::parse(self.document, place, |part| Ok(effect::read(part)));
            let read = read.inspect_err(|fault| self.warn_of_fault(fault));
            self.effects.insert(place, read.unwrap_or_default().into());
        }
        self.effects[&place].clone()
    }

    fn image(&self, id: &str) -> Option<RawImage> {
        let place = self.image_library.get(id)?;
        let read =
            || library::parse(self.document, place, |part| Ok(images::read(part.root))).ok()?;
        self.images.borrow_mut().entry(place).or_insert_with(read).clone()
    }

    /// Every effect has a say, so that the sense does not depend on which meshes are baked.
    fn sense(&self) -> Sense {
        let vote = |place| {
            let ignored = &mut Warnings::default();
            let read = |part: &Document<'_>| Ok(shading::vote(&effect::read(part)));
            self.document.fragment(place, &|_, _| Treatment::Keep, ignored, read).ok()?
        };
        *self.sense.get_or_init(|| Sense::of(self.effect_library.places().filter_map(vote)))
    }
}
