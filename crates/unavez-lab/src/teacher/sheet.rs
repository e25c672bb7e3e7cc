//! The text file of a lesson, which `docs/teaching.md` describes.

use std::path::Path;

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use unavez_engine::{Program, Property};
use unavez_lang::{LoadError, Model};
use unavez_play::{Bilingual, Goal};
use unavez_report::{Style, printable};

use crate::document::{Document, Imports};
use crate::lessons::{Lesson, Rules, Words, fault_kinds};
use crate::{Error, file};

/// The models that only the built-in lessons have.
static OWN: Dir = include_dir!("$CARGO_MANIFEST_DIR/lessons/models");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sheet {
    model: Option<String>,
    goal: String,
    faults: Option<Vec<String>>,
    max_faults: Option<u32>,
    repair: Option<String>,
    en: Option<Words>,
    es: Option<Words>,
}

impl Sheet {
    pub fn parse(text: &str) -> Result<Self, String> {
        let lines = |message: String| message.lines().map(printable).collect::<Vec<_>>().join("\n");
        toml::from_str(text).map_err(|error| lines(error.to_string()))
    }

    /// Finds the models that it names: in the folder, or else among the built-in ones.
    pub fn into_lesson(self, name: &str, folder: Option<&Path>) -> Result<Lesson, String> {
        for (section, words) in [("en", &self.en), ("es", &self.es)] {
            let texts = words.iter().flat_map(|words| [("title", &words.title), ("task", &words.task)]);
            if let Some((key, _)) = texts.into_iter().find(|(_, text)| text.trim().is_empty()) {
                return Err(format!("the `{key}` under [{section}] is empty; the learner needs one"));
            }
        }
        let (Some(en), Some(es)) = (self.en.clone().or(self.es.clone()), self.es.or(self.en)) else {
            return Err("it has no words; add an [en] or an [es] section with a `title` and a `task`".into());
        };
        let goal = goal(&self.goal)?;
        let model = find(self.model.as_deref().unwrap_or(name), folder)?;
        let rules = Rules { faults: self.faults, max_faults: self.max_faults };
        if let Some(allowed) = &rules.faults {
            check_faults(&load(&model)?, allowed)?;
        }
        Ok(Lesson {
            id: name.to_owned(),
            record: name.to_owned(),
            model: rules.impose(model.clone()).map_err(does_not_load(&model))?,
            rules,
            goal,
            repair: self.repair.map(|name| find(&name, folder)).transpose()?,
            words: Bilingual { en, es },
        })
    }
}

/// Loads a lesson's model, or says what is wrong with it.
pub fn load(document: &Document) -> Result<Model, String> {
    document.load().map_err(does_not_load(document))
}

pub fn does_not_load(document: &Document) -> impl FnOnce(LoadError) -> String {
    |failure| {
        let report = unavez_report::model_error(&failure.error, &failure.sources, &Style::default());
        format!("{} does not load:\n{}", printable(&document.name), report.trim_end())
    }
}

fn goal(text: &str) -> Result<Goal, String> {
    if text == "none" {
        return Ok(Goal::Anything);
    }
    text.parse().map(Goal::Break).map_err(|_| {
        let known = Property::FIXED.map(|property| property.to_string()).join(", ");
        format!("`{}` is not a goal; use one of {known}, invariant:NAME or none", printable(text))
    })
}

fn find(name: &str, folder: Option<&Path>) -> Result<Document, String> {
    let name = name.strip_suffix(".once").unwrap_or(name);
    if let Some(path) = folder.map(|folder| folder.join(format!("{name}.once"))).filter(|path| path.exists())
    {
        let text = file::read(&path).map_err(|error| Error::reading(&path)(error).to_string())?;
        let document = Document::at(&path, text);
        // It takes its imports along, so that it needs the folder no more.
        return Ok(Document { imports: Imports::Bundle(load(&document)?.bundle().clone()), ..document });
    }
    if let Some(text) = OWN.get_file(format!("{name}.once")).and_then(|file| file.contents_utf8()) {
        return Ok(Document::alone(name, text));
    }
    unavez_models::find(name).map(|example| Document::alone(example.name(), example.text)).ok_or_else(|| {
        let name = printable(name);
        format!("there is no {name}.once beside it, and no built-in model is called `{name}`")
    })
}

fn check_faults(model: &Model, allowed: &[String]) -> Result<(), String> {
    let kinds = fault_kinds(model.spec());
    let Some(unknown) = allowed.iter().find(|kind| !kinds.contains(kind)) else { return Ok(()) };
    Err(printable(&format!("`{unknown}` is not a fault of its model, which has {}", kinds.join(", "))))
}
