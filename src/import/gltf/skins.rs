//! Skins: which nodes they bind, and their inverse bind matrices.

use std::sync::Arc;

use glam::{DAffine3, Mat4};

use super::accessor::GltfAccessor;
use super::document::GltfDocument;
use super::json::{JsonObject, Parsed};
use super::nodes::NodeTree;
use crate::diagnostic::{Code, limits};
use crate::math::widen;
use crate::model::{Model, RawSkin, RawSlot};

pub(super) struct ListedSkin<'d> {
    json: JsonObject<'d>,
    /// Nodes of the file.
    pub joints: Vec<usize>,
    /// The first node of the scene that uses it.
    user: Option<usize>,
}

/// What became of one of the file's skins.
#[derive(Clone, Copy)]
pub(super) enum SkinFate {
    /// Its position in the model.
    Kept(usize),
    /// None of its joints is in the skeleton.
    Elsewhere,
    Broken,
}

/// The file's skins, with `None` for a broken one. Joints that the scene needs but does not list
/// are placed, and so are those that no scene lists.
pub(super) fn list<'d>(
    document: &GltfDocument<'d>,
    tree: &mut NodeTree<'d>,
) -> Parsed<Vec<Option<ListedSkin<'d>>>> {
    let listed = document.root.list("skins")?;
    document.root.check(limits::SKINS, listed.len())?;
    let read =
        |json: JsonObject<'d>| Ok(ListedSkin { joints: json.wholes("joints")?, json, user: None });
    let skins = listed
        .iter()
        .map(|skin| document.or_warn(Code::SkinDropped, "a skin", skin.and_then(read)));
    let mut skins: Vec<_> = skins.collect();
    for node in &tree.placed {
        if let Ok(Some(skin)) = tree.nodes[node.index].whole("skin")
            && let Some(Some(skin)) = skins.get_mut(skin)
        {
            skin.user.get_or_insert(node.index);
        }
    }
    let slot_count = skins.iter().flatten().map(|skin| skin.joints.len()).sum();
    document.root.check(limits::SLOTS, slot_count)?;
    for skin in skins.iter().flatten() {
        for &joint in &skin.joints {
            if joint >= tree.nodes.len() {
                let message = format!("it binds the node {joint}, which the file does not have");
                document.warn(Code::UnboundSlot, &skin.json.pointer, message);
            } else if skin.user.is_some() || tree.is_in_no_scene(joint) {
                tree.place_tree_of(joint, false);
            }
        }
        if skin.joints.iter().any(|&it| it < tree.nodes.len() && tree.position(it).is_none()) {
            let message = "the skin's joints stand in another scene, and were left out";
            document.warn(Code::UnplacedJoints, &skin.json.pointer, message);
        }
    }
    Ok(skins)
}

/// `joint_of` has the joint of each of the file's nodes.
pub(super) fn add(
    document: &GltfDocument<'_>,
    tree: &NodeTree<'_>,
    joint_of: &[Option<usize>],
    skin: &ListedSkin<'_>,
    model: &mut Model,
) -> Parsed<SkinFate> {
    let joints: Vec<_> = skin.joints.iter().map(|&node| *joint_of.get(node)?).collect();
    if joints.iter().all(Option::is_none) {
        return Ok(SkinFate::Elsewhere);
    }
    let inverse_binds = inverse_binds(document, skin)?;
    let slot = |(joint, inverse_bind): (Option<usize>, _)| {
        let names = joint.map(|joint| &model.joints[joint].names);
        let name = names.map(|names| if names.name.is_empty() { &names.id } else { &names.name });
        RawSlot { name: name.cloned().unwrap_or_default(), joint, inverse_bind }
    };
    let node_name = skin.user.and_then(|node| tree.nodes[node].name().ok());
    model.skins.push(RawSkin {
        id: skin.json.name()?.into(),
        // Any number of meshes can share a skin, and their nodes' transforms do not count.
        geometry_id: Arc::default(),
        node_name: node_name.unwrap_or_default().into(),
        node_world: DAffine3::IDENTITY,
        bind_shape: DAffine3::IDENTITY,
        slots: joints.into_iter().zip(inverse_binds).map(slot).collect(),
        place: document.place(&skin.json),
    });
    Ok(SkinFate::Kept(model.skins.len() - 1))
}

/// At least one for each joint. Their last rows are ignored.
fn inverse_binds(document: &GltfDocument<'_>, skin: &ListedSkin<'_>) -> Parsed<Vec<DAffine3>> {
    let count = skin.joints.len();
    let Some(index) = skin.json.whole("inverseBindMatrices")? else {
        return Ok(vec![DAffine3::IDENTITY; count]);
    };
    let accessor = GltfAccessor::new(document, index, &[16])?;
    if accessor.count < count {
        let message = format!("it has {count} joints, but {} inverse binds", accessor.count);
        return Err(skin.json.fault(message));
    }
    let matrix = |numbers: &[f32; 16]| {
        let matrix = widen(Mat4::from_cols_array(numbers));
        if matrix.is_finite() {
            return matrix;
        }
        let message = "an inverse bind matrix is not finite, and was taken as the identity";
        document.warn(Code::BadWeights, &skin.json.pointer, message);
        DAffine3::IDENTITY
    };
    Ok(accessor.floats()?.as_chunks().0.iter().take(count).map(matrix).collect())
}
