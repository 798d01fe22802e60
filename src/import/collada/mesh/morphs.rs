//! Finds the `<morph>` controllers of a mesh, and reads their targets and weights.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use roxmltree::NodeId;

use super::library::{self, Library};
use super::values::MeshBudget;
use super::{applied_keys, geometry};
use crate::diagnostic::text::{counted, quoted};
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::animation::weights::{WeightArray, WeightArrays};
use crate::import::collada::document::{
    Document, IdKind, XmlNode, attribute, child, children, is_keyword,
};
use crate::import::collada::scene::graph::SceneGraph;
use crate::import::collada::skin::controller::{chain, placed, source_url};
use crate::import::collada::source::DataSource;
use crate::import::collada::text::url::{by_url, decode_url, url_id};
use crate::model::{PointOffsets, PolygonMesh, RawMorphWeight};

/// Says which morphs shape a placed geometry.
pub(crate) struct MorphFinder<'a> {
    has_any: bool,
    /// Blender places no morph controller. These are the unplaced ones, by their geometries' ids.
    unplaced: HashMap<String, XmlNode<'a>>,
}

impl<'a> MorphFinder<'a> {
    pub(crate) fn new(document: &Document<'a>, scene: &SceneGraph<'a>) -> Self {
        let controllers = document.library("library_controllers", "controller");
        let morphs: Vec<_> = controllers.filter(|&it| child(it, "morph").is_some()).collect();
        let mut finder = Self { has_any: !morphs.is_empty(), unplaced: HashMap::default() };
        if !finder.has_any {
            return finder;
        }
        let placed: HashSet<_> = placed(document, scene).iter().map(XmlNode::id).collect();
        for controller in morphs.into_iter().filter(|it| !placed.contains(&it.id())) {
            if let Some(url) = source_url(controller) {
                finder.unplaced.entry(decode_url(url_id(url)).into()).or_insert(controller);
            }
        }
        finder
    }

    /// The morph controllers of a geometry that is placed directly, or through a controller.
    pub(crate) fn of(
        &self,
        document: &Document<'a>,
        controller: Option<XmlNode<'a>>,
        geometry_url: &str,
    ) -> Vec<XmlNode<'a>> {
        if !self.has_any {
            return Vec::new();
        }
        let links = controller.into_iter().flat_map(|first| chain(document, first));
        let mut morphs: Vec<_> = links.filter(|&link| child(link, "morph").is_some()).collect();
        if morphs.is_empty() {
            morphs.extend(self.unplaced.get(&*decode_url(url_id(geometry_url))));
        }
        morphs
    }

    /// Marks the nodes that place a mesh with morph targets.
    pub(crate) fn mark_nodes(
        &self,
        document: &Document<'a>,
        scene: &SceneGraph<'a>,
        marks: &mut [bool],
    ) {
        if !self.has_any {
            return;
        }
        let is_morphed = |instance: XmlNode<'a>| {
            let url = document.peek(instance, |whole| Some(whole.attribute("url")?.to_owned()));
            let url = url.unwrap_or_default();
            !self.of(document, document.find(IdKind::Controller, &url, None), &url).is_empty()
        };
        let has_morphs = |node: XmlNode<'a>| {
            children(node, "instance_geometry")
                .chain(children(node, "instance_controller"))
                .any(is_morphed)
        };
        let per_definition: Vec<_> =
            scene.definitions.iter().map(|definition| has_morphs(definition.element)).collect();
        for (mark, node) in marks.iter_mut().zip(&scene.nodes) {
            *mark |= per_definition[node.definition];
        }
    }
}

/// The weights that have been read. Each target of each controller has one.
#[derive(Default)]
pub(crate) struct MorphWeights {
    /// The stack of the first weight. The others follow it.
    first_stack: usize,
    pub list: Vec<RawMorphWeight>,
    pub arrays: WeightArrays,
    /// The first weight of each controller.
    firsts: HashMap<NodeId, usize>,
}

/// What reading targets needs of the reader of meshes.
#[derive(Clone, Copy)]
pub(crate) struct TargetSources<'s, 'a> {
    pub document: &'s Document<'a>,
    pub geometries: &'s Library,
    pub budget: &'s MeshBudget,
}

/// The geometry that is a target.
struct TargetShape {
    name: Option<String>,
    points: Vec<[f32; 3]>,
}

impl MorphWeights {
    pub(crate) fn new(first_stack: usize) -> Self {
        Self { first_stack, ..Self::default() }
    }

