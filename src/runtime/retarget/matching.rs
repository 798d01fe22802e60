//! Pairs the joints of two skeletons by their names, without an allocator.

use core::cmp::Ordering;

use super::names::{KEYS, NameKey, folded, meaningful_id};
use crate::format::records::NO_JOINT;
use crate::runtime::error::PoseError;
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::skeleton::{Joint, Skeleton};

/// Of the joints that share a name, a joint is compared with this many.
const MOST_CANDIDATES: usize = 32;

/// Which joints are paired.
#[derive(Clone, Copy)]
pub(crate) struct JointMap<'m> {
    /// The target joint of each source joint, and the reverse.
    pub targets: &'m [u16],
    pub sources: &'m [u16],
}

impl<'m> JointMap<'m> {
    /// Views storage that holds the targets, then the sources. Returns the rest of it too.
    #[inline]
    pub(crate) fn split(
        storage: &'m [u16],
        source_count: usize,
        target_count: usize,
    ) -> (Self, &'m [u16]) {
        let (targets, rest) = storage.split_at_checked(source_count).unwrap_or_default();
        let (sources, rest) = rest.split_at_checked(target_count).unwrap_or_default();
        (Self { targets, sources }, rest)
    }

    #[inline]
    pub(crate) fn target_of(self, source: usize) -> Option<usize> {
        partner(self.targets, source)
    }

    #[inline]
    pub(crate) fn source_of(self, target: usize) -> Option<usize> {
        partner(self.sources, target)
    }

    /// Like [`source_of`](Self::source_of), as a joint of the source.
    pub(crate) fn source_joint(self, source: Skeleton<'_>, target: usize) -> Option<Joint<'_>> {
        source.joint_at(self.source_of(target)?)
    }

    /// Like [`target_of`](Self::target_of), for a checked index. Another skeleton's gives `None`.
    pub(crate) fn target_index(
        self,
        joint: JointIndex,
        source: SkeletonIdentity,
        target: SkeletonIdentity,
    ) -> Option<JointIndex> {
        let position = self.target_of(source.position(joint).ok()?)?;
        Some(JointIndex::new(position as u16, target.fingerprint))
    }

    /// Each source joint with its target joint, in the target's order.
    pub(crate) fn pairs<'a>(
        self,
        source: Skeleton<'a>,
        target: Skeleton<'a>,
    ) -> impl Iterator<Item = (Joint<'a>, Joint<'a>)> + Clone {
        target
            .joints()
            .filter_map(move |joint| Some((self.source_joint(source, joint.position())?, joint)))
    }
}

#[inline]
fn partner(side: &[u16], joint: usize) -> Option<usize> {
    side.get(joint).filter(|&&other| other != NO_JOINT).map(|&other| other.into())
}

/// The nearest ancestor that has a partner.
pub(crate) fn matched_ancestor<'a>(side: &[u16], joint: Joint<'a>) -> Option<Joint<'a>> {
    joint.lineage().skip(1).find(|ancestor| partner(side, ancestor.position()).is_some())
}

pub(crate) fn unmatched(
    side: &[u16],
    identity: SkeletonIdentity,
) -> impl Iterator<Item = JointIndex> + Clone {
    let free = side.iter().enumerate().filter(|&(_, &other)| other == NO_JOINT);
    free.map(move |(joint, _)| JointIndex::new(joint as u16, identity.fingerprint))
}

/// A [`JointMap`] in the making.
pub(crate) struct Matcher<'m, 'a> {
    pub source: Skeleton<'a>,
    pub target: Skeleton<'a>,
    targets: &'m mut [u16],
    sources: &'m mut [u16],
}

impl<'m, 'a> Matcher<'m, 'a> {
    /// Matches by names. `storage` has an element per source joint and two per target joint. The
    /// last third is scratch space, and is returned.
    pub(crate) fn by_names(
        source: Skeleton<'a>,
        target: Skeleton<'a>,
        storage: &'m mut [u16],
    ) -> (Self, &'m mut [u16]) {
        storage.fill(NO_JOINT);
        let (targets, rest) =
            storage.split_at_mut_checked(source.joint_count()).unwrap_or_default();
        let (sources, scratch) =
            rest.split_at_mut_checked(target.joint_count()).unwrap_or_default();
        let mut matcher = Self { source, target, targets, sources };
        if (source.fingerprint(), source.joint_count())
            == (target.fingerprint(), target.joint_count())
        {
            // Even joints without any name are then known to be the same.
            (0..source.joint_count()).for_each(|joint| matcher.pair(joint, joint));
        }
        KEYS.into_iter().for_each(|key| matcher.match_by(key, scratch));
        (matcher, scratch)
    }

