//! One self-contained page for a whole folder.
//!
//! The runtime samples every clip here. The page's script blends between those frames, skins the
//! meshes and draws them.
//!
//! The page has a size limit. The cards' text is always written. What room is left is handed out in
//! stages, the most needed first: skeletons, the files' own clips, the `--from` clips, meshes,
//! images, and the clips of other files. A stage may take a share of what remains, and passes on
//! what it does not use. Whatever finds no room is named on its card.

mod card;
mod entry;
mod images;
mod materials;
mod motion;
mod offers;
mod shapes;
mod store;

use std::fmt::Write;
use std::path::Path;

use self::entry::Entry;
use self::store::Store;
use super::markup::escaped;
use crate::batch::load::LoadedRig;
use crate::batch::{FileReport, Report};
use crate::cli::json;
use crate::diagnostic::text::counted;
use crate::runtime::{PoseError, Rig};

/// The promise is 50 MB. The rest is for the script, and for words longer than [`CARD_BYTES`].
const MOST_BYTES: usize = 48_000_000;
/// A card's markup, and its words on what was left out.
const CARD_BYTES: usize = 700;

/// The files share one scope, and only `main.js` starts anything.
const SCRIPT: &str = concat!(
    include_str!("script/dom.js"),
    include_str!("script/math.js"),
    include_str!("script/data.js"),
    include_str!("script/motion.js"),
    include_str!("script/meshes.js"),
    include_str!("script/materials.js"),
    include_str!("script/camera.js"),
    include_str!("script/raster.js"),
    include_str!("script/overlay.js"),
    include_str!("script/viewer.js"),
    include_str!("script/scene.js"),
    include_str!("script/tree.js"),
    include_str!("script/gestures.js"),
    include_str!("script/cards.js"),
    include_str!("script/filter.js"),
    include_str!("script/address.js"),
    include_str!("script/main.js"),
);

/// What a page is made from.
pub(crate) struct Folder<'a> {
    pub title: &'a str,
    pub input: &'a Path,
    pub report: &'a Report,
    /// One for each of the report's files.
    pub rigs: &'a [Option<LoadedRig>],
    /// The name and the rig of the `--from` file.
    pub from: Option<(&'a str, Rig<'a>)>,
}

pub(crate) struct Page {
    pub html: String,
    /// What the user should know about it.
    pub notes: Vec<String>,
}

pub(crate) fn render(folder: &Folder<'_>) -> Result<Page, PoseError> {
    let files = &folder.report.files;
    let names: Vec<_> = files.iter().map(|file| card_name(folder, file)).collect();
    let mut entries = Vec::new();
    let mut texts = Vec::new();
    for (index, (file, loaded)) in files.iter().zip(folder.rigs).enumerate() {
        if let Some(loaded) = loaded {
            entries.push(Entry::new(index, &names[index], &file.source, loaded));
        }
        texts.push(card::text(&names[index], file, loaded.as_ref()));
    }
    let mut general = card::general(&folder.report.general);
    let text_bytes: usize = texts.iter().map(|text| text.len() + CARD_BYTES).sum();
    let mut store = Store::new(MOST_BYTES.saturating_sub(text_bytes + general.len()));
    let notes = fill(folder, &mut entries, &mut store)?;
    general.extend(notes.iter().map(|note| card::sentence("note", note)));

    let mut cards = String::new();
    let mut entries = entries.iter().peekable();
    for (index, (file, text)) in files.iter().zip(&texts).enumerate() {
        write_card(&mut cards, file, text, entries.next_if(|entry| entry.file == index));
    }
    let html = format!(
        include_str!("page.html"),
        title = escaped(folder.title),
        style = include_str!("page.css"),
        script = SCRIPT,
        general = general,
        cards = cards,
        items = store.into_html(),
    );
    Ok(Page { html, notes })
}

/// Runs the stages, and returns what to tell the user.
fn fill(
    folder: &Folder<'_>,
    entries: &mut [Entry<'_>],
    store: &mut Store,
) -> Result<Vec<String>, PoseError> {
    let mut notes = Vec::new();
    store.begin_stage(0.6);
    entry::add_skeletons(entries, store)?;
    store.begin_stage(0.5);
    let density = entry::add_clips(entries, folder.input, store)?;
    if density < 1.0 {
        notes.push("to keep the page small, clips have fewer than 30 frames a second".into());
    }
    if let Some((name, rig)) = folder.from {
        store.begin_stage(0.5);
        let offers = offers::of_file(entries, name, rig, &mut notes);
        if offers::add(entries, &offers, "Added with --from", density, store) == 0 {
            notes.push(format!("no clip of {name} could be added to any rig"));
        }
    }
    store.begin_stage(0.65);
    entry::add_meshes(entries, store);
    store.begin_stage(0.6);
    materials::add(entries, store);
    store.begin_stage(1.0);
    let offers = offers::best(entries, folder.from.map(|(_, rig)| rig));
    offers::add(entries, &offers, "Other files", density, store);

    let incomplete = entries.iter().filter(|entry| !entry.omissions().is_empty()).count();
    if incomplete > 0 {
        notes.push(format!(
            "something is left out for {}; filter the page by \"left out\" to see what and why",
            counted(incomplete, "file")
        ));
    }
    Ok(notes)
}

/// The path from the input folder, with `/` on every platform so that links are the same.
fn card_name(folder: &Folder<'_>, file: &FileReport) -> String {
    let path = file.source.strip_prefix(folder.input).unwrap_or(&file.source);
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() { folder.title.into() } else { parts.join("/") }
}

fn write_card(html: &mut String, file: &FileReport, text: &str, entry: Option<&Entry<'_>>) {
    let omissions = entry.map(Entry::omissions).unwrap_or_default();
    let statuses = card::statuses(file, entry.is_some(), !omissions.is_empty());
    let _ = write!(
        html,
        "<article class=\"card\" tabindex=\"-1\" data-status=\"{}\">",
        statuses.join(",")
    );
    let data = entry.and_then(Entry::data);
    let caption = if entry.is_some() { "" } else { statuses.first().copied().unwrap_or_default() };
    let _ = write!(html, "<div class=\"picture\">{caption}</div><div class=\"text\">{text}");
    if !omissions.is_empty() {
        *html += &card::paragraph("note", &format!("Left out: {}.", omissions.join("; ")));
    }
    *html += "</div>";
    if let Some(data) = data {
        let _ = write!(html, "<script type=\"application/json\">{}</script>", json::text(&data));
    }
    *html += "</article>\n";
}
