//! What a rig's description as a humanoid says, for the commands that show it.

use crate::format::humanoid_v1::Role;
use crate::runtime::Rig;
use crate::runtime::humanoid::describe::guess;
use crate::runtime::humanoid::description::Description;
use crate::runtime::humanoid::{BodyPart, Doubt};

/// Shows the description that the runtime would use: the blob's own, or else a guess.
pub(super) fn with_description<T>(
    rig: Rig<'_>,
    show: impl FnOnce(Description<'_>) -> T,
) -> Option<T> {
    match rig.skeleton().humanoid {
        Some(section) => Description::stored(section).map(show),
        None => guess(rig).map(|owned| show(owned.view())),
    }
}

/// Each part that the body has, with its joint's position.
pub(super) fn parts(
    description: Description<'_>,
) -> impl Iterator<Item = (BodyPart, usize)> + use<> {
    let parts = description.parts();
    BodyPart::all().filter_map(move |part| Some((part, parts.get(part)?)))
}

/// Those about the body, then those that only its clips have.
pub(super) fn doubts(
    rig: Rig<'_>,
    description: Description<'_>,
) -> impl Iterator<Item = Doubt> + use<> {
    let of_body = description.role(Role::Body).doubts;
    let of_clips = if rig.clips().len() == 0 { 0 } else { description.role(Role::Clips).doubts };
    Doubt::each(of_body, false).chain(Doubt::each(of_clips & !of_body, true))
}

/// The same doubts as lines of text. Each names the setting that corrects it.
pub(super) fn doubt_lines(rig: Rig<'_>, description: Description<'_>) -> Vec<String> {
    let line = |doubt: Doubt| {
        let about = if doubt.is_about_clip() { " about its clips" } else { "" };
        format!("doubt{about}: {doubt}")
    };
    doubts(rig, description).map(line).collect()
}
