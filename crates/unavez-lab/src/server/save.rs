//! Writes the file that the user opened, when they ask.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, DiffableStr};

use crate::document::stamp;
use crate::file::{BOM, MOST_BYTES, plain, read_exactly, too_large};
use crate::refusal::Refusal;

/// How long to look for the lines that an edit has left alone. After that the match is coarser.
const DIFF_PATIENCE: Duration = Duration::from_secs(2);

/// Replaces a file's text in one step, if it still is the version that the user began to edit.
/// Returns the new version.
///
/// The file keeps its permissions, its line ends and its byte-order mark, and a link stays a link.
pub fn save(path: &Path, version: &str, text: &str) -> Result<String, Refusal> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let failed = |error: io::Error| Refusal::Failed(format!("cannot save {}: {error}", path.display()));

    let target = fs::canonicalize(path).map_err(failed)?;
    let (old, text) = (read_exactly(&target).map_err(failed)?, plain(text));
    if plain(&old) == text {
        return Ok(stamp([&*text]));
    }
    if stamp([&*plain(&old)]) != version {
        return Err(Refusal::Outdated);
    }
    let staged = stage(&target, &dressed_like(&old, &text)).map_err(failed)?;
    // Flushing takes long enough for an editor to get in between.
    if read_exactly(&target).map_err(failed)? != old {
        return Err(Refusal::Outdated);
    }
    staged.persist(&target).map_err(|error| failed(error.error))?;
    Ok(stamp([&*text]))
}

/// Writes the new text beside the file that it will replace.
fn stage(target: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let permissions = fs::metadata(target)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("the file is read-only"));
    }
    if text.len() > MOST_BYTES {
        return Err(too_large());
    }
    let mut staged = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target))?;
    staged.write_all(text.as_bytes())?;
    staged.as_file().set_permissions(permissions)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

/// Each line ends as the old one in whose place it stands, and a new line as the one before it.
fn dressed_like(old: &str, text: &str) -> String {
    let mut dressed = String::from(if old.starts_with(BOM) { BOM } else { "" });
    let (old, old_ends) = lines(old.strip_prefix(BOM).unwrap_or(old));
    let (new, new_ends) = lines(text);
    let mut end = old_ends.iter().copied().find(|end| !end.is_empty()).unwrap_or("\n");
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    for change in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        let (tag, from, to) = change.as_tag_tuple();
        let mut ends = old_ends[from].iter().filter(|end| tag != DiffTag::Insert && !end.is_empty());
        for index in to {
            end = ends.next().unwrap_or(&end);
            dressed += new[index];
            if !new_ends[index].is_empty() {
                // A lone CR and the LF of an empty line would read as one line end.
                dressed += if dressed.ends_with('\r') && end == "\n" { "\r\n" } else { end };
            }
        }
    }
    dressed
}

/// Each line, and how it ends.
fn lines(text: &str) -> (Vec<&str>, Vec<&str>) {
    text.tokenize_lines()
        .into_iter()
        .map(|line| line.split_at(line.trim_end_matches(['\r', '\n']).len()))
        .unzip()
}
