//! All that the page shows of a run.

use serde::Serialize;
use unavez_report::{JsonState, Line, Story};

use super::Turn;
use super::moves::{Mover, movers};
use crate::refusal::Refusal;

/// The most choices that become buttons.
const MOST_CHOICES: usize = 300;

/// A run after some steps.
#[derive(Serialize)]
pub struct Scene {
    movers: Vec<Mover>,
    /// How many choices there are beyond those of the movers.
    left_out: usize,
    /// The steps so far, in the order in which they were taken.
    lines: Vec<Line>,
    /// The steps as SVG; if the run has a story, in that story's order and with its epilogue.
    diagram: Option<String>,
    state: JsonState,
    faults: u32,
    faults_left: u32,
    /// What the run has broken or lost.
    story: Option<Story>,
    /// Whether that is the goal.
    won: bool,
}

pub fn scene(turn: &Turn) -> Result<Scene, Refusal> {
    let lang = turn.lang;
    turn.follow(|spec, _, run| {
        let (state, choices) = (run.snapshot(), run.choices());
        let shown = &choices[..choices.len().min(MOST_CHOICES)];
        let story = turn.damage(run).map(|finding| unavez_report::story(spec, &finding, lang));
        let diagram = match &story {
            Some(story) => (!story.lines.is_empty()).then(|| unavez_report::svg_story(story, lang)),
            None => (!run.steps().is_empty()).then(|| unavez_report::svg(spec, run.steps(), lang)),
        };
        Ok(Scene {
            movers: movers(spec, &state, shown, lang),
            left_out: choices.len() - shown.len(),
            lines: unavez_report::lines(spec, run.steps(), lang),
            diagram,
            state: JsonState::from(&state),
            faults: run.faults(),
            faults_left: run.faults_left(),
            won: story.as_ref().is_some_and(|story| turn.game.goal.is_met_by(&story.property)),
            story,
        })
    })
}
