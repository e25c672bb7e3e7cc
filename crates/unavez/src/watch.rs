//! Notices when a model, or a file that it imports, is saved.
//!
//! It loads the models again and again, and compares what the loader read. That takes a millisecond,
//! and sees what a list of watched files would miss: an import that is created later, a new file that
//! hides a contract, a link that moves, a folder shared with a container.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use unavez_engine::{Program, Source};

use crate::options::Changes;

const BETWEEN_LOOKS: Duration = Duration::from_millis(150);
/// Models that are slow to load are looked at less often: this many times their loading time apart.
const IDLE_RATIO: u32 = 10;

/// The files of each model as they were read, and the error if it did not load.
type Reading = Vec<(Vec<Source>, Option<String>)>;

/// Calls `round` now and after each change, for as long as it returns true. Its flag is set as soon
/// as its result would be out of date.
pub fn watch(models: &[PathBuf], changes: &Changes, mut round: impl FnMut(&Arc<AtomicBool>) -> bool) {
    let read = || -> Reading {
        let one = |path: &PathBuf| match changes.load(path) {
            Ok(model) => (model.spec().sources.clone(), None),
            Err(mistake) => (mistake.sources().to_vec(), Some(mistake.message().to_owned())),
        };
        models.iter().map(one).collect()
    };
    let mut reading = read();
    loop {
        let outdated = Arc::new(AtomicBool::new(false));
        let (goes_on, next) = thread::scope(|scope| {
            let watcher = scope.spawn(|| next_reading(&reading, read, &outdated));
            let goes_on = round(&outdated);
            outdated.fetch_or(!goes_on, Ordering::Relaxed);
            (goes_on, watcher.join().expect("loading a model does not panic"))
        });
        if !goes_on {
            return;
        }
        reading = next;
    }
}

/// Waits until the files differ from `first`, and then until they stay the same: an editor may
/// empty a file before it writes it.
fn next_reading(first: &Reading, read: impl Fn() -> Reading, outdated: &AtomicBool) -> Reading {
    let (mut last, mut pause) = (first.clone(), BETWEEN_LOOKS);
    loop {
        thread::sleep(pause);
        let start = Instant::now();
        let reading = read();
        pause = BETWEEN_LOOKS.max(start.elapsed() * IDLE_RATIO);
        if reading != last {
            outdated.store(true, Ordering::Relaxed);
            last = reading;
        } else if outdated.load(Ordering::Relaxed) {
            return last;
        }
    }
}
