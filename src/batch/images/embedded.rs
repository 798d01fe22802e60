//! Images whose bytes stand in their source, and so need no search.

use crate::batch::manifest::records::{ImageUse, Original};
use crate::convert::NamedImage;

/// The images that have to be searched for.
pub(super) fn without_embedded(images: &[NamedImage]) -> Vec<NamedImage> {
    images.iter().filter(|image| image.embedded.is_none()).cloned().collect()
}

/// A use for each image in turn, given the uses of those that were searched for.
pub(super) fn with_embedded(images: &[NamedImage], searched: Vec<ImageUse>) -> Vec<ImageUse> {
    let mut searched = searched.into_iter();
    let use_of = |image: &NamedImage| match image.embedded {
        Some(hash) => Some(ImageUse {
            written: image.written.clone(),
            own_path: image.stored.clone(),
            stored_path: image.stored.clone(),
            original: Original::Embedded { hash },
        }),
        None => searched.next(),
    };
    images.iter().map_while(use_of).collect()
}
