//! The records of tracks that both versions of the clips section have.

use bytemuck::{Pod, Zeroable};

use super::records::Span;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TrackTarget {
    pub joint: u16,
    pub component: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TrackRecord {
    pub target: TrackTarget,
    pub keys: Span,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ExactKey {
    pub time: f32,
    pub value: [f32; 4],
}
