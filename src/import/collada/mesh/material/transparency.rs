//! Opacity from `<transparent>` and `<transparency>`, whose sense exporters disagree on.
//!
//! By the specification, a `<transparency>` of 1 is opaque in the default mode. Many exporters
//! write 0 for that, throughout a file. Few materials are meant to be invisible, so the materials
//! that state a `<transparency>` vote: an invisible one for the inverted sense, and an opaque one
//! against it.

use crate::import::collada::document::is_keyword;

/// The shares of red, green and blue in luminance, as the specification gives them.
const LUMINANCE: [f32; 3] = [0.212_671, 0.715_16, 0.072_169];
/// Less than one step of an 8-bit alpha.
pub(super) const NEGLIGIBLE: f32 = 0.004;

/// The `opaque` attribute. The default is `A_ONE`.
#[derive(Clone, Copy, Default)]
pub(super) struct OpaqueMode {
    pub takes_luminance: bool,
    pub zero_is_opaque: bool,
}

impl OpaqueMode {
    pub(super) fn named(name: Option<&str>) -> Self {
        let is = |keyword| is_keyword(name, keyword);
        Self {
            takes_luminance: is("RGB_ZERO") || is("RGB_ONE"),
            zero_is_opaque: is("RGB_ZERO") || is("A_ZERO"),
        }
    }

    /// The opacity by the specification.
    pub(super) fn opacity(self, color: Option<[f32; 4]>, transparency: Option<f32>) -> f32 {
        let level = match color {
            Some(color) if self.takes_luminance => {
                color.iter().zip(LUMINANCE).map(|(channel, share)| channel * share).sum()
            }
            Some([.., alpha]) => alpha,
            None if self.zero_is_opaque => 0.0,
            None => 1.0,
        };
        let amount = level.clamp(0.0, 1.0) * transparency.unwrap_or(1.0).clamp(0.0, 1.0);
        if self.zero_is_opaque { 1.0 - amount } else { amount }
    }
}

/// How a file's opacities are meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sense {
    /// No material is invisible by its `<transparency>`.
    Specified,
    Inverted,
    /// Some are invisible, but more are opaque.
    Doubtful,
}

impl Sense {
    /// Takes the specified opacity of each effect that states a `<transparency>`.
    pub(super) fn of(opacities: impl Iterator<Item = f32>) -> Self {
        let (mut invisible, mut opaque) = (0_usize, 0_usize);
        for opacity in opacities {
            invisible += usize::from(opacity < NEGLIGIBLE);
            opaque += usize::from(opacity > 1.0 - NEGLIGIBLE);
        }
        if invisible == 0 {
            Self::Specified
        } else if invisible >= opaque {
            Self::Inverted
        } else {
            Self::Doubtful
        }
    }
}
