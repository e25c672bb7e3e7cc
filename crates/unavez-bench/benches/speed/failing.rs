//! Designs of a real size with a bug put in, through the Rust API: how soon it shows, and what the report adds.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use unavez_engine::{Limits, Progress};
use unavez_lang::{Model, Options};

use crate::measure::{missed, root};
use crate::scale::MODELS;

/// A model, the bug, and the text that is replaced to make it.
const BUGS: [(&str, &str, &str, &str); 5] = [
    ("stripe_three_orders", "keys expire", "assume_no(\"key-expiry\"", "assume_no(\"give-up\""),
    (
        "stripe_three_orders",
        "a 500 counts as failed",
        "db.update(req, \"in review\")",
        "db.update(req, \"failed\")",
    ),
    ("checkout", "keys expire", "assume_no(\"key-expiry\"", "assume_no(\"give-up\""),
    (
        "checkout",
        "the mail has no key and is not sent again",
        "email.act(buy, key=buy.id)\n        db.delete(key)",
        "db.delete(key)\n        email.act(buy)",
    ),
    ("wallet", "read committed", "isolation=\"serializable\", ", ""),
];

/// When the reports of progress first showed something. They come every tenth of a second.
#[derive(Default)]
struct Seen {
    violation: Option<Duration>,
    states: u64,
    last_state: Duration,
}

pub fn failing(_: &Path) -> Result<()> {
    println!(
        "\n| Model | Bug | First finding | Exploration | Whole report | Ratio |\n|---|---|---|---|---|---|"
    );
    for (name, bug, old, new) in BUGS {
        let text = std::fs::read_to_string(root().join(format!("{MODELS}/{name}.once")))?;
        ensure!(text.contains(old), "{name} has no `{old}`");
        let model = Model::from_source(name, &text.replace(old, new), None, &Options::default())
            .map_err(|failure| anyhow!("{name}: {}", failure.error.message))?;
        let seen = Arc::new(Mutex::new(Seen::default()));
        let shared = seen.clone();
        let progress = move |progress: Progress| {
            let mut seen = shared.lock().unwrap_or_else(PoisonError::into_inner);
            seen.violation = seen.violation.or(progress.violated.map(|_| progress.elapsed));
            if std::mem::replace(&mut seen.states, progress.states) != progress.states {
                seen.last_state = progress.elapsed;
            }
        };
        let limits = Limits { threads: 2, progress: Some(Arc::new(progress)), ..Limits::default() };
        let start = Instant::now();
        let report =
            unavez_engine::check(&model, &limits).map_err(|run| anyhow!("{name}: {}", run.error.message))?;
        let (whole, seen) = (start.elapsed(), seen.lock().unwrap_or_else(PoisonError::into_inner));
        ensure!(report.complete() && !report.findings.is_empty(), "{name} has no finding with `{new}`");
        let [first, explored, whole] =
            [seen.violation.unwrap_or(whole), seen.last_state, whole].map(|it| it.as_secs_f64());
        let (ratio, missed) = (whole / explored, missed(whole <= 2.0 * explored, "2×"));
        println!(
            "| `{name}` | {bug} | {first:.1} s | {explored:.1} s | {whole:.1} s | {ratio:.1}× |{missed}"
        );
    }
    Ok(())
}
