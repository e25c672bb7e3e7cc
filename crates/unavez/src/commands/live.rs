//! `unavez live`: an application that already exists, behind proxies.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum, ValueHint};
use unavez_engine::{ModelError, Report, Source};
use unavez_lang::LoadError;
use unavez_live::Options;
use unavez_report::FrontEnd;

use super::replay::{self, Outcome};
use super::test::{Case, Comparison, ExpectLine};
use crate::budget::Budget;
use crate::console::Console;
use crate::files::{is_model, require_file};
use crate::findings::Identity;
use crate::format::{Ci, ReportFormat};
use crate::mistake::{Mistake, Result};
use crate::options::{self, Changes, Format, Resources};
use crate::status::Status;

const MOST_BYTES: u64 = 2_000_000;

#[derive(Args)]
#[command(after_help = "It runs the commands in the file. Start one with: unavez new --live shop.toml")]
pub struct Live {
    /// The .toml file that describes the application
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,

    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: LiveFormat,

    /// Run only the traces of this report, which was saved with --format json
    #[arg(long, value_name = "TRACE", value_hint = ValueHint::FilePath)]
    replay: Option<PathBuf>,

    /// The most faults in one run [default: the file's max_faults, or 2]
    #[arg(long, value_name = "N", value_parser = options::faults, allow_negative_numbers = true)]
    faults: Option<u32>,

    /// Assume that this kind of fault never happens (repeatable, or with commas)
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    without: Vec<String>,

    /// End the search after this long, and report what it has found
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds, allow_negative_numbers = true)]
    timeout: Option<Duration>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum LiveFormat {
    #[default]
    Text,
    Json,
    Html,
    Mermaid,
    Junit,
    Github,
    Sarif,
}

impl Live {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        let changes = Changes { faults: self.faults, without: self.without.clone(), set: Vec::new() };
        let resources = Resources { threads: None, timeout: self.timeout, max_memory: None };
        let budget = Budget::new(&resources);
        console.style.front_end = FrontEnd::Live;
        if let Some(trace) = &self.replay {
            return self.replay(trace, &changes, &budget, console);
        }
        let (start, mut is_test) = (Instant::now(), false);
        let result = self.load(&changes).and_then(|mut live| {
            let source = live.spec().sources[0].clone();
            let report =
                live.check(&budget.limits(&source.name, "runs")).map_err(|it| mistake(it, source))?;
            is_test = live.expectations().is_some();
            Ok(compare(&live, report))
        });
        let case = Case { path: self.file.clone(), result };
        match (self.format, &case.result) {
            (LiveFormat::Junit, _) => {
                console.print(&unavez_report::junit(&[case.junit(&changes, start.elapsed())]))
            }
            (LiveFormat::Json, Ok(_)) if is_test => case.print_json(&changes, console),
            (LiveFormat::Github | LiveFormat::Sarif, result) if is_test || result.is_err() => {
                let ci = if self.format == LiveFormat::Github { Ci::Github } else { Ci::Sarif };
                ci.print(&case.alerts(&changes, &console.style), console);
            }
            (LiveFormat::Text, Ok(_)) if is_test && case.grade().status() != Status::Passed => {
                case.print_text(&changes, console);
            }
            (format, Ok(Comparison { spec, report, .. })) => {
                console.print(&format.of_report().render(spec, report, &changes, &console.style));
                if is_test && format == LiveFormat::Text {
                    console.line("");
                    case.print_text(&changes, console);
                }
            }
            (_, Err(_)) => {}
        }
        let status = case.grade().status();
        case.result.map(|_| status)
    }

    fn load(&self, changes: &Changes) -> Result<unavez_live::Live> {
        let path = &self.file;
        if is_model(path) {
            return Err(Mistake::cannot("run", path, "it is a model").help("check it with `unavez check`"));
        }
        require_file(path)?;
        if path.metadata().is_ok_and(|found| found.len() > MOST_BYTES) {
            return Err(Mistake::cannot("read", path, "it has more than 2,000,000 bytes"));
        }
        let text = std::fs::read_to_string(path).map_err(|error| Mistake::cannot("read", path, error))?;
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let source = Source { name: path.to_string_lossy().into_owned(), text, built_in: false };
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let options =
            Options { faults: changes.faults, without: changes.without.clone(), ..Options::default() };
        unavez_live::Live::load(&source, folder, &options).map_err(|error| mistake(error, source))
    }

    fn replay(
        &self,
        trace: &Path,
        given: &Changes,
        budget: &Budget,
        console: &mut Console,
    ) -> Result<Status> {
        let format = match self.format {
            LiveFormat::Text => Format::Text,
            LiveFormat::Json => Format::Json,
            _ => return Err(Mistake::new("--replay writes text or JSON")),
        };
        let (mut outcomes, mut notes) = (Vec::new(), Vec::new());
        for report in replay::reports(trace, &self.file)? {
            let changes = replay::options(&report.options, given);
            let mut live = self.load(&changes)?;
            let (source, traces) =
                (live.spec().sources[0].clone(), report.runs.iter().map(|run| &run.trace[..]));
            let replayed = live.replay(&Vec::from_iter(traces), &budget.limits(&source.name, "runs"));
            for (run, replayed) in report.runs.iter().zip(replayed.map_err(|error| mistake(error, source))?) {
                outcomes.push(Outcome::new(live.spec(), run, replayed, &changes, &console.style));
            }
            notes.extend(changes.note());
        }
        Ok(replay::Results { model: &self.file, trace, outcomes, notes, command: "unavez live" }
            .print(format, console))
    }
}

impl LiveFormat {
    fn of_report(self) -> ReportFormat {
        match self {
            Self::Text | Self::Junit => ReportFormat::Text,
            Self::Json => ReportFormat::Json,
            Self::Html => ReportFormat::Html,
            Self::Mermaid => ReportFormat::Mermaid,
            Self::Github => ReportFormat::Github,
            Self::Sarif => ReportFormat::Sarif,
        }
    }
}

/// A file without `expect` must hold.
fn compare(live: &unavez_live::Live, report: Report) -> Comparison {
    let lines = live.expectations().into_iter().flatten().map(|(expected, span)| {
        let identity = Identity::new(&expected.property, expected.of.as_deref(), &expected.faults);
        ExpectLine { identity: Some(identity), span }
    });
    Comparison::new(live.spec().clone(), report, lines.collect())
}

fn mistake(error: ModelError, source: Source) -> Mistake {
    LoadError { error, sources: vec![source] }.into()
}
