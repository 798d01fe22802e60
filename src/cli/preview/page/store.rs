//! The page's data, and the limit on its size.
//!
//! Skeletons, motions, meshes and images are *items*: JSON elements that the browser parses only
//! when it needs them. Equal items are stored once, so a crowd of files that share a body or a
//! texture pays for it once.

use std::collections::HashMap;
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use crate::cli::json;

/// An item's number. Its element has the id `item-NUMBER`.
pub(super) type ItemId = usize;

/// The element around an item's JSON.
const ELEMENT_BYTES: usize = 64;

pub(super) struct Store {
    html: String,
    by_hash: HashMap<u128, ItemId>,
    /// Bytes that the page has left.
    room: usize,
    /// How many of those are kept for later stages.
    reserved: usize,
}

impl Store {
    pub(super) fn new(room: usize) -> Self {
        Self { html: String::new(), by_hash: HashMap::new(), room, reserved: 0 }
    }

    /// Lets what is added next take this share, from 0 to 1, of the room that is left.
    pub(super) fn begin_stage(&mut self, share: f64) {
        self.reserved = (self.room as f64 * (1.0 - share)) as usize;
    }

    /// The bytes that the current stage may still take.
    pub(super) fn available(&self) -> usize {
        self.room.saturating_sub(self.reserved)
    }

    /// Takes room for something written elsewhere in the page, and says whether there was enough.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        let fits = bytes <= self.available();
        if fits {
            self.room -= bytes;
        }
        fits
    }

    /// Stores an item, unless it is new and does not fit.
    pub(super) fn add(&mut self, item: &Value) -> Option<ItemId> {
        let text = json::text(item);
        let hash = xxh3_128(text.as_bytes());
        if let Some(&id) = self.by_hash.get(&hash) {
            return Some(id);
        }
        if !self.spend(text.len() + ELEMENT_BYTES) {
            return None;
        }
        let id = self.by_hash.len();
        self.by_hash.insert(hash, id);
        let _ = writeln!(
            self.html,
            "<script type=\"application/json\" id=\"item-{id}\">{text}</script>"
        );
        Some(id)
    }

    pub(super) fn into_html(self) -> String {
        self.html
    }
}

/// Numbers, each given as its little-endian bytes, in base64.
pub(super) fn packed<const N: usize>(numbers: impl IntoIterator<Item = [u8; N]>) -> String {
    base64(&numbers.into_iter().flatten().collect::<Vec<u8>>())
}

pub(super) fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// Vectors as 16-bit keys, with a grid for each axis.
pub(super) fn quantized<const N: usize>(vectors: &[[f32; N]]) -> Value {
    let grids: [Grid; N] =
        std::array::from_fn(|axis| Grid::over(vectors.iter().map(|vector| vector[axis])));
    let keys = vectors
        .iter()
        .flat_map(|vector| vector.iter().zip(&grids).map(|(&value, grid)| grid.key(value)));
    json!({
        "low": json::vector(&grids.map(|grid| grid.low)),
        "step": json::vector(&grids.map(|grid| grid.step)),
        "keys": packed(keys),
    })
}

/// Spreads 16-bit keys over the range of some values: a value is `low + key × step`.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub low: f32,
    pub step: f32,
}

impl Grid {
    pub(super) fn over(values: impl Iterator<Item = f32> + Clone) -> Self {
        let finite = values.filter(|value| value.is_finite());
        let low = finite.clone().reduce(f32::min).unwrap_or(0.0);
        let high = finite.reduce(f32::max).unwrap_or(0.0);
        Self { low, step: ((f64::from(high) - f64::from(low)) / f64::from(u16::MAX)) as f32 }
    }

    pub(super) fn width(self) -> f32 {
        self.step * f32::from(u16::MAX)
    }

    pub(super) fn key(self, value: f32) -> [u8; 2] {
        (((value - self.low) / self.step).round() as u16).to_le_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_keeps_to_its_share_and_equal_items_are_free() {
        let item = |letter: &str| Value::from(letter.repeat(300));
        let mut store = Store::new(1000);
        store.begin_stage(0.5);
        assert_eq!(store.add(&item("a")), Some(0));
        assert_eq!(store.add(&item("b")), None);
        assert_eq!(store.add(&item("a")), Some(0));
        store.begin_stage(1.0);
        assert_eq!(store.add(&item("b")), Some(1));
        assert_eq!(store.add(&item("c")), None);
        assert!(store.into_html().len() <= 1000);
    }
}
