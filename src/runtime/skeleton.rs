//! The joints of a rig.

use core::fmt;
use core::ops::Range;

use glam::{DAffine3, Mat4, Vec4};

use super::error::{PoseError, front_mut};
use super::identity::{JointIndex, SkeletonIdentity};
use super::kernel::dispatch::Kernel;
use crate::format::humanoid_v1::ArchivedHumanoidSection;
use crate::format::records::{NO_JOINT, matrices, table};
use crate::format::skeleton_v1::{ArchivedSkeletonSection, ShearRecord};
use crate::math::{Component, Transform, UpAxis, widen};

/// A forest of joints, breadth first, so that a parent precedes its children.
///
/// ```
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../examples/humanoid.rig"))?;
/// let skeleton = rig.skeleton();
/// let hand = skeleton.find("LeftHand").ok_or("no hand")?;
/// let elbow = skeleton.joint_at(skeleton.parents()[hand.get()].into()).ok_or("no parent")?;
/// assert_eq!(elbow.label(), "LeftForeArm");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Skeleton<'a> {
    pub(crate) section: &'a ArchivedSkeletonSection<'static>,
    pub(crate) humanoid: Option<&'a ArchivedHumanoidSection<'static>>,
    pub(crate) kernel: Kernel,
}

impl<'a> Skeleton<'a> {
    /// What [`parents`](Self::parents) holds for a root.
    pub const NO_PARENT: u16 = NO_JOINT;

    /// Views a section that has passed its check.
    #[inline]
    pub(crate) fn new(section: &'a ArchivedSkeletonSection<'static>) -> Self {
        Self { section, humanoid: None, kernel: Kernel::default() }
    }

    /// How many joints there are.
    #[inline]
    pub fn joint_count(self) -> usize {
        self.section.parents.len()
    }

    /// A hash of the joints' SIDs, ids, names and parents. Rigs that share it can share joint
    /// indices, and also poses and clips if they have the same up axis and unit.
    #[inline]
    pub fn fingerprint(self) -> u64 {
        self.section.facts.0.fingerprint
    }

    /// The up axis of every matrix in the rig.
    pub fn up_axis(self) -> UpAxis {
        UpAxis::ALL.get(self.section.facts.0.up_axis as usize).copied().unwrap_or_default()
    }

    /// The length of one unit, as the source declares it unless the bake overrode it.
    pub fn meters_per_unit(self) -> f32 {
        self.section.facts.0.meters_per_unit
    }

