//! Times assimp through its C interface.

use std::env;
use std::ffi::{CString, c_char, c_void};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::Result;

/// The steps that assimp's own GLB exporter needs: triangles, joined vertices, one kind of face.
const FOR_GLB: u32 = 0x8 | 0x2 | 0x8000;

type Import = unsafe extern "C" fn(*const c_char, u32) -> *const c_void;
type Export = unsafe extern "C" fn(*const c_void, *const c_char, *const c_char, u32) -> i32;

/// Imports the files with no post-processing. With a folder, it writes each there as a GLB.
/// Loading the library is not timed.
#[expect(unsafe_code, reason = "assimp's C interface")]
pub(super) fn timer(
    files: &[PathBuf],
    folder: Option<&Path>,
) -> Result<impl Fn() -> Result<f64> + use<>> {
    let name = env::var_os("ASSIMP_LIBRARY").unwrap_or(libloading::library_filename("assimp"));
    let c_path = |path: &Path| CString::new(path.as_os_str().as_encoded_bytes());
    let mut paths = Vec::new();
    for (number, file) in files.iter().enumerate() {
        let output = folder.map(|folder| c_path(&folder.join(format!("{number}.glb"))));
        paths.push((c_path(file)?, output.transpose()?));
    }
    // SAFETY: the user vouches that the library is assimp.
    let library = unsafe { libloading::Library::new(name) }?;
    // SAFETY: the signatures are those of assimp's cimport.h and cexport.h, and each scene is released once.
    Ok(move || unsafe {
        let import = library.get::<Import>("aiImportFile")?;
        let export = library.get::<Export>("aiExportScene")?;
        let release = library.get::<unsafe extern "C" fn(*const c_void)>("aiReleaseImport")?;
        let start = Instant::now();
        for (path, output) in &paths {
            let scene = import(path.as_ptr(), 0);
            if let Some(output) = output.as_ref().filter(|_| !scene.is_null()) {
                export(scene, c"glb2".as_ptr(), output.as_ptr(), FOR_GLB);
            }
            release(scene);
        }
        Ok(start.elapsed().as_secs_f64())
    })
}
