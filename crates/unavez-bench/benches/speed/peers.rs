//! unavez beside Stateright, Spin and loom, on the protocol in `tests/peers`.

use std::path::Path;

use anyhow::Result;

use crate::measure::{Job, alternate, build, heading, missed, root, row};
use crate::scale::MODELS;

/// A name, then the operations, workers and faults.
type Size = (&'static str, [u32; 3]);

const SMALL: Size = ("small", [2, 2, 2]);
const MEDIUM: Size = ("medium", [4, 3, 3]);
const WIDE: Size = ("wide", [4, 4, 3]);
const LARGE: Size = ("large", [5, 3, 3]);

fn label((name, [operations, workers, faults]): Size) -> String {
    format!("{name}: {operations} operations, {workers} workers, {faults} faults")
}

fn check(unavez: &Path, (_, [operations, workers, faults]): Size, threads: u32) -> Job {
    let bounds = format!("--set OPERATIONS={operations} --set WORKERS={workers} --faults {faults}");
    Job::new(unavez, &format!("check tests/peers/retry.once {bounds} --threads {threads}"))
}

pub fn stateright(unavez: &Path) -> Result<()> {
    let peer = build("tests/peers/stateright", &["--example", "retry"], "examples/retry")?;
    heading("Stateright", "unavez");
    for (size @ (_, [operations, workers, faults]), rounds, target) in
        [(MEDIUM, 3, 5.0), (WIDE, 1, 5.0), (LARGE, 1, 50.0)]
    {
        let theirs = Job::new(&peer, &format!("{operations} {workers} {faults} dfs 2 sorted"));
        let [theirs, ours] = alternate(rounds, [theirs, check(unavez, size, 2)])?;
        row(&label(size), theirs, ours, target);
    }
    Ok(())
}

pub fn threads(unavez: &Path) -> Result<()> {
    heading("One thread", "Two threads");
    let on =
        |threads| Job::new(unavez, &format!("check {MODELS}/stripe_three_orders.once --threads {threads}"));
    let [one, two] = alternate(3, [on(1), on(2)])?;
    row("`stripe_three_orders`", one, two, 1.6);
    Ok(())
}

pub fn spin(unavez: &Path) -> Result<()> {
    if Job::new("spin", "-V").run().is_err() {
        println!("\nSkipped Spin: `spin` is not installed.");
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    std::fs::copy(root().join("tests/peers/spin/retry.pml"), folder.path().join("retry.pml"))?;
    heading("Spin: generate, compile, run", "unavez");
    for (size @ (_, [operations, workers, faults]), table_bits, target) in
        [(SMALL, 18, 20.0), (MEDIUM, 24, 5.0)]
    {
        let theirs =
            Job::new("spin", &format!("-DK={operations} -DW={workers} -DF={faults} -DSORTED -a retry.pml"))
                .then("gcc", "-O2 -w -DSAFETY -DNOFAIR -DNOREDUCE -DNOBOUNDCHECK -o pan pan.c")
                .then(folder.path().join("pan"), &format!("-n -w{table_bits} -m100000"));
        let [theirs, ours] = alternate(3, [theirs.within(folder.path()), check(unavez, size, 2)])?;
        row(&label(size), theirs, ours, target);
    }
    Ok(())
}

pub fn loom(_: &Path) -> Result<()> {
    let peer = build("tests/peers/threads", &["--example", "retry"], "examples/retry")?;
    let harness = build("", &["-p", "unavez-harness", "--example", "threads"], "examples/threads")?;
    heading("loom", "unavez-harness");
    let [theirs] = alternate(1, [Job::new(peer, "loom 3 2")])?;
    let [ours, larger] = alternate(5, [Job::new(&harness, "3 2 0"), Job::new(&harness, "5 2 3")])?;
    row("3 workers, 2 deliveries each, no faults", theirs, ours, 100.0);
    println!(
        "| 5 workers, 2 deliveries each, 3 faults | | {larger} | |{}",
        missed(larger.seconds < 60.0, "a minute")
    );
    Ok(())
}
