//! What the exhaustive search says about a game: every finding, or the way to the goal.

use serde::Serialize;
use unavez_engine::{Finding, Report, Run, RunError};
use unavez_report::{Lang, MarginNote, Story, Style, Summary};

use crate::{Bilingual, Error, Focus, Game, Position, advance, path_of};

/// The result of a check.
#[derive(Debug, Serialize)]
pub struct Checked {
    /// The verdict, and what it rests on.
    pub summary: Summary,
    /// Each way to fail.
    pub findings: Vec<Told>,
}

/// A way to fail.
#[derive(Debug, Serialize)]
pub struct Told {
    /// As a report tells it.
    pub story: Story,
    /// The faults of its run.
    pub needs: String,
    /// The other faults that lead to it.
    pub alternatives: Option<String>,
    /// The lines of code that it is about.
    pub notes: Vec<MarginNote>,
    /// The run that takes every step of the story.
    pub position: Option<Position>,
}

/// A run's story with its what-if, if one works.
#[derive(Debug, Serialize)]
pub struct Advised {
    /// In the order of the run.
    pub story: Story,
    /// The lines of code that it is about.
    pub notes: Vec<MarginNote>,
}

/// How to win from a run.
#[derive(Debug, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Hint {
    /// There is a way.
    Way {
        /// Take back this many steps.
        undo: usize,
        /// Then make these choices.
        then: Vec<usize>,
    },
    /// The search found no way at all. If it was complete, there is none.
    NoWay {
        /// What it found instead.
        summary: Box<Bilingual<Summary>>,
    },
}

impl Game<'_> {
    /// Explores every run.
    pub fn check(&self) -> Result<Bilingual<Checked>, Error> {
        self.follow(&[], |start, _| {
            let report = start.explain(start.check()?);
            Ok(Bilingual::new(|lang| {
                let tell = |story: Story| Told {
                    needs: story.needs(lang),
                    alternatives: story.alternatives(lang),
                    notes: unavez_report::margin_notes(self.spec, &story, lang),
                    position: position_of(start, &report.findings[story.findings[0]], &story),
                    story,
                };
                let findings =
                    Vec::from_iter(unavez_report::stories(self.spec, &report, lang).into_iter().map(tell));
                Checked { summary: self.summary(&report, findings.len(), lang), findings }
            }))
        })
    }

    /// What a run has broken or lost, with the smallest change that would remove that. Finding it takes
    /// searches, which is why a [`Scene`](crate::Scene) has none.
    pub fn advise(&self, position: &Position) -> Result<Option<Bilingual<Advised>>, Error> {
        self.follow(&position.path, |start, run| {
            let Some(played) = self.damage(start, run, position)? else { return Ok(None) };
            // A change is refused if it leaves a finding that is not known, so the model's others come too.
            let mut report = start.check()?;
            report.findings.insert(0, played);
            let report = start.explain(report);
            Ok(report.findings.first().map(|finding| {
                Bilingual::new(|lang| {
                    let story = unavez_report::story_as_taken(self.spec, finding, lang);
                    Advised { notes: unavez_report::margin_notes(self.spec, &story, lang), story }
                })
            }))
        })
    }

    /// The shortest way to the goal from the latest point of a run that still has one.
    pub fn hint(&self, path: &[usize]) -> Result<Hint, Error> {
        self.follow(path, |start, _| {
            let report = start.check()?;
            let Some(mut best) = self.way(start, &report) else {
                let stories = unavez_report::stories(self.spec, &report, Lang::En).len();
                let summary = Box::new(Bilingual::new(|lang| self.summary(&report, stories, lang)));
                return Ok(Hint::NoWay { summary });
            };
            // A step never brings a lost goal back, so the last point that has a way is found by halving.
            let (mut kept, mut lost) = (0, path.len() + 1);
            while kept + 1 < lost {
                let middle = (kept + lost).div_ceil(2);
                match self.way_after(start, &path[..middle])? {
                    Some(found) => (kept, best) = (middle, found),
                    None => lost = middle,
                }
            }
            Ok(Hint::Way { undo: path.len() - kept, then: best })
        })
    }

    fn way_after(&self, start: &Run, path: &[usize]) -> Result<Option<Vec<usize>>, RunError> {
        let Some(run) = advance(start, path)? else { return Ok(None) };
        Ok(self.way(&run, &run.check()?))
    }

    fn way(&self, run: &Run, report: &Report) -> Option<Vec<usize>> {
        let winning = report.findings.iter().filter(|finding| self.goal.is_met_by(&finding.property));
        let shortest = winning.min_by_key(|finding| (finding.fault_count, finding.trace.len()))?;
        path_of(run, shortest.trace.get(run.steps().len()..)?)
    }

    fn summary(&self, report: &Report, stories: usize, lang: Lang) -> Summary {
        unavez_report::summary(self.spec, report, stories, &Style::lab(lang))
    }
}

/// Takes the steps in the story's order where it can, so that they keep the numbers that it cites.
fn position_of(start: &Run, finding: &Finding, story: &Story) -> Option<Position> {
    let told = story.lines.iter().map(|line| &line.step);
    let path =
        path_of(start, told).or_else(|| path_of(start, finding.trace.iter().chain(&finding.epilogue)))?;
    let focus = Focus { property: finding.property.clone(), of: finding.of.clone(), at: finding.trace.len() };
    Some(Position { path, focus: Some(focus) })
}
