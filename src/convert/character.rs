//! Makes a character of a body: gives it the clips and meshes of other files, turns it, and adds its sockets.

use std::path::Path;

use glam::{DVec3, Vec3};

use super::clip_files::{FittedFile, fit_files};
use super::other_files::{LentFile, OtherFiles};
use super::outfits::Outfits;
use crate::assemble::frames::Tolerance;
use crate::assemble::names::ClipNames;
use crate::assemble::{clips, sockets};
use crate::diagnostic::text::{listed, printable_path, quoted};
use crate::diagnostic::{Code, Diagnostic, Finding, Warnings, limits};
use crate::encode::clip::bound::{ErrorBound, RESAMPLING_SHARE};
use crate::encode::sections::to_blob;
use crate::encode::skeleton::{OrderedSkeleton, breadth_first};
use crate::format::humanoid_v1::Role;
use crate::model::{ClipOrigin, Model};
use crate::options::{ClipFiles, Options};
use crate::prepare::{self, ClipRules};
use crate::runtime::humanoid::description::Description;
use crate::runtime::{Clip, Kernel, OwnedRig, Rig};
use crate::threads::{self, OneThread};

/// One body's assembly.
pub(super) struct Assembly<'a> {
    pub path: &'a Path,
    pub options: &'a Options,
    pub files: &'a dyn OtherFiles,
    /// The rig that holds the neutral pose, unless the body does.
    pub posed: Option<Rig<'a>>,
    pub locate: &'a (dyn Fn(Finding) -> Diagnostic + 'a),
}

