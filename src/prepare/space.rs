//! Corrects what a file says of its axes and unit, and converts to those that the user wants.

use crate::model::{Model, SpaceChange};
use crate::options::Options;

pub(super) fn convert(model: &mut Model, options: &Options) {
    let source_up = options.source_up.unwrap_or(model.up_axis);
    let source_unit = options.source_unit.unwrap_or(model.meters_per_unit);
    let scale = if options.meters == Some(true) { source_unit } else { 1.0 };
    model.up_axis = options.up.unwrap_or(source_up);
    model.meters_per_unit = source_unit / scale;
    let space = SpaceChange::new(source_up, model.up_axis, scale);
    model.space = space;
    for skin in &mut model.skins {
        skin.bind_shape = space.convert_output(skin.bind_shape);
        skin.node_world = space.convert(skin.node_world);
        for slot in &mut skin.slots {
            slot.inverse_bind = space.convert(slot.inverse_bind);
        }
    }
}
