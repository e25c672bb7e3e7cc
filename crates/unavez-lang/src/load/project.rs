//! The folder that imports never leave: the project's root or, outside a project, the model's own.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use unavez_engine::ModelError;

use super::file;

/// The nearest folder at or above the model that has this file is the root.
const MARKER: &str = "unavez.toml";

/// The files that a model imports, with which it loads where there is no disk.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bundle {
    /// The model's folder, from the project's root.
    pub home: PathBuf,
    /// Each file's text, by its path from that root.
    pub files: BTreeMap<PathBuf, String>,
}

/// Where a model's imports come from, besides the contracts.
#[derive(Clone, Debug)]
pub enum Imports {
    /// The disk, from this folder on.
    Folder(PathBuf),
    Bundle(Bundle),
}

/// Paths *within* a project start at its root, and have neither `.` nor `..`.
pub struct Project {
    /// With every link resolved. A project that came as a bundle has none.
    root: Option<PathBuf>,
    /// The model's folder, and the files that are known so far.
    pub bundle: Bundle,
    /// Whether the root has a [`MARKER`].
    pub marked: bool,
    /// The model's folder and the root, spelt from where the model's name starts.
    shown_home: PathBuf,
    shown_root: PathBuf,
}

impl Project {
    /// The project of the model `name`, unless there is no such folder.
    pub fn around(imports: &Imports, name: &str) -> Result<Option<Self>, ModelError> {
        let folder = match imports {
            Imports::Folder(folder) => folder,
            Imports::Bundle(bundle) => {
                let (shown_home, shown_root) =
                    (PathBuf::new(), climb(Path::new(""), bundle.home.iter().count()));
                return Ok(Some(Self {
                    root: None,
                    bundle: bundle.clone(),
                    marked: false,
                    shown_home,
                    shown_root,
                }));
            }
        };
        let Ok(real) = Path::new(".").join(folder).canonicalize() else { return Ok(None) };
        let marked = real.ancestors().enumerate().find(|(_, above)| above.join(MARKER).is_file());
        let (levels, root) = marked.unwrap_or((0, &real));
        let shown_home = Path::new(name).parent().unwrap_or(Path::new("")).to_owned();
        // Above a link, `..` is not the folder that holds the link.
        let direct = Path::new(".").join(climb(folder, levels)).canonicalize().is_ok_and(|it| it == root);
        let shown_root =
            if direct { climb(&shown_home, levels) } else { shown_home.join(climb(Path::new(""), levels)) };
        let home = real.strip_prefix(root).unwrap_or(Path::new("")).to_owned();
        let bundle = Bundle { home, files: BTreeMap::new() };
        let project =
            Self { root: Some(root.to_owned()), bundle, marked: marked.is_some(), shown_home, shown_root };
        if project.marked {
            project.check_marker(root)?;
        }
        Ok(Some(project))
    }

    /// A setting that nothing reads would mislead whoever wrote it.
    fn check_marker(&self, root: &Path) -> Result<(), ModelError> {
        let name = self.shown(Path::new(MARKER));
        let text = file::read(&root.join(MARKER), &name)?;
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        match lines.position(|line| !line.is_empty() && !line.starts_with('#')) {
            Some(index) => Err(ModelError::new(format!("line {} of {name} is not a comment", index + 1))
                .help("the file only marks the project's root, and has no settings")),
            None => Ok(()),
        }
    }

    /// The name that reports give a file within the project.
    pub fn shown(&self, within: &Path) -> String {
        let near = within.strip_prefix(&self.bundle.home).map(|rest| self.shown_home.join(rest));
        near.unwrap_or_else(|_| self.shown_root.join(within)).display().to_string()
    }

    /// The text of a file within the project, if there is one.
    pub fn read(&mut self, within: &Path) -> Result<Option<String>, ModelError> {
        if let Some(root) = &self.root
            && let Some(text) = self.read_disk(root, within)?
        {
            self.bundle.files.insert(within.to_owned(), text);
        }
        Ok(self.bundle.files.get(within).cloned())
    }

    fn read_disk(&self, root: &Path, within: &Path) -> Result<Option<String>, ModelError> {
        let Ok(path) = root.join(within).canonicalize() else { return Ok(None) };
        if !path.starts_with(root) {
            let (limit, help) = if self.marked {
                ("the project", "copy the file into the project")
            } else {
                ("the model's folder", "copy the file beside the model")
            };
            let message = format!("{} is a link to a file outside {limit}", within.display());
            return Err(ModelError::new(message).help(help));
        }
        path.is_file().then(|| file::read(&path, &self.shown(within))).transpose()
    }
}

/// The folder that many levels up, by its spelling alone.
fn climb(folder: &Path, levels: usize) -> PathBuf {
    let mut folder = folder.to_owned();
    for _ in 0..levels {
        if matches!(folder.components().next_back(), Some(Component::Normal(_))) {
            folder.pop();
        } else {
            folder.push("..");
        }
    }
    folder
}
