//! Dresses a body in the meshes of other files.

use std::collections::BTreeSet;
use std::path::Path;

use super::other_files::{LentFile, OtherFiles};
use crate::assemble::outfit::Outfit;
use crate::assemble::outfit_fit::OutfitFit;
use crate::assemble::outfit_geometry::join_morph_weights;
use crate::diagnostic::text::{counted, listed, printable_path};
use crate::diagnostic::{Code, Diagnostic};
use crate::images::written_path::{PathAnchor, split};
use crate::model::{Model, RawImage};
use crate::options::Options;
use crate::runtime::{Clip, Rig};

/// The files that `meshes-from` names for one body.
pub(super) struct Outfits<'a> {
    body_path: &'a Path,
    /// Each with the model's morph weight for each of its own.
    files: Vec<(LentFile, Vec<usize>)>,
}

impl<'a> Outfits<'a> {
    /// Reads the files, and gives the model their morph weights, so that added clips can drive those.
    pub(super) fn borrow(
        body_path: &'a Path,
        options: &Options,
        lender: &dyn OtherFiles,
        model: &mut Model,
    ) -> Result<Self, Diagnostic> {
        let mut files = Vec::new();
        for named in options.wanted_mesh_files() {
            let mut lent = lender.rigs_with_meshes(named)?;
            lent.retain(|file| file.rig.meshes().len() > 0);
            if lent.is_empty() {
                let named = printable_path(&named.path);
                let message = format!("`meshes-from` names {named}, which gives no other mesh");
                return Err(Diagnostic::error(Code::BadOption, body_path, message));
            }
            for file in lent {
                let rig = file.rig.rig();
                rig.verify()
                    .map_err(|cause| Diagnostic::error(Code::BadBlob, &file.path, cause))?;
                let weights = join_morph_weights(model, rig.morphs());
                files.push((file, weights));
            }
        }
        Ok(Self { body_path, files })
    }

    /// `order` has the model's joint for each position in the body's rig. Returns the warnings.
    pub(super) fn add_to(
        &self,
        model: &mut Model,
        body: Rig<'_>,
        order: &[usize],
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        let mut told = Vec::new();
        for (file, morph_weights) in &self.files {
            let rig = file.rig.rig();
            let outfit = Outfit { rig, fit: self.fit(file, body, order)?, morph_weights };
            let mut left_out = BTreeSet::new();
            let mut image_of = |path: &str| {
                let image = image_from_body(file, path);
                if image.is_none() {
                    left_out.insert(path.to_owned());
                }
                image
            };
            let lost = outfit.add_to(model, &mut image_of);
            let lost = lost.map_err(|fault| fault.locate(self.body_path, &[]))?;

            told.extend(file.warnings.iter().cloned());
            let mut warn = |code, cause: String| {
                let message =
                    format!("it takes meshes from {}, {cause}", printable_path(&file.path));
                told.push(Diagnostic::warning(code, self.body_path, message));
            };
            if !lost.unbound.is_empty() {
                let joints = listed(&lost.unbound);
                let cause = format!("and has no joint to move the vertices of: {joints}");
                warn(Code::UnboundSlot, cause);
            }
            if !lost.stiff.is_empty() {
                let joints = listed(&lost.stiff);
                let cause =
                    format!("and lacks joints that move there, which are now stiff: {joints}");
                warn(Code::LostMotion, cause);
            }
            if !left_out.is_empty() {
                let cause = format!(
                    "and leaves out {} missing from that archive",
                    counted(left_out.len(), "image")
                );
                warn(Code::MissingImage, cause);
            }
        }
        Ok(told)
    }

    fn fit(
        &self,
        file: &LentFile,
        body: Rig<'_>,
        order: &[usize],
    ) -> Result<OutfitFit, Diagnostic> {
        let skeleton = file.rig.skeleton();
        let mut is_moved = vec![false; skeleton.joint_count()];
        for joint in file.rig.clips().flat_map(Clip::keyed_joints) {
            is_moved[joint.get()] = true;
        }
        OutfitFit::new([file.rig.rig(), body], order, &is_moved).ok_or_else(|| {
            let message = format!(
                "the meshes of {} do not fit this body: they are skinned to another skeleton",
                printable_path(&file.path)
            );
            Diagnostic::error(Code::BadOption, self.body_path, message)
        })
    }
}

/// The image that a lent rig stores this path for, as the body's source would have named it.
/// There is none for an image that an archive lacks.
fn image_from_body(file: &LentFile, stored: &str) -> Option<RawImage> {
    let original = file.images.get(stored);
    if original.is_some_and(|image| image.embedded.is_some()) {
        return original.cloned();
    }
    if file.is_archive {
        return None;
    }
    // A path of the artist's machine would be searched for near the body, and find the body's images.
    let is_relative = |path: &&str| matches!(split(path).0, PathAnchor::Above(_));
    let relative =
        [original.map_or(stored, |image| &image.path), stored].into_iter().find(is_relative);
    let relative = relative.unwrap_or_else(|| split(stored).1.pop().unwrap_or_default());
    let folders = file.folder.iter().map(|name| format!("{}/", name.to_string_lossy()));
    Some(RawImage { path: (folders.collect::<String>() + relative).into(), embedded: None })
}
