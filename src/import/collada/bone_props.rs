//! Puts the objects that hang from Blender's bones where Blender has them.
//!
//! In Blender such an object is relative to the bone's tip. The exporter writes that transform
//! below the bone's node, which stands at the bone's head. So the bone's length is missing, along
//! its Y axis. It becomes one more element, before those of the object. Where the file does not
//! give the length, the object stays as it is written.

use foldhash::HashMap;

use super::document::{Document, XmlNode, child, children, is_keyword};
use super::scene::graph::SceneGraph;
use super::skeleton::ImportedSkeleton;
use crate::model::{Channel, Element, ElementKind, product};

/// A child bone lies on its parent's Y axis if it is off by less than this share of its distance.
const ON_AXIS: f64 = 1e-4;

/// The stacks that have got a bone's length as their first element, in ascending order.
pub(super) struct MovedProps(Vec<usize>);

impl MovedProps {
    pub(super) fn move_to_tips<'a>(
        document: &Document<'a>,
        scene: &SceneGraph<'a>,
        skeleton: &mut ImportedSkeleton,
    ) -> Self {
        let mut moved = Vec::new();
        if !document.is_from_new_blender {
            return Self(moved);
        }
        let mut lengths = HashMap::default();
        // Each definition is taken at its first node, and those come in the order of the stacks.
        for (node, instance) in scene.nodes.iter().enumerate() {
            let (Some(parent), Some(stack)) =
                (instance.parent, skeleton.stack_of[instance.definition])
            else {
                continue;
            };
            let bone = scene.definition(parent);
            let is_prop = bone.is_typed_joint && !scene.definition(node).is_typed_joint;
            if !is_prop || moved.last() >= Some(&stack) {
                continue;
            }
            let length = *lengths
                .entry(bone.element.id())
                .or_insert_with(|| bone_length(document, scene, skeleton, bone.element));
            if let Some(length) = length {
                let to_tip = Element::new(ElementKind::Translate, &[0.0, length, 0.0]);
                skeleton.stacks[stack].insert(0, to_tip);
                moved.push(stack);
            }
        }
        Self(moved)
    }

    /// Channels count a node's elements as the file has them.
    pub(super) fn renumber(&self, channels: &mut [Channel]) {
        for channel in channels {
            channel.element += usize::from(self.0.binary_search(&channel.stack).is_ok());
        }
    }
}

/// The distance to the bone's tip, else to the child bone that starts there.
fn bone_length<'a>(
    document: &Document<'a>,
    scene: &SceneGraph<'a>,
    skeleton: &ImportedSkeleton,
    bone: XmlNode<'a>,
) -> Option<f64> {
    if let Some([x, y, z]) = profile_numbers(document, bone, ["tip_x", "tip_y", "tip_z"]) {
        return Some(glam::DVec3::new(x, y, z).length());
    }
    let offset = |node: XmlNode<'a>| {
        let stack = skeleton.stack_of[*scene.defined.get(&node.id())?]?;
        Some(product(&skeleton.stacks[stack]).translation)
    };
    let child_bones =
        || children(bone, "node").filter(|node| is_keyword(node.attribute("type"), "JOINT"));
    let is_connected =
        |&node: &XmlNode<'a>| profile_numbers(document, node, ["connect"]) == Some([1.0]);
    // Without Blender's profile, only its place shows that a child is connected.
    let on_axis = || {
        let offsets = child_bones().filter_map(offset);
        let on_axis = offsets.filter(|offset| offset.x.abs() + offset.z.abs() < ON_AXIS * offset.y);
        // A nearer one twists the limb.
        on_axis.max_by(|a, b| a.y.total_cmp(&b.y))
    };
    let tip = child_bones().find(is_connected).and_then(offset).or_else(on_axis)?;
    Some(tip.length())
}

/// The numbers with these names in a node's `<extra>`, if it has them all.
fn profile_numbers<'a, const N: usize>(
    document: &Document<'a>,
    node: XmlNode<'a>,
    names: [&'static str; N],
) -> Option<[f64; N]> {
    let read = |technique: XmlNode<'_>| {
        let mut numbers = [0.0_f64; N];
        for (number, name) in numbers.iter_mut().zip(names) {
            *number = child(technique, name)?.text()?.trim().parse().ok()?;
        }
        numbers.iter().all(|number| number.is_finite()).then_some(numbers)
    };
    children(node, "extra")
        .find_map(|stub| document.peek(stub, |extra| children(extra, "technique").find_map(read)))
}
