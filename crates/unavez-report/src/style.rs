//! Who reads a report, and where.

use serde::{Deserialize, Serialize};

/// The language of the prose. Names of causes, properties and faults are the same in both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    /// English.
    #[default]
    En,
    /// Rioplatense Spanish.
    Es,
}

impl Lang {
    /// Every language.
    pub const ALL: [Lang; 2] = [Self::En, Self::Es];

    /// The two-letter code.
    pub fn code(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Es => "es",
        }
    }
}

/// What the reader ran, which decides the advice that fits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FrontEnd {
    /// The `unavez` command: advice may name its subcommands and options.
    #[default]
    CommandLine,
    /// `unavez live`, which has fewer of them.
    Live,
    /// The browser lab: advice is about the model alone.
    Lab,
    /// A Rust test: advice is about Rust code.
    Rust,
}

/// How to write a report. The default is plain English in 80 columns, for the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Style {
    /// The language.
    pub lang: Lang,
    /// Whether text has ANSI escapes for colour.
    pub color: bool,
    /// The most columns of text; less than 60 counts as 60.
    pub width: usize,
    /// What the reader ran.
    pub front_end: FrontEnd,
    /// What was explored, in place of the operations, workers, faults and states: `12 schedules`.
    pub bounds: Option<String>,
}

impl Default for Style {
    fn default() -> Self {
        Self { lang: Lang::En, color: false, width: 80, front_end: FrontEnd::CommandLine, bounds: None }
    }
}

impl Style {
    /// For a Rust test.
    pub fn rust() -> Self {
        Self { front_end: FrontEnd::Rust, ..Self::default() }
    }

    /// For the browser lab.
    pub fn lab(lang: Lang) -> Self {
        Self { lang, front_end: FrontEnd::Lab, ..Self::default() }
    }

    pub(crate) fn columns(&self) -> usize {
        self.width.max(60)
    }
}
