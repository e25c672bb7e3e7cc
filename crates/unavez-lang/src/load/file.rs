//! A file of the model: reading it, parsing it, and finding places in it.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use ruff_python_ast::{ModModule, PySourceType};
use ruff_text_size::{TextRange, TextSize};
use unavez_engine::{ModelError, Site, Source};

use super::nesting;
use crate::compiler::invisible;
use crate::limits;

#[derive(Debug)]
pub struct File {
    pub source: Source,
    /// The text as it is parsed, with `\n` for every line ending. Ranges refer to this.
    parsed: String,
    /// Where each line starts in `parsed` and in the source.
    lines: Vec<[u32; 2]>,
}

/// Reads the text of a model. `name` is for messages.
pub fn read(path: &Path, name: &str) -> Result<String, ModelError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ModelError::new(format!("cannot read {name}: {error}")))?;
    check_size(bytes.len(), name)?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = File::new(name, &String::from_utf8_lossy(valid), false).lines.len();
        ModelError::new(format!("{name} is not UTF-8 text, from line {line} on")).help("save it as UTF-8")
    })
}

pub fn check_size(bytes: usize, name: &str) -> Result<(), ModelError> {
    if bytes <= limits::FILE_BYTES {
        return Ok(());
    }
    Err(ModelError::new(format!("{name} is too large: the limit is {} bytes", limits::FILE_BYTES)))
}

impl File {
    pub fn new(name: &str, text: &str, built_in: bool) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let (mut parsed, mut lines, mut start) = (String::with_capacity(text.len()), vec![[0, 0]], 0);
        // As in Python, a line ends in LF, CRLF or a lone CR.
        let mut pieces = text.split_inclusive(['\r', '\n']).peekable();
        while let Some(line) = pieces.next() {
            let feed = pieces.next_if(|&next| next == "\n" && line.ends_with('\r'));
            start += (line.len() + feed.map_or(0, str::len)) as u32;
            match line.strip_suffix(['\r', '\n']) {
                Some(line) => {
                    parsed.extend([line, "\n"]);
                    lines.push([parsed.len() as u32, start]);
                }
                None => parsed.push_str(line),
            }
        }
        Self { source: Source { name: name.to_owned(), text: text.to_owned(), built_in }, parsed, lines }
    }

    /// Counted from 1. The end of the file is on its last line.
    pub fn line(&self, at: TextSize) -> u32 {
        let at = at.to_u32().min((self.parsed.len() as u32).saturating_sub(1));
        self.lines.partition_point(|[start, _]| *start <= at) as u32
    }

    /// Where a range is in the source's own text.
    pub fn span(&self, range: TextRange) -> Range<usize> {
        let offset = |at: TextSize| {
            let [parsed, source] = self.lines[self.line(at) as usize - 1];
            self.source.text.floor_char_boundary((source + at.to_u32() - parsed) as usize)
        };
        offset(range.start())..offset(range.end())
    }

    pub fn text(&self, range: TextRange) -> &str {
        &self.parsed[range]
    }

    /// `index` is the file's place among the model's.
    pub fn parse(&self, index: u32) -> Result<ModModule, ModelError> {
        let at = |range: TextRange, error| ModelError {
            site: Some(Site { file: index, line: self.line(range.start()) }),
            span: Some(self.span(range)),
            ..error
        };
        let point = |offset: usize| TextRange::empty(TextSize::new(offset as u32));
        if !self.source.built_in {
            if let Some(offset) = self.parsed.find('\0') {
                let error =
                    ModelError::new("this is not a text file: it holds a NUL byte").help("save it as UTF-8");
                return Err(ModelError { span: None, site: None, ..at(point(offset), error) });
            }
            if let Some(offset) = nesting::too_deep(&self.parsed) {
                let message =
                    format!("brackets, operators and blocks are nested more than {} deep", limits::NESTING);
                return Err(at(
                    point(offset),
                    ModelError::new(message).help("name the parts, a statement each"),
                ));
            }
        }
        let parsed = ruff_python_parser::parse_unchecked_source(&self.parsed, PySourceType::Python);
        let Some(error) = parsed.errors().first().cloned() else { return Ok(parsed.into_syntax()) };
        // Recovery from errors can nest what the count of tokens took for flat, and a drop is recursive.
        let room = self.parsed.len() * 128;
        // WebAssembly always gets a new stack, which must also hold the frames of a short text.
        stacker::maybe_grow(room, room + (1 << 20), || drop(parsed));
        let unseen = self.parsed[error.location.start().to_usize()..].chars().next().and_then(invisible);
        Err(at(
            error.location,
            unseen.unwrap_or_else(|| ModelError::new(format!("syntax error: {}", error.error))),
        ))
    }
}
