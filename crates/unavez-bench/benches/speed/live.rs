//! `unavez live` on the applications of `tests/live`, beside a load test that has no control over them.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::measure::root;

const DESIGNS: [&str; 5] = [
    "flask_orders/racy",
    "flask_orders/sound",
    "express_checkout/unkeyed",
    "express_checkout/keyed",
    "fastapi_middleware/invite",
];
const REPEATS: usize = 3;

/// A command that finds what `tests/live/install` has installed.
fn command(program: impl AsRef<Path>) -> Result<Command> {
    let (programs, inherited) =
        (root().join("target/live/bin"), std::env::var_os("PATH").unwrap_or_default());
    ensure!(programs.exists(), "run tests/servers --install and tests/live/install first");
    let mut command = Command::new(program.as_ref());
    command
        .env("PATH", std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&inherited)))?);
    command.current_dir(root());
    Ok(command)
}

/// The median time of a check, with its runs and its findings.
fn check(unavez: &Path, file: &str, faults: &str) -> Result<String> {
    let (mut seconds, mut report) = (Vec::new(), serde_json::Value::Null);
    for _ in 0..REPEATS {
        let start = Instant::now();
        let output =
            command(unavez)?.args(["live", file, "--faults", faults, "--format", "json"]).output()?;
        seconds.push(start.elapsed().as_secs_f64());
        report = serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        ensure!(report["complete"] == true, "the check of {file} was incomplete");
    }
    seconds.sort_by(f64::total_cmp);
    let runs =
        report["notes"][0].as_str().and_then(|note| note.split(' ').nth(2)).context("no count of runs")?;
    let findings = report["findings"].as_array().map_or(0, Vec::len);
    Ok(format!("{:.1} s, {runs} runs, {findings} findings", seconds[REPEATS / 2]))
}

pub fn live(unavez: &Path) -> Result<()> {
    println!(
        "\n| Design | 1 fault | 2 faults | Of 1,000 simultaneous pairs, with no control |\n|---|---|---|---|"
    );
    for design in DESIGNS {
        let file = format!("tests/live/{design}.toml");
        let load = command(root().join("tests/servers"))?
            .args(["python3", "tests/live/pairs.py", &file])
            .output()?;
        ensure!(load.status.success(), "{}", String::from_utf8_lossy(&load.stderr));
        let met = String::from_utf8_lossy(&load.stdout);
        println!(
            "| `{design}` | {} | {} | {} |",
            check(unavez, &file, "1")?,
            check(unavez, &file, "2")?,
            met.trim()
        );
    }
    Ok(())
}
