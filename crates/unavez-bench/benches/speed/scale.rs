//! Designs of a real size, beside the first release in the same run.

use std::path::Path;

use anyhow::Result;

use crate::commands::models_in;
use crate::measure::{Job, alternate, build, heading, median, missed, root, row};

const FIRST_RELEASE: &str = "150dad8";
pub const MODELS: &str = "crates/unavez-bench/models/scale";
const FINISHED_BEFORE: [&str; 4] = ["stripe_three_orders", "consumer_group", "wallet", "checkout"];
const UNFINISHED_BEFORE: [&str; 2] = ["outbox_two_orders", "twenty_orders"];

pub fn scale(unavez: &Path) -> Result<()> {
    let source = format!("target/release-{FIRST_RELEASE}");
    if !root().join(&source).exists() {
        Job::new("git", &format!("archive --prefix {source}/ --output {source}.tar {FIRST_RELEASE}"))
            .then("tar", &format!("-xf {source}.tar"))
            .run()?;
    }
    let first = build(&source, &["-p", "unavez"], "unavez")?;
    let check =
        |binary: &Path, model: &str| Job::new(binary, &format!("check {MODELS}/{model}.once --threads 2"));
    heading("First release", "unavez");
    let mut product = 1.0;
    for model in FINISHED_BEFORE {
        let ([before], [now]) =
            (alternate(1, [check(&first, model)])?, alternate(5, [check(unavez, model)])?);
        row(&format!("`{model}`"), before, now, 5.0);
        product *= before.seconds / now.seconds;
    }
    let mean = product.powf(1.0 / FINISHED_BEFORE.len() as f64);
    println!("| Geometric mean | | | {mean:.1}× |{}", missed(mean >= 20.0, "20×"));
    for model in UNFINISHED_BEFORE {
        let [now] = alternate(5, [check(unavez, model)])?;
        let met = now.seconds < 60.0 && now.megabytes < 2000.0;
        println!("| `{model}` | not run | {now} | |{}", missed(met, "a minute and 2 GB"));
    }
    let mut small = Vec::new();
    for model in models_in(&format!("{source}/models"))? {
        let arguments = format!("check {source}/models/{}", model.file_name().unwrap_or_default().display());
        small.push(alternate(9, [&first, unavez].map(|binary| Job::new(binary, &arguments).exits(&[0, 1])))?);
    }
    let [before, now] = [0, 1].map(|side| median(small.iter().map(|costs| costs[side]).collect()));
    row(&format!("The median of its {} small models", small.len()), before, now, 1.0);
    Ok(())
}