    /// Each joint's rest matrix relative to its parent, borrowed from the blob.
    pub fn local_matrices(self) -> &'a [Mat4] {
        matrices(table(&self.section.local))
    }

    /// Each joint's rest matrix relative to the rig, borrowed from the blob.
    pub fn world_matrices(self) -> &'a [Mat4] {
        matrices(table(&self.section.world))
    }

    /// [`local_matrices`](Self::local_matrices) as plain arrays, column by column.
    pub fn local_arrays(self) -> &'a [[f32; 16]] {
        bytemuck::cast_slice(self.local_matrices())
    }

    /// [`world_matrices`](Self::world_matrices) as plain arrays, column by column.
    pub fn world_arrays(self) -> &'a [[f32; 16]] {
        bytemuck::cast_slice(self.world_matrices())
    }

    /// Every joint, in order.
    pub fn joints(self) -> impl ExactSizeIterator<Item = Joint<'a>> + DoubleEndedIterator + Clone {
        (0..self.joint_count() as u16).map(move |index| Joint { skeleton: self, index })
    }

    /// The joint with this index, unless it belongs to another skeleton.
    pub fn joint(self, joint: JointIndex) -> Option<Joint<'a>> {
        self.joint_at(self.identity().position(joint).ok()?)
    }

    /// The joint at this position.
    #[inline]
    pub fn joint_at(self, position: usize) -> Option<Joint<'a>> {
        (position < self.joint_count()).then_some(Joint { skeleton: self, index: position as u16 })
    }

    /// The first joint with this name, else with this id, else with this SID.
    ///
    /// Every `find` scans the joints, so look up once and keep the index.
    pub fn find(self, text: &str) -> Option<JointIndex> {
        self.find_by_name(text).or_else(|| self.find_by_id(text)).or_else(|| self.find_by_sid(text))
    }

    /// The first joint with this SID.
    pub fn find_by_sid(self, sid: &str) -> Option<JointIndex> {
        self.joints().find(|joint| joint.sid() == Some(sid)).map(Joint::index)
    }

    /// The first joint with this id.
    pub fn find_by_id(self, id: &str) -> Option<JointIndex> {
        self.joints().find(|joint| joint.id() == Some(id)).map(Joint::index)
    }

    /// The first joint with this name.
    pub fn find_by_name(self, name: &str) -> Option<JointIndex> {
        self.joints().find(|joint| joint.name() == Some(name)).map(Joint::index)
    }

    /// Writes a weight per joint for [`Layer::with_mask`](crate::Layer::with_mask): 1 for `root`
    /// and its descendants, 0 for the others.
    pub fn subtree_mask(self, root: JointIndex, mask: &mut [f32]) -> Result<(), PoseError> {
        let root = self.identity().position(root)?;
        let mask = front_mut(mask, self.joint_count())?;
        for (joint, &parent) in self.parents().iter().enumerate() {
            let inherited = mask.get(usize::from(parent)).copied().unwrap_or(0.0);
            if let Some(weight) = mask.get_mut(joint) {
                *weight = if joint == root { 1.0 } else { inherited };
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn identity(self) -> SkeletonIdentity {
        let facts = &self.section.facts.0;
        let space = [facts.meters_per_unit.to_bits(), facts.up_axis];
        SkeletonIdentity { fingerprint: facts.fingerprint, joint_count: self.joint_count(), space }
    }

    /// Each joint's parent, borrowed from the blob. A root has [`NO_PARENT`](Self::NO_PARENT).
    #[inline]
    pub fn parents(self) -> &'a [u16] {
        table(&self.section.parents)
    }

    /// A joint's children, or the roots.
    pub(crate) fn children_of(
        self,
        parent: Option<Joint<'_>>,
    ) -> impl DoubleEndedIterator<Item = Joint<'a>> + Clone + use<'a> {
        let children = match parent {
            Some(parent) => self.first_child(parent.index)..self.first_child(parent.index + 1),
            None => 0..self.first_child(0),
        };
        children.map(move |index| Joint { skeleton: self, index })
    }

    /// Where a joint's children start, or would. Breadth-first order sorts by parent, roots first.
    #[inline(never)]
    fn first_child(self, parent: u16) -> u16 {
        self.parents().partition_point(|other| other.wrapping_add(1) <= parent) as u16
    }

    #[inline]
    pub(crate) fn rest_planes(self) -> &'a [f32] {
        table(&self.section.rest)
    }

    #[inline]
    pub(crate) fn shears(self) -> &'a [ShearRecord] {
        table(&self.section.shears)
    }

    /// A joint's rest transform, by [`Component`].
    pub(crate) fn rest_components(self, joint: usize) -> [Vec4; Component::ALL.len()] {
        let (planes, count) = (self.rest_planes(), self.joint_count());
        let at = |plane: usize| planes.get(plane * count + joint).copied().unwrap_or_default();
        let shears = self.shears();
        let shear = shears.binary_search_by_key(&joint, |s| s.joint as usize).ok();
        let [xy, xz, yz] = shear.and_then(|i| shears.get(i)).map_or([0.0; 3], |s| s.shear);
        [
            Vec4::new(at(0), at(1), at(2), 0.0),
            Vec4::new(at(3), at(4), at(5), at(6)),
            Vec4::new(at(7), at(8), at(9), 0.0),
            Vec4::new(xy, xz, yz, 0.0),
        ]
    }
}

