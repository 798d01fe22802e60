//! How an image lies on a mesh: a sampler's wrap modes and filters, and Maya's placement.

use glam::{Affine2, Vec2};

use crate::import::collada::document::{Document, XmlNode, child, children, is, is_keyword};
use crate::import::collada::numbers;
use crate::model::RawSampler;
use crate::runtime::{Filter, Wrap};

/// The parts of Maya's placement that a blob does not hold, with the value at which each does nothing.
const UNHELD: [(&str, f32); 9] = [
    ("rotateUV", 0.0),
    ("rotateFrame", 0.0),
    ("translateFrameU", 0.0),
    ("translateFrameV", 0.0),
    ("coverageU", 1.0),
    ("coverageV", 1.0),
    ("stagger", 0.0),
    ("noiseU", 0.0),
    ("noiseV", 0.0),
];

pub(super) fn sampler(element: XmlNode<'_>) -> RawSampler {
    let keyword = |name| {
        let text = child(element, name).and_then(|setting| setting.text());
        text.unwrap_or_default().trim().to_ascii_uppercase()
    };
    let wrap = ["wrap_s", "wrap_t"].map(|axis| match &*keyword(axis) {
        "MIRROR" => Wrap::Mirror,
        "CLAMP" | "BORDER" | "NONE" | "MIRROR_ONCE" => Wrap::Clamp,
        _ => Wrap::Repeat,
    });
    let filter =
        |name: &str| if name.starts_with("NEAREST") { Filter::Nearest } else { Filter::Linear };
    let minification = keyword("minfilter");
    // Exporters write `LINEAR` and `NONE` without thought, so those alone keep their mipmaps.
    let mip_filter =
        match (minification.split_once("_MIPMAP_"), &*minification, &*keyword("mipfilter")) {
            (Some((_, between_levels)), _, _) => Some(filter(between_levels)),
            (None, "NEAREST", "" | "NONE") | (None, "LINEAR", "NONE") => None,
            (None, _, between_levels) => Some(filter(between_levels)),
        };
    let mag_filter = filter(&keyword("magfilter"));
    RawSampler { wrap, mag_filter, min_filter: filter(&minification), mip_filter }
}

/// What the `<extra>` of a `<texture>` says. The exporters for 3ds Max use Maya's words too.
#[derive(Clone, Copy, Default)]
pub(super) struct TexturePlacement {
    pub transform: Affine2,
    /// Where it is given, it wins over the sampler's.
    pub wrap: [Option<Wrap>; 2],
    /// The name of a setting that is lost.
    pub unheld: Option<&'static str>,
}

pub(super) fn placement<'a>(document: &Document<'a>, texture: XmlNode<'a>) -> TexturePlacement {
    let number = |name: &str| {
        let techniques = children(texture, "extra").flat_map(|extra| children(extra, "technique"));
        let setting = techniques.flat_map(|one| one.children()).find(|&node| is(node, name))?;
        let as_switch = ["false", "true"].iter().position(|word| is_keyword(setting.text(), word));
        let value = as_switch.map(|state| state as f32);
        let value = value.or_else(|| numbers::lenient(document, setting).first().copied())?;
        value.is_finite().then_some(value)
    };
    // A repeat of 0 would show one texel, and means that none was set.
    let repeat =
        ["repeatU", "repeatV"].map(|name| number(name).filter(|&n| n != 0.0).unwrap_or(1.0));
    let [offset_u, offset_v] = ["offsetU", "offsetV"].map(|name| number(name).unwrap_or(0.0));
    let [repeat_u, repeat_v] = repeat;
    // Maya's v runs upwards, so the image's is 1 − (repeat × (1 − v) + offset).
    let offset = Vec2::new(offset_u, 1.0 - repeat_v - offset_v);
    let transform = Affine2::from_cols(Vec2::X * repeat_u, Vec2::Y * repeat_v, offset);

    let wrap = |mirror, wrap, repeat: f32| {
        if number(mirror).is_some_and(|state| state != 0.0) {
            Some(Wrap::Mirror)
        } else if number(wrap) == Some(0.0) && repeat.abs() <= 1.0 {
            Some(Wrap::Clamp)
        } else {
            None
        }
    };
    let is_set =
        |&(name, neutral): &(&str, f32)| number(name).is_some_and(|value| value != neutral);
    TexturePlacement {
        transform: if transform.is_finite() { transform } else { Affine2::IDENTITY },
        wrap: [wrap("mirrorU", "wrapU", repeat_u), wrap("mirrorV", "wrapV", repeat_v)],
        unheld: UNHELD.into_iter().find(is_set).map(|(name, _)| name),
    }
}
