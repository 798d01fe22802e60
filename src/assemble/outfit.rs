//! Adds the meshes, skins and materials of another file to a body's model.

use std::collections::BTreeSet;

use glam::DAffine3;

use super::outfit_fit::{Mount, OutfitFit};
use super::outfit_geometry::{geometry, skin_weights, transform};
use crate::diagnostic::{Finding, limits};
use crate::math::{invert, widen};
use crate::model::{
    Attachment, Model, RawImage, RawMaterial, RawMesh, RawSampler, RawSkin, RawSlot, RawTexture,
};
use crate::runtime::{Joint, JointIndex, Material, Mesh, Rig, Skin, Texture};

/// A file that fits the body. Its rig has been verified.
pub(crate) struct Outfit<'a> {
    pub rig: Rig<'a>,
    pub fit: OutfitFit,
    /// The model's morph weight for each of the rig's.
    pub morph_weights: &'a [usize],
}

/// The joints that move an outfit's vertices in its own file, and cannot on the body.
#[derive(Default)]
pub(crate) struct LostJoints<'a> {
    /// The body lacks these, and all their ancestors.
    pub unbound: Vec<&'a str>,
    /// The file's clips move these, and they now follow an ancestor.
    pub stiff: Vec<&'a str>,
}

impl<'a> Outfit<'a> {
    /// `image_of` gives the image for a texture's path, unless the texture is to be left out.
    pub(crate) fn add_to(
        &self,
        model: &mut Model,
        image_of: &mut dyn FnMut(&str) -> Option<RawImage>,
    ) -> Result<LostJoints<'a>, Finding> {
        self.check_limits(model)?;
        let first_skin = model.skins.len();
        let first_material = model.surfaces.materials.len();
        let weighted: BTreeSet<_> = self.rig.meshes().flat_map(weighted_joints).collect();
        model.skins.extend(self.rig.skins().map(|skin| self.skin(skin, &weighted)));
        model.surfaces.materials.extend(self.rig.materials().map(|it| material(it, image_of)));
        for mesh in self.rig.meshes() {
            self.add_mesh(model, mesh, first_skin, first_material);
        }

