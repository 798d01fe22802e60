//! The error bound that the options ask for.

/// The default bound on positions, in percent of the rig's size, and on angles.
pub(crate) const DEFAULT_PERCENT: f64 = 0.05;
pub(crate) const DEFAULT_DEGREES: f64 = 0.1;
/// Curves can only be followed, not stored, so even `lossless` has a bound.
pub(super) const LOSSLESS_PERCENT: f64 = 0.005;
pub(super) const LOSSLESS_DEGREES: f64 = 0.01;
