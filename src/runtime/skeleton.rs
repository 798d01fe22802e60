//! The joints of a rig.

use core::fmt;

use glam::{Mat4, Vec4};

use super::Kernel;
use super::error::{LoadError, PoseError, ensure, front_mut};
use super::format::{
    ArchivedSkeletonSection, NO_JOINT, Part, REST_PLANES, ShearRecord, all_finite, all_within,
    every, matrices, table,
};

/// The axis that points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum UpAxis {
    /// +X is up.
    X = 0,
    /// +Y is up.
    #[default]
    Y = 1,
    /// +Z is up.
    Z = 2,
}

impl UpAxis {
    const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// The axis with this letter, in either case.
    #[cfg(feature = "bake")]
    pub(crate) fn named(letter: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|axis| axis.to_string().eq_ignore_ascii_case(letter))
    }
}

impl fmt::Display for UpAxis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Names one joint of one skeleton. Using it with another skeleton is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JointIndex {
    index: u16,
    fingerprint: u64,
}

impl JointIndex {
    /// The joint at `index` of the skeleton with this [fingerprint](Skeleton::fingerprint).
    pub const fn new(index: u16, fingerprint: u64) -> Self {
        Self { index, fingerprint }
    }

    /// The joint's position in every per-joint array, such as the world matrices.
    pub const fn get(self) -> usize {
        self.index as usize
    }
}

/// What tells one skeleton from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Identity {
    pub fingerprint: u64,
    /// Kept beside the fingerprint, which a damaged blob can get wrong.
    pub joint_count: usize,
    /// The unit's bits and the up axis: the same joints in another space cannot share transforms.
    space: [u32; 2],
}

impl Identity {
    #[inline]
    pub(super) fn expect(self, other: Self) -> Result<(), PoseError> {
        if self == other { Ok(()) } else { Err(PoseError::OtherSkeleton) }
    }

    #[inline]
    pub(super) fn position(self, joint: JointIndex) -> Result<usize, PoseError> {
        let is_ours = joint.fingerprint == self.fingerprint && joint.get() < self.joint_count;
        if is_ours { Ok(joint.get()) } else { Err(PoseError::OtherSkeleton) }
    }
}

/// A forest of joints, breadth first, so that a parent precedes its children.
#[derive(Clone, Copy)]
pub struct Skeleton<'a> {
    section: &'a ArchivedSkeletonSection<'static>,
    pub(super) kernel: Kernel,
}

impl<'a> Skeleton<'a> {
    #[inline]
    pub(super) fn new(section: &'a ArchivedSkeletonSection<'static>) -> Result<Self, LoadError> {
        let skeleton = Self { section, kernel: Kernel::default() };
        let count = skeleton.joint_count();
        let lengths =
            [section.names.len(), section.flags.len(), section.local.len(), section.world.len()];
        ensure(count <= usize::from(NO_JOINT), "joint count")?;
        ensure(lengths == [count; 4] && section.rest.len() == count * REST_PLANES, "joint arrays")?;
        // Adding one turns a root's parent into 0, so one comparison covers both cases.
        let excess = |(excess, joint): (u16, u16), parent: &u16| {
            (excess | parent.wrapping_add(1).saturating_sub(joint), joint.wrapping_add(1))
        };
        ensure(skeleton.parents().iter().fold((0, 0), excess).0 == 0, "parent order")?;
        let names = table(&section.names).as_flattened();
        ensure(all_within(names, section.text.len()), "joint names")?;
        ensure(every(skeleton.shears(), |s| (s.joint as usize) < count), "sheared joint")?;
        ensure((section.facts.0.up_axis as usize) < UpAxis::ALL.len(), "up axis")?;
        Ok(skeleton)
    }

    pub(super) fn verify(self) -> Result<(), LoadError> {
        let numbers = [
            bytemuck::cast_slice(self.local_matrices()),
            bytemuck::cast_slice(self.world_matrices()),
            self.rest_planes(),
            &[self.meters_per_unit()],
        ];
        let finite = every(numbers, all_finite) && every(self.shears(), |s| all_finite(&s.shear));
        ensure(finite, "a joint's numbers")?;
        ensure(str::from_utf8(&self.section.text).is_ok(), "joint names")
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

    /// Writes a weight per joint for [`Layer::with_mask`](super::Layer::with_mask): 1 for `root`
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
    pub(super) fn identity(self) -> Identity {
        let facts = &self.section.facts.0;
        let space = [facts.meters_per_unit.to_bits(), facts.up_axis];
        Identity { fingerprint: facts.fingerprint, joint_count: self.joint_count(), space }
    }

    #[inline]
    pub(super) fn parents(self) -> &'a [u16] {
        table(&self.section.parents)
    }

    #[inline]
    pub(super) fn rest_planes(self) -> &'a [f32] {
        table(&self.section.rest)
    }

    #[inline]
    pub(super) fn shears(self) -> &'a [ShearRecord] {
        table(&self.section.shears)
    }

    /// A joint's rest transform, by [`Part`].
    pub(super) fn rest_parts(self, joint: usize) -> [Vec4; Part::ALL.len()] {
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
    pub(super) skeleton: Skeleton<'a>,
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
    pub fn parent(self) -> Option<Self> {
        self.skeleton.joint_at(self.of(self.skeleton.parents()).into())
    }

    /// The children, in the source's order.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        // Breadth-first order sorts the joints by parent, roots first.
        let end_of = |parent: u16| {
            let parents = self.skeleton.parents();
            parents.partition_point(|p| p.wrapping_add(1) <= parent.wrapping_add(1)) as u16
        };
        let children = end_of(self.index.wrapping_sub(1))..end_of(self.index);
        children.map(move |index| Self { index, ..self })
    }

    /// The rest matrix relative to the parent.
    pub fn local_matrix(self) -> Mat4 {
        self.of(self.skeleton.local_matrices())
    }

    /// The rest matrix relative to the rig.
    pub fn world_matrix(self) -> Mat4 {
        self.of(self.skeleton.world_matrices())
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
