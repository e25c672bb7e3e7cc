//! Prints the tables of `docs/performance.md`. Arguments choose sections; with none, all run.

mod commands;
mod failing;
mod live;
mod measure;
mod peers;
mod scale;

use std::path::Path;

use anyhow::{Result, ensure};

type Section = fn(&Path) -> Result<()>;

const SECTIONS: [(&str, Section); 9] = [
    ("scale", scale::scale),
    ("stateright", peers::stateright),
    ("threads", peers::threads),
    ("spin", peers::spin),
    ("loom", peers::loom),
    ("models", commands::models),
    ("commands", commands::commands),
    ("live", live::live),
    // It runs in this process, whose peak memory would count as that of each later child.
    ("failing", failing::failing),
];

fn main() -> Result<()> {
    let (flags, wanted): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with("--"));
    // `cargo test --all-targets` runs this too, without the flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    let names = SECTIONS.map(|(name, _)| name);
    ensure!(
        wanted.iter().all(|name| names.contains(&name.as_str())),
        "the sections are {}",
        names.join(", ")
    );
    let unavez = measure::build("", &["-p", "unavez"], "unavez")?;
    let chosen =
        SECTIONS.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name));
    chosen.into_iter().try_for_each(|(_, section)| section(&unavez))
}
