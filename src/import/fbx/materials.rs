//! Materials in glTF's terms, from the maps that ufbx works out for each kind of shader.

use foldhash::HashMap;
use ufbx::{Material, MaterialMap, ShaderType};

use super::geometry::uv_set_named;
use super::nodes::is_from_blender;
use super::numbers::{fits_f32, short_name};
use super::textures::FbxImages;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Place, Warnings, limits};
use crate::format::looks_v1::{TEXTURE_ROLES, TextureRole};
use crate::import::places::NamedPlaces;
use crate::model::{RawMaterial, srgb_to_linear};
use crate::runtime::{AlphaMode, OpacityChannel};

/// An opacity this close to 0 or 1 is that.
const NEGLIGIBLE: f32 = 1e-3;

/// A material, and what each of its textures calls its coordinates.
type NamedSetsMaterial<'s> = (RawMaterial, [&'s str; TEXTURE_ROLES]);

pub(super) struct FbxMaterials<'r, 's> {
    pub used: Vec<RawMaterial>,
    is_from_blender: bool,
    places: &'r NamedPlaces,
    images: FbxImages,
    /// By ufbx's number of a material.
    read: HashMap<u32, NamedSetsMaterial<'s>>,
    /// Positions in `used`, by that number and the coordinate set of each texture.
    positions: HashMap<(u32, [usize; TEXTURE_ROLES]), usize>,
}

impl<'r, 's> FbxMaterials<'r, 's> {
    pub(super) fn new(scene: &ufbx::Scene, places: &'r NamedPlaces) -> Self {
        Self {
            used: Vec::new(),
            is_from_blender: is_from_blender(scene),
            places,
            images: FbxImages::default(),
            read: HashMap::default(),
            positions: HashMap::default(),
        }
    }

    /// The position in `used` of a material, with the coordinate sets that it takes on a mesh.
    pub(super) fn on_mesh(
        &mut self,
        source: &'s Material,
        mesh: &ufbx::Mesh,
        warnings: &mut Warnings,
    ) -> Option<usize> {
        let id = source.element.typed_id;
        let (material, set_names) = self.read.entry(id).or_insert_with(|| {
            let place = self.places.add(format!("the material {}", quoted(&source.element.name)));
            let (is_from_blender, images) = (self.is_from_blender, &mut self.images);
            ShaderReader { source, is_from_blender, images, place, warnings }.read()
        });
        let sets = set_names.map(|name| uv_set_named(mesh, name));
        if let Some(&known) = self.positions.get(&(id, sets)) {
            return Some(known);
        }
        if let Err(fault) = limits::MATERIALS.check(self.used.len() + 1, None) {
            warnings.add(Code::BadMaterial, None, || {
                format!("a material was left out: {}", fault.message)
            });
            return None;
        }
        let mut material = material.clone();
        for (texture, set) in material.textures.iter_mut().zip(sets) {
            texture.iter_mut().for_each(|texture| texture.uv_set = set);
        }
        self.positions.insert((id, sets), self.used.len());
        self.used.push(material);
        Some(self.used.len() - 1)
    }
}

struct ShaderReader<'r, 's> {
    source: &'s Material,
    is_from_blender: bool,
    images: &'r mut FbxImages,
    place: Place,
    warnings: &'r mut Warnings,
}

