//! A run that somebody steers, as data for a user interface.
//!
//! A [`Game`] is any [`Program`] with a goal. It keeps no state: a path, the position of each choice
//! made so far, stands for a run, and the engine takes it again.
//!
//! ```
//! use unavez_lang::{Model, Options};
//! use unavez_play::{Game, Hint, Position};
//!
//! let text = unavez_models::find("no_guard").unwrap().text;
//! let model = Model::from_source("no_guard.once", text, None, &Options::default())?;
//! let game = Game::new(&model);
//! let Hint::Way { then, .. } = game.hint(&[])? else { panic!("it holds") };
//! assert!(game.scene(&Position::after(then), Default::default())?.won);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod damage;
mod moves;
mod scene;
mod search;

use serde::{Deserialize, Serialize};
use unavez_engine::{Cut, Limits, Program, Property, Report, Run, RunError, Spec, Step};
use unavez_report::{Lang, Overrides};

pub use moves::{Fault, Move, Mover, Who};
pub use scene::Scene;
pub use search::{Advised, Checked, Hint, Told};

/// The most steps of a run.
pub const MOST_STEPS: usize = 1000;

/// A program, and what to look for in it.
pub struct Game<'a> {
    /// What runs.
    pub program: &'a dyn Program,
    /// What wins.
    pub goal: Goal,
    /// What each question about it may spend.
    pub limits: Limits,
    /// The program's declarations, as the reader is told them.
    pub spec: &'a Spec,
}

/// What wins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Goal {
    /// A violation of this property.
    Break(Property),
    /// Any violation.
    Anything,
}

impl Goal {
    /// Whether a violation of this property wins.
    pub fn is_met_by(&self, property: &Property) -> bool {
        match self {
            Self::Break(wanted) => wanted == property,
            Self::Anything => true,
        }
    }
}

/// A run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The position of each choice among those that the engine offered.
    #[serde(default)]
    pub path: Vec<usize>,
    /// The finding that it was loaded from. It says where to look, and is checked again.
    #[serde(default)]
    pub focus: Option<Focus>,
}

impl Position {
    /// The run after these choices.
    pub fn after(path: Vec<usize>) -> Self {
        Self { path, focus: None }
    }
}

/// Where a run shows a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Focus {
    /// What is violated.
    pub property: Property,
    /// The service that it is about, if any.
    #[serde(default)]
    pub of: Option<String>,
    /// The number of steps up to the violation, or the point of no return.
    pub at: usize,
}

/// The same in each language, so that switching needs no second search.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bilingual<T> {
    /// In English.
    pub en: T,
    /// In Spanish.
    pub es: T,
}

impl<T> Bilingual<T> {
    /// Says it once in each language.
    pub fn new(mut say: impl FnMut(Lang) -> T) -> Self {
        Self { en: say(Lang::En), es: say(Lang::Es) }
    }
}

/// Why a question about a run has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The run met an error in the program.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The path has more than [`MOST_STEPS`] choices.
    #[error("a run that is played has at most {MOST_STEPS} steps")]
    TooLong,
    /// The path is not one of this program.
    #[error("this model does not offer those choices")]
    NotOffered,
}

impl<'a> Game<'a> {
    /// A game that any violation wins, under the default limits.
    pub fn new(program: &'a dyn Program) -> Self {
        Self { program, goal: Goal::Anything, limits: Limits::default(), spec: program.spec() }
    }

    /// The run as a report that `unavez replay` takes.
    pub fn saved(&self, position: &Position, overrides: &Overrides) -> Result<String, Error> {
        self.follow(&position.path, |start, run| {
            Ok(match self.damage(start, run, position)? {
                Some(finding) => {
                    let report =
                        Report { findings: vec![finding], cut: Some(Cut::Sampled), ..Report::default() };
                    unavez_report::json(self.spec, &report, overrides)
                }
                None => unavez_report::json_run(self.spec, run.steps(), overrides),
            })
        })
    }

    /// Gives `look` the run before its first step, and the run after the path.
    fn follow<T>(
        &self,
        path: &[usize],
        look: impl FnOnce(&Run, &Run) -> Result<T, RunError>,
    ) -> Result<T, Error> {
        if path.len() > MOST_STEPS {
            return Err(Error::TooLong);
        }
        let seen = unavez_engine::simulate(self.program, &self.limits, |start| {
            advance(&start, path)?.map(|run| look(&start, &run)).transpose()
        });
        seen?.ok_or(Error::NotOffered)
    }
}

/// The run after more choices; `None` if one of them is not offered.
fn advance<'m>(from: &Run<'m>, path: &[usize]) -> Result<Option<Run<'m>>, RunError> {
    let mut run = from.clone();
    for &position in path {
        let Some(choice) = run.choices().into_iter().nth(position) else { return Ok(None) };
        run.take(&choice)?;
    }
    Ok(Some(run))
}

/// The positions of the choices that take these steps.
fn path_of<'s>(from: &Run, steps: impl IntoIterator<Item = &'s Step>) -> Option<Vec<usize>> {
    let mut run = from.clone();
    let take = |step: &Step| {
        let (position, choice) =
            run.choices().into_iter().enumerate().find(|(_, it)| is_same(&it.step, step))?;
        run.take(&choice).ok().map(|()| position)
    };
    steps.into_iter().map(take).collect()
}

/// Whether two steps differ at most in their time, which depends on the rest of the run.
fn is_same(one: &Step, other: &Step) -> bool {
    *one == Step { time: one.time.clone(), ..other.clone() }
}
