//! `unavez stubs`: what a Python editor needs to know about models.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use unavez_engine::Program;
use unavez_lang::{STUB_HEADER, built_in_stubs, stub};

use crate::console::{Console, count, shown};
use crate::discover;
use crate::mistake::{Mistake, Result};
use crate::options::Changes;
use crate::status::Status;

/// Where pyright looks for stubs, unless it is told otherwise.
const TYPINGS: &str = "typings";

#[derive(Args)]
#[command(after_help = "Run it again after an upgrade, or a change to a file that models import.")]
pub struct Stubs {
    /// The folder of your models; the stubs go into FOLDER/typings
    #[arg(value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

impl Stubs {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        if !self.folder.is_dir() {
            return Err(Mistake::cannot("write stubs in", &self.folder, "there is no such folder"));
        }
        let typings = self.folder.join(TYPINGS);
        let mut stubs = self.of_imports(console);
        let imported = stubs.len();
        stubs.extend(built_in_stubs().into_iter().map(|(name, text)| (typings.join(name), text)));
        stubs.keys().try_for_each(|path| refuse_foreign(path))?;
        fs::create_dir_all(&typings).map_err(|error| Mistake::cannot("create", &typings, error))?;
        for (path, text) in &stubs {
            fs::write(path, text).map_err(|error| Mistake::cannot("write", path, error))?;
        }
        let beside = format!(", and {} beside the files that models import", count(imported, "stub"));
        let beside = if imported > 0 { &beside } else { "" };
        console
            .line(&format!("Wrote the stubs of the built-ins and contracts to {}{beside}.", shown(&typings)));
        if let Some(settings) = self.configure()? {
            console.line(&format!("Created {}.", shown(&settings)));
        }
        Ok(Status::Passed)
    }

    /// Gives pyright its settings, unless the folder has some or is a Python project of its own.
    fn configure(&self) -> Result<Option<PathBuf>> {
        let path = self.folder.join("pyrightconfig.json");
        if path.symlink_metadata().is_ok() || self.folder.join("pyproject.toml").exists() {
            return Ok(None);
        }
        let failed = |error| Mistake::cannot("write", &path, error);
        let folder = self.folder.canonicalize().map_err(failed)?;
        let to_root = folder.ancestors().position(|above| above.join("unavez.toml").is_file());
        let root = format!(".{}", "/..".repeat(to_root.unwrap_or(0)));
        // A stub here stands for a `.once` file, so it has no Python source.
        let settings =
            format!("{{\n  \"extraPaths\": [\"{root}\"],\n  \"reportMissingModuleSource\": false\n}}\n");
        fs::write(&path, settings).map_err(failed)?;
        Ok(Some(path))
    }

    /// A stub for each file of the user's that a model imports, to lie beside it.
    fn of_imports(&self, console: &Console) -> BTreeMap<PathBuf, String> {
        let mut stubs = BTreeMap::new();
        for discover::Found { path, model } in
            discover::models(std::slice::from_ref(&self.folder), &Changes::default())
        {
            match model {
                Ok(model) => {
                    let imports = model.spec().sources[1..].iter().filter(|source| !source.built_in);
                    stubs.extend(
                        imports.map(|it| (Path::new(&it.name).with_extension("pyi"), stub(&it.text))),
                    );
                }
                // A folder with no model yet.
                Err(_) if path == self.folder => {}
                Err(_) => {
                    console.warn(&format!("{} does not load, so its imports get no stubs.\n", shown(&path)))
                }
            }
        }
        stubs
    }
}

/// Refuses a file that is there already, unless this command wrote it.
fn refuse_foreign(path: &Path) -> Result<()> {
    match fs::read(path) {
        Ok(text) if text.starts_with(STUB_HEADER.trim_end().as_bytes()) => Ok(()),
        Ok(_) => Err(Mistake::cannot("write", path, "it exists, and `unavez stubs` did not write it")
            .help("keep the models in a folder of their own, or move that file")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(Mistake::cannot("write", path, error)),
    }
}
