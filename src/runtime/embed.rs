//! Embedding blobs in a program.

/// Bytes that start at a multiple of 16, as [`Rig::from_bytes`](crate::Rig::from_bytes) needs:
/// for a buffer that is filled without an allocator. Pass on only the part that the blob fills.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// Embeds a blob, aligned, as a `&'static [u8]`.
///
/// `include_rig!("hero.rig")` takes what the build script baked from `hero.dae`: the path is
/// relative to `OUT_DIR`. `include_rig!(file = "hero.rig")` takes a path as `include_bytes!` does.
///
/// ```
/// let bytes = rigbake::include_rig!(file = "../../examples/humanoid.rig");
/// assert_eq!(rigbake::Rig::from_bytes(bytes)?.skins().len(), 1);
/// # Ok::<(), rigbake::LoadError>(())
/// ```
#[macro_export]
macro_rules! include_rig {
    (file = $path:expr $(,)?) => {{
        static BLOB: &$crate::Aligned<[u8]> = &$crate::Aligned(*::core::include_bytes!($path));
        &BLOB.0
    }};
    ($path:expr $(,)?) => {
        $crate::include_rig!(file = ::core::concat!(::core::env!("OUT_DIR"), "/", $path))
    };
}

/// Includes the module that the build script generated for the folder with this name.
///
/// Write `mod assets { rigbake::include_rigs!("assets"); }` for `bake_dir("assets")`.
#[macro_export]
macro_rules! include_rigs {
    ($name:expr $(,)?) => {
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/", $name, ".rs"));
    };
}