impl Assembly<'_> {
    /// `rules` are the cuts and settings that the body's own clips have left over. Returns the
    /// warnings, which are about several files.
    pub(super) fn run(
        &self,
        model: &mut Model,
        rules: &ClipRules,
        warnings: &mut Warnings,
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        let entries = self.options.wanted_clip_files();
        let wanted_sockets = self.options.sockets.as_deref().unwrap_or_default();
        if !self.options.assembles() {
            return Ok(Vec::new());
        }
        let outfits = Outfits::borrow(self.path, self.options, self.files, model)?;
        let body = self.body(model)?;
        let body = body.rig().with_kernel(Kernel::Portable);
        let order = breadth_first(&model.joints);
        let mut told = Vec::new();
        if !entries.is_empty() {
            let own_count = model.clips.len();
            self.add_clips(model, body, &order, &mut told)?;
            prepare::shape_added_clips(model, own_count, rules, warnings).map_err(self.locate)?;
        }
        // A file can give both clips and meshes.
        let mut about_outfits = outfits.add_to(model, body, &order)?;
        about_outfits.retain(|warning| !told.contains(warning));
        told.append(&mut about_outfits);
        if let Some(axis) = self.options.face {
            let forward = self.forward(model, body)?;
            prepare::turn(model, forward, axis.direction()).map_err(self.locate)?;
        }
        sockets::add(model, body, &order, wanted_sockets).map_err(self.locate)?;
        Ok(told)
    }

    /// The body as it stands, without meshes. Its warnings come with the final bake.
    fn body(&self, model: &mut Model) -> Result<OwnedRig, Diagnostic> {
        let meshes = std::mem::take(&mut model.surfaces.meshes);
        let blob = to_blob(model, self.options, self.posed, &OneThread, &mut Warnings::default());
        model.surfaces.meshes = meshes;
        let rig = OwnedRig::from_bytes(blob.map_err(self.locate)?);
        rig.map_err(|cause| Diagnostic::error(Code::Internal, self.path, cause))
    }

    fn forward(&self, model: &Model, body: Rig<'_>) -> Result<DVec3, Diagnostic> {
        if let Some(axis) = self.options.source_forward {
            return Ok(model.space.direction(axis.direction()));
        }
        let figure = body.skeleton().humanoid.and_then(Description::stored);
        figure.map(|it| Vec3::from(it.role(Role::Body).forward).as_dvec3()).ok_or_else(|| {
            let message = "`face` needs to know where the body faces, and it is no humanoid: \
                           give `source-forward`, with `humanoid = false`";
            Diagnostic::error(Code::BadOption, self.path, message)
        })
    }

    fn add_clips(
        &self,
        model: &mut Model,
        body: Rig<'_>,
        order: &[usize],
        told: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let entries = self.options.wanted_clip_files();
        // A file's morph tracks are read only with its meshes.
        let lend = if model.surfaces.morph_weights.is_empty() {
            OtherFiles::rigs
        } else {
            OtherFiles::rigs_with_meshes
        };
        let lent = entries.iter().map(|entry| lend(self.files, &entry.files));
        let lent: Vec<_> = lent.collect::<Result<_, _>>()?;
        let mut fitted = Vec::new();
        for (entry, files) in entries.iter().zip(&lent) {
            self.check_picks(entry, files)?;
            fitted.extend(fit_files(files, entry, body, self.path, self.files.threads())?);
        }
        self.tell(&fitted, told);

        let jobs = fitted.iter().flat_map(|file| file.clips.iter().map(move |&clip| (file, clip)));
        let jobs: Vec<_> = jobs.collect();
        limits::CLIPS.check(model.clips.len() + jobs.len(), None).map_err(self.locate)?;
        let skeleton = OrderedSkeleton::new(model).map_err(self.locate)?;
        let bound =
            ErrorBound::new(self.options, model, &skeleton).in_units(0.0).scaled(RESAMPLING_SHARE);
        let tolerance = Tolerance { distance: bound.position, radians: bound.angle };
        let moved = threads::map(self.files.threads(), &jobs, |&(file, clip)| {
            clips::moved(&file.route, body, clip, tolerance)
        });
        let mut names = ClipNames::beside(model.clips.iter().map(|clip| clip.name.clone()));
        for ((file, clip), moved) in jobs.into_iter().zip(moved) {
            let stem = file.file.path.file_stem().unwrap_or_default().to_string_lossy();
            let name = names.give(clip.name(), &stem, file.clips.len() == 1);
            let transfer = &file.route.transfer;
            let origin = ClipOrigin {
                path: file.file.path.clone(),
                is_retargeted: transfer.is_retargeted(),
                missing: transfer.missing_joints(clip).into_iter().map(Into::into).collect(),
            };
            clips::add(model, order, name, origin, moved);
        }
        Ok(())
    }

    /// A misspelt pick would otherwise lose a clip without a word.
    fn check_picks(&self, entry: &ClipFiles, files: &[LentFile]) -> Result<(), Diagnostic> {
        let names: Vec<_> = files.iter().flat_map(|it| it.rig.clips()).map(Clip::name).collect();
        let wanted = printable_path(&entry.files.path);
        let message = match entry.picks.iter().find(|pick| !names.contains(&pick.as_str())) {
            _ if names.is_empty() => {
                format!("`clips-from` names {wanted}, which gives no other clip")
            }
            Some(pick) => format!(
                "`clips-from` picks {} from {wanted}, which has: {}",
                quoted(pick),
                listed(&names)
            ),
            None => return Ok(()),
        };
        Err(Diagnostic::error(Code::BadOption, self.path, message))
    }

    /// The files' own warnings, and the doubts. A doubt about the body is told once.
    fn tell(&self, fitted: &[FittedFile<'_>], told: &mut Vec<Diagnostic>) {
        let mut about_body = Vec::new();
        for FittedFile { file, route, .. } in fitted {
            told.extend(file.warnings.iter().cloned());
            for doubt in route.transfer.doubts() {
                let other = printable_path(&file.path);
                let message = if doubt.is_about_clip() {
                    format!("it takes clips from {other}, and in that file {doubt}")
                } else if about_body.contains(&doubt) {
                    continue;
                } else {
                    about_body.push(doubt);
                    format!("it takes clips from {other}, and in this body {doubt}")
                };
                told.push(Diagnostic::warning(Code::DoubtfulRetargeting, self.path, message));
            }
        }
    }
}
