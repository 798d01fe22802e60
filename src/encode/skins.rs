//! The skins section.

use super::skeleton::OrderedSkeleton;
use super::writer::{BlobWriter, TextPool, append, plain, stored};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding};
use crate::format::records::NO_JOINT;
use crate::format::skins_v1::{SkinRecord, SkinsSection};
use crate::model::Model;

pub(crate) fn write(
    model: &Model,
    skeleton: &OrderedSkeleton<'_>,
    writer: &mut BlobWriter,
) -> Result<(), Finding> {
    let mut text = TextPool::default();
    let (mut skins, mut slot_names, mut joints) = (Vec::new(), Vec::new(), Vec::new());
    let (mut inverse_binds, mut mesh_to_joints) = (Vec::new(), Vec::new());
    for skin in &model.skins {
        let store = |matrix| {
            stored(&matrix).ok_or_else(|| {
                Finding::new(
                    Code::NotFinite,
                    skin.place,
                    format!("a matrix of the skin {} overflows 32-bit numbers", quoted(&skin.id)),
                )
            })
        };
        let bind_shape = skin.bind_shape;
        for slot in &skin.slots {
            let (joint, inverse_bind) =
                (slot.joint.map(|joint| skeleton.positions[joint]), slot.inverse_bind);
            let mesh_to_joint = joint.map_or(bind_shape, |_| inverse_bind * bind_shape);
            // The rest palette is not stored, but it must be possible to compute.
            joint.map(|joint| store(skeleton.joints[joint].world * mesh_to_joint)).transpose()?;
            joints.push(joint.map_or(NO_JOINT, |joint| joint as u16));
            inverse_binds.push(store(inverse_bind)?);
            mesh_to_joints.push(store(mesh_to_joint)?);
        }
        skins.push(SkinRecord {
            bind_shape: store(bind_shape)?,
            node_world: store(skin.node_world)?,
            id: text.add(&skin.id),
            geometry_id: text.add(&skin.geometry_id),
            node_name: text.add(&skin.node_name),
            slots: append(&mut slot_names, skin.slots.iter().map(|slot| text.add(&slot.name))),
        });
    }
    let section = SkinsSection {
        text: &text.bytes,
        skins: plain(&skins),
        slot_names: plain(&slot_names),
        joints: plain(&joints),
        inverse_bind: plain(&inverse_binds),
        mesh_to_joint: plain(&mesh_to_joints),
    };
    writer.add(&section)
}