    /// Gives a mesh the targets of a controller. A fault costs only the targets that it touches.
    pub(crate) fn read<'a>(
        &mut self,
        sources: TargetSources<'_, 'a>,
        controller: XmlNode<'a>,
        mesh: &mut PolygonMesh,
    ) {
        if let Err(fault) = self.read_targets(sources, controller, mesh) {
            sources.document.warn_at(Code::BadMorph, fault.place, || {
                format!("morph targets were left out: {}", fault.message)
            });
        }
    }

    fn read_targets<'a>(
        &mut self,
        sources: TargetSources<'_, 'a>,
        controller: XmlNode<'a>,
        mesh: &mut PolygonMesh,
    ) -> Result<(), Finding> {
        let document = sources.document;
        let Some(morph) = child(controller, "morph") else { return Ok(()) };
        let targets = required_input(document, morph, "MORPH_TARGET")?;
        let weights = required_input(document, morph, "MORPH_WEIGHT")?;
        let defaults = weights.numbers(document, 1)?;
        let ids = targets.words(document, defaults.len())?;
        if ids.len() != defaults.len() {
            let (ids, defaults) = (counted(ids.len(), "target"), counted(defaults.len(), "weight"));
            return Err(document.error(
                Code::BadMorph,
                morph,
                format!("it has {ids} and {defaults}"),
            ));
        }
        if !defaults.iter().all(|&default| (default as f32).is_finite()) {
            return Err(document.error(Code::BadMorph, morph, "a weight overflows 32-bit numbers"));
        }
        document.check(limits::MORPH_WEIGHTS, self.list.len() + ids.len(), morph)?;
        ids.iter().try_for_each(|id| document.check(limits::NAME_BYTES, id.len(), morph))?;
        let corners: usize = mesh.lists.iter().map(|list| list.indices.len()).sum();
        sources.budget.spend(
            ids.len().saturating_mul(3 * mesh.points.len() + corners),
            document,
            morph,
        )?;

        let first = *self.firsts.entry(controller.id()).or_insert(self.list.len());
        let is_relative = is_keyword(morph.attribute("method"), "RELATIVE");
        let mut array = WeightArray::new(self.first_stack + first);
        for (index, (id, &default)) in ids.iter().zip(&defaults).enumerate() {
            let shape = target_shape(sources, morph, id);
            let own_name = shape.as_ref().ok().and_then(|shape| shape.name.as_deref());
            let name: Arc<str> = weight_name(id, own_name).into();
            array.push([Some(&*name), Some(id), own_name].into_iter().flatten());
            match shape.and_then(|shape| offsets(document, morph, &shape, mesh, is_relative)) {
                Ok(offsets) => mesh.targets.push(PointOffsets {
                    weight: first + index,
                    offsets,
                    normals: None,
                }),
                Err(fault) => document.warn_at(Code::BadMorph, fault.place, || {
                    format!("the morph target {} was left out: {}", quoted(id), fault.message)
                }),
            }
            if first + index == self.list.len() {
                let stack = self.first_stack + first + index;
                self.list.push(RawMorphWeight { name, default: default as f32, stack });
            }
        }
        if document.is_from_new_blender {
            applied_keys::undo(mesh, &self.list);
        }
        let owners = [weights.element, weights.array].map(|element| attribute(element, "id"));
        self.arrays.add(owners.into_iter().flatten(), array);
        Ok(())
    }
}

fn required_input<'a>(
    document: &Document<'a>,
    morph: XmlNode<'a>,
    semantic: &str,
) -> Result<DataSource<'a>, Finding> {
    let source = child(morph, "targets")
        .map_or(Ok(None), |targets| DataSource::of_input(document, targets, semantic, morph))?;
    source
        .ok_or_else(|| document.error(Code::BadMorph, morph, format!("its {semantic} is missing")))
}

fn target_shape<'a>(
    sources: TargetSources<'_, 'a>,
    morph: XmlNode<'a>,
    id: &str,
) -> Result<TargetShape, Finding> {
    let TargetSources { document, geometries, budget } = sources;
    let place = geometries.get(id).or_else(|| by_url(id, |id| geometries.get(id)));
    let place = place
        .ok_or_else(|| document.error(Code::BadMorph, morph, "its geometry is not in this file"))?;
    library::parse(document, place, |part| {
        let name = part.name(attribute(part.root, "name"), part.root)?;
        let points = geometry::read_points(part, budget)?;
        Ok(TargetShape { name: (!name.is_empty()).then(|| name.to_string()), points })
    })
}

/// The geometry's name, else its id. Autodesk's FBX exporter writes a shape `X` with the id `X-lib`
/// and the name `XMesh`.
fn weight_name<'n>(id: &'n str, name: Option<&'n str>) -> &'n str {
    let shape = id.strip_suffix("-lib").filter(|shape| !shape.is_empty());
    let is_decorated =
        |shape: &&str| name.is_none_or(|name| name.strip_suffix("Mesh") == Some(shape));
    shape.filter(is_decorated).or(name).unwrap_or(id)
}

/// A `RELATIVE` target holds its offsets, and any other the positions that it ends at.
fn offsets<'a>(
    document: &Document<'a>,
    morph: XmlNode<'a>,
    shape: &TargetShape,
    base: &PolygonMesh,
    is_relative: bool,
) -> Result<Vec<[f32; 3]>, Finding> {
    if shape.points.len() != base.points.len() {
        let (own, wanted) = (counted(shape.points.len(), "position"), base.points.len());
        let message = format!("it has {own}, and its mesh has {wanted}");
        return Err(document.error(Code::BadMorph, morph, message));
    }
    let offset = |(target, base): (&[f32; 3], &[f32; 3])| match base {
        // The faces of a broken point are left out already.
        _ if base.iter().any(|number| number.is_nan()) => [0.0; 3],
        _ if is_relative => target.map(|number| number + 0.0),
        _ => [0, 1, 2].map(|axis| target[axis] - base[axis] + 0.0),
    };
    let offsets: Vec<_> = shape.points.iter().zip(&base.points).map(offset).collect();
    if !offsets.as_flattened().iter().all(|number| number.is_finite()) {
        return Err(document.error(Code::BadMorph, morph, "a position is no finite number"));
    }
    Ok(offsets)
}
