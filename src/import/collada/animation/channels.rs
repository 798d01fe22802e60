//! Reads the channels that drive the skeleton or morph weights, and warns of motion that is lost.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::parts::{channel_elements, fold_channels};
use super::sampler::Sampler;
use super::target::{ChannelTarget, Meaning, Targets};
use super::weights::{DrivenWeights, WeightArrays};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, IdKind, XmlNode, child};
use crate::import::collada::scene::graph::SceneGraph;
use crate::import::collada::scene::names::{Names, within};
use crate::import::collada::skeleton::ImportedSkeleton;
use crate::import::unmissed::{is_blend_weight, is_marker};
use crate::model::{Channel, ElementKind, JointChoice};

/// The position of the first number of a matrix's last row.
const LAST_ROW: usize = 12;

#[derive(Default)]
pub(crate) struct Channels {
    pub channels: Vec<Channel>,
    /// Where each channel's element starts. An animation's channels are then a range of them.
    pub offsets: Vec<usize>,
    /// The same for the channels of nodes outside the skeleton.
    pub offsets_outside: Vec<usize>,
}

fn target_text(channel: XmlNode<'_>) -> &str {
    channel.attribute("target").unwrap_or_default()
}

fn sampler_of<'d, 'a>(
    document: &'d Document<'a>,
    channel: XmlNode<'a>,
) -> Result<Sampler<'d, 'a>, Finding> {
    let url = channel.attribute("source").unwrap_or_default();
    match document.find(IdKind::Sampler, url, channel.parent()) {
        Some(element) => Ok(Sampler { document, element }),
        None => Err(document.error(Code::BrokenChannel, channel, "its sampler is missing")),
    }
}

/// Marks each of the scene's nodes that a channel drives.
pub(crate) fn driven_nodes<'a>(
    document: &Document<'a>,
    names: &Names<'_, 'a>,
) -> Result<Vec<bool>, Finding> {
    let scene = names.scene;
    let nothing = vec![false; scene.nodes.len()];
    if channel_elements(document).next().is_none() {
        return Ok(nothing);
    }
    let targets = Targets::new(document, names, &nothing);
    let driven: HashSet<usize> =
        fold_channels(document, |driven: &mut HashSet<_>, _, part, element| {
            part.check(limits::SEARCH_STEPS, names.steps(), element)?;
            let has_matrices = || {
                sampler_of(part, element)
                    .and_then(|sampler| sampler.shape())
                    .is_ok_and(|(width, _)| width == 16)
            };
            let target = match targets.meaning(target_text(element)) {
                Meaning::Drives(target) => target,
                Meaning::DrivesIfMatrix(target) if has_matrices() => target,
                _ => return Ok(()),
            };
            driven.insert(scene.nodes[target.node].definition);
            Ok(())
        })?;
    Ok(scene.nodes.iter().map(|node| driven.contains(&node.definition)).collect())
}

impl Channels {
    pub(crate) fn read<'a>(
        document: &Document<'a>,
        names: &Names<'_, 'a>,
        targets: &Targets<'_, 'a>,
        weights: &WeightArrays,
        skeleton: &ImportedSkeleton,
        choice: &JointChoice,
    ) -> Result<Self, Finding> {
        let scene = names.scene;
        let stack_of = |node: usize| skeleton.stack_of[scene.nodes[node].definition];
        let mut meanings = Vec::new();
        let mut directly_driven = HashSet::default();
        for element in channel_elements(document) {
            document.check(limits::SEARCH_STEPS, names.steps(), element)?;
            let meaning = targets.meaning(target_text(element));
            if let Meaning::Drives(ChannelTarget { node, element, is_indirect: false, .. }) =
                meaning
            {
                directly_driven.insert((node, element));
            }
            meanings.push((element.range().start, meaning));
        }

        let contents = OnceCell::new();
        fold_channels(document, |found: &mut Self, position, part, element| {
            let (offset, meaning) = meanings[position];
            if let Some(driven) = weights.driven_by(target_text(element)) {
                return found.add(part, element, offset, weight_channels(part, element, driven));
            }
            let (node, meaning) = match meaning {
                Meaning::Unrelated => return Ok(()),
                // A parent's stale channel must not replace a descendant's own.
                Meaning::Drives(target)
                    if target.is_indirect
                        && directly_driven.contains(&(target.node, target.element)) =>
                {
                    (Some(target.node), Meaning::Lost(None))
                }
                Meaning::Drives(target) | Meaning::DrivesIfMatrix(target) => {
                    (Some(target.node), meaning)
                }
                Meaning::Lost(node) => (node, meaning),
            };
            if let Some(node) = node.filter(|&node| stack_of(node).is_none()) {
                found.offsets_outside.push(offset);
                let is_missed = !matches!(meaning, Meaning::Lost(_))
                    && choice.chosen.contains(&node)
                    && contents
                        .get_or_init(|| NodeContents::new(scene))
                        .motion_matters(scene, node);
                if is_missed {
                    warn_of_outside_motion(part, element);
                }
                return Ok(());
            }
            let stack = node.and_then(stack_of).unwrap_or_default();
            found.add(part, element, offset, read_channel(part, element, meaning, stack))
        })
    }

    /// Keeps what was read from a `<channel>`. Only a limit stops the file.
    fn add<'a>(
        &mut self,
        document: &Document<'a>,
        element: XmlNode<'a>,
        offset: usize,
        read: Result<impl IntoIterator<Item = Channel>, Finding>,
    ) -> Result<(), Finding> {
        match read {
            Ok(channels) => {
                self.channels.extend(channels);
                self.offsets.resize(self.channels.len(), offset);
            }
            Err(fault) if fault.code == Code::Limit => return Err(fault),
            Err(fault) => document.warn_at(Code::BrokenChannel, fault.place, || {
                let target = quoted(target_text(element));
                format!("the channel for {target} was left out: {}", fault.message)
            }),
        }
        Ok(())
    }
}