        let mut lost = LostJoints::default();
        for joint in weighted {
            let name = self.rig.skeleton().joint(joint).map(Joint::label).unwrap_or_default();
            match self.mount(joint) {
                Mount { joint: None, .. } => lost.unbound.push(name),
                Mount { loses_motion: true, .. } => lost.stiff.push(name),
                _ => {}
            }
        }
        Ok(lost)
    }

    fn check_limits(&self, model: &Model) -> Result<(), Finding> {
        let (rig, surfaces) = (self.rig, &model.surfaces);
        limits::SKINS.check(model.skins.len() + rig.skins().len(), None)?;
        let slots = model.skins.iter().map(|skin| skin.slots.len());
        limits::SLOTS.check(slots.chain(rig.skins().map(Skin::slot_count)).sum(), None)?;
        limits::MATERIALS.check(surfaces.materials.len() + rig.materials().len(), None)?;
        limits::MORPH_WEIGHTS.check(surfaces.morph_weights.len(), None)?;
        // Meshes that share their vertices in a blob each get a copy.
        let own = surfaces.geometries.iter().map(|it| it.attributes.len() + it.indices.len());
        let added = rig.meshes().map(|mesh| {
            let per_vertex = 10 + 2 * mesh.uv_sets().len() + 8 * mesh.influence_sets().len();
            let offsets: usize = mesh.morph_targets().map(|it| 7 * it.vertices.len()).sum();
            per_vertex * mesh.vertex_count() + 3 * mesh.triangle_count() + offsets
        });
        limits::MESH_VALUES.check(own.chain(added).fold(0, usize::saturating_add), None)
    }

    fn mount(&self, joint: JointIndex) -> Mount {
        self.fit.mounts[joint.get()]
    }

    /// The vertices of a slot without a joint stand where the bind shape puts them. So that matrix
    /// must lead into the body's scene, and the inverse binds start from there.
    fn skin(&self, skin: Skin<'_>, weighted: &BTreeSet<JointIndex>) -> RawSkin {
        let stranded = skin.slots().find_map(|slot| {
            let mount = self.mount(slot.joint.filter(|joint| weighted.contains(joint))?);
            mount.joint.is_none().then(|| mount.matrix * widen(slot.inverse_bind))
        });
        let to_scene = stranded.unwrap_or(self.fit.scene);
        let (to_scene, from_scene) =
            invert(&to_scene).map_or(Default::default(), |inverse| (to_scene, inverse));
        let slots = skin.slots().map(|slot| {
            let mount = slot.joint.map(|joint| self.mount(joint));
            let to_joint = mount.map_or(to_scene, |mount| mount.matrix);
            RawSlot {
                name: slot.name.into(),
                joint: mount.and_then(|mount| mount.joint),
                inverse_bind: to_joint * widen(slot.inverse_bind) * from_scene,
            }
        });
        RawSkin {
            id: skin.id().unwrap_or_default().into(),
            geometry_id: skin.geometry_id().unwrap_or_default().into(),
            node_name: skin.node_name().unwrap_or_default().into(),
            node_world: to_scene * widen(skin.node_world()) * from_scene,
            bind_shape: to_scene * widen(skin.bind_shape()),
            slots: slots.collect(),
            place: None,
        }
    }

    fn add_mesh(
        &self,
        model: &mut Model,
        mesh: Mesh<'_>,
        first_skin: usize,
        first_material: usize,
    ) {
        let surfaces = &mut model.surfaces;
        let mut geometry = geometry(mesh, self.morph_weights, &surfaces.morph_weights);
        let attachment = if let Some(skin) = mesh.skin() {
            surfaces.weights.push(skin_weights(mesh));
            Attachment::Skinned { skin: first_skin + skin, weights: surfaces.weights.len() - 1 }
        } else {
            // A rigid mesh has its vertices in the axes and the unit of the body's source.
            let to_source = model.space.convert_output(DAffine3::IDENTITY).inverse();
            let mount = mesh.joint().map(|joint| self.mount(joint));
            let matrix = to_source
                * mount.map_or(self.fit.scene, |mount| mount.matrix)
                * widen(mesh.mesh_to_joint_matrices()[0]);
            match mount.and_then(|mount| mount.joint) {
                Some(joint) => {
                    transform(&mut geometry, matrix);
                    Attachment::Rigid { joint }
                }
                None => Attachment::Loose { world: matrix },
            }
        };
        surfaces.meshes.push(RawMesh {
            name: mesh.name().into(),
            geometry: surfaces.geometries.len(),
            attachment,
            materials: mesh.parts().map(|part| Some(first_material + part.material?)).collect(),
            is_hidden: mesh.is_hidden(),
            place: None,
        });
        surfaces.geometries.push(geometry);
    }
}

/// The joints that move at least one of a mesh's vertices.
fn weighted_joints(mesh: Mesh<'_>) -> impl Iterator<Item = JointIndex> {
    let mut is_weighted = vec![false; mesh.slot_count()];
    for set in mesh.influence_sets() {
        for (&slot, &weight) in set.slots.as_flattened().iter().zip(set.weights.as_flattened()) {
            is_weighted[usize::from(slot)] |= weight > 0;
        }
    }
    mesh.slot_joints().zip(is_weighted).filter(|&(_, is_weighted)| is_weighted).flat_map(|it| it.0)
}

fn material(
    material: Material<'_>,
    image_of: &mut dyn FnMut(&str) -> Option<RawImage>,
) -> RawMaterial {
    let in_order_of_roles = [
        material.color_texture(),
        material.normal_texture(),
        material.specular_texture(),
        material.emissive_texture(),
        material.opacity_texture(),
        material.metallic_roughness_texture(),
        material.occlusion_texture(),
    ];
    let mut texture = |texture: Texture<'_>| {
        let Texture { path, uv_set, wrap, mag_filter, min_filter, mip_filter, .. } = texture;
        let sampler = RawSampler { wrap, mag_filter, min_filter, mip_filter };
        Some(RawTexture { image: image_of(path)?, uv_set, sampler, transform: texture.transform() })
    };
    let textures = in_order_of_roles.map(|it| it.and_then(&mut texture));
    RawMaterial {
        id: material.id().unwrap_or_default().into(),
        name: material.name().into(),
        color: material.color(),
        opacity: material.opacity(),
        alpha_mode: material.alpha_mode(),
        alpha_cutoff: material.alpha_cutoff(),
        opacity_channel: material.opacity_channel(),
        emissive: material.emissive(),
        metallic: material.metallic(),
        roughness: material.roughness(),
        normal_scale: material.normal_scale(),
        occlusion_strength: material.occlusion_strength(),
        is_unlit: material.is_unlit(),
        is_double_sided: material.is_double_sided(),
        textures,
    }
}
