//! How a surface lets through what is behind it.

/// What a [material's](crate::Material) alpha does. Alpha is the product of the material's opacity,
/// the vertex colour's alpha, and the opacity image's value or else the colour image's alpha.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Nothing.
    #[default]
    Opaque = 0,
    /// There are holes where it is below the [cut-off](crate::Material::alpha_cutoff).
    Mask = 1,
    /// The surface is blended with what is behind it.
    Blend = 2,
}

/// Which value of an [opacity image](crate::Material::opacity_texture) is the opacity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OpacityChannel {
    /// Its alpha.
    #[default]
    Alpha = 0,
    /// Its brightness: white is opaque.
    Luminance = 1,
    /// 1 − its alpha.
    InverseAlpha = 2,
    /// 1 − its brightness: black is opaque.
    InverseLuminance = 3,
}

impl AlphaMode {
    /// In the order of their numbers in a blob.
    pub(crate) const ALL: [Self; 3] = [Self::Opaque, Self::Mask, Self::Blend];

    /// The spelling in `rigbake.toml` and in JSON.
    #[cfg(feature = "bake")]
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Opaque => "opaque",
            Self::Mask => "mask",
            Self::Blend => "blend",
        }
    }
}

impl OpacityChannel {
    /// The opacity that a texel of red, green, blue and alpha gives, from 0 to 255.
    pub fn opacity_of(self, [red, green, blue, alpha]: [u8; 4]) -> u8 {
        // The shares of Rec. 709, in 256ths.
        let luminance =
            ((54 * u16::from(red) + 183 * u16::from(green) + 19 * u16::from(blue)) >> 8) as u8;
        match self {
            Self::Alpha => alpha,
            Self::Luminance => luminance,
            Self::InverseAlpha => u8::MAX - alpha,
            Self::InverseLuminance => u8::MAX - luminance,
        }
    }

    /// In the order of their numbers in a blob.
    pub(crate) const ALL: [Self; 4] =
        [Self::Alpha, Self::Luminance, Self::InverseAlpha, Self::InverseLuminance];

    /// The spelling in `rigbake.toml` and in JSON.
    #[cfg(feature = "bake")]
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Alpha => "alpha",
            Self::Luminance => "luminance",
            Self::InverseAlpha => "inverse-alpha",
            Self::InverseLuminance => "inverse-luminance",
        }
    }
}
