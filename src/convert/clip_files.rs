//! Finds how the clips of each file reach a body.
//!
//! Matching joints costs more than playing a short clip. The files of one pack mostly hold one
//! skeleton, so those that agree in all that the matching reads share its result.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::other_files::LentFile;
use crate::assemble::clips::ClipRoute;
use crate::diagnostic::text::{printable_path, quoted};
use crate::diagnostic::{Code, Diagnostic};
use crate::format::container::Section;
use crate::format::humanoid_v1::ArchivedHumanoidSection;
use crate::format::skeleton_v1::ArchivedSkeletonSection;
use crate::format::skins_v1::ArchivedSkinsSection;
use crate::options::ClipFiles;
use crate::runtime::{Clip, JointIndex, Kernel, PoseError, Rig};
use crate::threads::{self, Threads};

/// A file whose clips fit the body.
pub(super) struct FittedFile<'a> {
    pub file: &'a LentFile,
    pub route: Arc<ClipRoute<'a>>,
    pub clips: Vec<Clip<'a>>,
}

/// What a route depends on: a file's skeleton, skins and description, and the joints that it moves.
type RouteKey<'a> = ([Option<&'a [u8]>; 3], BTreeSet<JointIndex>);

fn key_of(rig: Rig<'_>) -> RouteKey<'_> {
    let ids = [ArchivedSkeletonSection::ID, ArchivedSkinsSection::ID, ArchivedHumanoidSection::ID];
    let [skeleton, skins, humanoid] = ids.map(|id| rig.section_bytes(id.kind));
    // A description that has to be guessed depends on the clips too.
    (
        [skeleton, skins, humanoid.or(Some(rig.as_bytes()))],
        rig.clips().flat_map(Clip::keyed_joints).collect(),
    )
}

/// A file without a wanted clip is left out.
pub(super) fn fit_files<'a>(
    files: &'a [LentFile],
    entry: &ClipFiles,
    body: Rig<'_>,
    body_path: &Path,
    threads: &dyn Threads,
) -> Result<Vec<FittedFile<'a>>, Diagnostic> {
    let is_picked =
        |clip: &Clip<'_>| entry.picks.is_empty() || entry.picks.iter().any(|it| it == clip.name());
    let mut route_numbers = HashMap::new();
    let mut distinct = Vec::new();
    let mut wanted = Vec::new();
    for file in files {
        let rig = file.rig.rig().with_kernel(Kernel::Portable);
        let clips: Vec<_> = rig.clips().filter(is_picked).collect();
        if !clips.is_empty() {
            let number = *route_numbers.entry(key_of(rig)).or_insert_with(|| {
                distinct.push(rig);
                distinct.len() - 1
            });
            wanted.push((file, clips, number));
        }
    }
    let pairs: Vec<_> = entry.pairs.iter().map(|(from, to)| (from.as_str(), to.as_str())).collect();
    let routes =
        threads::map(threads, &distinct, |&rig| ClipRoute::new(rig, body, &pairs).map(Arc::new));
    let fitted = |(file, clips, number): (&'a LentFile, _, usize)| match &routes[number] {
        Ok(route) => Ok(FittedFile { file, route: route.clone(), clips }),
        Err(error) => {
            let (file, cause) = (printable_path(&file.path), cause_of(error, &pairs));
            let message = format!("the clips of {file} do not fit this body: {cause}");
            Err(Diagnostic::error(Code::BadOption, body_path, message))
        }
    };
    wanted.into_iter().map(fitted).collect()
}

fn cause_of(error: &PoseError, pairs: &[(&str, &str)]) -> String {
    match *error {
        PoseError::UnknownJoint { pair } => {
            let (from, to) = pairs[pair];
            format!(
                "the pair of {} and {} names a joint that is not there",
                quoted(from),
                quoted(to)
            )
        }
        PoseError::NoMatch => {
            "no joint matches; give `pairs`, or name the limbs of both in `body-parts`".into()
        }
        ref other => other.to_string(),
    }
}
