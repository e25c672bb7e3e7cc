//! Waiting for a process without spinning.

use std::time::{Duration, Instant};

use crate::process::Process;
use crate::system::wait_for_input;

/// How long something has been waited for, and how long to sleep before looking again.
pub struct Wait {
    start: Instant,
    nap: Duration,
}

impl Wait {
    const SHORTEST: Duration = Duration::from_micros(100);
    const LONGEST: Duration = Duration::from_millis(20);

    pub fn new() -> Self {
        Self { start: Instant::now(), nap: Self::SHORTEST }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Sleeps until the process sends something, but not for long: nothing tells us when it falls asleep.
    pub fn on(&mut self, process: &Process) {
        let start = Instant::now();
        wait_for_input(process.sockets(), self.nap);
        self.nap =
            if start.elapsed() < self.nap { Self::SHORTEST } else { (self.nap * 5 / 4).min(Self::LONGEST) };
    }
}
