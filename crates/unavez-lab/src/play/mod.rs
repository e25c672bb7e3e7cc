//! A run that somebody steers. A path, the position of each choice made so far, stands for it.

mod moves;
mod scene;
mod search;

use unavez_engine::{Finding, Limits, Outlook, Program, Report, Run, RunError, Spec, Step};
use unavez_report::{Lang, Overrides};

use crate::library::Game;
use crate::refusal::Refusal;
pub use scene::scene;
pub use search::{check, hint};

/// The most steps of a run.
const MOST_STEPS: usize = 1000;
/// The states spent, at each step, on asking whether finishing is still possible.
const OUTLOOK_EFFORT: usize = 2000;

/// A request about a run.
pub struct Turn {
    pub game: Game,
    pub path: Vec<usize>,
    pub lang: Lang,
    pub limits: Limits,
}

impl Turn {
    /// Gives `look` the run before its first step, and the run after the path.
    fn follow<T>(&self, look: impl FnOnce(&Spec, &Run, &Run) -> Result<T, RunError>) -> Result<T, Refusal> {
        if self.path.len() > MOST_STEPS {
            return Err(Refusal::Invalid(format!("a run in the lab has at most {MOST_STEPS} steps")));
        }
        let model = self.game.document.load()?;
        let seen = unavez_engine::simulate(&model, &self.limits, |start| {
            advance(&start, &self.path)?.map(|run| look(model.spec(), &start, &run)).transpose()
        });
        seen.map_err(|error| Refusal::running(&error, model.spec(), self.lang))?
            .ok_or_else(|| Refusal::Invalid("this model does not offer those choices".into()))
    }

    /// What the run has broken or lost, if anything; the goal, if that is among it.
    fn damage(&self, run: &Run) -> Option<Finding> {
        let mut findings = run.findings().to_vec();
        if let Outlook::Lost(property) = run.outlook(OUTLOOK_EFFORT) {
            findings.push(run.loss(property));
        }
        findings.into_iter().min_by_key(|finding| !self.game.goal.is_met_by(&finding.property))
    }
}

/// The run as a file that `unavez replay` takes.
pub fn trace(turn: &Turn) -> Result<String, Refusal> {
    let options = turn.game.document.options.clone();
    let overrides = Overrides { faults: options.faults, without: options.without, set: options.set };
    turn.follow(|spec, _, run| {
        Ok(match turn.damage(run) {
            Some(finding) => {
                let cut = Some(unavez_engine::Cut::Sampled);
                unavez_report::json(
                    spec,
                    &Report { findings: vec![finding], cut, ..Report::default() },
                    &overrides,
                )
            }
            None => unavez_report::json_run(spec, run.steps(), &overrides),
        })
    })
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
        let (position, choice) = run.choices().into_iter().enumerate().find(|(_, it)| it.step == *step)?;
        run.take(&choice).ok().map(|()| position)
    };
    steps.into_iter().map(take).collect()
}