/// A channel for each of the weights that a `<channel>` drives.
fn weight_channels<'a>(
    document: &Document<'a>,
    element: XmlNode<'a>,
    driven: DrivenWeights,
) -> Result<Vec<Channel>, Finding> {
    let DrivenWeights::Run { first_stack, count } = driven else {
        return Err(document.error(Code::BrokenChannel, element, "its morph has no such weight"));
    };
    let sampler = sampler_of(document, element)?;
    let Some(curve) = sampler.curve(count)? else { return Ok(Vec::new()) };
    let channel = |weight: usize| Channel {
        stack: first_stack + weight,
        element: 0,
        first_value: 0,
        curve: curve.column(weight),
        behaviors: sampler.behaviors(),
        place: document.place(element),
    };
    Ok((0..count).map(channel).collect())
}

/// The channel, unless it has no keys or drives no transform.
fn read_channel<'a>(
    document: &Document<'a>,
    element: XmlNode<'a>,
    meaning: Meaning,
    stack: usize,
) -> Result<Option<Channel>, Finding> {
    let sampler = sampler_of(document, element)?;
    let warn = |cause: &str| {
        document.warn(Code::LostMotion, element, || {
            format!("the target {} {cause}", quoted(target_text(element)))
        });
    };
    let target = match meaning {
        Meaning::Drives(target) => target,
        _ => match (meaning, sampler.shape()?) {
            (Meaning::DrivesIfMatrix(target), (16, _)) => target,
            (_, (_, moves)) => {
                if moves && !is_blend_weight(target_text(element)) {
                    warn("is no transform of a node, so its motion is lost");
                }
                return Ok(None);
            }
        },
    };
    if target.has_twin {
        warn("has an id that several joints share, and only the first moves");
    }
    let Some(curve) = sampler.curve(target.width)? else { return Ok(None) };
    let is_last_row = target.kind == ElementKind::Matrix && target.first_value >= LAST_ROW;
    if is_last_row && curve.values.iter().any(|value| (value - curve.values[0]).abs() > 1e-3) {
        warn("is in a matrix's last row, which is always 0 0 0 1, so its motion is lost");
    }
    let place = document.place(element);
    Ok(Some(Channel {
        stack,
        element: target.element,
        first_value: target.first_value,
        curve,
        behaviors: sampler.behaviors(),
        place,
    }))
}

fn warn_of_outside_motion<'a>(document: &Document<'a>, channel: XmlNode<'a>) {
    let shape = sampler_of(document, channel).and_then(|sampler| sampler.shape());
    if shape.is_ok_and(|(_, moves)| moves) {
        document.warn(Code::MotionOutsideSkeleton, channel, || {
            let target = quoted(target_text(channel));
            format!("the target {target} moves a node outside the skeleton; the all-nodes option keeps it")
        });
    }
}

/// Which nodes hold what, each list sorted.
struct NodeContents {
    geometries: Vec<usize>,
    cameras_and_lights: Vec<usize>,
    controllers: Vec<usize>,
}

impl NodeContents {
    fn new(scene: &SceneGraph<'_>) -> Self {
        let holding = |names: &[&'static str]| {
            let holds = |node: XmlNode<'_>| names.iter().any(|name| child(node, name).is_some());
            let per_definition: Vec<_> =
                scene.definitions.iter().map(|node| holds(node.element)).collect();
            (0..scene.nodes.len())
                .filter(|&node| per_definition[scene.nodes[node].definition])
                .collect()
        };
        Self {
            geometries: holding(&["instance_geometry"]),
            cameras_and_lights: holding(&["instance_camera", "instance_light"]),
            controllers: holding(&["instance_controller"]),
        }
    }

    /// Nobody misses the motion of a camera, of a light, of the points that they aim at, or of a
    /// skinned mesh's node, whose transform is never applied.
    fn motion_matters(&self, scene: &SceneGraph<'_>, node: usize) -> bool {
        let holds = |nodes: &[usize]| !within(nodes, &scene.subtree(node)).is_empty();
        let names = scene.definition(node).names;
        let label = names.name.or(names.id).unwrap_or_default().to_ascii_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| label.contains(word));
        let is_stand_in = scene.subtree(node).len() == 1 && is_marker(&label);
        let is_lighting_or_view = is_stand_in
            || (!self.cameras_and_lights.is_empty() && mentions(&["target", "aim", "interest"]));
        holds(&self.geometries)
            || !(holds(&self.cameras_and_lights) || holds(&self.controllers) || is_lighting_or_view)
    }
}
