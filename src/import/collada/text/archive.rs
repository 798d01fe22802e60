//! Reads the document and the images inside a `.zae`. Nothing is written to disk.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::url::decode_url;
use super::xml;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::import::collada::text::xml::trim::{Scope, Treatment};
use crate::import::encoding;

pub(crate) fn is_archive(file: &[u8]) -> bool {
    file.starts_with(b"PK\x03\x04") || file.starts_with(b"PK\x05\x06")
}

/// An open `.zae`. Its entries are known by their numbers.
pub(crate) struct Zae<'a> {
    zip: ZipArchive<Cursor<Cow<'a, [u8]>>>,
    pub entries: Vec<ZaeEntry>,
}

pub(crate) struct ZaeEntry {
    /// With `/` between folders.
    pub name: String,
    pub size: u64,
    pub checksum: u32,
}

impl<'a> Zae<'a> {
    pub(crate) fn open(file: impl Into<Cow<'a, [u8]>>) -> Result<Self, Finding> {
        let mut zip = ZipArchive::new(Cursor::new(file.into())).map_err(damaged)?;
        let mut entries = Vec::new();
        for number in 0..zip.len() {
            let entry = zip.by_index_raw(number).map_err(damaged)?;
            let name = entry.name().map_err(damaged)?.replace('\\', "/");
            entries.push(ZaeEntry { name, size: entry.size(), checksum: entry.crc32() });
        }
        Ok(Self { zip, entries })
    }

    /// The entry that the manifest names, else the only `.dae`.
    pub(crate) fn document(&mut self) -> Result<usize, Finding> {
        let declared = match self.find("manifest.xml") {
            Some(manifest) => manifest_root(self.inflate(manifest)?),
            None => None,
        };
        if let Some(number) = declared.as_deref().and_then(|name| self.find(name)) {
            return Ok(number);
        }
        let is_document = |&number: &usize| {
            let name = &self.entries[number].name;
            name.to_ascii_lowercase().ends_with(".dae") && !name.starts_with("__MACOSX/")
        };
        let documents: Vec<_> = (0..self.entries.len()).filter(is_document).collect();
        let message = match (&documents[..], declared) {
            (&[only], _) => return Ok(only),
            (_, Some(name)) => {
                format!("the manifest names {}, which the archive lacks", quoted(&name))
            }
            ([], None) => "the archive holds no .dae".into(),
            (_, None) => format!(
                "the archive holds {} .dae files, and no manifest picks one",
                documents.len()
            ),
        };
        Err(Finding::new(Code::BadArchive, None, message))
    }

    pub(crate) fn inflate(&mut self, number: usize) -> Result<Vec<u8>, Finding> {
        let entry = self.zip.by_index(number).map_err(damaged)?;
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

    fn find(&self, wanted: &str) -> Option<usize> {
        let names = || self.entries.iter().map(|entry| &entry.name);
        let exact = names().position(|name| name == wanted);
        exact.or_else(|| names().position(|name| name.eq_ignore_ascii_case(wanted)))
    }
}

fn manifest_root(manifest: Vec<u8>) -> Option<String> {
    let mut ignored = Warnings::default();
    let text = encoding::to_utf8(&manifest, &mut ignored).ok()?;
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

fn damaged(cause: impl std::fmt::Display) -> Finding {
    Finding::new(Code::BadArchive, None, format!("the archive is damaged or cut short: {cause}"))
}
