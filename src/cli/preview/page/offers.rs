//! Puts the clips of other files into each rig's menu.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::Value;

use super::entry::{Entry, MenuLine, fit_words};
use super::motion;
use super::store::{ItemId, Store};
use crate::batch::files::without_dot;
use crate::cli::audit::Audit;
use crate::cli::transfer::warnings;
use crate::runtime::retarget::verdict::Verdict;
use crate::runtime::{Binding, Clip, Playback, ReferencePose, Retargeter, Rig, Transfer};

/// A longer menu is of no use to anyone.
const MOST_OFFERS_PER_RIG: usize = 100;
/// How many pairs of a clip and a skeleton are ranked. This keeps a large folder's time linear. A clip
/// file is there to be played on bodies, so its clips get far more than those that a body brings.
const MOST_PAIRS_OF_CLIP_FILES: usize = 10_000;
const MOST_PAIRS_OF_BODIES: usize = 400;
const LEAST_SKELETONS_PER_CLIP: usize = 8;

/// A clip of another file, to be played on a rig.
#[derive(Clone)]
pub(super) struct Offer<'a> {
    pub file_name: &'a str,
    pub rig: Rig<'a>,
    pub clip: Clip<'a>,
    pub needs_retargeting: bool,
    /// The joints that a bound clip moves and the rig lacks.
    pub missing: Vec<&'a str>,
    /// If the rig can play the file's own motion, which is in the page: the factor for its translations.
    pub copy_scale: Option<f32>,
    /// Within one call of [`add`], offers with equal numbers have the same motion.
    pub identity: [usize; 2],
}

/// Why an offer is not in a menu.
#[derive(Clone, Copy)]
enum Refusal {
    NoMatch,
    NoRoom,
}

/// Offers every clip of the `--from` file to every rig but its own.
///
/// A [`Transfer`] chooses whether they are retargeted. Its doubts are added to `notes`, each once.
pub(super) fn of_file<'a>(
    entries: &[Entry<'a>],
    file_name: &'a str,
    rig: Rig<'a>,
    notes: &mut Vec<String>,
) -> Vec<Vec<Offer<'a>>> {
    let mut seen = HashSet::new();
    let offers = |entry: &Entry<'_>| {
        if is_same_blob(entry.rig, rig) {
            return Vec::new();
        }
        let Ok(transfer) = Transfer::new(rig, entry.rig, &[]) else { return Vec::new() };
        let doubts = warnings(&transfer, Path::new(file_name), entry.source);
        notes.extend(doubts.filter(|line| seen.insert(line.clone())));
        let needs_retargeting = transfer.is_retargeted();
        let offer = |clip: Clip<'a>| Offer {
            file_name,
            rig,
            clip,
            needs_retargeting,
            missing: transfer.missing_joints(clip),
            copy_scale: None,
            identity: [0, clip.number()],
        };
        rig.clips().map(offer).collect()
    };
    entries.iter().map(offers).collect()
}

/// Unlike paths, the bytes also recognise a file through a link, and a source by its blob.
fn is_same_blob(a: Rig<'_>, b: Rig<'_>) -> bool {
    a.as_bytes() == b.as_bytes()
}

/// For each entry, the clips of other files that fit it, best first.
///
/// The audit knows the best skeletons for a clip, so its answers are turned round. Clips that play
/// as they are come first, then those that move joints the rig lacks, then the retargeted ones. A
/// clip that many files hold is offered once, and not to those files. The clips of the `from` rig
/// are in the menus already. Clips that a character was given are offered from their own files.
pub(super) fn best<'a>(entries: &[Entry<'a>], from: Option<Rig<'_>>) -> Vec<Vec<Offer<'a>>> {
    let files: Vec<_> = entries.iter().map(|entry| (entry.source, entry.rig)).collect();
    let audit = Audit::new(&files);
    let mut offers = vec![Vec::new(); entries.len()];
    for (family, ranked) in audit.families.iter().zip(ranked_by_family(entries, &audit, from)) {
        for &file in &family.files {
            offers[file] = new_to(&entries[file], &ranked);
        }
        // The audit has bound the family's first file, and the others may differ a little.
        for &file in &family.files[1..] {
            for offer in offers[file].iter_mut().filter(|offer| offer.copy_scale.is_some()) {
                let binding = Binding::new(offer.rig.skeleton(), entries[file].rig.skeleton());
                offer.copy_scale = binding.copy_scale();
            }
        }
    }
    offers
}

/// An offer, with its file's path.
type Candidate<'a> = (&'a Path, Offer<'a>);

