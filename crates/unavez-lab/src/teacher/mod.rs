//! Reads lessons. The built-in ones and a teacher's have one format.

mod sheet;
mod trial;

use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::document::{file_name, stamp};
use crate::lessons::Lesson;
use crate::server::Ceiling;
use crate::{Error, file};
use sheet::Sheet;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/lessons/challenges");

/// The built-in lessons, and then those of a folder.
pub fn lessons(folder: Option<&Path>, ceiling: Ceiling) -> Result<Vec<Lesson>, Error> {
    let mut lessons = built_in()?;
    if let Some(folder) = folder {
        lessons.extend(in_folder(folder, ceiling)?);
    }
    Ok(lessons)
}

/// The lessons in the binary, in the order of their names. The tests put each on trial.
fn built_in() -> Result<Vec<Lesson>, Error> {
    let mut files: Vec<_> = BUILT_IN.files().collect();
    files.sort_by_key(|file| file.path());
    let read = |file: &include_dir::File| {
        let lesson = Sheet::parse(file.contents_utf8().unwrap_or_default())
            .and_then(|sheet| sheet.into_lesson(&stem(file.path()), None));
        lesson.map_err(|problem| Error::Lesson { path: file.path().to_owned(), problem })
    };
    files.into_iter().map(read).collect()
}

/// A teacher's lessons, in the order of their names, each shown to be as winnable as it says.
fn in_folder(folder: &Path, ceiling: Ceiling) -> Result<Vec<Lesson>, Error> {
    let paths = sheets(folder)?;
    let blame = |path: &PathBuf| {
        let path = path.clone();
        |problem| Error::Lesson { path, problem }
    };
    let read = |path: &PathBuf| {
        let text = file::read(path).map_err(Error::reading(path))?;
        Sheet::parse(&text)
            .and_then(|sheet| sheet.into_lesson(&stem(path), Some(folder)))
            .map_err(blame(path))
    };
    let lessons: Vec<Lesson> = paths.iter().map(read).collect::<Result<_, _>>()?;
    for (index, (lesson, path)) in lessons.iter().zip(&paths).enumerate() {
        trial::hold(lesson, lessons.get(index + 1), ceiling).map_err(blame(path))?;
    }
    Ok(lessons.into_iter().map(of_a_class).collect())
}

/// The text files of a folder's lessons, with `lesson2` before `lesson10`.
fn sheets(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(Error::reading(folder))?;
    paths.retain(|path| {
        let name = file_name(path).trim_end().to_lowercase();
        !name.starts_with('.') && [".toml", ".toml.txt", ".tml"].iter().any(|ending| name.ends_with(ending))
    });
    paths.sort_by(|a, b| alphanumeric_sort::compare_str(stem(a), stem(b)));
    if let Some(path) = paths.iter().find(|path| !file_name(path).ends_with(".toml")) {
        let problem = "it would be skipped, since a lesson's name ends in `.toml`; rename it or move it away";
        return Err(Error::Lesson { path: path.clone(), problem: problem.to_owned() });
    }
    if paths.is_empty() {
        let problem = "there is no lesson in this folder; a lesson is NAME.toml, beside its model NAME.once";
        return Err(Error::Lesson { path: folder.to_owned(), problem: problem.to_owned() });
    }
    Ok(paths)
}

/// Next week's lesson may have the same file name, so its record also depends on what it asks.
fn of_a_class(lesson: Lesson) -> Lesson {
    let Lesson { id, model, rules, goal, words, .. } = &lesson;
    let asked = serde_json::json!([model.text, rules, goal, words.en.title, words.en.task]).to_string();
    Lesson { record: format!("class-{id}-{}", stamp([&*asked])), id: format!("class-{id}"), ..lesson }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
