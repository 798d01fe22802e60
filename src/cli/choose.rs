//! Finds the clip, skin or joint that an argument names, or says what there is.

use super::output::{self, Done};
pub(crate) use crate::diagnostic::text::listed;
use crate::diagnostic::text::quoted;
use crate::runtime::{Clip, Joint, JointIndex, Rig, Skeleton, Skin};

pub(crate) fn clip<'a>(rig: Rig<'a>, wanted: &str) -> Done<Clip<'a>> {
    choose(
        "clip",
        wanted,
        |index| rig.clip(index),
        |name| rig.find_clip(name),
        rig.clips().map(Clip::name),
    )
}

pub(crate) fn skin<'a>(rig: Rig<'a>, wanted: &str) -> Done<Skin<'a>> {
    let names = rig.skins().map(|skin| skin.id().unwrap_or_default());
    choose("skin", wanted, |index| rig.skin(index), |name| rig.find_skin(name), names)
}

pub(crate) fn joint<'a>(skeleton: Skeleton<'a>, wanted: &str) -> Done<Joint<'a>> {
    let by_name =
        |name: &str| skeleton.joint(skeleton.find(name).or_else(|| skeleton.find_loosely(name))?);
    choose(
        "joint",
        wanted,
        |index| skeleton.joint_at(index),
        by_name,
        skeleton.joints().map(Joint::label),
    )
}

/// Finds what `#index` or a name means, or says what there is.
fn choose<'n, T>(
    noun: &str,
    wanted: &str,
    by_index: impl Fn(usize) -> Option<T>,
    by_name: impl Fn(&str) -> Option<T>,
    names: impl Iterator<Item = &'n str>,
) -> Done<T> {
    let index = wanted.strip_prefix('#').and_then(|digits| digits.parse().ok());
    index.and_then(by_index).or_else(|| by_name(wanted)).ok_or_else(|| {
        output::fail(format_args!(
            "there is no {noun} {}; the rig has: {} (give a name or '#index')",
            quoted(wanted),
            listed(&names.collect::<Vec<_>>())
        ))
    })
}

pub(crate) fn labels<'a>(
    skeleton: Skeleton<'a>,
    joints: impl Iterator<Item = JointIndex>,
) -> Vec<&'a str> {
    joints.filter_map(|joint| skeleton.joint(joint)).map(Joint::label).collect()
}
