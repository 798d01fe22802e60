//! Finds the document inside a `.zae`. Nothing is written to disk.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::url::decode_url;
use super::{encoding, xml};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::import::collada::text::xml::trim::{Scope, Treatment};

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(crate) fn is_archive(file: &[u8]) -> bool {
    file.starts_with(b"PK\x03\x04") || file.starts_with(b"PK\x05\x06")
}

/// The archive, and the name of each entry.
fn open(file: &[u8]) -> Result<(Archive<'_>, Vec<String>), Finding> {
    let mut archive = ZipArchive::new(Cursor::new(file)).map_err(damaged)?;
    let names =
        (0..archive.len()).map(|index| Ok(archive.by_index_raw(index)?.name()?.replace('\\', "/")));
    let names = names.collect::<Result<_, zip::result::ZipError>>().map_err(damaged)?;
    Ok((archive, names))
}

/// The entry with an image's file name that ends in most of its path, in any letter case.
pub(crate) fn archived_image(file: &[u8], path: &str) -> Option<Vec<u8>> {
    let (mut archive, names) = open(file).ok()?;
    let path = path.to_lowercase();
    let shared_parts = |name: &String| {
        name.to_lowercase()
            .rsplit('/')
            .zip(path.rsplit(['/', ':']))
            .take_while(|(a, b)| a == b)
            .count()
    };
    let (index, shared) =
        names.iter().map(shared_parts).enumerate().rev().max_by_key(|&(_, shared)| shared)?;
    if shared == 0 { None } else { inflate(&mut archive, index).ok() }
}

/// The entry that the manifest names, else the only `.dae`.
pub(crate) fn document(file: &[u8]) -> Result<Vec<u8>, Finding> {
    let (mut archive, names) = open(file)?;
    let find = |wanted: &str| {
        let exact = names.iter().position(|name| name == wanted);
        exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
    };
    let declared = match find("manifest.xml") {
        Some(manifest) => manifest_root(inflate(&mut archive, manifest)?),
        None => None,
    };
    if let Some(index) = declared.as_deref().and_then(find) {
        return inflate(&mut archive, index);
    }
    let is_document =
        |name: &str| name.to_ascii_lowercase().ends_with(".dae") && !name.starts_with("__MACOSX/");
    let documents: Vec<_> = (0..names.len()).filter(|&index| is_document(&names[index])).collect();
    let message = match (&documents[..], declared) {
        (&[only], _) => return inflate(&mut archive, only),
        (_, Some(name)) => format!("the manifest names {}, which the archive lacks", quoted(&name)),
        ([], None) => "the archive holds no .dae".into(),
        (_, None) => {
            format!("the archive holds {} .dae files, and no manifest picks one", documents.len())
        }
    };
    Err(Finding::new(Code::BadArchive, None, message))
}

fn manifest_root(manifest: Vec<u8>) -> Option<String> {
    let mut ignored = Warnings::default();
    let text = encoding::to_utf8(manifest.into(), &mut ignored);
    let url = xml::parse(
        &text,
        Scope::Document("dae_root"),
        &|_, _| Treatment::Keep,
        &mut ignored,
        |root, _, _| Ok(root.text().unwrap_or_default().trim().to_owned()),
    );
    let url = url.ok()?;
    let path = decode_url(url.split('#').next()?).replace('\\', "/");
    Some(path.trim_start_matches("./").trim_start_matches('/').to_owned())
}

fn inflate(archive: &mut Archive<'_>, index: usize) -> Result<Vec<u8>, Finding> {
    let entry = archive.by_index(index).map_err(damaged)?;
    let declared = usize::try_from(entry.size()).unwrap_or(usize::MAX);
    limits::INFLATED_BYTES.check(declared, None)?;
    // One byte more than is declared shows that the declaration lies.
    let mut bytes = Vec::with_capacity(declared + 1);
    entry.take(declared as u64 + 1).read_to_end(&mut bytes).map_err(damaged)?;
    if bytes.len() > declared {
        return Err(damaged("an entry inflates past its declared size"));
    }
    Ok(bytes)
}

fn damaged(cause: impl std::fmt::Display) -> Finding {
    Finding::new(Code::BadArchive, None, format!("the archive is damaged or cut short: {cause}"))
}
