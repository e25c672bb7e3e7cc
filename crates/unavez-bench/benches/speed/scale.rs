//! Designs of a real size, beside the first release in the same run.

use std::path::Path;

use anyhow::Result;

use crate::measure::{Job, alternate, build, heading, missed, root, row};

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
            (alternate(1, [check(&first, model)])?, alternate(3, [check(unavez, model)])?);
        row(&format!("`{model}`"), before, now, 5.0);
        product *= before.seconds / now.seconds;
    }
    let mean = product.powf(1.0 / FINISHED_BEFORE.len() as f64);
    println!("| Geometric mean | | | {mean:.1}× |{}", missed(mean >= 20.0, "20×"));
    for model in UNFINISHED_BEFORE {
        let [now] = alternate(1, [check(unavez, model)])?;
        let met = now.seconds < 60.0 && now.megabytes < 2000.0;
        println!("| `{model}` | not run | {now} | |{}", missed(met, "a minute and 2 GB"));
    }
    Ok(())
}
