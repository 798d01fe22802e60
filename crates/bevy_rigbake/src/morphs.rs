//! Morph targets, in the form that Bevy blends on the GPU.

use bevy::mesh::morph::{MAX_MORPH_WEIGHTS, MeshMorphWeights, MorphAttributes};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::Body;

/// One target of a piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PieceTarget {
    /// The position of its weight among the rig's.
    weight: usize,
    /// The piece's vertices have this much of it already.
    default_weight: f32,
}

/// Says which of a body's weights a mesh's entity takes.
#[derive(Component)]
pub(crate) struct MorphsOf {
    pub character: Entity,
    pub targets: Vec<PieceTarget>,
}

/// Gives a piece the targets that move any of its vertices. `numbers` has the piece's number for
/// each vertex of the source that it uses.
pub(crate) fn add_targets(
    piece: &mut Mesh,
    source: rigbake::Mesh<'_>,
    numbers: &HashMap<u32, u32>,
) -> Vec<PieceTarget> {
    let (mut targets, mut names, mut attributes) = (Vec::new(), Vec::new(), Vec::new());
    for target in source.morph_targets() {
        if !target.vertices.iter().any(|vertex| numbers.contains_key(vertex)) {
            continue;
        }
        if targets.len() == MAX_MORPH_WEIGHTS {
            warn!(
                "the mesh {:?} has more morph targets than Bevy's {MAX_MORPH_WEIGHTS}, and the rest are left out",
                source.name()
            );
            break;
        }
        let first = attributes.len();
        attributes.resize(first + numbers.len(), MorphAttributes::default());
        for (vertex, (&position, &normal)) in
            target.vertices.iter().zip(target.positions.iter().zip(target.normals))
        {
            if let Some(&number) = numbers.get(vertex) {
                attributes[first + number as usize] =
                    MorphAttributes::new(position.into(), normal.into(), Vec3::ZERO);
            }
        }
        targets.push(PieceTarget { weight: target.weight, default_weight: target.default_weight });
        names.push(target.name.to_owned());
    }
    if !targets.is_empty() {
        piece.set_morph_targets(attributes);
        piece.set_morph_target_names(names);
    }
    targets
}

pub(crate) fn write_weights(
    bodies: Query<&Body>,
    mut meshes: Query<(&MorphsOf, &mut MeshMorphWeights)>,
) {
    for (morphs, mut component) in &mut meshes {
        let Ok(body) = bodies.get(morphs.character) else { continue };
        let MeshMorphWeights::Value { weights } = &mut *component else { continue };
        for (weight, target) in weights.iter_mut().zip(&morphs.targets) {
            *weight =
                body.morph_weights.get(target.weight).map_or(0.0, |it| it - target.default_weight);
        }
    }
}
