//! Has the joints chosen among the placed nodes, and reads them.

use super::clips::moving_nodes;
use super::document::GltfDocument;
use super::json::Parsed;
use super::meshes::mark_morphed;
use super::nodes::{NodeTree, stack};
use crate::diagnostic::{Finding, Place, limits};
use crate::import::request::ReadRequest;
use crate::model::{JointChoice, Model, NodeNames, Outline, OutlineNode, RawJoint};

/// What the file says of each placed node.
pub(super) struct NodeMarks {
    is_bone: Vec<bool>,
    has_skin: bool,
    places: Vec<Place>,
}

impl NodeMarks {
    /// `bound` are the nodes of skins, and `mapped` those of a bone map.
    pub(super) fn new(
        document: &GltfDocument<'_>,
        tree: &NodeTree<'_>,
        bound: impl Iterator<Item = usize>,
        mapped: impl Iterator<Item = usize>,
    ) -> Self {
        let mut is_bone = vec![false; tree.placed.len()];
        bound.filter_map(|node| tree.position(node)).for_each(|at| is_bone[at] = true);
        let has_skin = is_bone.contains(&true);
        mapped.filter_map(|node| tree.position(node)).for_each(|at| is_bone[at] = true);
        let places = (0..tree.placed.len()).map(|at| document.place(tree.at(at))).collect();
        Self { is_bone, has_skin, places }
    }
}

/// What a node is known by if its name does not do.
fn id_of(node: usize) -> String {
    format!("node{node}")
}

pub(super) fn choose(
    document: &GltfDocument<'_>,
    tree: &NodeTree<'_>,
    marks: &NodeMarks,
    request: &ReadRequest<'_>,
) -> Result<JointChoice, Finding> {
    let texts =
        tree.placed.iter().map(|node| (tree.nodes[node.index].text("name"), id_of(node.index)));
    let texts: Vec<_> = texts.collect();
    let names = texts.iter().map(|(name, id)| NodeNames {
        sid: None,
        id: Some(&**id),
        name: name.as_deref(),
    });
    let names: Vec<_> = names.collect();
    let node = |at: usize| OutlineNode {
        names: &names[at],
        parent: tree.placed[at].parent,
        // Without a skin, a bone map only adds to the nodes that move.
        is_bone: marks.has_skin && marks.is_bone[at],
        place: marks.places[at],
    };
    let moving_nodes = &|| {
        let mut is_moving = moving_nodes(document, tree);
        is_moving.iter_mut().zip(&marks.is_bone).for_each(|(mark, is_bone)| *mark |= is_bone);
        if request.wants_meshes {
            mark_morphed(document, tree, &mut is_moving);
        }
        Ok(is_moving)
    };
    (request.choose_joints)(&Outline { nodes: (0..names.len()).map(node).collect(), moving_nodes })
}

/// Gives the joint of each of the file's nodes. Only the kept nodes' numbers are ever parsed.
pub(super) fn add_joints(
    tree: &NodeTree<'_>,
    marks: &NodeMarks,
    choice: &JointChoice,
    model: &mut Model,
) -> Parsed<Vec<Option<usize>>> {
    let mut joint_of = vec![None; tree.nodes.len()];
    for (at, node) in tree.placed.iter().enumerate().filter(|&(at, _)| choice.is_kept[at]) {
        let json = &tree.nodes[node.index];
        json.check(limits::JOINTS, model.joints.len() + 1)?;
        let name = json.name()?;
        // A number says nothing of a joint in another file, so one with a name gets no id.
        let id = if name.is_empty() { id_of(node.index) } else { String::new() };
        joint_of[node.index] = Some(model.joints.len());
        model.joints.push(RawJoint {
            names: NodeNames { name: name.into(), id: id.into(), ..NodeNames::default() },
            parent: node.parent.and_then(|parent| joint_of[tree.placed[parent].index]),
            is_typed_joint: marks.is_bone[at],
            stack: model.stacks.len(),
            place: marks.places[at],
        });
        model.stacks.push(stack(json)?);
    }
    Ok(joint_of)
}
