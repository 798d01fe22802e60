//! Pairs the joints of two skeletons by their names, without an allocator.

use super::names::{KEYS, NameKey, compare, has_letters, meaningful_id};
use super::sort::sorted_into;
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

    /// Whether each joint of the source is paired with the one at its own position.
    pub(crate) fn is_identity(self) -> bool {
        self.targets.iter().enumerate().all(|(joint, &target)| joint == usize::from(target))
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

    /// Whether the parents of a source joint and a target joint are a pair, so that both have the bone.
    pub(crate) fn parents_match(self, from: Joint<'_>, to: Joint<'_>) -> bool {
        let parents = from.parent().zip(to.parent());
        parents.is_some_and(|(from, to)| self.source_of(to.position()) == Some(from.position()))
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
#[inline(never)]
pub(crate) fn matched_ancestor<'a>(side: &[u16], joint: Joint<'a>) -> Option<Joint<'a>> {
    joint.ancestors().find(|ancestor| partner(side, ancestor.position()).is_some())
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
    source_has_types: bool,
    targets: &'m mut [u16],
    sources: &'m mut [u16],
}

impl<'m, 'a> Matcher<'m, 'a> {
    /// Matches by names. `storage` has an element per source joint and at least two per target
    /// joint. What the map leaves of it is scratch space, and is returned.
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
        let source_has_types = source.joints().any(Joint::is_typed_joint);
        let mut matcher = Self { source, target, source_has_types, targets, sources };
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

    /// Replaces any pairs that the two are in.
    #[inline(never)]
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
        let key_of = |joint: u16| target.joint_at(joint.into()).and_then(key).unwrap_or_default();
        let free = (0..target.joint_count() as u16)
            .filter(|&joint| !self.is_taken(joint) && has_letters(key_of(joint)));
        let sorted =
            sorted_into(scratch, free, &mut |a, b| compare(key_of(*a), key_of(*b)).then(a.cmp(b)));
        for joint in self.source.joints().chain(self.source.joints()) {
            if self.map().target_of(joint.position()).is_none()
                && let Some(name) = key(joint)
            {
                let start = sorted.partition_point(|&other| compare(key_of(other), name).is_lt());
                let is_namesake = |other: &u16| compare(key_of(*other), name).is_eq();
                let mut rest = sorted.get(start..).unwrap_or_default();
                // Most names stand once, which spares the search.
                if !rest.get(1).is_some_and(is_namesake) {
                    rest = rest.get(..1).unwrap_or_default();
                }
                let namesakes = rest.get(..rest.partition_point(is_namesake)).unwrap_or_default();
                self.take_surest(joint, self.candidates(joint, namesakes), key);
            }
        }
    }

    fn is_taken(&self, target: u16) -> bool {
        self.map().source_of(target.into()).is_some()
    }

    /// The target joint that a source joint's parent is paired with.
    fn paired_parent(&self, source: Joint<'_>) -> Option<usize> {
        self.map().target_of(source.parent()?.position())
    }

    /// The namesakes that a joint is compared with. They are sorted by joint, and so by parent, and
    /// the candidates start at the first free child of the paired parent.
    fn candidates<'n>(&self, joint: Joint<'_>, namesakes: &'n [u16]) -> &'n [u16] {
        let wanted_parent = self.paired_parent(joint);
        let passed = namesakes.partition_point(|&other| {
            let parent =
                self.target.joint_at(other.into()).and_then(Joint::parent).map(Joint::position);
            parent < wanted_parent || (parent == wanted_parent && self.is_taken(other))
        });
        let end = namesakes.len().min(passed + MOST_CANDIDATES);
        namesakes.get(end.saturating_sub(MOST_CANDIDATES)..end).unwrap_or_default()
    }

    /// Pairs a joint with the first of the surest candidates that no better partner holds.
    fn take_surest(&mut self, joint: Joint<'_>, candidates: &[u16], key: NameKey) {
        if let &[only] = candidates
            && !self.is_taken(only)
        {
            return self.pair(joint.position(), only.into());
        }
        let mut best = None;
        for other in candidates.iter().filter_map(|&other| self.target.joint_at(other.into())) {
            let evidence = self.evidence(joint, other, key);
            let owner = self.map().source_joint(self.source, other.position());
            let can_take = owner.is_none_or(|owner| evidence > self.evidence(owner, other, key));
            if can_take && best.is_none_or(|(surest, _)| evidence > surest) {
                best = Some((evidence, other));
            }
        }
        if let Some((_, other)) = best {
            self.pair(joint.position(), other.position());
        }
    }

    fn evidence(&self, source: Joint<'_>, target: Joint<'_>, key: NameKey) -> Evidence {
        let ids = meaningful_id(source).zip(meaningful_id(target));
        Evidence {
            // In a file without types, any node may be a bone.
            same_type: target.is_typed_joint()
                == (source.is_typed_joint() || !self.source_has_types),
            same_id: ids.is_some_and(|(a, b)| compare(a, b).is_eq()),
            same_spelling: key(source) == key(target),
            same_parent: self.paired_parent(source) == target.parent().map(Joint::position),
        }
    }
}

/// What speaks for a pair whose keys are alike. An earlier field outweighs all later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    same_type: bool,
    same_id: bool,
    same_spelling: bool,
    same_parent: bool,
}
