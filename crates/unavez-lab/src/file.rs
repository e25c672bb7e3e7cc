//! Reads the user's files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::document::{Changes, Document, stamp};
use crate::refusal::Refusal;

/// The most bytes of a model or a lesson.
pub const MOST_BYTES: usize = 1 << 20;

pub const BOM: &str = "\u{feff}";

/// The model that the lab was started on.
pub struct OpenFile {
    /// An absolute path.
    pub path: PathBuf,
    pub changes: Changes,
}

impl OpenFile {
    /// Tells it from the file of a lab that had this address before, whose page may still be open.
    pub fn id(&self) -> String {
        stamp([&*self.path.to_string_lossy()])
    }

    pub fn read(&self) -> Result<String, Refusal> {
        read(&self.path)
            .map_err(|error| Refusal::Failed(format!("cannot read {}: {error}", self.path.display())))
    }

    /// A text in this file's place.
    pub fn document(&self, text: String) -> Document {
        Document { changes: self.changes.clone(), ..Document::at(&self.path, text) }
    }
}

/// A file's text as an editor in a browser has it: no byte-order mark, and `\n` for a line end.
pub fn read(path: &Path) -> io::Result<String> {
    read_exactly(path).map(|text| plain(&text))
}

pub fn read_exactly(path: &Path) -> io::Result<String> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MOST_BYTES {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|error| io::Error::other(format!("it is not UTF-8 text ({error})")))
}

pub fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than {} MiB", MOST_BYTES >> 20))
}

pub fn plain(text: &str) -> String {
    text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n")
}
