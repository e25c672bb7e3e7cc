//! All that the page can ask, whether a server answers or a worker.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unavez_engine::{Limits, Program, Progress};
use unavez_lang::Model;
use unavez_play::{Bilingual, Game, Goal, Position};
use unavez_report::{Drawing, Lang};

use crate::cases::{self, Separator};
use crate::document::{Document, stamp, stamp_of};
use crate::export;
use crate::lessons::Lesson;
use crate::library::{Library, Origin};
use crate::refusal::Refusal;
use crate::workshop::{self, Press, Scenario};

/// How long a step, a hint or the trial of a lesson may take.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// Something that the page asks. In JSON it is an object whose one key is the question's name.
#[derive(Debug, Deserialize)]
pub struct Question(Asked);

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Asked {
    /// The lessons, and the models of the explorer.
    Contents {},
    /// A model's text.
    Text(Origin),
    /// The sheet of the first lesson's cases.
    Sheet {
        separator: Separator,
    },
    /// The first lesson after some presses.
    Workshop {
        scenario: Scenario,
        presses: Vec<Press>,
        #[serde(flatten)]
        reader: Reader,
    },
    Scene(Turn),
    Hint(Turn),
    Check(Turn),
    /// The what-if of a run that fails.
    Advice(Turn),
    /// The files and the command that replay a run.
    Export(Turn),
}

/// A question about a run.
#[derive(Debug, Deserialize)]
struct Turn {
    subject: Subject,
    #[serde(flatten)]
    position: Position,
    #[serde(flatten)]
    reader: Reader,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Subject {
    /// The lesson with this id, under its rules.
    Challenge(String),
    /// The text in the editor.
    Draft { origin: Origin, text: String },
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
struct Reader {
    lang: Lang,
    /// Whether the screen is a phone's.
    narrow: bool,
}

impl From<Reader> for Drawing {
    fn from(Reader { lang, narrow }: Reader) -> Self {
        Self { lang, narrow }
    }
}

/// An answer, with the version of the model and its imports that it is about.
#[derive(Serialize)]
struct Stamped<T> {
    stamp: String,
    #[serde(flatten)]
    answer: T,
}

impl Question {
    /// Reads a question from its name and the rest of it.
    pub fn new(name: &str, body: Value) -> Result<Self, Refusal> {
        serde_json::from_value(json!({ name: body })).map_err(|error| Refusal::Invalid(error.to_string()))
    }

    /// How long its answer may take. A check has no such limit: the user watches it, and can cancel it.
    pub fn timeout(&self) -> Option<Duration> {
        (!matches!(self.0, Asked::Check(_))).then_some(PATIENCE)
    }
}

/// A report of progress, for the page.
pub fn progress(Progress { states, elapsed, .. }: Progress) -> Value {
    json!({ "states": states, "seconds": elapsed.as_secs() })
}

impl Library {
    /// Answers a question within the limits.
    pub fn answer(&self, question: Question, limits: Limits) -> Result<Value, Refusal> {
        match question.0 {
            Asked::Contents {} => {
                let lessons =
                    Bilingual::new(|lang| Vec::from_iter(self.lessons.iter().map(|it| it.card(lang))));
                Ok(json!({ "lessons": lessons, "origins": self.origins() }))
            }
            Asked::Text(origin) => {
                let Document { text, changes, .. } = self.original(&origin)?;
                Ok(json!({ "version": stamp([&*text]), "text": text, "changes": changes }))
            }
            Asked::Sheet { separator } => Ok(json!(cases::sheet(separator)?)),
            Asked::Workshop { scenario, presses, reader } => {
                Ok(json!(workshop::bench(scenario, &presses, reader.into(), &limits)?))
            }
            Asked::Scene(turn) => self.play(&turn, limits, |game, document, _| {
                let answer = game.scene(&turn.position, turn.reader.into())?;
                Ok(json!(Stamped { stamp: stamp_of(document, game.spec), answer }))
            }),
            Asked::Hint(turn) => {
                self.play(&turn, limits, |game, _, _| Ok(json!(game.hint(&turn.position.path)?)))
            }
            Asked::Advice(turn) => {
                self.play(&turn, limits, |game, _, _| Ok(json!(game.advise(&turn.position)?)))
            }
            Asked::Check(turn) => {
                if let Subject::Draft { origin: Origin::Fix { name }, text } = &turn.subject
                    && let Some(weakened) = self.lesson(name)?.weakened_by(text)?
                {
                    return Ok(json!({ "weakened": weakened }));
                }
                self.play(&turn, limits, |game, document, _| {
                    Ok(json!(Stamped { stamp: stamp_of(document, game.spec), answer: game.check()? }))
                })
            }
            Asked::Export(turn) => self.play(&turn, limits, |game, document, model| {
                let file = match &turn.subject {
                    Subject::Draft { origin, .. } => self.file(origin).ok(),
                    Subject::Challenge(_) => None,
                };
                Ok(json!(export::export(game, &turn.position, document, model.bundle(), file)?))
            }),
        }
    }

    /// Loads what a turn is about, and asks something of it.
    fn play(
        &self,
        turn: &Turn,
        limits: Limits,
        ask: impl FnOnce(&Game, &Document, &Model) -> Result<Value, unavez_play::Error>,
    ) -> Result<Value, Refusal> {
        let (document, goal, is_ruled) = match &turn.subject {
            Subject::Challenge(id) => {
                let Lesson { model, goal, .. } = self.lesson(id)?;
                (model.clone(), goal.clone(), true)
            }
            Subject::Draft { origin, text } => {
                (self.edited(origin, text.clone())?, Goal::Anything, matches!(origin, Origin::Fix { .. }))
            }
        };
        let model = document.load()?;
        let mut spec = model.spec().clone();
        // A lesson leaves faults out as `--without` does, but no command line is to blame.
        let left_out =
            spec.assumptions.iter_mut().filter(|it| is_ruled && it.kinds == document.changes.without);
        left_out.for_each(|assumption| assumption.because = None);
        ask(&Game { program: &model, goal, limits, spec: &spec }, &document, &model).map_err(|error| {
            match error {
                unavez_play::Error::Run(error) => Refusal::running(&error, &spec, turn.reader.narrow),
                other => Refusal::Invalid(other.to_string()),
            }
        })
    }
}
