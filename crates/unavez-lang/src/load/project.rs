//! The folder that imports never leave: the project's root or, outside a project, the model's own.

use std::path::{Component, Path, PathBuf};

use unavez_engine::ModelError;

use super::file;

/// The nearest folder at or above the model that has this file is the root.
const MARKER: &str = "unavez.toml";

/// Paths *within* a project start at its root, and have neither `.` nor `..`.
pub struct Project {
    /// With every link resolved.
    root: PathBuf,
    /// The model's folder, within the project.
    pub home: PathBuf,
    /// Whether the root has a [`MARKER`].
    pub marked: bool,
    /// The model's folder and the root, spelt from where the model's name starts.
    shown_home: PathBuf,
    shown_root: PathBuf,
}

impl Project {
    /// The project of the model `name` in `folder`, unless there is no such folder.
    pub fn around(folder: &Path, name: &str) -> Result<Option<Self>, ModelError> {
        let Ok(real) = Path::new(".").join(folder).canonicalize() else { return Ok(None) };
        let marked = real.ancestors().enumerate().find(|(_, above)| above.join(MARKER).is_file());
        let (levels, root) = marked.unwrap_or((0, &real));
        let shown_home = Path::new(name).parent().unwrap_or(Path::new("")).to_owned();
        // Above a link, `..` is not the folder that holds the link.
        let direct = Path::new(".").join(climb(folder, levels)).canonicalize().is_ok_and(|it| it == root);
        let shown_root =
            if direct { climb(&shown_home, levels) } else { shown_home.join(climb(Path::new(""), levels)) };
        let home = real.strip_prefix(root).unwrap_or(Path::new("")).to_owned();
        let project = Self { root: root.to_owned(), home, marked: marked.is_some(), shown_home, shown_root };
        if project.marked {
            project.check_marker()?;
        }
        Ok(Some(project))
    }

    /// A setting that nothing reads would mislead whoever wrote it.
    fn check_marker(&self) -> Result<(), ModelError> {
        let name = self.shown(Path::new(MARKER));
        let text = file::read(&self.root.join(MARKER), &name)?;
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        match lines.position(|line| !line.is_empty() && !line.starts_with('#')) {
            Some(index) => Err(ModelError::new(format!("line {} of {name} is not a comment", index + 1))
                .help("the file only marks the project's root, and has no settings")),
            None => Ok(()),
        }
    }

    /// The name that reports give a file within the project.
    pub fn shown(&self, within: &Path) -> String {
        let near = within.strip_prefix(&self.home).map(|rest| self.shown_home.join(rest));
        near.unwrap_or_else(|_| self.shown_root.join(within)).display().to_string()
    }

    /// The text of a file within the project, if there is one.
    pub fn read(&self, within: &Path) -> Result<Option<String>, ModelError> {
        let Ok(path) = self.root.join(within).canonicalize() else { return Ok(None) };
        if !path.starts_with(&self.root) {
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