    pub(crate) fn map(&self) -> JointMap<'_> {
        JointMap { targets: self.targets, sources: self.sources }
    }

    pub(crate) fn clear(&mut self) {
        self.targets.fill(NO_JOINT);
        self.sources.fill(NO_JOINT);
    }

    /// Replaces any pairs that the two are in.
    pub(crate) fn pair(&mut self, source: usize, target: usize) {
        self.unpair(target);
        if let Some(earlier) = self.map().target_of(source) {
            self.unpair(earlier);
        }
        if let Some((forwards, back)) =
            self.targets.get_mut(source).zip(self.sources.get_mut(target))
        {
            (*forwards, *back) = (target as u16, source as u16);
        }
    }

    pub(crate) fn unpair(&mut self, target: usize) {
        let source = self
            .sources
            .get_mut(target)
            .map_or(NO_JOINT, |source| core::mem::replace(source, NO_JOINT));
        if let Some(forwards) = self.targets.get_mut(usize::from(source)) {
            *forwards = NO_JOINT;
        }
    }

    pub(crate) fn add_named_pairs(&mut self, pairs: &[(&str, &str)]) -> Result<(), PoseError> {
        for (pair, (source, target)) in pairs.iter().enumerate() {
            let found = self.source.find_loosely(source).zip(self.target.find_loosely(target));
            let (source, target) = found.ok_or(PoseError::UnknownJoint { pair })?;
            self.pair(source.get(), target.get());
        }
        Ok(())
    }

    /// Pairs free joints with equal keys. Source joints choose in turn, parents first. One takes
    /// another's partner if it is the surer match, and a second round serves those that lost theirs.
    fn match_by(&mut self, key: NameKey, scratch: &mut [u16]) {
        let target = self.target;
        let key_of =
            |joint: u16| folded(target.joint_at(joint.into()).and_then(key).unwrap_or_default());
        let free = (0..target.joint_count() as u16).filter(|&joint| {
            self.map().source_of(joint.into()).is_none() && key_of(joint).next().is_some()
        });
        let sorted =
            sorted_into(scratch, free, &mut |a, b| key_of(*a).cmp(key_of(*b)).then(a.cmp(b)));
        let has_types = self.source.joints().any(Joint::is_typed_joint);
        for joint in self.source.joints().chain(self.source.joints()) {
            let Some(name) =
                key(joint).filter(|_| self.map().target_of(joint.position()).is_none())
            else {
                continue;
            };
            let equal = sorted
                .get(sorted.partition_point(|&other| key_of(other).lt(folded(name)))..)
                .unwrap_or_default();
            let equal = equal
                .get(..equal.partition_point(|&other| key_of(other).eq(folded(name))))
                .unwrap_or_default();

            // Equal keys are sorted by joint, and so by parent. Start at the matching parent's children.
            let wanted_parent = joint
                .parent()
                .and_then(|parent| self.map().target_of(parent.position()))
                .map_or(0, |parent| parent + 1);
            let parent_of = |other: u16| {
                target
                    .joint_at(other.into())
                    .and_then(Joint::parent)
                    .map_or(0, |parent| parent.position() + 1)
            };
            let is_passed = |&other: &u16| {
                parent_of(other) < wanted_parent
                    || (parent_of(other) == wanted_parent
                        && self.map().source_of(other.into()).is_some())
            };
            let start =
                equal.partition_point(is_passed).min(equal.len().saturating_sub(MOST_CANDIDATES));
            let candidates = equal
                .iter()
                .skip(start)
                .take(MOST_CANDIDATES)
                .filter_map(|&other| target.joint_at(other.into()));

            let sureness =
                |source: Joint<'_>, other: Joint<'_>| self.sureness(source, other, key, has_types);
            let can_take = |&other: &Joint<'_>| {
                let owner = self
                    .map()
                    .source_of(other.position())
                    .and_then(|owner| self.source.joint_at(owner));
                owner.is_none_or(|owner| sureness(joint, other) > sureness(owner, other))
            };
            if let Some(best) = candidates
                .filter(can_take)
                .min_by_key(|&other| core::cmp::Reverse(sureness(joint, other)))
            {
                self.pair(joint.position(), best.position());
            }
        }
    }

    /// What speaks for a pair whose keys are alike, most telling first.
    fn sureness(
        &self,
        source: Joint<'_>,
        target: Joint<'_>,
        key: NameKey,
        source_has_types: bool,
    ) -> [bool; 4] {
        let ids = meaningful_id(source).zip(meaningful_id(target));
        let source_parent =
            source.parent().and_then(|parent| self.map().target_of(parent.position()));
        [
            // In a file without types, any node may be a bone.
            target.is_typed_joint() == (source.is_typed_joint() || !source_has_types),
            ids.is_some_and(|(a, b)| folded(a).eq(folded(b))),
            key(source) == key(target),
            source_parent == target.parent().map(Joint::position),
        ]
    }
}

/// Takes the order as `dyn`, so that the sort is compiled once.
pub(crate) fn sorted_into<'s>(
    scratch: &'s mut [u16],
    joints: impl Iterator<Item = u16>,
    order: &mut dyn FnMut(&u16, &u16) -> Ordering,
) -> &'s [u16] {
    let count = scratch.iter_mut().zip(joints).map(|(slot, joint)| *slot = joint).count();
    let filled = scratch.get_mut(..count).unwrap_or_default();
    filled.sort_unstable_by(order);
    filled
}
