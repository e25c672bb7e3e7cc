//! What a run has broken or lost, as a finding that begins with the very steps that were taken.

use unavez_engine::{Finding, Outlook, Property, Run, RunError, Step};

use crate::{Game, Goal, Position, advance, is_same};

/// The states spent, at each step, on asking whether finishing is still possible.
const QUICK_LOOK: usize = 2000;

impl Game<'_> {
    /// What the run has broken or lost, if anything; its focus or the goal, if that is among it,
    /// and otherwise its latest violation.
    pub(crate) fn damage(&self, start: &Run, run: &Run, at: &Position) -> Result<Option<Finding>, RunError> {
        let focus = at.focus.as_ref().filter(|focus| focus.at <= at.path.len());
        let wanted = match (focus, &self.goal) {
            (Some(focus), _) => Some(&focus.property),
            (None, Goal::Break(property)) => Some(property),
            (None, Goal::Anything) => None,
        };
        // Where a point of no return is what somebody waits for, a quick look must not miss it.
        let effort =
            if wanted.is_some_and(|property| !property.is_safety()) { usize::MAX } else { QUICK_LOOK };
        let violation = run.findings().iter().rev().max_by_key(|finding| {
            let is_subject = focus.is_some_and(|focus| focus.of == finding.of);
            (wanted == Some(&finding.property), is_subject, finding.trace.len())
        });
        // Later steps may have moved its times.
        let violation =
            violation.map(|it| Finding { trace: run.steps()[..it.trace.len()].to_vec(), ..it.clone() });
        if violation.as_ref().is_some_and(|finding| wanted.is_none_or(|wanted| *wanted == finding.property)) {
            return Ok(violation);
        }
        let property = match run.outlook(effort) {
            Outlook::Lost(property) if violation.is_none() || wanted == Some(&property) => property,
            _ => return Ok(violation),
        };
        let earliest = focus.filter(|focus| focus.property == property).map_or(0, |focus| focus.at);
        let turn = point_of_no_return(start, run, &at.path, earliest, &property, effort)?;
        Ok(Some(continued(&turn, run, property)))
    }
}

/// The first point, since the last fault and not before `earliest`, at which a lost run was lost.
fn point_of_no_return<'m>(
    start: &Run<'m>,
    run: &Run<'m>,
    path: &[usize],
    earliest: usize,
    property: &Property,
    effort: usize,
) -> Result<Run<'m>, RunError> {
    let last_fault = run.steps().iter().rposition(|step| !step.faults.is_empty());
    // Without a fault a lost run stays lost, so the point is found by halving.
    let (mut first, mut lost) = (earliest.max(last_fault.map_or(0, |index| index + 1)), run.clone());
    while first < lost.steps().len() {
        let middle = first.midpoint(lost.steps().len());
        match advance(start, &path[..middle])? {
            Some(earlier) if earlier.outlook(effort) == Outlook::Lost(property.clone()) => lost = earlier,
            _ => first = middle + 1,
        }
    }
    Ok(lost)
}

/// The finding at the point of no return, with an epilogue that begins with the steps since then.
fn continued(turn: &Run, run: &Run, property: Property) -> Finding {
    let since = &run.steps()[turn.steps().len()..];
    let mut finding = turn.loss(property.clone());
    if finding.epilogue.len() >= since.len()
        && since.iter().zip(&finding.epilogue).all(|(a, b)| is_same(a, b))
    {
        return finding;
    }
    let before_loop = finding.loops_from.unwrap_or(usize::MAX).min(since.len());
    let is_followed =
        |length| finding.epilogue.get(..length).is_some_and(|own| same_steps(own, &since[..length]));
    if is_followed(before_loop) && is_followed(since.len()) {
        finding.epilogue[..since.len()].clone_from_slice(since);
        return finding;
    }
    let mut onward = run.loss(property);
    Finding {
        epilogue: [onward.trace.split_off(turn.steps().len()), onward.epilogue].concat(),
        loops_from: onward.loops_from.map(|index| since.len() + index),
        ..onward
    }
}

/// Whether two lists of one length differ at most in their order.
fn same_steps(some: &[Step], others: &[Step]) -> bool {
    let count = |steps: &[Step], wanted| steps.iter().filter(|step| *step == wanted).count();
    some.iter().all(|step| count(some, step) == count(others, step))
}
