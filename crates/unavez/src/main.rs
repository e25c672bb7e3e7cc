//! The `unavez` command.
//!
//! Each file of [`commands`] is one subcommand. They share the [`options`], write through a
//! [`console::Console`], spend what a [`budget::Budget`] allows, and end with a [`status::Status`].

mod budget;
mod commands;
mod console;
mod discover;
mod files;
mod findings;
mod format;
mod mistake;
mod names;
mod options;
mod status;
mod watch;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};
use unavez_report::printable;

use crate::commands::Cli;
use crate::console::Console;

fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        // The message quotes the wrong argument, which may be a file name with escapes in it.
        let safe = std::env::args_os().map(|word| printable(&word.to_string_lossy()));
        with_tip(Cli::try_parse_from(safe).err().unwrap_or(error)).exit()
    });
    let mut console = Console::new();
    let status = cli.run(&mut console).unwrap_or_else(|mistake| console.complain(&mistake));
    console.finish(status).into()
}

/// Tells someone who typed a model in place of a command which command they want.
fn with_tip(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
        && files::is_model(Path::new(word))
    {
        let tip = format!("to check this model: {}", console::check_command(word));
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}
