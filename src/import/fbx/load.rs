//! Has ufbx parse a file, within limits.

use ufbx::{ErrorType, Scene, SceneRoot, WarningType};

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::import::request::ReadRequest;

/// A well compressed key of 2 bytes takes about 50 once it is parsed.
const MEMORY_PER_FILE_BYTE: usize = 64;

/// What is parsed, besides the nodes and their connections.
#[derive(Clone, Copy)]
pub(super) struct FbxContent {
    pub geometry: bool,
    pub animation: bool,
    pub images: bool,
}

pub(super) fn allocator(memory_limit: usize) -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts { memory_limit, ..Default::default() }
}

/// The scene keeps the file's axes and unit. No other file is opened.
pub(super) fn scene(file: &[u8], content: FbxContent) -> Result<SceneRoot, Finding> {
    let memory =
        file.len().saturating_mul(MEMORY_PER_FILE_BYTE).saturating_add(limits::FBX_MEMORY.most);
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        load_external_files: false,
        temp_allocator: allocator(memory),
        result_allocator: allocator(memory),
        node_depth_limit: limits::FBX_DEPTH.most as u32,
        ignore_geometry: !content.geometry,
        ignore_animation: !content.animation,
        ignore_embedded: !content.images,
        skip_mesh_parts: true,
        allow_missing_vertex_position: true,
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        use_blender_pbr_material: true,
        path_separator: b'/',
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        ..Default::default()
    };
    ufbx::load_memory(file, options).map_err(|error| refusal(&error, file))
}

fn refusal(error: &ufbx::Error, file: &[u8]) -> Finding {
    /// Both kinds of FBX file name their format within this many bytes.
    const HEADER_BYTES: usize = 1_024;

    if memchr::memmem::find(&file[..file.len().min(HEADER_BYTES)], b"FBX").is_none() {
        return Finding::new(Code::BadFbx, None, "the file does not start as FBX does");
    }
    match error.type_ {
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => limits::FBX_MEMORY.exceeded(None),
        ErrorType::NodeDepthLimit => limits::FBX_DEPTH.exceeded(None),
        ErrorType::TruncatedFile => Finding::new(Code::Truncated, None, "the file is cut short"),
        _ => {
            let cause = quoted(format!("{} {}", error.description, error.info()).trim_end());
            let message = format!("the file is damaged: ufbx says {cause}");
            Finding::new(Code::BadFbx, None, message)
        }
    }
}

/// Parses what is wanted. ufbx refuses a whole file for one broken array, so a file that it refuses
/// is tried again without its meshes, without its takes, and without both.
pub(super) fn sound_parts(
    file: &[u8],
    request: &ReadRequest<'_>,
    warnings: &mut Warnings,
) -> Result<(SceneRoot, FbxContent), Finding> {
    let content = |geometry, animation| FbxContent { geometry, animation, images: geometry };
    let wanted = content(request.wants_meshes, request.wants_clips);
    let fault = match scene(file, wanted) {
        Ok(mut whole) => {
            if !wanted.animation && joints_depend_on_takes(&whole) {
                whole = scene(file, content(wanted.geometry, true)).unwrap_or(whole);
            }
            warn_of_repairs(&whole, wanted, request, warnings);
            return Ok((whole, wanted));
        }
        Err(fault) if fault.code == Code::Truncated => return Err(fault),
        Err(fault) => fault,
    };
    let lesser = match (wanted.geometry, wanted.animation) {
        (true, true) => vec![content(false, true), content(true, false), content(false, false)],
        (false, false) => Vec::new(),
        _ => vec![content(false, false)],
    };
    for kept in lesser {
        let Ok(part) = scene(file, kept) else { continue };
        let cause = &fault.message;
        if kept.geometry != wanted.geometry {
            warnings.add(Code::MeshDropped, None, || format!("all meshes were left out: {cause}"));
        }
        if kept.animation != wanted.animation {
            warnings.add(Code::BrokenChannel, None, || format!("all takes were left out: {cause}"));
        }
        warn_of_repairs(&part, kept, request, warnings);
        return Ok((part, kept));
    }
    Err(fault)
}

/// A file must have the same skeleton with and without clips. The curves say which nodes are joints
/// if none is a bone, and which need a helper for their scale.
fn joints_depend_on_takes(scene: &Scene) -> bool {
    /// Before this version, skipping the keys also hides which properties have any.
    const FIRST_WITH_CURVE_NODES: u32 = 7000;

    let has_no_bones = scene.bones.is_empty() && scene.skin_clusters.is_empty();
    let may_need_helper = |node: &ufbx::Node| {
        let inherits_oddly = node.original_inherit_mode != ufbx::InheritMode::Normal;
        node.is_scale_helper || (inherits_oddly && scene.metadata.version < FIRST_WITH_CURVE_NODES)
    };
    has_no_bones || scene.nodes.iter().any(|node| may_need_helper(node))
}

/// Passes on those of ufbx's warnings that mean lost or doubtful data.
fn warn_of_repairs(
    scene: &Scene,
    content: FbxContent,
    request: &ReadRequest<'_>,
    warnings: &mut Warnings,
) {
    // MotionBuilder stores the names of a computer's devices in other encodings. Those do not matter.
    let nodes = scene.nodes.iter().map(|node| &node.element);
    let takes = scene.anim_stacks.iter().map(|take| &take.element);
    for element in nodes.chain(takes).filter(|it| it.name.contains(char::REPLACEMENT_CHARACTER)) {
        warnings.add(Code::RepairedEncoding, None, || {
            format!("the name {} is not UTF-8, and bytes were replaced", quoted(&element.name))
        });
    }
    for warning in &scene.metadata.warnings {
        let code = match warning.type_ {
            WarningType::UnsupportedVersion | WarningType::DuplicateObjectId => Code::DoubtfulFbx,
            WarningType::TruncatedArray
            | WarningType::MissingGeometryData
            | WarningType::MissingPolygonMapping
                if content.geometry =>
            {
                Code::BadAttribute
            }
            WarningType::BadBase64Content if content.images => Code::BadMaterial,
            _ => continue,
        };
        let element = scene.elements.get(warning.element_id as usize);
        let place =
            element.and_then(|it| request.places.add(format!("the object {}", quoted(&it.name))));
        warnings.add(code, place, || format!("ufbx says {}", quoted(&warning.description)));
    }
}
