//! Finds the models that some paths stand for.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use unavez_engine::Program;
use unavez_lang::Model;
use walkdir::{DirEntry, WalkDir};

use crate::files::is_model;
use crate::mistake::{Mistake, Result};
use crate::options::Changes;

/// A model, or what went wrong at a path.
pub struct Found {
    pub path: PathBuf,
    pub model: Result<Model>,
}

/// A file to load, or a path at which the search went wrong.
struct Entry {
    path: PathBuf,
    problem: Option<Mistake>,
}

/// The models in the order of the paths, each once, without the files that are only there to be imported.
/// They are loaded one at a time.
pub fn models(paths: &[PathBuf], changes: &Changes) -> impl Iterator<Item = Found> {
    let mut seen = HashSet::new();
    let entries = paths.iter().flat_map(|path| search(path)).filter(|entry| seen.insert(place(&entry.path)));
    let entries = Vec::from_iter(entries);
    let files = Vec::from_iter(entries.iter().map(|entry| entry.path.clone()));
    let imported = OnceCell::new();
    let found = entries.into_iter().map(|Entry { path, problem }| {
        let model = problem.map_or_else(|| changes.load(&path), Err);
        Found { path, model }
    });
    found.filter(move |Found { path, model }| {
        model.as_ref().is_ok_and(runs)
            || !imported.get_or_init(|| imports(&files, changes)).contains(&place(path))
    })
}

/// Whether it has a handler, a job or a task.
fn runs(model: &Model) -> bool {
    !model.spec().roles.is_empty()
}

/// The files that the models which run import.
fn imports(files: &[PathBuf], changes: &Changes) -> HashSet<PathBuf> {
    let mut imported = HashSet::new();
    for path in files.iter().filter(|path| path.is_file()) {
        let Some(model) = changes.load(path).ok().filter(runs) else { continue };
        let sources = model.spec().sources[1..].iter().filter(|source| !source.built_in);
        imported.extend(sources.map(|source| place(Path::new(&source.name))));
    }
    imported
}

/// The same for every way to spell a path. A link to a file is a model of its own, since it has
/// other files beside it.
fn place(path: &Path) -> PathBuf {
    let folder = Path::new(".").join(path).parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map_or_else(|| path.to_owned(), |(folder, name)| folder.join(name))
}

/// A file itself, or the `.once` files under a folder in sorted order.
fn search(root: &Path) -> Vec<Entry> {
    let entry = |path: &Path, problem| Entry { path: path.to_owned(), problem };
    if !root.is_dir() {
        return vec![entry(root, None)];
    }
    let mut visited = HashSet::new();
    let wanted = |file: &DirEntry| {
        let hidden = file.depth() > 0 && is_hidden(file.path());
        !hidden && (!file.file_type().is_dir() || visited.insert(file.path().canonicalize().ok()))
    };
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(wanted);
    let mut entries = Vec::from_iter(walk.filter_map(|file| match file {
        Ok(file) => (file.file_type().is_file() && is_model(file.path())).then(|| entry(file.path(), None)),
        Err(error) => {
            let path = error.path().unwrap_or(root);
            // A loop is no I/O error, and a broken link matters only if it was a model.
            let matters = path == root || !is_hidden(path) && (path.is_dir() || is_model(path));
            let reason = error.io_error().filter(|_| matters)?;
            Some(entry(path, Some(Mistake::cannot("read", path, reason))))
        }
    }));
    if entries.is_empty() {
        let nothing = Mistake::new(format!("there are no .once files in {}", root.display()));
        entries.push(entry(root, Some(nothing)));
    }
    entries
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
