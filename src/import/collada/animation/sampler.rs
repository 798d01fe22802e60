//! Reads a `<sampler>` into a curve.

use super::infinity;
use crate::diagnostic::text::{counted, quoted};
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, XmlNode, is_keyword};
use crate::import::collada::scene::transform;
use crate::import::collada::source::DataSource;
use crate::model::{Behavior, Curve, Handles, Interpolation, KeyKind, differ};

/// An interpolation as the file names it. A Hermite segment becomes a Bézier one.
#[derive(Clone, Copy, PartialEq)]
enum Named {
    Plain(Interpolation),
    Hermite,
}

pub(crate) struct Sampler<'d, 'a> {
    pub document: &'d Document<'a>,
    pub element: XmlNode<'a>,
}

impl<'a> Sampler<'_, 'a> {
    fn source(&self, semantic: &str) -> Result<Option<DataSource<'a>>, Finding> {
        DataSource::of_input(
            self.document,
            self.element,
            semantic,
            self.element.parent().unwrap_or(self.element),
        )
    }

    fn required(&self, semantic: &str) -> Result<DataSource<'a>, Finding> {
        self.source(semantic)?
            .ok_or_else(|| self.broken(self.element, format!("its {semantic} is missing")))
    }

    fn broken(&self, element: XmlNode<'_>, cause: String) -> Finding {
        self.document.error(Code::BrokenChannel, element, cause)
    }

    /// How many values each key has and whether they ever change, without knowing the target.
    pub(crate) fn shape(&self) -> Result<(usize, bool), Finding> {
        let keys = self.required("INPUT")?.numbers(self.document, 1)?.len();
        let values = self.required("OUTPUT")?.raw_numbers(self.document, 1)?;
        let width = values.len().checked_div(keys).unwrap_or(0).max(1);
        Ok((width, values.iter().zip(values.iter().skip(width)).any(|(a, b)| differ(*a, *b))))
    }

    /// The curve of `width` values per key, unless it has no keys.
    pub(crate) fn curve(&self, width: usize) -> Result<Option<Curve>, Finding> {
        let (input, output) = (self.required("INPUT")?, self.required("OUTPUT")?);
        let mut times = input.numbers(self.document, 1)?;
        self.document.check(limits::CURVE_KEYS, times.len(), input.array)?;
        if times.is_empty() {
            return Ok(None);
        }
        if !times.is_sorted() {
            return Err(self.broken(input.array, "its key times go backwards".into()));
        }
        let raw = output.raw_numbers(self.document, width)?;
        let loses_motion = output.stride > width
            && output.columns(self.document, width)[width - 1] < width
            && changes_past(&raw, output.stride, width);
        let mut values = output.packed(self.document, raw, width)?;
        if values.len() != times.len() * width {
            let (times, values) =
                (counted(times.len(), "key time"), counted(values.len() / width, "value"));
            return Err(self.broken(output.array, format!("it has {times} and {values}")));
        }
        if width == 16 {
            let refuse = |rows| transform::refuse_transposed(self.document, output.array, rows);
            values.chunks(width).try_for_each(refuse)?;
        }
        if loses_motion {
            self.document.warn(Code::LostMotion, output.array, || {
                format!(
                    "each key has {} values and its target takes {width}, so the rest are lost",
                    output.stride
                )
            });
        }
        times.shrink_to_fit();
        values.shrink_to_fit();
        let mut named = self.interpolations(times.len())?;
        // The last key starts no segment. Whole matrices are never eased, only stepped or blended.
        let kind = if width == 16 { KeyKind::Matrix } else { KeyKind::Numbers };
        let eased_until = if kind == KeyKind::Matrix { 0 } else { times.len() - 1 };
        for named in named[eased_until..].iter_mut().filter(|named| is_eased(named)) {
            *named = Named::Plain(Interpolation::Linear);
        }
        let mut curve =
            Curve { kind, times, width, values, interpolations: Vec::new(), handles: Vec::new() };
        if named.iter().any(is_eased) {
            curve.handles = self.handles(&curve, &named)?;
        }
        let eased =
            if curve.handles.is_empty() { Interpolation::Linear } else { Interpolation::Bezier };
        let settle = |named: &Named| match *named {
            Named::Plain(plain) if !is_eased(named) => plain,
            _ => eased,
        };
        curve.interpolations = named.iter().map(settle).collect();
        Ok(Some(curve))
    }

    /// What the curve does before its first key and after its last.
    pub(crate) fn behaviors(&self) -> [Behavior; 2] {
        const KEYWORDS: [(&str, Behavior); 4] = [
            ("CYCLE", Behavior::Cycle),
            ("CYCLE_RELATIVE", Behavior::CycleRelative),
            ("OSCILLATE", Behavior::Oscillate),
            ("GRADIENT", Behavior::Gradient),
        ];
        let times = self.source("INPUT").ok().flatten();
        let [pre_infinity, post_infinity] =
            times.map_or([Behavior::Hold; 2], |times| infinity::read(self.document, times.element));
        [("pre_behavior", pre_infinity), ("post_behavior", post_infinity)].map(|(name, in_maya)| {
            let written = self.element.attribute(name);
            let known = KEYWORDS.iter().find(|(keyword, _)| is_keyword(written, keyword));
            known.map_or(in_maya, |&(_, behavior)| behavior)
        })
    }

    fn interpolations(&self, keys: usize) -> Result<Vec<Named>, Finding> {
        const KEYWORDS: [(&str, Named); 4] = [
            ("LINEAR", Named::Plain(Interpolation::Linear)),
            ("BEZIER", Named::Plain(Interpolation::Bezier)),
            ("STEP", Named::Plain(Interpolation::Step)),
            ("HERMITE", Named::Hermite),
        ];
        let linear = Named::Plain(Interpolation::Linear);
        let Some(source) = self.source("INTERPOLATION")? else { return Ok(vec![linear; keys]) };
        let read = |word: &&str| match KEYWORDS
            .iter()
            .find(|(keyword, _)| keyword.eq_ignore_ascii_case(word))
        {
            Some(&(_, named)) => named,
            None => {
                let message = || format!("the interpolation {} is played as linear", quoted(word));
                self.document.warn(Code::PlayedAsLinear, source.array, message);
                linear
            }
        };
        let mut named: Vec<_> = source.words(self.document, keys)?.iter().map(read).collect();
        // Some exporters name the interpolation once for the whole curve.
        named.resize(keys, if let [only] = named[..] { only } else { linear });
        Ok(named)
    }

    /// The control points of every segment, or none if the tangents cannot be used.
    fn handles(&self, curve: &Curve, named: &[Named]) -> Result<Vec<Handles>, Finding> {
        let (Some(outs), Some(ins)) =
            (self.tangents("OUT_TANGENT", curve)?, self.tangents("IN_TANGENT", curve)?)
        else {
            let message = || "a curve lacks some of its tangents, and is played as linear".into();
            self.document.warn(Code::PlayedAsLinear, self.element, message);
            return Ok(Vec::new());
        };
        let mut handles = vec![Handles::default(); curve.values.len()];
        for (index, handles) in handles[..curve.values.len() - curve.width].iter_mut().enumerate() {
            let key = index / curve.width;
            let (start, duration) = (curve.times[key], curve.times[key + 1] - curve.times[key]);
            // `at` is the key's end of the segment, 0 or 1, and `inwards` leads away from it.
            let point = |tangents: &Tangents, index: usize, at: f64, inwards: f64| {
                let own = curve.values[index];
                match (tangents.get(index), named[key] == Named::Hermite) {
                    ((Some(time), value), false) => ((time - start) / duration, value),
                    ((None, value), false) => (at + inwards / 3.0, own + inwards * value),
                    ((time, value), true) => (
                        at + inwards * time.map_or(1.0, |time| time / duration) / 3.0,
                        own + inwards * value / 3.0,
                    ),
                }
            };
            let (from, to) =
                (point(&outs, index, 0.0, 1.0), point(&ins, index + curve.width, 1.0, -1.0));
            *handles = Handles { times: forwards([from.0, to.0]), values: [from.1, to.1] };
        }
        Ok(handles)
    }

    fn tangents(&self, semantic: &str, curve: &Curve) -> Result<Option<Tangents>, Finding> {
        let Some(source) = self.source(semantic)? else { return Ok(None) };
        let mut numbers = source.raw_numbers(self.document, curve.width)?;
        let has_times = source.stride.max(numbers.len() / curve.times.len()) >= 2 * curve.width;
        let size = curve.width * (1 + usize::from(has_times));
        if source.stride > size {
            numbers = source.strided(self.document, &numbers, size);
        }
        Ok((numbers.len() >= size * curve.times.len()).then_some(Tangents { numbers, has_times }))
    }
}

/// Whether a number after the first `width` of each key ever changes.
fn changes_past(numbers: &[f64], stride: usize, width: usize) -> bool {
    let rests = || numbers.chunks_exact(stride).map(|key| &key[width..]);
    rests().zip(rests().skip(1)).any(|(a, b)| a != b)
}

/// The handles' times, pulled into their segment if time would otherwise run backwards.
fn forwards([a, b]: [f64; 2]) -> [f64; 2] {
    let runs_forwards = a >= 0.0 && b <= 1.0 && (a <= b || (a - b) * (a - b) <= a * (1.0 - b));
    if runs_forwards {
        return [a, b];
    }
    [a, b].map(|time| if time > 0.0 { time.min(1.0) } else { 0.0 })
}

fn is_eased(named: &Named) -> bool {
    matches!(named, Named::Hermite | Named::Plain(Interpolation::Bezier))
}

struct Tangents {
    numbers: Vec<f64>,
    has_times: bool,
}

impl Tangents {
    fn get(&self, index: usize) -> (Option<f64>, f64) {
        if self.has_times {
            (Some(self.numbers[2 * index]), self.numbers[2 * index + 1])
        } else {
            (None, self.numbers[index])
        }
    }
}
