//! The TOML file that describes an application, as it is written.

mod forms;
mod spec;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;
use unavez_engine::{Answer, ModelError, Site, Source};

use crate::stop::{Result, Stop};
pub use forms::{Expectation, Loopback, Route, Span, Statuses};
pub use spec::kinds;

type Names = Vec<Spanned<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[serde(skip)]
    pub source: Source,
    /// Where its commands run.
    #[serde(skip)]
    pub folder: PathBuf,
    pub expect: Option<Vec<Spanned<Expectation>>>,
    pub max_faults: Option<Spanned<u32>>,
    pub app: Spanned<App>,
    #[serde(default)]
    pub postgres: BTreeMap<String, Postgres>,
    #[serde(default)]
    pub redis: BTreeMap<String, Redis>,
    #[serde(default)]
    pub http: BTreeMap<String, Http>,
    #[serde(default, rename = "request")]
    pub requests: Vec<Request>,
    #[serde(default)]
    answers: BTreeMap<Statuses, Answer>,
    #[serde(default)]
    assume: Vec<Assume>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    pub start: String,
    pub setup: Option<String>,
    /// A command, or a route of the application.
    pub job: Option<String>,
    pub time_passes: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default = "number::<2>")]
    pub workers: usize,
    #[serde(default = "number::<10>")]
    pub rounds: usize,
    #[serde(default = "seconds::<3600>")]
    pub retries_for: Span,
    /// How long a process may take to start, or go without a call or an answer.
    #[serde(default = "seconds::<30>")]
    pub timeout: Span,
    /// How long to wait for more calls after a response.
    #[serde(default = "seconds::<0>")]
    pub linger: Span,
    /// Give every run fresh processes, without looking for signs of memory first.
    #[serde(default)]
    pub fresh: bool,
    #[serde(default)]
    later: Names,
    #[serde(default)]
    may: Names,
    #[serde(default)]
    may_repeat: Names,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Postgres {
    pub env: Spanned<String>,
    pub scheme: Option<String>,
    pub schema: Option<Spanned<String>>,
    pub acts: Option<Spanned<String>>,
    #[serde(default)]
    pub invariants: BTreeMap<String, Spanned<String>>,
    pub time_passes: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Redis {
    pub env: Spanned<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Http {
    pub env: Spanned<String>,
    pub acts: Option<Route>,
    pub undoes: Option<Route>,
    pub escalates: Option<Route>,
    pub finds: Option<Route>,
    #[serde(default)]
    pub parts: Vec<String>,
    pub key: Option<String>,
    pub status: Option<u16>,
    pub reply: Option<String>,
    pub found: Option<String>,
    pub missing: Option<String>,
    #[serde(default)]
    pub replies: BTreeMap<Route, String>,
    pub upstream: Option<Loopback>,
    pub reset: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub id: Spanned<String>,
    pub send: Route,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub json: Option<serde_json::Value>,
    pub form: Option<BTreeMap<String, String>>,
    pub body: Option<String>,
    name: Option<String>,
    payload: Option<serde_json::Value>,
    #[serde(default)]
    may_reject: bool,
    after: Option<Spanned<String>>,
    does: Option<Names>,
    later: Option<Names>,
    undoes: Option<Names>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Assume {
    no: Names,
    at: Option<Spanned<String>>,
    because: Option<String>,
}

fn number<const N: usize>() -> usize {
    N
}

fn seconds<const N: u64>() -> Span {
    Span(Duration::from_secs(N))
}

impl File {
    pub fn parse(source: &Source, folder: &Path) -> std::result::Result<Self, ModelError> {
        let file: Self = toml::from_str(&source.text).map_err(|error| {
            let error_at = |span| located(source, span, ModelError::new(error.message()));
            error.span().map_or_else(|| ModelError::new(error.message()), error_at)
        })?;
        Ok(Self { source: source.clone(), folder: folder.to_owned(), ..file })
    }

    /// The ids of the requests, each once.
    pub fn ids(&self) -> Vec<String> {
        let mut ids = Vec::new();
        for id in self.requests.iter().map(|request| request.id.get_ref()) {
            ids.extend((!ids.contains(id)).then(|| id.clone()));
        }
        ids
    }

    /// Each service's name and variable, in the order of the spec.
    pub fn services(&self) -> impl Iterator<Item = (&String, &Spanned<String>)> {
        let postgres = self.postgres.iter().map(|(name, it)| (name, &it.env));
        let redis = self.redis.iter().map(|(name, it)| (name, &it.env));
        postgres.chain(redis).chain(self.http.iter().map(|(name, it)| (name, &it.env)))
    }

    /// What a status tells the sender.
    pub fn answer(&self, status: u16) -> Option<Answer> {
        let declared = [Statuses::One(status), Statuses::Class(status / 100)];
        declared.iter().find_map(|statuses| self.answers.get(statuses).copied()).or(match status {
            202 => Some(Answer::Accepted),
            200..300 => Some(Answer::Done),
            408 | 409 | 425 | 429 | 500..600 => Some(Answer::Retry),
            400..500 => Some(Answer::Rejected),
            _ => None,
        })
    }

    pub fn read_beside(&self, path: &Spanned<String>) -> Result<String> {
        let text = std::fs::read_to_string(self.folder.join(path.get_ref()));
        let text =
            text.map_err(|error| self.error_at(path, format!("cannot read {}: {error}", path.get_ref())))?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }

    /// Places a mistake at the value that it comes from.
    pub fn blame<T>(&self, value: &Spanned<T>, stop: Stop) -> Stop {
        match stop {
            Stop::Mistake(error) => located(&self.source, value.span(), *error).into(),
            other => other,
        }
    }

    pub fn error_at<T>(&self, value: &Spanned<T>, message: impl Into<String>) -> ModelError {
        located(&self.source, value.span(), ModelError::new(message))
    }
}

fn located(source: &Source, span: Range<usize>, error: ModelError) -> ModelError {
    let line = source.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() as u32 + 1;
    ModelError { site: Some(Site { file: 0, line }), span: Some(span), ..error }
}
