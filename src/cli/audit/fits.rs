//! Finds the bodies that a clip can play on.
//!
//! Binding every clip file to every skeleton is quadratic. So an index lists, for each joint name,
//! the first few skeletons that have it, skinned ones first. A clip file is bound only to those that
//! share the most names with it, and to a few humanoids if it is one.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use crate::cli::choose::labels;
use crate::runtime::retarget::names::folded;
use crate::runtime::retarget::verdict::Verdict;
use crate::runtime::{Binding, Clip, Joint, JointIndex, Rig, Skeleton};

/// For each body that is asked for, the index keeps this many skeletons per name.
const CANDIDATES_PER_BODY: usize = 4;

/// A clip moves almost nothing of a body if it moves less than one of this many joints.
const JOINTS_PER_MOVED_JOINT: usize = 20;

/// Files with one skeleton at one size. Listing them together keeps the output short.
pub(crate) struct Family<'a> {
    pub skeleton: Skeleton<'a>,
    /// Positions among the audit's files, in order.
    pub files: Vec<usize>,
    /// Those of them that have a skin.
    pub skinned_files: Vec<usize>,
    is_humanoid: bool,
}

/// How one clip plays on one family.
pub(crate) struct Fit<'a> {
    pub family: usize,
    pub verdict: Verdict,
    /// Whether the family has, by name, at least half of the joints that the clip moves.
    pub shares_names: bool,
    /// The joints that the clip moves and the family lacks, by name.
    pub missing: Vec<&'a str>,
    /// Whether one of those is above a joint that the family has, which is then out of place.
    pub lacks_carrier: bool,
    /// Whether the clip would leave nearly all of the body still.
    pub moves_almost_nothing: bool,
    pub bone_length_ratio: Option<f32>,
    /// If binding only copies each joint to its own position, the factor for the translations.
    pub copy_scale: Option<f32>,
}

pub(crate) struct Audit<'a> {
    pub files: Vec<(&'a Path, Rig<'a>)>,
    pub families: Vec<Family<'a>>,
    pub family_of_file: Vec<usize>,
    /// The families that have each folded joint name, skinned ones first.
    by_name: HashMap<String, Vec<usize>>,
    humanoids: Vec<usize>,
    /// The file whose clip was fitted last, and its bindings by target. Its next clip needs them too.
    bindings: RefCell<(usize, HashMap<usize, Binding<'static>>)>,
}

impl<'a> Audit<'a> {
    pub(crate) fn new(files: &[(&'a Path, Rig<'a>)]) -> Self {
        let (mut families, mut positions) = (Vec::new(), HashMap::new());
        let mut family_of_file = Vec::new();
        for (file, (_, rig)) in files.iter().enumerate() {
            let skeleton = rig.skeleton();
            let position = *positions.entry(family_key(skeleton)).or_insert_with(|| {
                let is_humanoid = rig.parts().is_some();
                families.push(Family {
                    skeleton,
                    files: Vec::new(),
                    skinned_files: Vec::new(),
                    is_humanoid,
                });
                families.len() - 1
            });
            families[position].files.push(file);
            if rig.skins().len() > 0 {
                families[position].skinned_files.push(file);
            }
            family_of_file.push(position);
        }

        let mut order: Vec<usize> = (0..families.len()).collect();
        order.sort_by_key(|&family| families[family].skinned_files.is_empty());
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for &family in &order {
            for name in folded_names(families[family].skeleton) {
                by_name.entry(name).or_default().push(family);
            }
        }
        order.retain(|&family| families[family].is_humanoid);
        Self {
            files: files.into(),
            families,
            family_of_file,
            by_name,
            humanoids: order,
            bindings: RefCell::default(),
        }
    }

    /// Every clip, with the position of its file.
    pub(crate) fn clips(&self) -> impl Iterator<Item = (usize, Clip<'a>)> {
        let files = self.files.iter().enumerate();
        files.flat_map(|(file, (_, rig))| rig.clips().map(move |clip| (file, clip)))
    }

