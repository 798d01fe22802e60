//! What a clone without Git LFS has in place of a large file, whatever its format.

use crate::diagnostic::{Code, Finding};

pub(crate) const GIT_LFS_POINTER: &[u8] = b"version https://git-lfs";

pub(super) fn refuse_pointer(file: &[u8]) -> Result<(), Finding> {
    if file.starts_with(GIT_LFS_POINTER) {
        let message = "this is a Git LFS pointer, not the file itself: run `git lfs pull`";
        return Err(Finding::new(Code::GitLfsPointer, None, message));
    }
    Ok(())
}
