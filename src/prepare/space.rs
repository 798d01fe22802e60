//! Corrects what a file says of its axes and unit, and converts to those that the user wants.

use glam::{DMat3, DVec3};

use crate::diagnostic::{Code, Finding};
use crate::model::{Model, SpaceChange, from_rows, to_rows};
use crate::options::Options;

pub(super) fn convert(model: &mut Model, options: &Options) {
    let source_up = options.source_up.unwrap_or(model.up_axis);
    let source_unit = options.source_unit.unwrap_or(model.meters_per_unit);
    let scale = if options.meters == Some(true) { source_unit } else { 1.0 };
    model.up_axis = options.up.unwrap_or(source_up);
    model.meters_per_unit = source_unit / scale;
    let space = SpaceChange::new(source_up, model.up_axis, scale);
    model.space = space;
    convert_skins(model, space);
}

/// Turns a prepared model about its up axis, from facing one axis to facing another.
pub(crate) fn turn(model: &mut Model, from: DVec3, to: DVec3) -> Result<(), Finding> {
    let up = model.up_axis.to_y_up().transpose() * DVec3::Y;
    if from.dot(up) != 0.0 || to.dot(up) != 0.0 {
        let message =
            "`face` turns about the up axis, so the body can face that neither before nor after";
        return Err(Finding::new(Code::BadOption, None, message));
    }
    let [from, to] = [from, to].map(|forward| DMat3::from_cols(up.cross(forward), up, forward));
    let turn = to * from.transpose();
    let change = SpaceChange::NONE.turned(turn);
    model.space = model.space.turned(turn);
    for local in model.replaced_rest_pose.iter_mut().flatten() {
        *local = change.convert(*local);
    }
    let added_stacks = model.added_stacks.map_or(0..0, |first| first..first + model.joints.len());
    for channel in model.channels.iter_mut().filter(|it| added_stacks.contains(&it.stack)) {
        for rows in channel.curve.values.as_chunks_mut().0 {
            *rows = to_rows(change.convert(from_rows(&rows[..])));
        }
    }
    convert_skins(model, change);
    Ok(())
}

fn convert_skins(model: &mut Model, space: SpaceChange) {
    for skin in &mut model.skins {
        skin.bind_shape = space.convert_output(skin.bind_shape);
        skin.node_world = space.convert(skin.node_world);
        for slot in &mut skin.slots {
            slot.inverse_bind = space.convert(slot.inverse_bind);
        }
    }
}
