//! A Bevy app with an asset folder of its own, and a clock that the test moves.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bevy::app::TerminalCtrlCHandlerPlugin;
use bevy::log::LogPlugin;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_rigbake::{Body, Character, RigAsset, RigbakePlugin};
use rigbake::{Options, OwnedRig, Playback, Pose, convert};
use tempfile::TempDir;

/// Only a test that has already failed waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Game {
    pub app: App,
    folder: TempDir,
}

impl Game {
    /// A game that needs no graphics driver.
    pub(crate) fn without_renderer() -> Self {
        Self::with_images(ImagePlugin::default())
    }

    pub(crate) fn with_images(images: ImagePlugin) -> Self {
        Self::minimal(false, images)
    }

    /// A game without a renderer that watches its asset folder.
    pub(crate) fn watching() -> Self {
        Self::minimal(true, ImagePlugin::default())
    }

    fn minimal(is_watching: bool, images: ImagePlugin) -> Self {
        Self::new(|app, mut assets| {
            assets.watch_for_changes_override = Some(is_watching);
            app.add_plugins((MinimalPlugins, assets, TransformPlugin, images))
                .init_asset::<Mesh>()
                .init_asset::<StandardMaterial>()
                .init_asset::<SkinnedMeshInverseBindposes>();
        })
    }

    /// A game that renders, but opens no window.
    pub(crate) fn with_renderer() -> Self {
        Self::new(|app, assets| {
            let windows = WindowPlugin {
                primary_window: None,
                exit_condition: ExitCondition::DontExit,
                ..default()
            };
            let plugins = DefaultPlugins
                .set(assets)
                .set(windows)
                .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
                .disable::<LogPlugin>()
                .disable::<PipelinedRenderingPlugin>()
                .disable::<TerminalCtrlCHandlerPlugin>()
                .disable::<WinitPlugin>();
            app.add_plugins(plugins);
        })
    }

    fn new(add_plugins: impl FnOnce(&mut App, AssetPlugin)) -> Self {
        let folder = TempDir::new().unwrap();
        let assets = AssetPlugin {
            file_path: folder.path().to_str().unwrap().to_owned(),
            watch_for_changes_override: Some(false),
            ..default()
        };
        let mut app = App::new();
        add_plugins(&mut app, assets);
        app.add_plugins(RigbakePlugin);
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        while app.plugins_state() == bevy::app::PluginsState::Adding {
            std::thread::yield_now();
        }
        app.finish();
        app.cleanup();
        Self { app, folder }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// Writes a blob into the asset folder, and starts to load it.
    pub(crate) fn load(&self, name: &str, blob: &[u8]) -> Handle<RigAsset> {
        self.write(name, blob);
        self.server().load(name.to_owned())
    }

    pub(crate) fn server(&self) -> &AssetServer {
        self.app.world().resource()
    }

    /// Spawns a character, and waits for its body.
    pub(crate) fn spawn(&mut self, character: Character) -> Entity {
        let entity = self.app.world_mut().spawn(character).id();
        self.wait_until("the body", |game| game.app.world().get::<Body>(entity).is_some());
        entity
    }

    /// Runs frames in which no time passes.
    pub(crate) fn wait_until(&mut self, what: &str, mut is_done: impl FnMut(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < PATIENCE, "{what} never came");
            self.app.update();
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Runs frames of a tenth of a second.
    pub(crate) fn run_tenths(&mut self, count: u32) {
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)));
        (0..count).for_each(|_| self.app.update());
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    }

    pub(crate) fn get<T: Component>(&self, entity: Entity) -> &T {
        self.app.world().get(entity).unwrap()
    }

    pub(crate) fn character(&mut self, entity: Entity) -> Mut<'_, Character> {
        self.app.world_mut().get_mut(entity).unwrap()
    }

    pub(crate) fn joint(&self, character: Entity, name: &str) -> Entity {
        self.get::<Body>(character).joint(name).unwrap()
    }

    pub(crate) fn position(&self, entity: Entity) -> Vec3 {
        self.get::<GlobalTransform>(entity).translation()
    }
}

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub(crate) fn sample(path: &str) -> Vec<u8> {
    std::fs::read(repository("samples").join(path)).unwrap()
}

pub(crate) fn bake(path: &str, options: Options) -> Vec<u8> {
    convert(&sample(path), path, &options).unwrap().blob.unwrap()
}

/// The sample character. It has Z up, and its clip `humanoid` walks 1.2 m in a second.
pub(crate) fn humanoid() -> Vec<u8> {
    bake("characters/humanoid.dae", Options::new().meshes(true))
}

/// The world matrices of a blob's first clip, as rigbake alone computes them.
pub(crate) fn world_matrices(rig: &OwnedRig, time: f32) -> Vec<[f32; 16]> {
    let mut pose = Pose::rest(rig.skeleton());
    rig.clip(0).unwrap().sample(time, Playback::Loop, &mut pose).unwrap();
    let mut world = vec![[0.0; 16]; rig.skeleton().joint_count()];
    pose.to_world(rig.skeleton(), &mut world).unwrap();
    world
}

pub(crate) fn z_up_to_y_up([x, y, z]: [f32; 3]) -> Vec3 {
    Vec3::new(x, z, -y)
}
