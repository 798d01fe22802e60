//! The one place that knows which layouts a clip can have.

use glam::Vec4;

use super::v1::playhead::Playhead;
use super::v1::tables::ClipV1;
use crate::format::clips_v1::ArchivedClipsSectionV1;
use crate::format::error::LoadError;
use crate::format::records::{ClipFacts, NO_JOINT, table};
use crate::math::Component;
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::pose::rest::write_rest;
use crate::runtime::skeleton::Skeleton;

/// The clips of a blob, in the layout that its section has.
#[derive(Clone, Copy, Default)]
pub(crate) enum ClipList<'a> {
    #[default]
    Empty,
    V1(&'a ArchivedClipsSectionV1<'static>),
}

impl<'a> ClipList<'a> {
    #[inline]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Empty => 0,
            Self::V1(section) => section.clips.len(),
        }
    }

    #[inline]
    pub(crate) fn get(self, index: usize) -> Option<Codec<'a>> {
        Some(match self {
            Self::Empty => return None,
            Self::V1(section) => {
                Codec::V1(ClipV1 { section, record: table(&section.clips).get(index)? })
            }
        })
    }

    #[inline]
    pub(crate) fn check(self, joint_count: usize) -> Result<(), LoadError> {
        match self {
            Self::Empty => Ok(()),
            Self::V1(section) => section.check(joint_count),
        }
    }

    pub(crate) fn verify(self) -> Result<(), LoadError> {
        match self {
            Self::Empty => Ok(()),
            Self::V1(section) => section.verify(),
        }
    }
}

/// One clip's data. Every time that it is given lies within the clip.
#[derive(Clone, Copy)]
pub(crate) enum Codec<'a> {
    V1(ClipV1<'a>),
}

impl<'a> Codec<'a> {
    #[inline]
    pub(crate) fn facts(self) -> &'a ClipFacts {
        match self {
            Self::V1(clip) => &clip.record.facts,
        }
    }

    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::V1(clip) => clip.name(),
        }
    }

    pub(crate) fn byte_size(self) -> usize {
        match self {
            Self::V1(clip) => clip.byte_size(),
        }
    }

    pub(crate) fn keyed_joints(self) -> impl Iterator<Item = u16> + Clone {
        match self {
            Self::V1(clip) => clip.keyed_joints(),
        }
    }

    /// Writes every joint of a pose of the clip's own skeleton.
    #[inline]
    pub(crate) fn write_pose(self, skeleton: Skeleton<'_>, time: f32, blocks: &mut [PoseBlock]) {
        match self {
            Self::V1(clip) => {
                write_rest(skeleton, blocks);
                let write = |joint, component, value| block::set(blocks, joint, component, value);
                Playhead::new(clip, time).values(|_| true, write);
                block::normalize_all(blocks);
            }
        }
    }

    /// Writes the keyed components of each joint into the joint that `targets` gives for it.
    pub(crate) fn write_mapped(
        self,
        time: f32,
        targets: &[u16],
        translation_scale: f32,
        blocks: &mut [PoseBlock],
    ) {
        let target_of = |joint: usize| targets.get(joint).copied().filter(|&t| t != NO_JOINT);
        match self {
            Self::V1(clip) => {
                let write = |joint, component, value: Vec4| {
                    let scale =
                        if component == Component::Translation { translation_scale } else { 1.0 };
                    if let Some(target) = target_of(joint) {
                        block::set(blocks, target.into(), component, value * scale);
                    }
                };
                Playhead::new(clip, time).values(|joint| target_of(joint).is_some(), write);
                block::normalize_all(blocks);
            }
        }
    }

    /// Writes the keyed components of one joint.
    pub(crate) fn write_joint(
        self,
        time: f32,
        joint: usize,
        transform: &mut [Vec4; Component::ALL.len()],
    ) {
        match self {
            Self::V1(clip) => Playhead::new(clip, time).values(
                |keyed| keyed == joint,
                |_, component, value| {
                    if let Some(slot) = transform.get_mut(component as usize) {
                        *slot = value;
                    }
                },
            ),
        }
    }
}
