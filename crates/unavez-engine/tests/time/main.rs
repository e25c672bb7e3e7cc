//! Models with `timing`.

mod generate;
mod rules;
mod schedules;
mod ticks;

use unavez_engine::{Limits, Report, simulate};
use unavez_lang::{Model, Options};

fn load(text: &str, set: &[(&str, &str)]) -> Model {
    let set = set.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    Model::from_source("model.once", text, None, &Options { set, ..Options::default() })
        .unwrap_or_else(|failure| panic!("{:?} in\n{text}", failure.error))
}

fn limits() -> Limits {
    Limits { threads: 1, ..Limits::default() }
}

/// A search alone, with no thresholds.
fn search(model: &Model) -> Result<Report, unavez_engine::RunError> {
    simulate(model, &limits(), |run| run.check())
}

/// Each finding as `property fault+fault`.
fn findings(report: &Report) -> Vec<String> {
    let claim =
        |it: &unavez_engine::Finding| format!("{} {}", it.property, it.faults.join("+")).trim().to_owned();
    report.findings.iter().map(claim).collect()
}
