//! A run as downloads, and the command that replays it in the folder where they land.

use std::collections::BTreeMap;

use serde::Serialize;
use unavez_lang::Bundle;
use unavez_play::{Game, Position};
use unavez_report::Overrides;

use crate::document::{Changes, Document, file_name, stamp};
use crate::file::OpenFile;

#[derive(Serialize)]
pub struct Export {
    /// The texts, by the names of their files.
    files: BTreeMap<String, String>,
    command: String,
    /// Whether the command names the user's file, which must be saved first.
    unsaved: bool,
}

/// The model comes too, with what it imports, unless the user's file has that very text.
pub fn export(
    game: &Game,
    position: &Position,
    document: &Document,
    bundle: &Bundle,
    file: Option<&OpenFile>,
) -> Result<Export, unavez_play::Error> {
    let Changes { faults, without, set } = document.changes.clone();
    let run = game.saved(position, &Overrides { faults, without, set })?;
    let trace = download_name(document, &run, "trace.json");
    let mut files = BTreeMap::from([(trace.clone(), run)]);
    let is_saved = file.is_some_and(|file| file.read().is_ok_and(|text| text == document.text));
    // Downloads land in one folder.
    let is_flat = bundle.files.keys().all(|path| path.parent() == Some(&bundle.home));
    let model = match file.filter(|_| is_saved || !is_flat) {
        Some(file) => file.path.to_string_lossy().into_owned(),
        None => {
            let name = download_name(document, &document.text, "once");
            files.extend(bundle.files.iter().map(|(path, text)| (file_name(path), text.clone())));
            files.insert(name.clone(), document.text.clone());
            name
        }
    };
    // Only a NUL cannot be quoted, and no path has one.
    let command = shlex::try_join(["unavez", "replay", &model, &trace]).unwrap_or_default();
    Ok(Export { files, command, unsaved: file.is_some() && !is_saved && !is_flat })
}

/// A name that a browser keeps: it has no odd character, and an earlier download has it only if it
/// has the same text.
fn download_name(document: &Document, text: &str, ending: &str) -> String {
    let stem = document.name.strip_suffix(".once").unwrap_or(&document.name);
    let stem: String = stem.chars().take(60).map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    format!("{stem}-{}.{ending}", &stamp([text])[10..])
}
