//! Builds programs, and measures whole processes.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Builds a release target of the package in `folder`, and returns the path of `artifact`.
pub fn build(folder: &str, target: &[&str], artifact: &str) -> Result<PathBuf> {
    let into = root().join("target").join(folder.split_once('/').map_or("", |(_, own)| own));
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(root().join(folder))
        .args(["build", "--release", "--locked", "--target-dir"])
        .arg(&into);
    ensure!(cargo.args(target).status()?.success(), "could not build {artifact}");
    Ok(into.join("release").join(artifact))
}

/// Commands that run one after another, and the exit statuses that the last may give.
pub struct Job {
    commands: Vec<Command>,
    statuses: &'static [i32],
}

/// Seconds from start to exit, and peak resident memory.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

impl Job {
    /// A job that must succeed. Its arguments are separated by spaces.
    pub fn new(program: impl AsRef<Path>, arguments: &str) -> Self {
        Self { commands: Vec::new(), statuses: &[0] }.then(program, arguments)
    }

    pub fn then(mut self, program: impl AsRef<Path>, arguments: &str) -> Self {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split_whitespace()).current_dir(root()).stdout(Stdio::null());
        self.commands.push(command);
        self
    }

    pub fn within(mut self, folder: &Path) -> Self {
        self.commands.iter_mut().for_each(|command| _ = command.current_dir(folder));
        self
    }

    pub fn exits(self, statuses: &'static [i32]) -> Self {
        Self { statuses, ..self }
    }

    pub fn run(&mut self) -> Result<Cost> {
        let (start, mut peak, last) = (Instant::now(), 0, self.commands.len() - 1);
        for (number, command) in self.commands.iter_mut().enumerate() {
            let used = command.spawn().with_context(|| format!("could not start {command:?}"))?.wait4()?;
            let expected = if number == last { self.statuses } else { &[0] };
            ensure!(
                used.status.code().is_some_and(|code| expected.contains(&code)),
                "{command:?} ended with {}",
                used.status
            );
            peak = peak.max(used.rusage.maxrss);
        }
        Ok(Cost { seconds: start.elapsed().as_secs_f64(), megabytes: peak as f64 / 1e6 })
    }
}

/// Runs the jobs in turn, `rounds` times, and gives each one's median.
pub fn alternate<const N: usize>(rounds: usize, mut jobs: [Job; N]) -> Result<[Cost; N]> {
    let mut costs = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (job, costs) in jobs.iter_mut().zip(&mut costs) {
            costs.push(job.run()?);
        }
    }
    Ok(costs.map(median))
}

pub fn median(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    costs[costs.len() / 2]
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.seconds < 1.0 {
            write!(f, "{:.1} ms, {:.0} MB", self.seconds * 1e3, self.megabytes)
        } else {
            write!(f, "{:.2} s, {:.0} MB", self.seconds, self.megabytes)
        }
    }
}

/// A table of comparisons, in Markdown.
pub fn heading(other: &str, ours: &str) {
    println!("\n| Work | {other} | {ours} | Ratio |\n|---|---|---|---|");
}

pub fn row(work: &str, other: Cost, ours: Cost, target: f64) {
    let ratio = other.seconds / ours.seconds;
    println!("| {work} | {other} | {ours} | {ratio:.1}× |{}", missed(ratio >= target, &format!("{target}×")));
}

/// What follows a row that falls short of its target.
pub fn missed(met: bool, target: &str) -> String {
    if met { String::new() } else { format!(" <!-- missed: {target} -->") }
}
