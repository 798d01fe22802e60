//! The section of morph targets, their weights and the clips' weight tracks, version 1.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::meshes_v1::MeshRecord;
use super::plain::Plain;
use super::records::{Span, all_finite, every, table};

#[derive(Archive, Serialize)]
pub(crate) struct MorphsSection<'a> {
    pub mesh_count: Plain<u32>,
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub weights: &'a [Plain<WeightRecord>],
    /// The numbers of the weights, sorted by their keys and then by their ranks.
    #[rkyv(with = InlineAsBox)]
    pub by_key: &'a [Plain<u32>],
    /// The targets of each mesh, and then the tracks of each clip.
    #[rkyv(with = InlineAsBox)]
    pub owners: &'a [Plain<Span>],
    #[rkyv(with = InlineAsBox)]
    pub runs: &'a [Plain<RunRecord>],
    #[rkyv(with = InlineAsBox)]
    pub vertices: &'a [Plain<u32>],
    /// Default weights, offsets and keys.
    #[rkyv(with = InlineAsBox)]
    pub numbers: &'a [Plain<f32>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct WeightRecord {
    /// A hash of the name without its prefixes, case and punctuation. Other rigs' clips bind by it.
    pub key: u64,
    pub name: Span,
    /// Its position among the weights with this key, and how many those are.
    pub rank: u32,
    pub namesakes: u32,
}

/// A mesh's target, or a clip's track.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RunRecord {
    pub weight: u32,
    /// Of a target: the vertices that it moves, in ascending order. Empty for a track.
    pub vertices: Span,
    /// Of a target: an offset for each vertex's position, then one for each normal.
    /// Of a track: a time and a value for each key.
    pub numbers: Span,
}

impl Section for ArchivedMorphsSection<'_> {
    const ID: SectionId = SectionId { kind: 9, version: 1, is_required: false };
}

impl ArchivedMorphsSection<'_> {
    /// The numbers start with the default of each weight.
    pub(crate) fn defaults(&self) -> &[f32] {
        table(&self.numbers).get(..self.weights.len()).unwrap_or_default()
    }

    pub(crate) fn targets(&self, mesh: usize) -> &[RunRecord] {
        if mesh < self.mesh_count.0 as usize { self.runs_of(mesh) } else { &[] }
    }

    pub(crate) fn tracks(&self, clip: usize) -> &[RunRecord] {
        self.runs_of(clip.saturating_add(self.mesh_count.0 as usize))
    }

    fn runs_of(&self, owner: usize) -> &[RunRecord] {
        table(&self.owners).get(owner).map_or(&[], |runs| runs.of(table(&self.runs)))
    }

    /// A span that is out of range reads as empty, so loading checks only the arrays themselves.
    pub(crate) fn verify(&self, meshes: &[MeshRecord], clip_count: usize) -> Result<(), LoadError> {
        let (count, numbers) = (self.weights.len(), table(&self.numbers));
        let has_weights = self.by_key.len() == count
            && count <= numbers.len()
            && every(table(&self.by_key), |&weight| (weight as usize) < count)
            && every(table(&self.weights), |weight| weight.name.text(&self.text).is_some());
        ensure(has_weights && all_finite(numbers), "morph weights")?;

        let runs_fit = self.mesh_count.0 as usize == meshes.len()
            && self.owners.len() == meshes.len() + clip_count
            && every(table(&self.owners), |runs| runs.fits(self.runs.len()))
            && every(table(&self.runs), |run| {
                (run.weight as usize) < count
                    && run.vertices.fits(self.vertices.len())
                    && run.numbers.fits(numbers.len())
            });
        ensure(runs_fit, "morph ranges")?;

        // Meshes of one geometry share their targets, and neighbours are checked only once.
        let mut checked: (&[RunRecord], usize) = (&[], 0);
        for (number, mesh) in meshes.iter().enumerate() {
            let (targets, vertex_count) = (self.targets(number), mesh.vertices.len());
            if core::ptr::eq(targets, checked.0) && vertex_count == checked.1 {
                continue;
            }
            let is_sound = |target: &RunRecord| {
                let vertices = target.vertices.of(table(&self.vertices));
                target.numbers.len() == 6 * vertices.len()
                    && every(vertices, |&vertex| (vertex as usize) < vertex_count)
            };
            ensure(every(targets, is_sound), "morph targets")?;
            checked = (targets, vertex_count);
        }
        let is_sound = |track: &RunRecord| {
            let (keys, rest) = track.numbers.of(numbers).as_chunks::<2>();
            !keys.is_empty() && rest.is_empty() && keys.is_sorted_by_key(|&[time, _]| time)
        };
        ensure(every((0..clip_count).flat_map(|clip| self.tracks(clip)), is_sound), "morph tracks")
    }
}
