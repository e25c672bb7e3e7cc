//! `unavez new`: a first file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use unavez_models::Example;

use crate::console::{Console, STRONG, check_command, paint, shown};
use crate::files::{built_in_namesake, is_model};
use crate::mistake::{Mistake, Result};
use crate::names::did_you_mean;
use crate::status::Status;

const TEMPLATE: &str = include_str!("template.once");
const LIVE_TEMPLATE: &str = include_str!("template.toml");

#[derive(Args)]
pub struct New {
    /// The file to create, such as charge.once; it must not exist yet
    #[arg(required_unless_present_any = ["list", "live"], value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// Copy this built-in model instead of the template
    #[arg(long, value_name = "NAME")]
    from: Option<String>,

    /// Write a .toml file for `unavez live` instead of a model
    #[arg(long, conflicts_with_all = ["from", "list"])]
    live: bool,

    /// List the built-in models
    #[arg(long, conflicts_with_all = ["file", "from"])]
    list: bool,
}

impl New {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        if self.live {
            let file = self.file.as_deref().unwrap_or(Path::new("live.toml"));
            create(file, LIVE_TEMPLATE)?;
            let (name, next) = (shown(file), check_command(&shown(file)).replacen("check", "live", 1));
            console.line(&format!("Created {name}. Describe your application in it, and then: {next}"));
            return Ok(Status::Passed);
        }
        let Some(file) = &self.file else {
            list(console);
            return Ok(Status::Passed);
        };
        let text = self.from.as_deref().map_or(Ok(TEMPLATE), built_in)?;
        create(file, text)?;
        let name = shown(file);
        console.line(&format!("Created {name}. Next: {}", check_command(&name)));
        if !is_model(file) {
            console.warn("Its name does not end in .once, so `unavez test FOLDER` will not find it.\n");
        }
        if let (None, Some(model)) = (&self.from, built_in_namesake(file)) {
            console.warn(&format!(
                "It is the template. The built-in model of that name needs --from {model}.\n"
            ));
        }
        Ok(Status::Passed)
    }
}

fn built_in(name: &str) -> Result<&'static str> {
    let name = name.strip_prefix("models/").unwrap_or(name);
    let name = name.strip_suffix(".once").unwrap_or(name);
    unavez_models::find(name).map(|example| example.text).ok_or_else(|| {
        let last = name.rsplit('/').next().unwrap_or(name);
        let near = did_you_mean(last, unavez_models::ALL.iter().map(Example::name));
        let advice = near.into_iter().chain(["`unavez new --list` shows them all".to_owned()]);
        advice.fold(Mistake::new(format!("there is no built-in model `{name}`")), Mistake::help)
    })
}

fn create(path: &Path, text: &str) -> Result<()> {
    let failed = |error: io::Error| Mistake::cannot("create", path, error);
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
    let mut file = File::create_new(path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Mistake::cannot("create", path, "it already exists")
            .help("`unavez new` never overwrites a file; choose another name"),
        _ => failed(error),
    })?;
    file.write_all(text.as_bytes()).map_err(|error| {
        // Half a model would stand in the way of the next try.
        let _ = fs::remove_file(path);
        failed(error)
    })
}

fn list(console: &mut Console) {
    let folder = |example: &Example| example.path.rsplit_once('/').map(|(folder, _)| folder);
    let mut examples = unavez_models::ALL.to_vec();
    examples.sort_by_key(|example| (folder(example), example.name()));
    for group in examples.chunk_by(|a, b| folder(a) == folder(b)) {
        console.line(&paint(STRONG, &format!("{}:", folder(&group[0]).unwrap_or("basics"))));
        for example in group {
            console.line(&format!("  {}", example.name()));
            console.paragraph(6, &summary(example.text));
        }
        console.line("");
    }
    console.line("Copy one with: unavez new FILE --from NAME");
}

/// The first paragraph of a built-in model's docstring.
fn summary(text: &str) -> String {
    let docstring = text.split("\"\"\"").nth(1).unwrap_or_default();
    Vec::from_iter(docstring.trim().lines().take_while(|line| !line.is_empty())).join(" ")
}
