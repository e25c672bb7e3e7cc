//! The Rust files that a report points into.

use std::path::Path;
use std::sync::Mutex;
use std::{env, fs};

use unavez_engine::{Site, Source};

use crate::value::lock;

/// A line of Rust.
pub type Place = &'static std::panic::Location<'static>;

/// The files that have been met so far.
#[derive(Default)]
pub struct Sources(Mutex<Vec<String>>);

impl Sources {
    /// The file of `origin` names the check.
    pub fn new(origin: Place) -> Self {
        Self(Mutex::new(vec![origin.file().to_owned()]))
    }

    /// The engine's name for a place.
    pub fn site(&self, place: Place) -> Site {
        self.line(place.file(), place.line())
    }

    pub(crate) fn line(&self, file: &str, line: u32) -> Site {
        let mut files = lock(&self.0);
        let file = files.iter().position(|known| known == file).unwrap_or_else(|| {
            files.push(file.to_owned());
            files.len() - 1
        });
        Site { file: file as u32, line }
    }

    /// The files, with their text where it can be found.
    pub fn load(&self) -> Vec<Source> {
        let source = |name: &String| Source { name: name.clone(), text: text_of(name), built_in: false };
        lock(&self.0).iter().map(source).collect()
    }
}

/// The compiler names a file from the root of its workspace, and a test runs in its package.
fn text_of(name: &str) -> String {
    let here = env::current_dir().unwrap_or_default();
    let text = here.ancestors().find_map(|root: &Path| fs::read_to_string(root.join(name)).ok());
    text.unwrap_or_default().trim_start_matches('\u{feff}').to_owned()
}
