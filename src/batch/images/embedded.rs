//! Images whose bytes stand in their source, and so need no search.

use std::path::Path;

use super::originals::examine;
use super::trees::ArchiveTree;
use crate::batch::manifest::records::{ImageUse, Original, RecordedPath};
use crate::convert::{NamedImage, SourceImages};
use crate::diagnostic::Finding;
use crate::images::search::{ImageSearch, SearchResult};
use crate::images::written_path::WrittenPath;
use crate::import::{Zae, embedded_image, is_archive};
use crate::model::HeldImage;

/// The images that have to be searched for.
pub(super) fn without_embedded(images: &[NamedImage]) -> Vec<NamedImage> {
    images.iter().filter(|image| image.embedded.is_none()).cloned().collect()
}

/// A use for each image in turn, given the uses of those that were searched for.
pub(super) fn with_embedded(images: &[NamedImage], searched: Vec<ImageUse>) -> Vec<ImageUse> {
    let mut searched = searched.into_iter();
    let use_of = |image: &NamedImage| match &image.embedded {
        Some(held) => Some(ImageUse {
            written: image.written.clone(),
            own_path: image.stored.clone(),
            stored_path: image.stored.clone(),
            original: original_of(held),
        }),
        None => searched.next(),
    };
    images.iter().map_while(use_of).collect()
}

fn original_of(held: &HeldImage) -> Original {
    let HeldImage { hash, entry, .. } = *held;
    match &held.outfit {
        Some(outfit) => Original::InOutfit { outfit: RecordedPath::of(outfit), entry, hash },
        None => Original::Embedded { hash },
    }
}

/// The reverse of [`original_of`]. It is `None` for an image that was searched for.
pub(crate) fn held_image(original: &Original) -> Option<HeldImage> {
    match *original {
        Original::Embedded { hash } => Some(HeldImage { hash, outfit: None, entry: None }),
        Original::InOutfit { ref outfit, entry, hash } => {
            Some(HeldImage { hash, outfit: Some(outfit.as_path().into()), entry })
        }
        _ => None,
    }
}

/// Notes in each image that an outfit holds where a body will find it.
pub(crate) fn lend_images(outfit: &Path, bytes: &[u8], images: &mut SourceImages) {
    if is_archive(bytes) && !images.is_empty() {
        // The document has just been read from this archive, so it opens.
        let _ = hold_entries(bytes, images);
    }
    for held in images.values_mut().filter_map(|image| image.embedded.as_mut()) {
        held.outfit.get_or_insert_with(|| outfit.into());
    }
}

/// Names the images among an archive's entries after their content, as embedded ones are.
fn hold_entries(archive: &[u8], images: &mut SourceImages) -> Result<(), Finding> {
    let mut zae = Zae::open(archive)?;
    let document = zae.document()?;
    let search = ImageSearch::for_one_character(ArchiveTree::new(&zae), Path::new(""));
    let wanted: Vec<_> = images.values_mut().filter(|image| image.embedded.is_none()).collect();
    let paths: Vec<_> = wanted.iter().map(|image| WrittenPath::new(&image.path)).collect();
    let document = ArchiveTree::path_of(&zae.entries[document].name);
    let results = search.find_all(&document, &Vec::from_iter(&paths));
    for (image, result) in wanted.into_iter().zip(results) {
        if let SearchResult::Found(file) | SearchResult::Substitute(file) = result
            && let Some(entry) = search.files.tree.entry_of(&file)
            && let Ok(bytes) = zae.inflate(entry)
            && let Ok(hash) = examine(&bytes)
        {
            *image = embedded_image(&bytes);
            image.embedded = Some(HeldImage { hash, outfit: None, entry: Some(entry as u32) });
        }
    }
    Ok(())
}
