//! Challenges: a model, a goal and some words.

mod definitions;
mod fix;
mod listing;

use serde::{Deserialize, Serialize};
use unavez_engine::{BUILT_IN_FAULTS, Program, Spec};
use unavez_lang::LoadError;
use unavez_play::{Bilingual, Goal};
use unavez_report::Lang;

use crate::document::{Changes, Document};
use listing::CodeLine;

/// A challenge.
#[derive(Serialize, Deserialize)]
pub struct Lesson {
    /// The name of its text file, without the extension; a teacher's begins with `class-`.
    pub id: String,
    /// The name under which a browser remembers that it is done.
    pub record: String,
    /// Under the rules.
    pub model: Document,
    pub rules: Rules,
    pub goal: Goal,
    pub repair: Option<Document>,
    pub words: Bilingual<Words>,
}

/// What a lesson says, in one language.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub title: String,
    pub task: String,
    story: Option<String>,
    hint: Option<String>,
    lesson: Option<String>,
}

/// A lesson's limits on faults, which hold for its model and for any repair of it.
#[derive(Serialize, Deserialize)]
pub struct Rules {
    /// The only kinds that can strike.
    pub faults: Option<Vec<String>>,
    pub max_faults: Option<u32>,
}

impl Rules {
    pub fn impose(&self, mut document: Document) -> Result<Document, LoadError> {
        if let Some(allowed) = &self.faults {
            let mut others = fault_kinds(document.load()?.spec());
            others.retain(|kind| !allowed.contains(kind));
            document.changes.without = others;
        }
        document.changes.faults = self.max_faults;
        Ok(document)
    }
}

/// The kinds of fault that a model has.
pub fn fault_kinds(spec: &Spec) -> Vec<String> {
    let own = spec.service_faults.iter().map(String::as_str).filter(|kind| !BUILT_IN_FAULTS.contains(kind));
    BUILT_IN_FAULTS.into_iter().chain(own).map(str::to_owned).collect()
}

/// A lesson, for the page.
#[derive(Serialize)]
pub struct Card<'a> {
    id: &'a str,
    record: &'a str,
    #[serde(flatten)]
    words: &'a Words,
    code: Vec<CodeLine<'a>>,
    repair: Option<Vec<CodeLine<'a>>>,
    /// Whether its model can be broken, so that there is something to fix.
    breaks: bool,
}

impl Lesson {
    pub fn card(&self, lang: Lang) -> Card<'_> {
        Card {
            id: &self.id,
            record: &self.record,
            words: match lang {
                Lang::En => &self.words.en,
                Lang::Es => &self.words.es,
            },
            code: listing::of(&self.model.text),
            repair: self.repair.as_ref().map(|repair| listing::changes(&self.model.text, &repair.text)),
            breaks: self.goal != Goal::Anything,
        }
    }

    /// Its model, with every fault that the model itself allows.
    pub fn unruled(&self) -> Document {
        Document { changes: Changes::default(), ..self.model.clone() }
    }

    /// Its model as the learner begins to repair it.
    pub fn to_fix(&self) -> Document {
        let text = listing::of(&self.model.text).iter().flat_map(|line| [line.text, "\n"]).collect();
        Document { text, ..self.unruled() }
    }
}
