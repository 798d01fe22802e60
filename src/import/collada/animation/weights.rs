//! Finds the morph weights that a channel's `target` means.

use foldhash::HashMap;

use crate::import::collada::text::url::decode_url;

/// The weights of one `<morph>`. Each has a stack, and those follow one another.
pub(crate) struct WeightArray {
    first_stack: usize,
    count: usize,
    by_name: HashMap<String, usize>,
}

impl WeightArray {
    pub(crate) fn new(first_stack: usize) -> Self {
        Self { first_stack, count: 0, by_name: HashMap::default() }
    }

    /// Adds a weight, with all that its target is called.
    pub(crate) fn push<'n>(&mut self, names: impl Iterator<Item = &'n str>) {
        for name in names {
            self.by_name.entry(name.into()).or_insert(self.count);
        }
        self.count += 1;
    }
}

/// What a channel drives of an array of weights.
#[derive(Clone, Copy)]
pub(crate) enum DrivenWeights {
    Run {
        first_stack: usize,
        count: usize,
    },
    /// The array has no weight with that number or name.
    Missing,
}

#[derive(Default)]
pub(crate) struct WeightArrays {
    arrays: Vec<WeightArray>,
    by_id: HashMap<String, usize>,
}

impl WeightArrays {
    /// `ids` are those of the `<source>` and of its array. Exporters address either.
    pub(crate) fn add<'i>(&mut self, ids: impl Iterator<Item = &'i str>, array: WeightArray) {
        for id in ids {
            self.by_id.entry(id.into()).or_insert(self.arrays.len());
        }
        self.arrays.push(array);
    }

    /// A target is `ID` for the whole array, `ID(number)`, or `ID(name)` from Maya's FBX exporter.
    /// The controller's id and a slash may come first.
    pub(crate) fn driven_by(&self, target: &str) -> Option<DrivenWeights> {
        if self.arrays.is_empty() {
            return None;
        }
        let target = target.trim().trim_start_matches('#');
        let array = |id: &str| {
            let spellings = [id, &decode_url(id), id.rsplit('/').next()?];
            Some(&self.arrays[*spellings.iter().find_map(|&id| self.by_id.get(id))?])
        };
        if let Some(&WeightArray { first_stack, count, .. }) =
            array(target).filter(|it| it.count > 0)
        {
            return Some(DrivenWeights::Run { first_stack, count });
        }
        let (id, member) = target.strip_suffix(')')?.split_once('(')?;
        let (array, member) = (array(id)?, member.trim());
        let index = member.parse().ok().filter(|&index| index < array.count);
        Some(match index.or(array.by_name.get(member).copied()) {
            Some(index) => DrivenWeights::Run { first_stack: array.first_stack + index, count: 1 },
            None => DrivenWeights::Missing,
        })
    }
}