impl fmt::Debug for Skeleton<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.joints()).finish()
    }
}

/// One joint of a [`Skeleton`].
#[derive(Clone, Copy)]
pub struct Joint<'a> {
    pub(crate) skeleton: Skeleton<'a>,
    index: u16,
}

impl<'a> Joint<'a> {
    /// The handle that poses take.
    pub fn index(self) -> JointIndex {
        JointIndex::new(self.index, self.skeleton.fingerprint())
    }

    /// The scoped identifier that skins refer to. Many exporters write a counter here.
    pub fn sid(self) -> Option<&'a str> {
        self.string(0)
    }

    /// The node's identifier in its source file.
    pub fn id(self) -> Option<&'a str> {
        self.string(1)
    }

    /// The name that the artist saw.
    pub fn name(self) -> Option<&'a str> {
        self.string(2)
    }

    /// The name, else the id, else the SID, else the empty string.
    pub fn label(self) -> &'a str {
        self.name().or(self.id()).or(self.sid()).unwrap_or_default()
    }

    /// Whether the source typed the node as a joint. Sockets and groups are often plain nodes.
    pub fn is_typed_joint(self) -> bool {
        self.of(&self.skeleton.section.flags) & 1 != 0
    }

    /// The parent, unless this is a root.
    #[inline]
    pub fn parent(self) -> Option<Self> {
        self.skeleton.joint_at(self.of(self.skeleton.parents()).into())
    }

    /// The children, in the source's order.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.skeleton.children_of(Some(self))
    }

    /// The joint and all below it, level by level.
    pub(crate) fn subtree(self) -> impl Iterator<Item = Self> + Clone {
        let next_level = move |level: &Range<u16>| {
            let [start, end] = [level.start, level.end].map(|it| self.skeleton.first_child(it));
            (level.end <= start && start < end).then_some(start..end)
        };
        let levels = core::iter::successors(Some(self.index..self.index + 1), next_level);
        levels.flatten().map(move |index| Self { index, ..self })
    }

    /// The rest translation, rotation and scale. Only [`local_matrix`](Self::local_matrix) has shear too.
    pub fn rest_transform(self) -> Transform {
        Transform::from_components(self.skeleton.rest_components(self.index.into()))
    }

    /// The rest matrix relative to the parent.
    pub fn local_matrix(self) -> Mat4 {
        self.of(self.skeleton.local_matrices())
    }

    /// The rest matrix relative to the rig.
    pub fn world_matrix(self) -> Mat4 {
        self.of(self.skeleton.world_matrices())
    }

    /// The rest matrices in f64, for setting up. Not inlined, since that has many callers and runs once.
    #[inline(never)]
    pub(crate) fn local_affine(self) -> DAffine3 {
        widen(self.local_matrix())
    }

    #[inline(never)]
    pub(crate) fn world_affine(self) -> DAffine3 {
        widen(self.world_matrix())
    }

    #[inline]
    pub(crate) fn position(self) -> usize {
        self.index.into()
    }

    /// The joint and its ancestors, upwards.
    #[inline]
    pub(crate) fn lineage(self) -> impl Iterator<Item = Self> + Clone {
        core::iter::successors(Some(self), |joint| joint.parent())
    }

    /// From the parent upwards.
    #[inline]
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> + Clone {
        core::iter::successors(self.parent(), |joint| joint.parent())
    }

    pub(crate) fn is_below(self, ancestor: Joint<'_>) -> bool {
        self.ancestors().any(|joint| joint.index == ancestor.index)
    }

    fn of<T: Copy + Default>(self, per_joint: &[T]) -> T {
        per_joint.get(usize::from(self.index)).copied().unwrap_or_default()
    }

    fn string(self, which: usize) -> Option<&'a str> {
        let section = self.skeleton.section;
        self.of(table(&section.names)).get(which)?.text(&section.text)
    }
}

impl fmt::Debug for Joint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{} {:?}", self.index, self.label())
    }
}
