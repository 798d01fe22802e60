//! Adds the joints that the user names as sockets.

use glam::{DAffine3, DQuat, DVec3};

use crate::diagnostic::text::{listed, quoted};
use crate::diagnostic::{Code, Finding, limits};
use crate::math::rotation_axes;
use crate::model::{Element, ElementKind, Model, NodeNames, RawJoint, to_rows, turn_about};
use crate::options::Socket;
use crate::runtime::{Joint, Rig};

/// `order` has the model's joint for each position in the body's rig.
pub(crate) fn add(
    model: &mut Model,
    body: Rig<'_>,
    order: &[usize],
    sockets: &[Socket],
) -> Result<(), Finding> {
    limits::JOINTS.check(model.joints.len() + sockets.len(), None)?;
    for socket in sockets {
        let wrong = |cause: String| {
            let message = format!("the socket {} cannot be added: {cause}", quoted(&socket.name));
            Finding::new(Code::BadOption, None, message)
        };
        let has_name =
            |joint: &RawJoint| joint.names.in_order().iter().any(|it| ***it == socket.name);
        if model.joints.iter().any(has_name) {
            return Err(wrong("a joint has that name already".into()));
        }
        let parent = order[parent_of(socket, body).map_err(wrong)?];
        let turns = DVec3::AXES.into_iter().zip(socket.rotation);
        let turn =
            turns.fold(DQuat::IDENTITY, |turn, (axis, degrees)| turn_about(axis, degrees) * turn);
        let local = DAffine3::from_mat3_translation(rotation_axes(turn), socket.translation.into());

        let rows = to_rows(model.space.revert(local));
        model.stacks.push(vec![Element::new(ElementKind::Matrix, &rows)]);
        model.replaced_rest_pose.iter_mut().for_each(|locals| locals.push(local));
        model.joints.push(RawJoint {
            names: NodeNames { name: socket.name.as_str().into(), ..NodeNames::default() },
            parent: Some(parent),
            is_typed_joint: false,
            stack: model.stacks.len() - 1,
            place: None,
        });
    }
    Ok(())
}

fn parent_of(socket: &Socket, body: Rig<'_>) -> Result<usize, String> {
    let skeleton = body.skeleton();
    let found = match socket.part {
        Some(part) => body.find_part(part).ok_or_else(|| {
            format!("the body has no {part}; name it in `body-parts`, or give a `joint`")
        }),
        None => {
            let name = socket.joint.as_deref().unwrap_or_default();
            skeleton.find_loosely(name).ok_or_else(|| {
                let joints = listed(&Vec::from_iter(skeleton.joints().map(Joint::label)));
                format!("there is no joint {}; the rig has: {joints}", quoted(name))
            })
        }
    };
    found.map(|joint| joint.get())
}