impl<'s> ShaderReader<'_, 's> {
    fn read(mut self) -> NamedSetsMaterial<'s> {
        let Material { pbr, features, element, .. } = self.source;
        let name = short_name(&element.name);
        let mut material = RawMaterial { id: name.clone(), name, ..RawMaterial::default() };
        let set_names = self.add_textures(&mut material);

        let has_texture = |role| material.texture(role).is_some();
        let (is_painted, glows) =
            (has_texture(TextureRole::Color), has_texture(TextureRole::Emissive));
        // A texture takes the place of its colour.
        let base = if is_painted { None } else { self.color(&pbr.base_color) };
        let factor = self.number(&pbr.base_factor).unwrap_or(1.0).clamp(0.0, 1.0);
        let [red, green, blue] = base.unwrap_or([1.0; 3]).map(|channel| channel * factor);
        material.color = [red, green, blue, 1.0];
        let emission = if glows { Some([1.0; 3]) } else { self.color(&pbr.emission_color) };
        let factor = self.number(&pbr.emission_factor).unwrap_or(1.0).max(0.0);
        material.emissive = emission.unwrap_or_default().map(|it| (it * factor).min(f32::MAX));
        if material.texture(TextureRole::MetallicRoughness).is_some() {
            material.metallic = 1.0;
        } else {
            material.metallic = self.number(&pbr.metalness).unwrap_or(0.0).clamp(0.0, 1.0);
            material.roughness = self.number(&pbr.roughness).unwrap_or(1.0).clamp(0.0, 1.0);
        }
        material.is_unlit = features.unlit.enabled;
        // Blender draws both sides by default, and its exporter never says so.
        material.is_double_sided = features.double_sided.enabled || self.is_from_blender;
        self.set_alpha(&mut material);
        (material, set_names)
    }

    /// Lambert and Phong, as opposed to a physically based shader.
    fn is_classic(&self) -> bool {
        use ShaderType::{FbxLambert, FbxPhong, Unknown};
        matches!(self.source.shader_type, Unknown | FbxLambert | FbxPhong)
    }

    fn numbers(&mut self, map: &MaterialMap) -> Option<[f32; 3]> {
        let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
        let numbers = if map.value_components == 1 { [x; 3] } else { [x, y, z] };
        if !numbers.into_iter().all(fits_f32) {
            let message = "a material's value is no finite number, and was ignored";
            self.warnings.add(Code::BadMaterial, self.place, || message.into());
            return None;
        }
        map.has_value.then(|| numbers.map(|number| number as f32))
    }

    fn number(&mut self, map: &MaterialMap) -> Option<f32> {
        Some(self.numbers(map)?[0])
    }

    /// Blender and physically based shaders write linear colours, and the others what a screen shows.
    fn color(&mut self, map: &MaterialMap) -> Option<[f32; 3]> {
        let written = self.numbers(map)?.map(|channel| channel.max(0.0));
        let is_encoded = self.is_classic() && !self.is_from_blender;
        Some(if is_encoded { written.map(srgb_to_linear) } else { written })
    }

    fn opacity(&mut self) -> f32 {
        let Material { pbr, fbx, element, .. } = self.source;
        if !self.is_classic() {
            return self.number(&pbr.opacity).unwrap_or(1.0);
        }
        // Programs disagree on the factor and the colour, but most also write the result.
        if let Some(stated) = ufbx::find_prop(&element.props, "Opacity")
            && fits_f32(stated.value_vec4.x)
        {
            return stated.value_vec4.x as f32;
        }
        let color = self.numbers(&fbx.transparency_color).unwrap_or([1.0; 3]);
        let mean: f32 = color.iter().map(|channel| channel.clamp(0.0, 1.0) / 3.0).sum();
        1.0 - self.number(&fbx.transparency_factor).unwrap_or(0.0) * mean
    }

    fn set_alpha(&mut self, material: &mut RawMaterial) {
        let image = |role| material.texture(role).map(|texture| &texture.image);
        if image(TextureRole::Opacity).is_some() {
            if image(TextureRole::Opacity) != image(TextureRole::Color) {
                material.opacity_channel = OpacityChannel::Luminance;
            }
            material.alpha_mode = AlphaMode::Blend;
            return;
        }
        let opacity = self.opacity();
        if opacity < NEGLIGIBLE && !self.is_from_blender {
            let message = "a material would be invisible, and was taken as opaque";
            self.warnings.add(Code::InvisibleMaterial, self.place, || message.into());
        } else if opacity < 1.0 - NEGLIGIBLE {
            material.opacity = opacity.max(0.0);
            material.alpha_mode = AlphaMode::Blend;
        }
    }

    /// Returns what each texture calls its coordinates.
    fn add_textures(&mut self, material: &mut RawMaterial) -> [&'s str; TEXTURE_ROLES] {
        let Material { pbr, fbx, textures, .. } = self.source;
        let of = |map: &'s MaterialMap| map.texture.as_deref().filter(|_| map.texture_enabled);
        let first = |maps: &[&'s MaterialMap]| maps.iter().find_map(|&map| of(map));
        // Only one image that holds both can be the one that glTF has.
        let packed = of(&pbr.metalness).filter(|metal| {
            of(&pbr.roughness)
                .is_some_and(|rough| rough.has_file && rough.file_index == metal.file_index)
        });
        let roles = [
            (TextureRole::Color, first(&[&pbr.base_color, &fbx.diffuse_color])),
            (TextureRole::Normal, first(&[&pbr.normal_map, &fbx.normal_map, &fbx.bump])),
            (TextureRole::Specular, first(&[&pbr.specular_color, &pbr.specular_factor])),
            (TextureRole::Emissive, first(&[&pbr.emission_color, &pbr.emission_factor])),
            (
                TextureRole::Opacity,
                first(&[&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor]),
            ),
            (TextureRole::MetallicRoughness, packed),
            (TextureRole::Occlusion, of(&pbr.ambient_occlusion)),
        ];
        let mut set_names = [""; TEXTURE_ROLES];
        for (role, texture) in roles {
            let Some(texture) = texture else { continue };
            // A layered texture, or a shader's node, leads to several files or none.
            if texture.file_textures.len() > 1 {
                self.warn_of_loss(&format!("second layer of {}", quoted(&texture.element.name)));
            }
            let file = texture.file_textures.first().map_or(texture, |file| file);
            material.textures[role as usize] = self.images.texture(file);
            set_names[role as usize] = &file.uv_set;
            if material.texture(role).is_none() {
                self.warnings.add(Code::BadMaterial, self.place, || {
                    let name = quoted(&texture.element.name);
                    format!("the texture {name} leads to no image file, and was left out")
                });
            }
        }
        for linked in textures {
            let is_same = |held: &ufbx::Texture| {
                held.element.element_id == linked.texture.element.element_id
                    || (held.has_file && held.file_index == linked.texture.file_index)
            };
            if !roles.iter().any(|(_, held)| held.is_some_and(is_same)) {
                self.warn_of_loss(&format!("texture for {}", quoted(&linked.material_prop)));
            }
        }
        set_names
    }

    fn warn_of_loss(&mut self, what: &str) {
        self.warnings.add(Code::SimplifiedMaterial, self.place, || {
            format!("a material's {what} was left out, since a blob cannot hold it")
        });
    }
}
