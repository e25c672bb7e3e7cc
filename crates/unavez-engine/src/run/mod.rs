//! One run, taken a step at a time. Traces, replay, sampling, the graph and the lab all use it.

mod cursor;
mod epilogue;
mod failure;
mod timed;
mod tracer;

pub use cursor::Outlook;
pub(crate) use cursor::{Cursor, Group};
pub(crate) use failure::Failure;

use crate::error::{ModelError, RunError};
use crate::host::Workers;
use crate::machine::{Machine, Move, Next};
use crate::monitor::Breach;
use crate::report::{Finding, Property};
use crate::trace::{Snapshot, Step};
use tracer::Tracer;

/// A run of a program, which its caller steers. [`simulate`](crate::simulate) gives the first one.
///
/// The same choices always give the same run, so a list of their positions can stand for it.
#[derive(Clone)]
pub struct Run<'m> {
    cursor: Cursor<'m>,
    workers: &'m Workers,
    tracer: Tracer,
    steps: Vec<Step>,
    findings: Vec<Finding>,
    ended: bool,
}

/// A step that a run can take next.
#[derive(Clone, Debug)]
pub struct Choice {
    /// What would happen.
    pub step: Step,
    /// The properties that it would violate.
    pub violates: Vec<Property>,
    pub(crate) chosen: Move,
}

impl<'m> Run<'m> {
    pub(crate) fn new(machine: &'m Machine<'m>, workers: &'m Workers) -> Result<Self, RunError> {
        let (cursor, breaches, next) =
            Cursor::new(machine).map_err(|error| RunError { error: Box::new(error), trace: Vec::new() })?;
        let mut run = Self {
            cursor,
            workers,
            tracer: Tracer::default(),
            steps: Vec::new(),
            findings: Vec::new(),
            ended: false,
        };
        run.meet(breaches, next)?;
        run.arrive()?;
        Ok(run)
    }

    /// The steps so far.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The faults so far.
    pub fn faults(&self) -> u32 {
        self.cursor.faults.count
    }

    /// The faults that the budget still allows.
    pub fn faults_left(&self) -> u32 {
        self.cursor.faults_left()
    }

    /// Each subject's first violation so far, with the steps up to it.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether an assertion has failed, or every subject has been violated.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// The state that the run is in.
    pub fn snapshot(&self) -> Snapshot {
        self.tracer.snapshot(&self.cursor)
    }

    /// Searches the fault-free continuations, through at most `effort` states.
    pub fn outlook(&self, effort: usize) -> Outlook {
        if self.ended { Outlook::Open } else { self.cursor.outlook(effort) }
    }

    /// Every step within the budget: the running attempts' (oldest first), then starts, events and
    /// giving up. A run that has ended has none.
    pub fn choices(&self) -> Vec<Choice> {
        self.choices_where(|_| true)
    }

    /// Takes one of the current [`choices`](Self::choices).
    ///
    /// # Panics
    /// May panic if the choice was offered in another state.
    pub fn take(&mut self, choice: &Choice) -> Result<(), RunError> {
        self.make([choice.chosen])?;
        if self.timeline().is_some() {
            self.steps = self.timed_steps();
        }
        Ok(())
    }

    /// The run so far, as a finding for a property that its [`Outlook`] has lost.
    pub fn loss(&self, property: Property) -> Finding {
        let mut end = self.clone();
        let loss = match self.timeline() {
            Some(_) => end.play_loss(&property),
            None => epilogue::play(&mut end, &property),
        };
        let mut trace = end.timed_steps();
        let request = loss.request.map(|request| request as u16);
        Finding {
            epilogue: trace.split_off(self.steps.len()),
            trace,
            loops_from: loss.loops_from.map(|at| at - self.steps.len()),
            ..self.finding(&Breach { request, ..property.into() }, end.snapshot())
        }
    }

    /// The finding for a failure that its last step or its state has.
    pub(crate) fn finding_of(&self, failure: &Failure) -> Finding {
        let Failure::Violation(violation) = failure else { unreachable!("the run has met its error") };
        if failure.is_point_of_no_return() {
            return self.loss(violation.property.clone());
        }
        let of = self.subject(violation.of);
        let same = |finding: &&Finding| finding.property == violation.property && finding.of == of;
        self.findings.iter().find(same).expect("the run has violated it").clone()
    }

    /// What the last step violated.
    pub(crate) fn last_violations(&self) -> Vec<Property> {
        let last = self.findings.iter().filter(|finding| finding.trace.len() == self.steps.len());
        last.map(|finding| finding.property.clone()).collect()
    }

    pub(crate) fn machine(&self) -> &'m Machine<'m> {
        self.cursor.machine
    }

    pub(crate) fn workers(&self) -> &'m Workers {
        self.workers
    }

    pub(crate) fn cursor(&self) -> &Cursor<'m> {
        &self.cursor
    }

    pub(crate) fn key(&self) -> Vec<u64> {
        self.cursor.key()
    }

    /// Describing a step is the costly part, so `wanted` can rule it out first.
    pub(crate) fn choices_where(&self, wanted: impl Fn(Move) -> bool) -> Vec<Choice> {
        let mut choices = Vec::new();
        self.cursor.steps(&mut |state, edge| {
            if !self.ended && wanted(edge.to_move()) {
                let step = self.tracer.clone().trace(&self.cursor, state, edge);
                let violates = edge.breaches.iter().map(|breach| breach.violation.property.clone()).collect();
                choices.push(Choice { step, violates, chosen: edge.to_move() });
            }
        });
        choices
    }

    /// Takes the steps of one edge of a search.
    pub(crate) fn make(&mut self, moves: impl IntoIterator<Item = Move>) -> Result<(), RunError> {
        for chosen in moves {
            let (step, edge) = self
                .cursor
                .step(chosen, |cursor, after, edge| (self.tracer.trace(cursor, after, edge), *edge));
            self.steps.push(step);
            self.meet(edge.breaches, edge.next)?;
        }
        self.arrive()
    }

    fn meet(&mut self, breaches: &[Breach], next: Next) -> Result<(), RunError> {
        match next {
            Next::Continues => {}
            Next::Ends => self.ended = true,
            Next::Error(error) => return Err(self.error(error)),
        }
        for breach in breaches {
            self.findings.push(self.finding(breach, self.snapshot()));
        }
        Ok(())
    }

    fn arrive(&mut self) -> Result<(), RunError> {
        self.cursor.normalise();
        match self.machine().ends(&self.cursor.state) {
            Err(error) if !self.ended => Err(self.error(error)),
            _ => Ok(()),
        }
    }

    fn finding(&self, breach: &Breach, end: Snapshot) -> Finding {
        let (request, part) = self.machine().monitor.harmed(breach);
        Finding {
            property: breach.violation.property.clone(),
            of: self.subject(breach.violation.of),
            faults: self.machine().kinds.names(self.cursor.faults.kinds),
            fault_count: self.faults(),
            trace: self.timed_steps(),
            epilogue: Vec::new(),
            loops_from: None,
            request,
            part,
            end,
            counterfactuals: Default::default(),
        }
    }

    fn subject(&self, service: Option<u16>) -> Option<String> {
        service.map(|service| self.machine().spec.services[usize::from(service)].name.clone())
    }

    pub(crate) fn error(&self, error: &ModelError) -> RunError {
        let site = error.site.or(self.steps.last().and_then(|step| step.site));
        RunError { error: Box::new(ModelError { site, ..error.clone() }), trace: self.timed_steps() }
    }
}
