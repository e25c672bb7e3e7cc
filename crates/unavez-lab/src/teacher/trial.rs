//! Checks a lesson before a class meets it.

use unavez_engine::{Finding, Program};
use unavez_play::Goal;
use unavez_report::{Style, printable};

use super::sheet::{self, does_not_load};
use crate::document::Document;
use crate::lessons::Lesson;
use crate::server::Ceiling;

/// Says what is wrong if the goal is out of reach or needs no move, if a design that should hold does
/// not, or if the repair is none.
pub fn hold(lesson: &Lesson, next: Option<&Lesson>, ceiling: Ceiling) -> Result<(), String> {
    let findings = search(&lesson.model, "its model", ceiling)?;
    winnable(&lesson.goal, &findings).map_err(|problem| printable(&problem))?;
    let Some(repair) = &lesson.repair else { return Ok(()) };
    // A repair that is the next lesson's model is shown as doubtful, for the learner to break in turn.
    if repair.text != lesson.model.text && next.is_some_and(|next| next.model.text == repair.text) {
        return Ok(());
    }
    let ruled = lesson.rules.impose(repair.clone()).map_err(does_not_load(repair))?;
    match search(&ruled, "its repair", ceiling)?.iter().find(|found| lesson.goal.is_met_by(&found.property)) {
        None => Ok(()),
        Some(found) => Err(printable(&format!(
            "its repair {} has the same bug: with these faults it still violates `{}`; \
             mend it, or make it the model of the next lesson",
            repair.name, found.property
        ))),
    }
}

fn search(document: &Document, what: &str, ceiling: Ceiling) -> Result<Vec<Finding>, String> {
    let model = sheet::load(document)?;
    let report =
        unavez_engine::simulate(&model, &ceiling.for_step(), |run| run.check()).map_err(|error| {
            let report = unavez_report::run_error(&error, model.spec(), &Style::default());
            format!("a run of {what} meets an error:\n{}", report.trim_end())
        })?;
    if !report.complete() {
        return Err(format!(
            "{what} is too large for a lesson: a check did not end in time; \
             lower `max_faults`, or use fewer requests or workers"
        ));
    }
    Ok(report.findings)
}

fn winnable(goal: &Goal, findings: &[Finding]) -> Result<(), String> {
    let mut broken: Vec<String> = findings.iter().map(|found| found.property.to_string()).collect();
    broken.dedup();
    let broken = broken.join(", ");
    let Goal::Break(goal) = goal else {
        let problem = format!("its goal is `none`, but its model can be broken: {broken}");
        return if broken.is_empty() { Ok(()) } else { Err(problem) };
    };
    let wins = findings.iter().filter(|found| found.property == *goal);
    Err(match wins.map(|found| found.trace.len()).min() {
        Some(1..) => return Ok(()),
        Some(0) => format!(
            "it is won before the first step: `{goal}` is violated whatever the learner does; \
             make that depend on a fault or on an order of steps"
        ),
        None if broken.is_empty() => format!(
            "nobody can win: with these faults nothing is violated, not `{goal}` either; \
             allow more faults, or write goal = \"none\""
        ),
        None => format!("nobody can win: no run violates `{goal}`; the goals within reach: {broken}"),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_built_in_lesson_passes() {
        let lessons = crate::teacher::built_in().unwrap();
        for (index, lesson) in lessons.iter().enumerate() {
            let verdict = super::hold(lesson, lessons.get(index + 1), super::Ceiling::new(None));
            assert_eq!(verdict, Ok(()), "{}", lesson.id);
        }
    }
}