    /// Every family that a clip of a file can play on, its own included, in the families' order.
    pub(crate) fn all(&self, file: usize, clip: Clip<'a>) -> Vec<Fit<'a>> {
        (0..self.families.len()).filter_map(|family| self.fit(file, clip, family)).collect()
    }

    /// The best families for a clip that hold another file than its own. Skinned ones come first.
    pub(crate) fn best(&self, file: usize, clip: Clip<'a>, count: usize) -> Vec<Fit<'a>> {
        self.best_among(file, clip, count, |other| other != file)
    }

    /// Whether a file has clips and nothing to draw, so that it is unlikely to be a character.
    pub(crate) fn is_clip_file(&self, file: usize) -> bool {
        let rig = self.files[file].1;
        rig.clips().len() > 0 && rig.skins().len() == 0 && rig.meshes().len() == 0
    }

    /// The best families for a clip that hold a wanted file. Skinned ones come first.
    pub(crate) fn best_among(
        &self,
        file: usize,
        clip: Clip<'a>,
        count: usize,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<Fit<'a>> {
        let lacks_skin =
            |family: usize| self.families[family].skinned_files.iter().all(|&other| other == file);
        let mut candidates =
            Vec::from_iter(self.candidates(file, count.saturating_mul(CANDIDATES_PER_BODY)));
        candidates.retain(|&family| self.families[family].files.iter().copied().any(&is_wanted));
        candidates.sort_by_key(|&family| lacks_skin(family));

        let (mut fits, mut perfect) = (Vec::new(), 0);
        for fit in candidates.into_iter().filter_map(|family| self.fit(file, clip, family)) {
            perfect += usize::from(fit.verdict == Verdict::PlaysAsItIs);
            fits.push(fit);
            // No later candidate can rank above these.
            if perfect == count {
                break;
            }
        }
        fits.sort_by_key(|fit| (lacks_skin(fit.family), fit.verdict, fit.missing.len()));
        fits.truncate(count);
        fits
    }

    /// The file's own family, `limit` families that share most names with it, and `limit` humanoids.
    fn candidates(&self, file: usize, limit: usize) -> BTreeSet<usize> {
        let own = self.family_of_file[file];
        let mut shared_names: BTreeMap<usize, usize> = BTreeMap::new();
        let names = folded_names(self.families[own].skeleton);
        for families in names.iter().filter_map(|name| self.by_name.get(name)) {
            for &family in families.iter().take(limit.saturating_mul(4)) {
                *shared_names.entry(family).or_default() += 1;
            }
        }
        let mut ranked: Vec<_> = shared_names.into_iter().collect();
        ranked.sort_by_key(|&(family, shared)| {
            (
                shared * 2 < names.len(),
                self.families[family].skinned_files.is_empty(),
                Reverse(shared),
            )
        });
        let by_names = ranked.into_iter().map(|(family, _)| family).take(limit);
        let humanoids = self.humanoids.iter().copied().take(if self.families[own].is_humanoid {
            limit
        } else {
            0
        });
        by_names.chain(humanoids).chain([own]).collect()
    }

    fn fit(&self, file: usize, clip: Clip<'a>, family: usize) -> Option<Fit<'a>> {
        let (source, target) = (clip.skeleton(), &self.families[family]);
        let mut moved: BTreeSet<_> = clip.keyed_joints().collect();
        if moved.is_empty() {
            // A clip without keys still writes its file's rest pose.
            moved.extend(source.joints().map(Joint::index));
        }
        let (bound_file, bindings) = &mut *self.bindings.borrow_mut();
        if std::mem::replace(bound_file, file) != file {
            bindings.clear();
        }
        let binding =
            bindings.entry(family).or_insert_with(|| Binding::new(source, target.skeleton));
        let missing = labels(
            source,
            moved.iter().copied().filter(|&joint| binding.target_of(joint).is_none()),
        );
        let shares_names = missing.len() * 2 <= moved.len();
        let verdict = binding.verdict(source, target.skeleton, &moved);
        let are_humanoids =
            target.is_humanoid && self.families[self.family_of_file[file]].is_humanoid;
        if !shares_names && !are_humanoids {
            return None;
        }
        let is_lost = |joint: Joint<'_>| binding.target_of(joint.index()).is_none();
        let lacks_carrier = moved
            .iter()
            .filter_map(|&joint| source.joint(joint))
            .any(|joint| is_lost(joint) && !joint.children().all(is_lost));
        let moves_almost_nothing = match verdict {
            // Humanoids pair up by their parts, whatever their names.
            Verdict::NeedsRetargeting if are_humanoids => {
                is_tiny_part(carried_count(source, &moved), source)
            }
            // Between unrelated rigs, a `Root` of the same name carries everything and means nothing.
            Verdict::NeedsRetargeting => is_tiny_part(moved.len() - missing.len(), target.skeleton),
            _ => {
                let driven = moved.iter().filter_map(|&joint| binding.target_of(joint)).collect();
                is_tiny_part(carried_count(target.skeleton, &driven), target.skeleton)
            }
        };
        Some(Fit {
            family,
            verdict,
            shares_names,
            missing,
            lacks_carrier,
            moves_almost_nothing,
            bone_length_ratio: binding.bone_length_ratio(),
            copy_scale: binding.copy_scale(),
        })
    }
}

fn is_tiny_part(joints: usize, skeleton: Skeleton<'_>) -> bool {
    joints * JOINTS_PER_MOVED_JOINT < skeleton.joint_count()
}

/// How many joints are among these, or below one of them.
fn carried_count(skeleton: Skeleton<'_>, joints: &BTreeSet<JointIndex>) -> usize {
    let mut is_carried = vec![false; skeleton.joint_count()];
    joints.iter().for_each(|joint| is_carried[joint.get()] = true);
    for joint in skeleton.joints() {
        is_carried[joint.position()] |= joint.parent().is_some_and(|it| is_carried[it.position()]);
    }
    is_carried.into_iter().filter(|&it| it).count()
}

/// Equal for skeletons with the same joints, the same up axis, and sizes within about 5%.
fn family_key(skeleton: Skeleton<'_>) -> impl std::hash::Hash + Eq + use<> {
    let bones = skeleton.joints().filter(|joint| joint.parent().is_some());
    let length: f32 = bones.map(|joint| joint.local_matrix().w_axis.truncate().length()).sum();
    (skeleton.fingerprint(), skeleton.up_axis(), (length.ln() * 20.0).round() as i32)
}

fn folded_names(skeleton: Skeleton<'_>) -> BTreeSet<String> {
    let names = skeleton.joints().flat_map(|joint| [joint.name(), joint.id(), joint.sid()]);
    names.flatten().map(|name| folded(name).collect()).collect()
}
