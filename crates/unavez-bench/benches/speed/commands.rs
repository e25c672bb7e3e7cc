//! Each command on small and large models, with no peer to compare it with.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::measure::{Job, alternate, median, missed, root};

const OWN: &str = "crates/unavez-bench/models";

/// The median and the slowest check of the models in each folder.
pub fn models(unavez: &Path) -> Result<()> {
    println!("\n| Models | Median | Slowest |\n|---|---|---|");
    for (folder, most_for_median, most) in [
        ("models", 0.01, 0.1),
        ("models/incidents", 0.01, 0.1),
        ("models/recipes", 2.0, 2.0),
        ("models/time", 1.0, 1.0),
    ] {
        let mut costs = Vec::new();
        for model in models_in(folder)? {
            let name = model.file_name().unwrap_or_default().display();
            let [cost] = alternate(5, [Job::new(unavez, &format!("check {folder}/{name}")).exits(&[0, 1])])?;
            costs.push((cost, name.to_string()));
        }
        costs.sort_by(|a, b| a.0.seconds.total_cmp(&b.0.seconds));
        let (middle, (slowest, name)) =
            (median(costs.iter().map(|&(cost, _)| cost).collect()), &costs[costs.len() - 1]);
        let target = format!("{} ms and {} ms", most_for_median * 1e3, most * 1e3);
        let missed = missed(middle.seconds < most_for_median && slowest.seconds < most, &target);
        println!("| `{folder}` ({}) | {middle} | {slowest} (`{name}`) |{missed}", costs.len());
    }
    Ok(())
}

pub fn models_in(folder: &str) -> Result<Vec<PathBuf>> {
    let mut paths =
        std::fs::read_dir(root().join(folder))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "once"));
    Ok(paths)
}

pub fn commands(unavez: &Path) -> Result<()> {
    let (small, large) = ("", "--set OPERATIONS=3 --set WORKERS=3");
    let (reserve, leases) = (format!("{OWN}/reserve.once"), format!("{OWN}/leases.once"));
    let orphaning = format!("{reserve} --set RECONCILES=False");
    let row = |work: &str, command: &str, sizes: [&str; 2], status: &'static [i32]| -> Result<()> {
        let [small, large] =
            alternate(3, sizes.map(|size| Job::new(unavez, &format!("{command} {size}")).exits(status)))?;
        println!("| {work} | {small} | {large} |");
        Ok(())
    };
    let sizes = [small, large];
    println!("\n| Command | Small | Large |\n|---|---|---|");
    row("`check`, holds", &format!("check {reserve}"), sizes, &[0])?;
    row("`check`, false confirmation", &format!("check {reserve} --set ANSWERS_EARLY=True"), sizes, &[1])?;
    row("`check`, stuck", &format!("check {orphaning}"), sizes, &[1])?;
    row("the same as HTML", &format!("check {orphaning} --format html"), sizes, &[1])?;
    row("`check`, leases and random keys, holds", &format!("check {leases}"), sizes, &[0])?;
    row("the same, failing", &format!("check {leases} --set KEYED=False"), sizes, &[1])?;
    row(
        "`check`, 100 and 1,000 rows",
        &format!("check {OWN}/large_state.once"),
        [small, "--set ROWS=1000"],
        &[0],
    )?;
    row("`test`", &format!("test {reserve}"), sizes, &[0])?;
    row("`diff`", &format!("diff {reserve} {leases}"), sizes, &[0])?;
    let huge = "--set OPERATIONS=20 --set WORKERS=8 --faults 10";
    row("`sample`, 10,000 runs; large is 20 operations", &format!("sample {reserve}"), [small, huge], &[3])?;
    let saved =
        [("small", small), ("large", large)].map(|(name, size)| (format!("target/{name}-traces.json"), size));
    for (file, size) in &saved {
        let arguments = format!("check {orphaning} --format json {size}");
        let report = Command::new(unavez).args(arguments.split_whitespace()).current_dir(root()).output()?;
        std::fs::write(root().join(file), report.stdout)?;
    }
    row("`replay` of the stuck traces", &format!("replay {reserve}"), [&saved[0].0, &saved[1].0], &[1])
}
