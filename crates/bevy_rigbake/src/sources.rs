//! Loads a source by baking it, with its `rigbake.toml`, into a temporary folder.
//!
//! The baker reads files that Bevy knows nothing of: settings, clips, outfits and images, some of
//! which do not exist yet. So while Bevy watches for changes, their times are looked at here.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use bevy::asset::io::file::FileAssetReader;
use bevy::asset::io::{AssetSourceId, Reader};
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use rigbake::batch::{Batch, Report, Severity};
use rigbake::{Options, OwnedRig};

use crate::images::ImageStore;
use crate::loader::{image_paths, to_asset};
use crate::{RigAsset, RigLoadError};

const EXTENSIONS: &[&str] = &["dae", "DAE", "zae", "fbx", "FBX", "bvh", "BVH"];
/// Bevy skins with this many.
const INFLUENCES: u32 = 4;
const BETWEEN_LOOKS: Duration = Duration::from_millis(300);

/// A file or folder, and when it was last changed if it exists.
type InputTime = (PathBuf, Option<SystemTime>);

/// The inputs of each source that has been loaded.
#[derive(Resource, Clone, Default)]
struct SourceInputs(Arc<Mutex<HashMap<AssetPath<'static>, Vec<InputTime>>>>);

impl SourceInputs {
    fn lock(&self) -> MutexGuard<'_, HashMap<AssetPath<'static>, Vec<InputTime>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(TypePath)]
pub(crate) struct SourceLoader {
    /// The asset folder.
    root: PathBuf,
    images: ImageStore,
    inputs: SourceInputs,
}

pub(crate) fn register(app: &mut App, images: ImageStore) {
    let folder = app.get_added_plugins::<AssetPlugin>().first().map(|it| it.file_path.clone());
    let root = FileAssetReader::get_base_path().join(folder.unwrap_or_default());
    let inputs = SourceInputs::default();
    let is_watching = |server: Res<AssetServer>| server.watching_for_changes();
    app.insert_resource(inputs.clone())
        .register_asset_loader(SourceLoader { root, images, inputs })
        .add_systems(Last, reload_changed.run_if(is_watching));
}

impl AssetLoader for SourceLoader {
    type Asset = RigAsset;
    type Settings = ();
    type Error = RigLoadError;

    async fn load(
        &self,
        _reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<RigAsset, RigLoadError> {
        if *context.path().source() != AssetSourceId::Default {
            return Err(RigLoadError::Source(
                "a source must lie in the asset folder: bake it to load it from elsewhere".into(),
            ));
        }
        let source = self.root.join(context.path().path());
        let folder = tempfile::tempdir()?;
        let output = folder.path().join("baked.rig");
        let options = Options::new().copy_images(true).max_influences(INFLUENCES);
        let start = SystemTime::now();
        let report = Batch::new().input(&source).options(options).bake_file(&output);
        self.inputs.lock().insert(context.path().clone(), self.times(&source, &report, start));

        let (errors, warnings): (Vec<_>, Vec<_>) =
            report.diagnostics().partition(|it| it.severity == Severity::Error);
        warnings.iter().for_each(|warning| warn!("{warning}"));
        if !errors.is_empty() {
            return Err(RigLoadError::Source(
                Vec::from_iter(errors.iter().map(ToString::to_string)).join("\n"),
            ));
        }
        let blob = Arc::new(OwnedRig::from_bytes(std::fs::read(output)?)?);
        let copy = |path| Some((path, std::fs::read(folder.path().join(path)).ok()?));
        let files = image_paths(blob.rig()).into_iter().filter_map(copy).collect();
        to_asset(&blob, &self.images, &files, context)
    }

    fn extensions(&self) -> &[&str] {
        EXTENSIONS
    }
}

impl SourceLoader {
    /// Bevy watches the source itself. A file that changed during the bake gets a time that it
    /// cannot have, so that it counts as changed.
    fn times(&self, source: &Path, report: &Report, start: SystemTime) -> Vec<InputTime> {
        let folders =
            source.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
        let settings = folders.map(|folder| folder.join("rigbake.toml"));
        let inputs = report.inputs().filter(|input| *input != source).map(Path::to_owned);
        let baking = start..SystemTime::now();
        let timed = |input: PathBuf| {
            let time = changed_at(&input)
                .map(|it| if baking.contains(&it) { SystemTime::UNIX_EPOCH } else { it });
            (input, time)
        };
        inputs.chain(settings).map(timed).collect()
    }
}

fn changed_at(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn reload_changed(
    inputs: Res<SourceInputs>,
    server: Res<AssetServer>,
    mut last_look: Local<Option<Instant>>,
) {
    if last_look.is_some_and(|last| last.elapsed() < BETWEEN_LOOKS) {
        return;
    }
    *last_look = Some(Instant::now());
    // A source that the game has dropped is forgotten. A reload enters its source anew.
    inputs.lock().retain(|source, inputs| {
        if server.get_path_id(source).is_none() {
            return false;
        }
        let has_changed = inputs.iter().any(|(input, time)| changed_at(input) != *time);
        if has_changed {
            server.reload(source);
        }
        !has_changed
    });
}
