//! Runs the engine within the user's limits, with progress on a terminal and an ear for Ctrl-C.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use unavez_engine::{Limits, Program, Progress, Report, RunError};
use unavez_lang::Model;
use unavez_report::printable;

use crate::console::count;
use crate::mistake::{Mistake, Result};
use crate::options::Resources;

/// A search that has found nothing shows no progress before this.
const PATIENCE: Duration = Duration::from_secs(1);
/// Wrappers such as `timeout` deliver one interrupt twice. Those this close together are one.
const ECHO: Duration = Duration::from_millis(200);
/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Set by the first Ctrl-C, which ends this search and all later ones. A second one exits at once.
static CANCEL: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let cancel = Arc::new(AtomicBool::new(false));
    let (flag, mut first) = (cancel.clone(), None);
    // If the handler cannot be set, Ctrl-C ends the process as usual.
    let _ = ctrlc::set_handler(move || {
        flag.store(true, Ordering::Relaxed);
        if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
            std::process::exit(INTERRUPTED);
        }
    });
    cancel
});

/// What may be spent on one model.
pub struct Budget<'a> {
    resources: &'a Resources,
    start: Instant,
    cancel: Arc<AtomicBool>,
}

impl<'a> Budget<'a> {
    /// Starts the clock.
    pub fn new(resources: &'a Resources) -> Self {
        Self::until(resources, &CANCEL)
    }

    /// The same for a search that this flag ends, and not Ctrl-C.
    pub fn until(resources: &'a Resources, cancel: &Arc<AtomicBool>) -> Self {
        Self { resources, start: Instant::now(), cancel: cancel.clone() }
    }

    /// Explores every run of a model, and explains its findings.
    pub fn check(&self, model: &Model) -> Result<Report> {
        self.check_explaining_if(model, |_| true)
    }

    /// The same for a report that may never be shown. Explaining can cost as much as the search.
    pub fn check_explaining_if(&self, model: &Model, shown: impl FnOnce(&Report) -> bool) -> Result<Report> {
        self.spend(model, "states", |limits| {
            unavez_engine::simulate(model, limits, |run| {
                let report = run.check()?;
                Ok(if shown(&report) { run.explain(report) } else { report })
            })
        })
    }

    /// Runs a search with what is left. Its progress is counted in `unit`.
    pub fn spend<T>(
        &self,
        model: &Model,
        unit: &'static str,
        search: impl FnOnce(&Limits) -> std::result::Result<T, RunError>,
    ) -> Result<T> {
        static HAS_SEARCHED: AtomicBool = AtomicBool::new(false);
        if HAS_SEARCHED.swap(true, Ordering::Relaxed) {
            unavez_engine::release_freed_memory();
        }
        search(&self.limits(&model.spec().sources[0].name, unit))
            .map_err(|error| Mistake::in_run(error, model.spec()))
    }

    /// What is left, for a search of the file with this name.
    pub fn limits(&self, name: &str, unit: &'static str) -> Limits {
        Limits {
            threads: self.resources.threads.unwrap_or(0),
            timeout: self.time_left(),
            max_memory: self.resources.max_memory,
            cancel: self.cancel.clone(),
            progress: io::stderr().is_terminal().then(|| spinner(name, unit)),
            persist: self.resources.timeout.is_some() || self.resources.max_memory.is_some(),
            ..Limits::default()
        }
    }

    fn time_left(&self) -> Option<Duration> {
        self.resources.timeout.map(|timeout| timeout.saturating_sub(self.start.elapsed()))
    }
}

/// Shows one line, which is cleared when the function is dropped.
fn spinner(model: &str, unit: &'static str) -> Arc<dyn Fn(Progress) + Send + Sync> {
    let (model, bar) = (printable(model), OnceLock::new());
    Arc::new(move |progress: Progress| {
        if progress.elapsed < PATIENCE && progress.violated.is_none() {
            return;
        }
        let bar = bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
            ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        let found = progress.violated.map(|property| format!("found {}; ", printable(&property.to_string())));
        bar.set_message(format!(
            "{}{} {unit}, {}, {}, {} s: {model}",
            found.unwrap_or_default(),
            HumanCount(progress.states),
            count(progress.faults as usize, "fault"),
            HumanBytes(progress.memory),
            progress.elapsed.as_secs(),
        ));
        bar.tick();
    })
}
