//! All that there is to show of a run.

use serde::Serialize;
use unavez_report::{Drawing, JsonState, Line, MarginNote, Story};

use crate::moves::{Mover, movers};
use crate::{Error, Game, Position};

/// The most choices that become moves.
const MOST_CHOICES: usize = 300;

/// A run after some steps.
#[derive(Debug, Serialize)]
pub struct Scene {
    /// Who could move, and how.
    pub movers: Vec<Mover>,
    /// How many choices there are beyond those of the movers.
    pub left_out: usize,
    /// The steps so far, in the order in which they were taken.
    pub lines: Vec<Line>,
    /// The steps as SVG. Past a point of no return, those that would show the loss follow them, faded.
    pub diagram: Option<String>,
    /// The state after the steps so far.
    pub state: JsonState,
    /// The faults so far.
    pub faults: u32,
    /// The faults that the budget still allows.
    pub faults_left: u32,
    /// What the run has broken or lost. Its lines begin with the steps so far, under the same numbers.
    pub story: Option<Story>,
    /// The lines of code that the story is about.
    pub notes: Vec<MarginNote>,
    /// Whether the story is the goal.
    pub won: bool,
}

impl Game<'_> {
    /// Describes a run.
    pub fn scene(&self, position: &Position, drawing: Drawing) -> Result<Scene, Error> {
        let (spec, lang) = (self.spec, drawing.lang);
        self.follow(&position.path, |start, run| {
            let (state, choices, steps) = (run.snapshot(), run.choices(), run.steps());
            let shown = &choices[..choices.len().min(MOST_CHOICES)];
            let finding = self.damage(start, run, position)?;
            // A cause is named only once the run has been tried with its remedy.
            let mut story = finding.map(|it| unavez_report::story_as_taken(spec, &start.rerun(it), lang));
            let notes =
                story.iter().flat_map(|story| unavez_report::margin_notes(spec, story, lang)).collect();
            let mut lines = unavez_report::lines(spec, steps, lang);
            if let Some(story) = &mut story {
                // A run goes on after a violation for as long as it could break another subject.
                story.lines.extend(lines.iter().skip(story.lines.len()).cloned());
                lines = story.lines[..steps.len()].to_vec();
            }
            let diagram = match &story {
                Some(story) => (!story.lines.is_empty()).then(|| drawing.story(story, steps.len())),
                None => (!steps.is_empty()).then(|| drawing.steps(spec, steps)),
            };
            Ok(Scene {
                movers: movers(spec, &state, shown, lang),
                left_out: choices.len() - shown.len(),
                lines,
                diagram,
                state: JsonState::from(&state),
                faults: run.faults(),
                faults_left: run.faults_left(),
                notes,
                won: story.as_ref().is_some_and(|story| self.goal.is_met_by(&story.property)),
                story,
            })
        })
    }
}
