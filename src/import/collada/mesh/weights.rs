//! Reads a skin's `<vertex_weights>`.

use super::inputs::has_semantic;
use super::library;
use super::values::{MeshBudget, input_offset};
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, IdKind, XmlNode, child, children};
use crate::import::collada::source::DataSource;
use crate::import::collada::text::indices::push_indices;
use crate::model::RawWeights;

pub(crate) fn read<'a>(
    document: &Document<'a>,
    controller: XmlNode<'a>,
    budget: &MeshBudget,
) -> Result<RawWeights, Finding> {
    let missing = |what: &str| {
        document.error(Code::MeshDropped, controller, format!("its skin has no {what}"))
    };
    let stub = child(controller, "skin").and_then(|skin| child(skin, "vertex_weights"));
    let Some(start) = stub.and_then(|stub| document.place(stub)) else {
        return Ok(RawWeights::default());
    };
    library::parse(document, start, |part| {
        let inputs = || children(part.root, "input");
        let input = |semantic| {
            inputs()
                .find(|&input| has_semantic(input, semantic))
                .ok_or_else(|| missing(&format!("{semantic} input")))
        };
        let (joint, weight) = (input("JOINT")?, input("WEIGHT")?);
        let offset = |input| input_offset(part, input);
        let last_offset =
            inputs().try_fold(0, |last, input| offset(input).map(|own| own.max(last)))?;
        let stride = last_offset.saturating_add(1);
        part.check(limits::CORNER_INDICES, stride, part.root)?;

        let source = document.find(
            IdKind::Source,
            weight.attribute("source").unwrap_or_default(),
            Some(controller),
        );
        let source =
            source.map_or(Ok(None), |source| DataSource::new(document, source, controller))?;
        let values =
            budget.values(document, &source.ok_or_else(|| missing("array of weights"))?, 1)?;
        let [counts, pairs] = ["vcount", "v"].map(|name| {
            let mut list = Vec::new();
            push_indices(
                child(part.root, name).map_or(&[], |element| part.content(element)),
                &mut list,
            );
            list
        });
        budget.spend(counts.len() + pairs.len(), part, part.root)?;

        let (joint_offset, weight_offset) = (offset(joint)?, offset(weight)?);
        let mut pairs = pairs.chunks_exact(stride);
        let mut weights = RawWeights {
            ends: Vec::with_capacity(counts.len()),
            influences: Vec::with_capacity(pairs.len()),
        };
        let promised: u64 = counts.iter().copied().map(u64::from).sum();
        let mut is_damaged = promised > pairs.len() as u64;
        for count in counts {
            for pair in pairs.by_ref().take(count as usize) {
                match values.get(pair[weight_offset] as usize) {
                    Some(&weight) if weight.is_finite() => {
                        weights.influences.push((pair[joint_offset], weight))
                    }
                    _ => is_damaged = true,
                }
            }
            weights.ends.push(weights.influences.len() as u32);
        }
        if is_damaged {
            part.warn(Code::BadWeights, part.root, || {
                "weights that are missing or not finite were left out".into()
            });
        }
        Ok(weights)
    })
}
