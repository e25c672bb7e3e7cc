//! The command line, and a module for each subcommand.

mod check;
mod completions;
mod diff;
mod explain;
mod graph;
mod lab;
#[cfg(target_os = "linux")]
mod live;
mod new;
mod replay;
mod sample;
mod stubs;
mod test;

use clap::{Parser, Subcommand};

use crate::console::Console;
use crate::mistake::Result;
use crate::status::Status;

const AFTER_HELP: &str = "\
Start here:
  unavez new first.once --from check_then_act
  unavez check first.once

Exit status:
  0  it holds, after a complete search; or the command passed
  1  a finding
  2  the model or the command line is wrong
  3  inconclusive: a limit ended the search, or a replayed trace diverged";

/// A model checker for code that retries. It tries every interleaving and crash point of a small
/// model, and shows the shortest run that breaks it.
#[derive(Parser)]
#[command(name = "unavez", bin_name = "unavez", version, after_help = AFTER_HELP)]
#[command(args_override_self = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Explore every run within the bounds, and report the findings
    Check(check::Check),
    /// Compare each model's findings with its `expect` lines
    Test(test::Test),
    /// Show the findings that a change fixed, introduced or kept
    Diff(diff::Diff),
    /// Run the traces of a saved JSON report again
    Replay(replay::Replay),
    /// Try random runs, for bounds too large to exhaust
    Sample(sample::Sample),
    /// Check an HTTP application that already exists, behind proxies for its stores
    #[cfg(target_os = "linux")]
    Live(live::Live),
    /// Write the state graph of a small model as DOT
    Graph(graph::Graph),
    /// Start a model from a template, or from a built-in model
    New(new::New),
    /// Describe a cause, a property, a fault, a service or a built-in
    Explain(explain::Explain),
    /// Open the lessons and the step-by-step explorer in a browser
    Lab(lab::Lab),
    /// Write type stubs, which give a Python editor the names that models use
    Stubs(stubs::Stubs),
    /// Write the completion script for a shell
    Completions(completions::Completions),
}

impl Cli {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        match &self.command {
            Command::Check(command) => command.run(console),
            Command::Test(command) => command.run(console),
            Command::Diff(command) => command.run(console),
            Command::Replay(command) => command.run(console),
            Command::Sample(command) => command.run(console),
            #[cfg(target_os = "linux")]
            Command::Live(command) => command.run(console),
            Command::Graph(command) => command.run(console),
            Command::New(command) => command.run(console),
            Command::Explain(command) => command.run(console),
            Command::Lab(command) => command.run(console),
            Command::Stubs(command) => command.run(console),
            Command::Completions(command) => Ok(command.run(console)),
        }
    }
}
