//! Turns curves into samples, between which straight lines follow the curves.

pub(super) mod at_keys;
pub(super) mod between_keys;
pub(super) mod collisions;
pub(super) mod key_times;
pub(super) mod window;
pub(super) mod workload;
