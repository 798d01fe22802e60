//! Animation clips, played in place.

pub(crate) mod codec;
pub(crate) mod driver;
pub(crate) mod events;
mod exact;
pub(crate) mod sink;
pub(crate) mod time;
mod v1;
pub(crate) mod v2;
pub(crate) mod view;
