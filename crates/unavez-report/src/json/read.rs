//! Reads the stored format.

use serde::Deserialize;
use serde_json::{Deserializer, Value};
use unavez_engine::{Property, Step};

use super::{JsonStep, Overrides, SCHEMA};
use crate::escape::printable;

/// What a replay needs of one model's report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Saved {
    /// The name that the model had.
    pub model: String,
    /// The options that it was checked with.
    pub options: Overrides,
    /// The trace of each finding, or the run that was made by hand.
    pub runs: Vec<SavedRun>,
}

/// A saved trace.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct SavedRun {
    /// What it violated; nothing for a run that was made by hand.
    pub property: Option<Property>,
    /// The service whose action it was about, if the report says.
    #[serde(default)]
    pub of: Option<String>,
    /// Its kinds of fault, sorted.
    #[serde(default)]
    pub faults: Vec<String>,
    /// Its steps.
    #[serde(deserialize_with = "steps")]
    pub trace: Vec<Step>,
}

fn steps<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<Vec<Step>, D::Error> {
    Ok(Vec::<JsonStep>::deserialize(stored)?.into_iter().map(Step::from).collect())
}

/// Why a text is not a saved report.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// There is nothing in it.
    #[error("it is empty; save a report with `unavez check --format json`")]
    Empty,
    /// It is not JSON, or is cut off.
    #[error("it is not valid JSON: {0}; save a report with `unavez check --format json`")]
    Syntax(String),
    /// It is JSON of some other kind.
    #[error("the JSON on line {0} is not an unavez report: it has no `schema` number")]
    NotAReport(usize),
    /// It is from another version of the format.
    #[error("the report on line {line} has schema {found}, and this unavez reads schema {SCHEMA}")]
    Schema {
        /// Where the report begins.
        line: usize,
        /// Its version.
        found: u64,
    },
    /// A field is missing or has the wrong form.
    #[error("the report on line {line} is damaged: {problem}")]
    Damaged {
        /// Where the report begins.
        line: usize,
        /// Which field, and what is wrong with it.
        problem: String,
    },
}

#[derive(Deserialize)]
struct Document {
    model: String,
    #[serde(default)]
    options: Overrides,
    findings: Vec<SavedRun>,
    run: Option<Vec<JsonStep>>,
}

/// Loads every report in a text. It may have been reformatted, and may have fields of a later
/// version. The line of a model that was wrong has no runs, and is left out.
pub fn read_saved(text: &str) -> Result<Vec<Saved>, ReadError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.trim().is_empty() {
        return Err(ReadError::Empty);
    }
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    let (mut reports, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        match values.next() {
            Some(Ok(value)) => reports.extend(report(&value, line)?),
            Some(Err(error)) => return Err(ReadError::Syntax(error.to_string())),
            None => return Ok(reports),
        }
    }
}

fn report(value: &Value, line: usize) -> Result<Option<Saved>, ReadError> {
    match value["schema"].as_u64() {
        None => return Err(ReadError::NotAReport(line)),
        Some(found) if found != SCHEMA => return Err(ReadError::Schema { line, found }),
        Some(_) if value["error"].is_object() => return Ok(None),
        Some(_) => {}
    }
    let document: Document = serde_path_to_error::deserialize(value)
        .map_err(|error| ReadError::Damaged { line, problem: printable(&error.to_string()) })?;
    let by_hand = document.run.map(|trace| {
        let trace: Vec<Step> = trace.into_iter().map(Step::from).collect();
        let kinds: std::collections::BTreeSet<&String> = trace.iter().flat_map(|step| &step.faults).collect();
        SavedRun { property: None, of: None, faults: kinds.into_iter().cloned().collect(), trace }
    });
    let runs = document.findings.into_iter().chain(by_hand).collect();
    Ok(Some(Saved { model: document.model, options: document.options, runs }))
}
