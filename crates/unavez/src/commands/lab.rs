//! `unavez lab`: the lessons and the explorer, in a browser.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use unavez_lab::Settings;

use crate::console::Console;
use crate::mistake::{Mistake, Result};
use crate::options::{self, Changes};
use crate::status::Status;

/// A fixed port keeps bookmarks, and what the browser stores for the page, from one day to the next.
const USUAL_PORT: u16 = 7311;

#[derive(Args)]
#[command(after_help = "The first line of output is the address. It listens only on this machine.")]
pub struct Lab {
    /// A .once file to open in the explorer
    #[arg(value_hint = ValueHint::FilePath)]
    model: Option<PathBuf>,

    /// The port; 0 is any free one [default: 7311, or any free one if that is taken]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    port: Option<u16>,

    /// Do not open a browser
    #[arg(long)]
    no_open: bool,

    /// Serve the lessons in this folder
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    lessons: Option<PathBuf>,

    /// End a search before the process holds more than this, such as 500M or 2G
    #[arg(long, value_name = "SIZE", value_parser = options::size, allow_hyphen_values = true)]
    max_memory: Option<u64>,

    #[command(flatten)]
    changes: Changes,
}

impl Lab {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        if self.model.is_none() && self.changes != Changes::default() {
            return Err(Mistake::new("--faults, --without and --set need a MODEL to change"));
        }
        let lab = match self.bind(self.port.unwrap_or(USUAL_PORT)) {
            Err(unavez_lab::Error::Bind { .. }) if self.port.is_none() => {
                console.warn(&format!(
                    "Port {USUAL_PORT} is taken, perhaps by another lab, so this one has another address. \
                     A browser remembers progress for each address apart.\n"
                ));
                self.bind(0)
            }
            bound => bound,
        };
        let lab = lab.map_err(mistake)?;
        let address = lab.address();
        console.line(&address);
        console.warn("The lab is running. Press Ctrl-C to stop it.\n");
        if !self.no_open && open::that_detached(&address).is_err() {
            console.warn("No browser could be started; open the address in one yourself.\n");
        }
        lab.serve().map_err(mistake)?;
        Ok(Status::Passed)
    }

    fn bind(&self, port: u16) -> std::result::Result<unavez_lab::Lab, unavez_lab::Error> {
        unavez_lab::Lab::bind(Settings {
            port,
            model: self.model.clone(),
            lessons: self.lessons.clone(),
            options: self.changes.options(),
            max_memory: self.max_memory,
        })
    }
}

fn mistake(error: unavez_lab::Error) -> Mistake {
    let text = error.to_string();
    let mut lines = text.lines();
    let first = Mistake::new(lines.next().unwrap_or_default());
    lines.fold(first, Mistake::help)
}
