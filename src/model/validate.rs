//! What every model must satisfy, whoever filled it in. The steps after a reader rely on it.

use super::animation::Channel;
use super::mesh::{Attachment, RawMesh};
use super::polygons::FaceList;
use super::whole::Model;
use crate::diagnostic::{Code, Finding, Place, limits};
use crate::options::is_positive;

impl Model {
    /// A model that is past a limit is the source's fault. Any other error is its reader's.
    pub(crate) fn validate(&self) -> Result<(), Finding> {
        if !is_positive(self.meters_per_unit) {
            let message =
                format!("the unit is {} metres, and must be positive", self.meters_per_unit);
            return Err(Finding::new(Code::BadUnit, None, message));
        }
        limits::JOINTS.check(self.joints.len(), None)?;
        limits::SKINS.check(self.skins.len(), None)?;
        limits::SLOTS.check(self.skins.iter().map(|skin| skin.slots.len()).sum(), None)?;
        for (index, joint) in self.joints.iter().enumerate() {
            for name in joint.names.in_order() {
                limits::NAME_BYTES.check(name.len(), joint.place)?;
            }
            let is_sound = joint.parent < Some(index) && joint.stack < self.stacks.len();
            ensure(is_sound, "joint", joint.place)?;
        }
        for skin in &self.skins {
            let is_sound = skin.slots.iter().all(|slot| slot.joint < Some(self.joints.len()));
            ensure(is_sound, "skin", skin.place)?;
        }
        for channel in &self.channels {
            limits::CURVE_KEYS.check(channel.curve.times.len(), channel.place)?;
            ensure(self.is_sound_channel(channel), "channel", channel.place)?;
        }
        for clip in &self.clips {
            let has_channels = clip.channels.last() < Some(&self.channels.len());
            ensure(
                has_channels && clip.channels.is_sorted() && clip.start <= clip.end,
                "clip",
                clip.place,
            )?;
        }
        let weights = &self.surfaces.morph_weights;
        limits::MORPH_WEIGHTS.check(weights.len(), None)?;
        for weight in weights {
            let is_sound = !weight.name.is_empty() && weight.stack < self.stacks.len();
            ensure(is_sound && weight.default.is_finite(), "morph weight", None)?;
        }
        for mesh in &self.surfaces.polygon_meshes {
            let is_sound = mesh.targets.iter().all(|target| {
                target.weight < weights.len() && target.offsets.len() == mesh.points.len()
            });
            ensure(is_sound, "morph target", None)?;
        }
        for list in self.surfaces.polygon_meshes.iter().flat_map(|mesh| &mesh.lists) {
            ensure(is_sound_layout(list), "list of faces", list.place)?;
        }
        self.surfaces
            .meshes
            .iter()
            .try_for_each(|mesh| ensure(self.is_sound_mesh(mesh), "mesh", mesh.place))
    }

    fn is_sound_channel(&self, channel: &Channel) -> bool {
        let curve = &channel.curve;
        let element = self.stacks.get(channel.stack).and_then(|stack| stack.get(channel.element));
        element.is_some_and(|element| channel.values().end <= element.kind.value_count())
            && !curve.times.is_empty()
            && curve.times.is_sorted()
            && curve.values.len() == curve.times.len() * curve.width
            && curve.interpolations.len() == curve.times.len()
            && (curve.handles.is_empty() || curve.handles.len() == curve.values.len())
    }

    fn is_sound_mesh(&self, mesh: &RawMesh) -> bool {
        let surfaces = &self.surfaces;
        let is_attached = match mesh.attachment {
            Attachment::Skinned { skin, weights } => {
                skin < self.skins.len() && weights < surfaces.weights.len()
            }
            Attachment::Rigid { joint } => joint < self.joints.len(),
            Attachment::Loose { .. } => true,
        };
        let faces = surfaces.polygon_meshes.get(mesh.geometry);
        is_attached
            && faces.is_some_and(|faces| faces.lists.len() == mesh.materials.len())
            && mesh.materials.iter().all(|&material| material < Some(surfaces.materials.len()))
    }
}

fn is_sound_layout(list: &FaceList) -> bool {
    let layout = &list.layout;
    let inputs = layout.normal.iter().chain(&layout.uv_sets).chain(&layout.color);
    inputs
        .map(|input| input.offset)
        .chain([layout.point_offset])
        .all(|offset| offset < layout.stride)
}

fn ensure(is_sound: bool, what: &str, place: Place) -> Result<(), Finding> {
    if is_sound {
        return Ok(());
    }
    let message =
        format!("a fault in rigbake, please report it with this file: a {what} was read wrongly");
    Err(Finding::new(Code::Internal, place, message))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{NodeNames, RawJoint};

    #[test]
    fn a_parent_must_precede_its_child() {
        let joint = |parent| RawJoint {
            names: NodeNames::default(),
            parent,
            is_typed_joint: true,
            stack: 0,
            place: None,
        };
        let model = |parents: [Option<usize>; 2]| Model {
            meters_per_unit: 1.0,
            joints: parents.map(joint).into(),
            stacks: vec![Vec::new()],
            ..Model::default()
        };
        assert!(model([None, Some(0)]).validate().is_ok());
        assert_eq!(model([Some(1), None]).validate().unwrap_err().code, Code::Internal);
    }
}
