//! A mesh's morph targets, and applying them on the CPU.

use crate::format::morphs_v1::RunRecord;
use crate::format::records::{every, table};
use crate::math::Matrix;
use crate::runtime::error::{PoseError, front, front_mut};
use crate::runtime::kernel::skinning::SkinningInput;
use crate::runtime::mesh::Mesh;
use crate::runtime::morph::weights::Morphs;

/// How many morphed vertices wait on the stack to be skinned.
const BATCH: usize = 64;

/// One shape that a [`Mesh`] can blend towards. It lists only the vertices that it changes.
///
/// The mesh's own vertices have the default weights applied already. So a vertex gains
/// (weight − `default_weight`) × its offset, before it is skinned.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MorphTarget<'a> {
    /// The name of its weight.
    pub name: &'a str,
    /// The position of its weight among the [rig's](crate::Morphs).
    pub weight: usize,
    /// The weight that the source was saved with.
    pub default_weight: f32,
    /// In ascending order. Only [`Rig::verify`](crate::Rig::verify) checks that they are in range.
    pub vertices: &'a [u32],
    /// For each of `vertices`, the offset of its position.
    pub positions: &'a [[f32; 3]],
    /// For each of `vertices`, the offset of its normal.
    pub normals: &'a [[f32; 3]],
}

impl<'a> Mesh<'a> {
    /// The shapes that the mesh can blend towards.
    pub fn morph_targets(self) -> impl ExactSizeIterator<Item = MorphTarget<'a>> + Clone {
        self.target_records().iter().map(move |record| {
            let name = self.morphs.and_then(|section| {
                table(&section.weights).get(record.weight as usize)?.name.text(&section.text)
            });
            MorphTarget { name: name.unwrap_or_default(), ..self.nameless_target(record) }
        })
    }

    /// Writes the vertices as the rig's morph weights shape them, before skinning, into the fronts
    /// of the two buffers. The normals are not brought back to unit length.
    ///
    /// # Errors
    ///
    /// Also [`PoseError::InvalidValue`] if a weight is not finite.
    pub fn morph_vertices(
        self,
        weights: &[f32],
        positions: &mut [[f32; 3]],
        normals: &mut [[f32; 3]],
    ) -> Result<(), PoseError> {
        let active = self.active_targets(weights)?;
        let positions = front_mut(positions, self.positions().len())?;
        let normals = front_mut(normals, self.normals().len())?;
        positions.copy_from_slice(self.positions());
        normals.copy_from_slice(self.normals());
        for (target, factor) in active {
            add_offsets(target.vertices, target.positions, factor, positions);
            add_offsets(target.vertices, target.normals, factor, normals);
        }
        Ok(())
    }

    /// [`morph_vertices`](Self::morph_vertices) and then [`skin_vertices`](Self::skin_vertices), with
    /// no buffer between them.
    pub fn morph_and_skin_vertices(
        self,
        weights: &[f32],
        palette: &[impl Matrix],
        positions: &mut [[f32; 3]],
        normals: &mut [[f32; 3]],
    ) -> Result<(), PoseError> {
        if self.active_targets(weights)?.next().is_none() {
            return self.skin_vertices(palette, positions, normals);
        }
        let whole = self.skinning_input(palette)?;
        let positions = front_mut(positions, self.vertex_count())?;
        let normals = front_mut(normals, self.vertex_count())?;
        self.morph_vertices(weights, positions, normals)?;

        let [mut waiting_positions, mut waiting_normals] = [[[0.0; 3]; BATCH]; 2];
        let batches = positions.chunks_mut(BATCH).zip(normals.chunks_mut(BATCH));
        for (first, (positions, normals)) in (0..).step_by(BATCH).zip(batches) {
            let input = SkinningInput {
                positions: copied(positions, &mut waiting_positions)?,
                normals: copied(normals, &mut waiting_normals)?,
                slots: whole.slots.get(first..).unwrap_or_default(),
                weights: whole.weights.get(first..).unwrap_or_default(),
                ..whole
            };
            self.skeleton.kernel.skin(input, positions, normals);
        }
        Ok(())
    }

    /// The targets whose weights differ from their defaults, each with that difference.
    fn active_targets(
        self,
        weights: &[f32],
    ) -> Result<impl Iterator<Item = (MorphTarget<'a>, f32)>, PoseError> {
        let defaults = Morphs { section: self.morphs }.default_weights();
        let weights = front(weights, defaults.len())?;
        if !every(weights, |weight| weight.is_finite()) {
            return Err(PoseError::InvalidValue);
        }
        Ok(self.target_records().iter().filter_map(move |record| {
            let position = record.weight as usize;
            let factor = weights.get(position)? - defaults.get(position)?;
            (factor != 0.0).then(|| (self.nameless_target(record), factor))
        }))
    }

    fn target_records(self) -> &'a [RunRecord] {
        self.morphs.map_or(&[], |section| section.targets(self.position))
    }

    fn nameless_target(self, record: &RunRecord) -> MorphTarget<'a> {
        let (vertices, numbers) = self.morphs.map_or((&[][..], &[][..]), |section| {
            (table(&section.vertices), table(&section.numbers))
        });
        let (offsets, _) = record.numbers.of(numbers).as_chunks();
        let (positions, normals) = offsets.split_at(offsets.len() / 2);
        let weight = record.weight as usize;
        MorphTarget {
            name: "",
            weight,
            default_weight: numbers.get(weight).copied().unwrap_or_default(),
            vertices: record.vertices.of(vertices),
            positions,
            normals,
        }
    }
}

fn add_offsets(vertices: &[u32], offsets: &[[f32; 3]], factor: f32, values: &mut [[f32; 3]]) {
    for (&vertex, [x, y, z]) in vertices.iter().zip(offsets) {
        if let Some(value) = values.get_mut(vertex as usize) {
            *value = [value[0] + factor * x, value[1] + factor * y, value[2] + factor * z];
        }
    }
}

fn copied<'b>(values: &[[f32; 3]], room: &'b mut [[f32; 3]]) -> Result<&'b [[f32; 3]], PoseError> {
    let room = front_mut(room, values.len())?;
    room.copy_from_slice(values);
    Ok(room)
}
