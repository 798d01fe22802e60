//! The tree of nodes that the scene shows, and their transforms.

use glam::{DAffine3, DMat4, DVec4};

use super::document::GltfDocument;
use super::json::{GltfFault, JsonObject, Parsed};
use crate::diagnostic::{Code, limits};
use crate::math::Decomposed;
use crate::model::{Element, ElementKind, product};

pub(super) struct PlacedNode {
    /// Its position in the file.
    pub index: usize,
    /// A position among the placed nodes.
    pub parent: Option<usize>,
    /// A tree that only a skin needs is not.
    pub is_in_scene: bool,
}

pub(super) struct NodeTree<'d> {
    /// In the file's order.
    pub nodes: Vec<JsonObject<'d>>,
    /// Depth first.
    pub placed: Vec<PlacedNode>,
    /// Where each of the file's nodes is in `placed`.
    positions: Vec<Option<usize>>,
    children: Vec<Vec<usize>>,
    /// The topmost ancestor of each node.
    roots: Vec<usize>,
    /// For each root, whether any scene shows it.
    is_in_a_scene: Vec<bool>,
}

impl<'d> NodeTree<'d> {
    /// Places the default scene, else the first. Without scenes, every node is placed.
    pub(super) fn read(document: &GltfDocument<'d>) -> Parsed<Self> {
        let list = document.root.list("nodes")?;
        document.root.check(limits::SCENE_NODES, list.len())?;
        let nodes: Vec<_> = list.iter().collect::<Parsed<_>>()?;
        let (children, roots) = family(document, &nodes)?;
        let (positions, is_in_a_scene) = (vec![None; nodes.len()], vec![false; nodes.len()]);
        let mut tree =
            Self { nodes, placed: Vec::new(), positions, children, roots, is_in_a_scene };

        let scenes = document.root.list("scenes")?;
        let default = document.root.whole("scene").ok().flatten();
        let shown = default.filter(|&scene| scene < scenes.len()).unwrap_or(0);
        for (number, scene) in scenes.iter().enumerate() {
            let listed = scene.and_then(|scene| existing(document, &scene, "nodes", list.len()));
            for node in if number == shown { listed? } else { listed.unwrap_or_default() } {
                tree.is_in_a_scene[tree.roots[node]] = true;
                if number == shown {
                    tree.place_tree_of(node, true);
                }
            }
        }
        if !tree.is_in_a_scene.contains(&true) {
            (0..list.len()).for_each(|node| tree.place_tree_of(node, true));
        }
        Ok(tree)
    }

    /// Places the whole tree that holds a node, unless that has been done.
    pub(super) fn place_tree_of(&mut self, node: usize, is_in_scene: bool) {
        if self.positions[node].is_some() {
            return;
        }
        let mut pending = vec![(self.roots[node], None)];
        while let Some((index, parent)) = pending.pop() {
            let position = Some(self.placed.len());
            self.positions[index] = position;
            self.placed.push(PlacedNode { index, parent, is_in_scene });
            pending.extend(self.children[index].iter().rev().map(|&child| (child, position)));
        }
    }

    pub(super) fn is_in_no_scene(&self, node: usize) -> bool {
        self.roots.get(node).is_some_and(|&root| !self.is_in_a_scene[root])
    }

    /// Where a node of the file is among the placed ones.
    pub(super) fn position(&self, node: usize) -> Option<usize> {
        *self.positions.get(node)?
    }

    pub(super) fn at(&self, position: usize) -> &JsonObject<'d> {
        &self.nodes[self.placed[position].index]
    }

    /// Of each placed node, unless a transform on the way to it is broken.
    pub(super) fn world_matrices(&self) -> Vec<Parsed<DAffine3>> {
        let mut worlds: Vec<Parsed<DAffine3>> = Vec::new();
        for node in &self.placed {
            let above = node.parent.map_or(Ok(DAffine3::IDENTITY), |parent| worlds[parent].clone());
            worlds.push(
                above.and_then(|above| Ok(above * product(&stack(&self.nodes[node.index])?))),
            );
        }
        worlds
    }
}

/// Each node's children and topmost ancestor.
///
/// A node is visited once all that list it as a child have been, and belongs to the last of them.
/// So one that is never visited lies on a cycle, or below one.
fn family(
    document: &GltfDocument<'_>,
    nodes: &[JsonObject<'_>],
) -> Parsed<(Vec<Vec<usize>>, Vec<usize>)> {
    let listed = nodes.iter().map(|node| existing(document, node, "children", nodes.len()));
    let mut children: Vec<_> = listed.collect::<Parsed<_>>()?;
    let mut unvisited_parents = vec![0_usize; nodes.len()];
    children.iter().flatten().for_each(|&child| unvisited_parents[child] += 1);
    let mut roots: Vec<_> = (0..nodes.len()).collect();
    let mut pending: Vec<_> = (0..nodes.len()).filter(|&it| unvisited_parents[it] == 0).collect();
    while let Some(node) = pending.pop() {
        children[node].retain(|&child| {
            unvisited_parents[child] -= 1;
            if unvisited_parents[child] > 0 {
                let message = "the node is listed as a child more than once, and was placed once";
                document.warn(Code::MissingReference, &nodes[child].pointer, message);
                return false;
            }
            roots[child] = roots[node];
            pending.push(child);
            true
        });
    }
    if let Some(node) = unvisited_parents.iter().position(|&count| count > 0) {
        let fault = nodes[node].fault("the node, or one above it, is its own descendant");
        return Err(GltfFault { code: Code::InstanceCycle, ..fault });
    }
    Ok((children, roots))
}

/// A list of nodes, without those that the file does not have.
fn existing(
    document: &GltfDocument<'_>,
    owner: &JsonObject<'_>,
    key: &str,
    node_count: usize,
) -> Parsed<Vec<usize>> {
    let mut nodes = owner.wholes(key)?;
    if let Some(node) = nodes.iter().find(|&&node| node >= node_count) {
        let message = format!("it lists the node {node}, which the file does not have");
        document.warn(Code::MissingReference, &owner.pointer, message);
        nodes.retain(|&node| node < node_count);
    }
    Ok(nodes)
}

/// A matrix, or else a translation, a rotation and a scale.
pub(super) fn stack(node: &JsonObject<'_>) -> Parsed<Vec<Element>> {
    if node.has("matrix") {
        let matrix =
            DMat4::from_cols_array(&node.array_or("matrix", DMat4::IDENTITY.to_cols_array())?);
        return Ok(vec![Element::new(ElementKind::Matrix, &matrix.transpose().to_cols_array())]);
    }
    let rotation = DVec4::from(node.array_or("rotation", DVec4::W.to_array())?);
    Ok(parts(
        node.array_or("translation", [0.0; 3])?,
        rotation.normalize_or(DVec4::W).to_array(),
        node.array_or("scale", [1.0; 3])?,
    ))
}

/// Gives a stack the three elements that channels drive. glTF forbids moving a node that has a
/// matrix, but viewers allow it.
pub(super) fn split_matrix(stack: &mut Vec<Element>) {
    if let [matrix] = &stack[..] {
        let own = Decomposed::from_affine(&matrix.matrix(), &Decomposed::IDENTITY);
        *stack = parts(own.translation.to_array(), own.rotation.to_array(), own.scale.to_array());
    }
}

fn parts(translation: [f64; 3], rotation: [f64; 4], scale: [f64; 3]) -> Vec<Element> {
    vec![
        Element::new(ElementKind::Translate, &translation),
        Element::new(ElementKind::Quaternion, &rotation),
        Element::new(ElementKind::Scale, &scale),
    ]
}