/// For each of the audit's families, the clips that fit it, best first.
fn ranked_by_family<'a>(
    entries: &[Entry<'a>],
    audit: &Audit<'a>,
    from: Option<Rig<'_>>,
) -> Vec<Vec<Candidate<'a>>> {
    let mut seen = HashSet::new();
    let mut clips = Vec::new();
    for (file, entry) in entries.iter().enumerate() {
        if from.is_some_and(|from| is_same_blob(entry.rig, from)) {
            continue;
        }
        for (clip, identity) in entry.rig.clips().zip(identities(entry)) {
            if let Some(identity) = identity
                && entry.origin_of(clip).is_none()
                && seen.insert((identity, clip.name()))
            {
                clips.push((file, clip, identity));
            }
        }
    }
    let in_clip_files = clips.iter().filter(|&&(file, ..)| audit.is_clip_file(file)).count();
    let [for_clip_file, for_body] = [
        (MOST_PAIRS_OF_CLIP_FILES, in_clip_files),
        (MOST_PAIRS_OF_BODIES, clips.len() - in_clip_files),
    ]
    .map(|(pairs, clips)| (pairs / clips.max(1)).max(LEAST_SKELETONS_PER_CLIP));
    let mut by_family = vec![Vec::new(); audit.families.len()];
    for (file, clip, identity) in clips {
        let Entry { name: file_name, rig, source, .. } = entries[file];
        let count = if audit.is_clip_file(file) { for_clip_file } else { for_body };
        for fit in audit.best(file, clip, count).into_iter().filter(|fit| !fit.moves_almost_nothing)
        {
            let rank = (fit.verdict, fit.missing.len());
            let needs_retargeting = fit.verdict == Verdict::NeedsRetargeting;
            let (missing, copy_scale) =
                if needs_retargeting { (Vec::new(), None) } else { (fit.missing, fit.copy_scale) };
            let offer =
                Offer { file_name, rig, clip, needs_retargeting, missing, copy_scale, identity };
            by_family[fit.family].push((rank, (source, offer)));
        }
    }
    let sorted = |mut ranked: Vec<(_, Candidate<'a>)>| {
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, candidate)| candidate).collect()
    };
    by_family.into_iter().map(sorted).collect()
}

/// The best offers that a rig does not have yet, as its own or from a rule.
fn new_to<'a>(entry: &Entry<'a>, ranked: &[Candidate<'a>]) -> Vec<Offer<'a>> {
    let own: HashSet<_> = identities(entry).flatten().collect();
    let taken: HashSet<_> =
        entry.loaded.clip_origins.values().map(|it| without_dot(&it.path)).collect();
    let others = ranked.iter().filter(|(path, offer)| {
        !own.contains(&offer.identity) && !taken.contains(without_dot(path))
    });
    others.take(MOST_OFFERS_PER_RIG).map(|(_, offer)| offer.clone()).collect()
}

/// For each of an entry's clips, its skeleton and motion, if they are in the page.
fn identities(entry: &Entry<'_>) -> impl Iterator<Item = Option<[ItemId; 2]>> {
    entry.clips.iter().map(|&motion| Some([entry.skeleton?, motion?]))
}

/// Adds `offers`, which has a list for each entry, best first. Returns how many were added.
///
/// The rigs take turns: each gets its best clip before any gets its second best, until the room is
/// used up. Rigs with equal skeletons and bind poses share the sampled motion.
pub(super) fn add(
    entries: &mut [Entry<'_>],
    offers: &[Vec<Offer<'_>>],
    group: &str,
    density: f64,
    store: &mut Store,
) -> usize {
    let mut motions: HashMap<_, Result<ItemId, Refusal>> = HashMap::new();
    let mut is_full = false;
    let mut added = 0;
    for turn in 0..offers.iter().map(Vec::len).max().unwrap_or(0) {
        for (entry, offers) in entries.iter_mut().zip(offers) {
            let (Some(offer), Some(skeleton)) = (offers.get(turn), entry.skeleton) else {
                continue;
            };
            let way = (offer.needs_retargeting, offer.copy_scale.is_some());
            let key = (skeleton, entry.binds_hash, offer.identity, way);
            let [own_skeleton, own_motion] = offer.identity;
            let copied = offer.copy_scale.map(|scale| (own_skeleton, scale));
            let motion = *motions.entry(key).or_insert_with(|| {
                if copied.is_some() {
                    return Ok(own_motion);
                }
                // Sampling is the slow part, so it stops with the first motion that does not fit.
                if is_full {
                    return Err(Refusal::NoRoom);
                }
                let item = play(offer, entry.rig, density).ok_or(Refusal::NoMatch)?;
                let id = store.add(&item);
                is_full = id.is_none();
                id.ok_or(Refusal::NoRoom)
            });
            let is_listed = match motion {
                Err(Refusal::NoMatch) => continue,
                Err(Refusal::NoRoom) => false,
                Ok(motion) => {
                    let (mark, note) = fit_words(offer.needs_retargeting, &offer.missing);
                    let name = format!("{} from {}{mark}", offer.clip.name(), offer.file_name);
                    let weights = entry.add_weights(store, offer.clip, density);
                    entry.list(store, MenuLine { group, name, motion, copied, weights, note })
                }
            };
            added += usize::from(is_listed);
            entry.omitted_offers += usize::from(!is_listed);
        }
    }
    added
}

fn play(offer: &Offer<'_>, target: Rig<'_>, density: f64) -> Option<Value> {
    let Offer { rig, clip, .. } = *offer;
    let skeleton = target.skeleton();
    let frames = motion::frame_count(clip, skeleton.joint_count(), density);
    if offer.needs_retargeting {
        let retargeter =
            Retargeter::new(ReferencePose::of(rig), ReferencePose::of(target), &[]).ok()?;
        motion::sampled(skeleton, clip.duration(), frames, |time, pose| {
            retargeter.sample(clip, time, Playback::Clamp, pose)
        })
        .ok()
    } else {
        let binding = Binding::new(rig.skeleton(), skeleton);
        motion::sampled(skeleton, clip.duration(), frames, |time, pose| {
            binding.sample(clip, time, Playback::Clamp, pose)
        })
        .ok()
    }
}
