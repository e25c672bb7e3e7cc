//! Why a question has no answer.

use serde::Serialize;
use unavez_engine::{ModelError, RunError, Source, Spec};
use unavez_lang::LoadError;
use unavez_play::Bilingual;
use unavez_report::Drawing;

/// Why a question has no answer.
#[derive(Debug, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind", content = "detail")]
pub enum Refusal {
    /// The model is wrong.
    Mistake(Box<Mistake>),
    /// It makes no sense, as when a link holds the run of another model.
    Invalid(String),
    /// It names something that the lab does not have.
    Unknown(String),
    /// The user's file is no longer what the page read.
    Outdated,
    /// The page was opened on another file than the lab now has.
    OtherFile,
    /// The lab could not do it.
    Failed(String),
}

/// An error in a model, for the page.
#[derive(Debug, Serialize)]
pub struct Mistake {
    message: String,
    help: Option<String>,
    /// The file that it is in, unless that is the model's own.
    file: Option<String>,
    line: Option<u32>,
    /// The code on that line.
    code: Option<String>,
    /// The run that leads to it, as SVG.
    diagram: Option<Bilingual<String>>,
}

impl Mistake {
    fn new(error: &ModelError, sources: &[Source]) -> Self {
        let site = error.site.filter(|site| site.line > 0);
        let source = site.and_then(|site| sources.get(site.file as usize));
        let code =
            site.zip(source).and_then(|(site, source)| source.text.lines().nth(site.line as usize - 1));
        Self {
            message: error.message.clone(),
            help: error.help.clone(),
            file: source.filter(|_| site.is_some_and(|site| site.file > 0)).map(|source| source.name.clone()),
            line: site.map(|site| site.line),
            code: code.map(|code| code.trim().to_owned()),
            diagram: None,
        }
    }
}

impl Refusal {
    /// An error that a run met.
    pub(crate) fn running(error: &RunError, spec: &Spec, narrow: bool) -> Self {
        let draw = |lang| Drawing { lang, narrow }.steps(spec, &error.trace);
        let diagram = (!error.trace.is_empty()).then(|| Bilingual::new(draw));
        Self::Mistake(Box::new(Mistake { diagram, ..Mistake::new(&error.error, &spec.sources) }))
    }
}

impl From<LoadError> for Refusal {
    fn from(failure: LoadError) -> Self {
        Self::Mistake(Box::new(Mistake::new(&failure.error, &failure.sources)))
    }
}
