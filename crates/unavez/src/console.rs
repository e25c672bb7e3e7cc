//! Standard output and standard error.
//!
//! Commands always write in colour, and the console removes it where it is not wanted.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use serde::Serialize;
use unavez_report::{Style, json_line, printable};

use crate::mistake::Mistake;
use crate::status::Status;

pub const STRONG: anstyle::Style = anstyle::Style::new().bold();
pub const FAINT: anstyle::Style = anstyle::Style::new().dimmed();
pub const GOOD: anstyle::Style = AnsiColor::Green.on_default().bold();
pub const BAD: anstyle::Style = AnsiColor::Red.on_default().bold();
pub const WARNING: anstyle::Style = AnsiColor::Yellow.on_default().bold();

/// Longer lines are hard to read, however wide the terminal is.
const WIDEST: usize = 120;

pub struct Console {
    /// How to render a report for this reader.
    pub style: Style,
    /// Why standard output takes no more.
    failure: Option<io::Error>,
}

impl Console {
    pub fn new() -> Self {
        let mut style = Style { color: true, ..Style::default() };
        if let Some((width, _)) = terminal_size::terminal_size_of(io::stdout()) {
            style.width = usize::from(width.0).min(WIDEST);
        }
        Self { style, failure: None }
    }

    /// Writes a result. When nobody reads any more, the command still goes on to its true status.
    pub fn print(&mut self, text: &str) {
        if self.failure.is_none() {
            self.failure = write(io::stdout(), text).err();
        }
    }

    pub fn line(&mut self, text: &str) {
        self.print(&format!("{text}\n"));
    }

    /// Whether standard output still takes results.
    pub fn is_open(&self) -> bool {
        self.failure.is_none()
    }

    /// Empties the screen, if the results go to one.
    pub fn clear(&mut self) {
        if io::stdout().is_terminal() {
            self.print("\x1b[2J\x1b[H");
        }
    }

    /// Writes text, which may be a model's, wrapped and indented.
    pub fn paragraph(&mut self, indent: usize, text: &str) {
        self.print(&wrapped(indent, text, &self.style));
    }

    /// Writes the JSON line of a report with more fields at its end.
    pub fn json_with(&mut self, report: &str, more: &impl Serialize) {
        let open = report.trim_end().strip_suffix('}').expect("a report is an object");
        self.print(&format!("{open},{}", &json_line(more)[1..]));
    }

    /// Writes to standard error, whose own failure has nowhere to go.
    pub fn warn(&self, text: &str) {
        let _ = write(io::stderr(), text);
    }

    pub fn complain(&self, mistake: &Mistake) -> Status {
        self.warn(&mistake.text(&self.style));
        Status::Mistake
    }

    /// The final status. Results that were lost, as on a full disk, are an error; a closed pipe is not.
    pub fn finish(self, status: Status) -> Status {
        match self.failure.as_ref().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            Some(error) => self.complain(&Mistake::new(format!("cannot write the results: {error}"))),
            None => status,
        }
    }
}

fn write(mut stream: impl RawStream + AsLockedWrite, text: &str) -> io::Result<()> {
    match AutoStream::choice(&stream) {
        ColorChoice::Never => stream.write_all(plain(text).as_bytes()).and_then(|()| stream.flush()),
        choice => {
            let mut stream = AutoStream::new(stream, choice);
            stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
        }
    }
}

/// The text without colour.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).collect()
}

/// One line of text, which may be a model's, in colour.
pub fn paint(ink: anstyle::Style, text: &str) -> String {
    format!("{ink}{}{ink:#}", printable(text))
}

/// A path that is safe for a terminal.
pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// The command that checks a file, ready to be pasted into a shell.
pub fn check_command(file: &str) -> String {
    let file = if file.starts_with('-') { format!("./{file}") } else { file.to_owned() };
    format!("unavez check {}", shlex::try_quote(&file).unwrap_or_default())
}

/// Text, which may be a model's, as indented lines that fit the reader's width.
pub fn wrapped(indent: usize, text: &str, style: &Style) -> String {
    hanging(&" ".repeat(indent), text, style)
}

/// Text, which may be a model's, in a column to the right of a label.
pub fn hanging(label: &str, text: &str, style: &Style) -> String {
    let margin = " ".repeat(textwrap::core::display_width(label));
    let options = textwrap::Options::new(style.width)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false)
        .initial_indent(label)
        .subsequent_indent(&margin);
    textwrap::fill(&printable(text), options).trim_end().to_owned() + "\n"
}

/// `1 trace`, `2 traces`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
