//! The sRGB transfer function of IEC 61966-2-1: a straight toe near black, and then a power curve.
//!
//! It is defined from 0 to 1. A value above 1 is an intensity, and stays as it is.

const TOE_SLOPE: f32 = 12.92;
/// The encoded value at which the toe ends.
const TOE_END: f32 = 0.04045;
const OFFSET: f32 = 0.055;
const EXPONENT: f32 = 2.4;

pub(crate) fn srgb_to_linear(encoded: f32) -> f32 {
    if encoded >= 1.0 {
        encoded
    } else if encoded <= TOE_END {
        encoded / TOE_SLOPE
    } else {
        libm::powf((encoded + OFFSET) / (1.0 + OFFSET), EXPONENT)
    }
}

#[cfg(feature = "cli")]
pub(crate) fn linear_to_srgb(linear: f32) -> f32 {
    if linear >= 1.0 {
        linear
    } else if linear <= TOE_END / TOE_SLOPE {
        linear * TOE_SLOPE
    } else {
        (1.0 + OFFSET) * libm::powf(linear, 1.0 / EXPONENT) - OFFSET
    }
}
