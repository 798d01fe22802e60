//! Whether a mesh is drawn, and which side of its triangles is the front.

use super::mesh::Mesh;
use crate::format::looks_v1::HIDDEN;

/// How many vertices, spread over a mesh, decide whether it is mirrored.
const VOTERS: usize = 31;

impl Mesh<'_> {
    /// Whether the artist hid the mesh's node, or one above it. Such a mesh is a spare part, a proxy
    /// or a collision shape, and is not drawn unless the game asks for it.
    pub fn is_hidden(self) -> bool {
        self.flags & HIDDEN != 0
    }

    /// Whether the palette of the rest pose mirrors the mesh. Its front faces then run clockwise, so
    /// a renderer that culls back faces must swap the sides. A mirroring root matrix swaps them again.
    ///
    /// If only some of its joints mirror it, the answer is that of most vertices in a small sample.
    pub fn is_mirrored(self) -> bool {
        let Some(heaviest) = self.influence_sets().next() else { return false };
        let step = self.vertex_count().div_ceil(VOTERS).max(1);
        let voters = heaviest.slots.iter().step_by(step);
        let count = voters.len();
        2 * voters.filter(|&&[slot, ..]| self.slot_mirrors(slot.into())).count() > count
    }

    fn slot_mirrors(self, slot: usize) -> bool {
        let joint = self.slot_joints().nth(slot).flatten();
        let world = joint.and_then(|joint| self.skeleton.world_matrices().get(joint.get()));
        let [joint_mirrors, bind_mirrors] = [world, self.mesh_to_joint_matrices().get(slot)]
            .map(|matrix| matrix.is_some_and(|matrix| matrix.determinant() < 0.0));
        joint_mirrors != bind_mirrors
    }
}
