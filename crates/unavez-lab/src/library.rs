//! All that a lab can open: lessons, built-in models and the user's file.

use serde::{Deserialize, Serialize};

use crate::document::{Changes, Document, file_name};
use crate::file::OpenFile;
use crate::lessons::Lesson;
use crate::refusal::Refusal;
use crate::workshop;

/// All that a lab can open. It does not change while the lab runs. A site keeps it as JSON.
#[derive(Serialize, Deserialize)]
pub struct Library {
    pub(crate) lessons: Vec<Lesson>,
    #[serde(skip)]
    pub(crate) file: Option<OpenFile>,
}

/// Where the editor gets a model. The page can name no path.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", tag = "from")]
pub enum Origin {
    /// The file on the command line, with its name for show.
    File { name: String, id: String },
    /// The model of the lesson with this id, free of the lesson's rules.
    Lesson { name: String },
    /// The same under those rules, for the learner to repair.
    Fix { name: String },
    /// A built-in model.
    Example { name: String },
    /// A model that came in the page's address.
    Link {
        name: String,
        #[serde(default)]
        changes: Changes,
    },
}

impl Library {
    /// What the explorer offers, the user's file first.
    pub(crate) fn origins(&self) -> Vec<Origin> {
        let file = self.file.iter().map(|file| Origin::File { name: file_name(&file.path), id: file.id() });
        let lessons = self.lessons.iter().map(|lesson| Origin::Lesson { name: lesson.id.clone() });
        let examples = [workshop::NAME].into_iter().chain(unavez_models::ALL.iter().map(|model| model.path));
        file.chain(lessons).chain(examples.map(|name| Origin::Example { name: name.to_owned() })).collect()
    }

    /// The user's file, if that is what the page means.
    pub(crate) fn file(&self, origin: &Origin) -> Result<&OpenFile, Refusal> {
        let is_meant = |file: &&OpenFile| matches!(origin, Origin::File { id, .. } if *id == file.id());
        self.file.as_ref().filter(is_meant).ok_or(Refusal::OtherFile)
    }

    pub(crate) fn lesson(&self, id: &str) -> Result<&Lesson, Refusal> {
        let found = self.lessons.iter().find(|lesson| lesson.id == id);
        found.ok_or_else(|| Refusal::Unknown(format!("there is no lesson `{id}`")))
    }

    /// A model with the text that it has now.
    pub(crate) fn original(&self, origin: &Origin) -> Result<Document, Refusal> {
        match origin {
            Origin::File { .. } => self.file(origin).and_then(|file| Ok(file.document(file.read()?))),
            Origin::Lesson { name } => Ok(self.lesson(name)?.unruled()),
            Origin::Fix { name } => Ok(self.lesson(name)?.to_fix()),
            Origin::Example { name } if name == workshop::NAME => Ok(workshop::document()),
            Origin::Example { name } => unavez_models::find(name)
                .map(|example| Document::alone(example.name(), example.text))
                .ok_or_else(|| Refusal::Unknown(format!("there is no built-in model `{name}`"))),
            Origin::Link { name, changes } => {
                let stem = name.strip_suffix(".once").unwrap_or(name);
                Ok(Document { changes: changes.clone(), ..Document::alone(stem, "") })
            }
        }
    }

    /// A model with the editor's text in place of its own.
    pub(crate) fn edited(&self, origin: &Origin, text: String) -> Result<Document, Refusal> {
        Ok(match origin {
            Origin::File { .. } => self.file(origin)?.document(text),
            Origin::Fix { name } => {
                let lesson = self.lesson(name)?;
                lesson.rules.impose(Document { text, ..lesson.unruled() })?
            }
            _ => Document { text, ..self.original(origin)? },
        })
    }
}
