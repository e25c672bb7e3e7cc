//! Judges states.
//!
//! A predicate is cached by the services that it reads, and an invariant is judged again only when one of
//! those changes. That loses nothing, since a predicate is a function of what it reads.

use std::sync::atomic::{AtomicBool, Ordering};

use smallvec::SmallVec;

use super::branch::End;
use super::chooser::{Chooser, Setting, every_way};
use super::facts::Order;
use super::{Edge, Machine, Name, Next, Part, State};
use crate::error::ModelError;
use crate::monitor::{Breach, Entry, Subject};
use crate::program::{Halt, Opaque, View};
use crate::reduction::{Mutant, operations};
use crate::report::Property;
use crate::spec::{Deed, PredicateKind};

pub const WATCHES_ONE_SERVICE: Mutant =
    Mutant("an invariant is judged again only when the first service changes");

/// The good ends that a state is, or can reach without faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reach(pub u8);

impl Reach {
    pub const SETTLED: Self = Self(1);
    /// Settled with every goal met, or goals are not judged any more.
    pub const GOALS_MET: Self = Self(2);
    pub const CARRIED_OUT: Self = Self(4);
    /// A continuation that ends the run counts as all of them, and so does an unexplored one.
    pub const ALL: Self = Self(7);

    /// The ends that a run with this many faults must keep within reach.
    pub fn needed(faults: u32) -> Self {
        if faults == 0 { Self::ALL } else { Self::SETTLED | Self::GOALS_MET }
    }

    pub fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// What is violated in a state that can reach no more than these ends. `never-done` also needs
    /// nothing else to fail without faults, which is for the caller to know.
    pub fn violation(self, needed: Self) -> Option<Property> {
        if !self.covers(Self::SETTLED) {
            Some(Property::Stuck)
        } else if !self.covers(Self::GOALS_MET) {
            Some(Property::UnmetGoal)
        } else {
            (!self.covers(needed)).then_some(Property::NeverDone)
        }
    }
}

impl std::ops::BitOr for Reach {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

pub struct Evaluation {
    /// The ways in which it is not true, errors first, each with the order of opaque keys that it rests on.
    failures: Vec<(Order, Option<Halt>)>,
    reads: u64,
    /// Whether it may depend on which operation is which, and has not been tried under the other namings.
    is_in_doubt: AtomicBool,
}

impl Machine<'_> {
    /// Judges the state before the first step.
    pub fn judge_initial(&self, state: &mut State) -> Result<(&[Breach], Next<'_>), ModelError> {
        for &(service, deed, _) in &self.spec.initial_deeds {
            if deed == Deed::Act {
                self.monitor.permit_action(service)?;
            }
        }
        Ok(self.judge(state, |_| true))
    }

    /// Judges a state after a step that changed the ledger and at most one service.
    #[inline]
    pub(super) fn judge_step(&self, state: &mut State, changed: Option<usize>) -> (&[Breach], Next<'_>) {
        let watched = |&slot: &usize| slot < self.spec.services.len() && !self.spec.predicates.is_empty();
        match changed.filter(watched) {
            None if self.ledger(state).1.breaches.is_empty() => (&[], Next::Continues),
            None => self.judge(state, |_| false),
            Some(service) if self.variant.is(WATCHES_ONE_SERVICE) => self.judge(state, |_| service == 0),
            Some(service) => self.judge(state, |reads| reads >> service & 1 == 1 || self.variant.is_plain()),
        }
    }

    /// Ends a step with the assertion or the error at which its code stopped.
    #[cold]
    pub(super) fn fail<'m>(&'m self, edge: &mut Edge<'m>, end: &'m End) {
        if let End::Error(error) = end {
            edge.next = Next::Error(error);
        } else {
            let breaches = edge.breaches.iter().cloned().chain([Property::Assertion.into()]).collect();
            (edge.breaches, edge.next) = (self.intern_breaches(breaches), Next::Ends);
        }
    }

    /// Finds the first violations of subjects, and enters them.
    fn judge(&self, state: &mut State, affected: impl Fn(u64) -> bool) -> (&[Breach], Next<'_>) {
        let (ledger, status) = self.ledger(state);
        let (mut breaches, mut asserts) = (status.breaches.clone(), false);
        let mut subjects: Vec<_> =
            breaches.iter().filter_map(|it| it.violation.of.map(Subject::Service)).collect();
        for (number, predicate) in self.spec.predicates.iter().enumerate() {
            let subject = Subject::Invariant(number as u32);
            if predicate.kind != PredicateKind::Invariant
                || !affected(self.predicate_reads[number].load(Ordering::Relaxed))
                || ledger.is_violated(subject)
            {
                continue;
            }
            match self.evaluate(state, number) {
                Ok(()) => {}
                Err(None | Some(Halt::Blocked)) => {
                    breaches.push(Property::Invariant(predicate.name.clone()).into());
                    subjects.push(subject);
                }
                Err(Some(Halt::Assertion { .. })) => asserts = true,
                Err(Some(Halt::Error(error))) => return (&[], Next::Error(error)),
            }
        }
        breaches.extend(asserts.then(|| Property::Assertion.into()));
        if breaches.is_empty() {
            return (&[], Next::Continues);
        }
        subjects.iter().for_each(|&subject| self.enter(state, Entry::Violated(subject)));
        let ends =
            asserts || subjects.iter().any(|&subject| self.monitor.ends_run(self.ledger(state).0, subject));
        (self.intern_breaches(breaches), if ends { Next::Ends } else { Next::Continues })
    }

    pub(super) fn intern_breaches(&self, breaches: Vec<Breach>) -> &[Breach] {
        self.numbered_breaches(self.number_breaches(&breaches))
    }

    pub fn number_breaches(&self, breaches: &[Breach]) -> u32 {
        self.breaches.find_or(breaches, || (breaches.to_vec(), ())).0
    }

    pub fn numbered_breaches(&self, number: u32) -> &[Breach] {
        self.breaches.key(number)
    }

    /// The good ends that the state itself is.
    #[inline]
    pub fn ends(&self, state: &State) -> Result<Reach, &ModelError> {
        let status = self.ledger(state).1;
        let mut ends = Reach::default();
        if status.settled {
            ends = ends | Reach::SETTLED;
        }
        if status.given_up || status.settled && self.unmet_goals(state)?.is_empty() {
            ends = ends | Reach::GOALS_MET;
        }
        if status.carried_out {
            ends = ends | Reach::CARRIED_OUT;
        }
        Ok(ends)
    }

    /// The goals that are false, or whose own `assert` fails.
    pub fn unmet_goals(&self, state: &State) -> Result<SmallVec<[usize; 4]>, &ModelError> {
        let mut unmet = SmallVec::new();
        for (number, predicate) in self.spec.predicates.iter().enumerate() {
            if predicate.kind == PredicateKind::Eventually {
                match self.evaluate(state, number) {
                    Ok(()) => {}
                    Err(Some(Halt::Error(error))) => return Err(error),
                    Err(_) => unmet.push(number),
                }
            }
        }
        Ok(unmet)
    }

    /// A predicate must be true in every order of opaque keys that the run has left open.
    /// `Err(None)` is plain falsehood.
    fn evaluate(&self, state: &State, predicate: usize) -> Result<(), &Option<Halt>> {
        let (evaluation, verdict) = self.look_up(state, predicate);
        if state.shuffles && evaluation.is_in_doubt.load(Ordering::Relaxed) {
            // The order of opaque keys is not a part of what the evaluation is cached by.
            let is_plain = |it: &Evaluation| it.failures.iter().all(|(order, _)| order.0.is_empty());
            operations::compare_namings(self, state, |renamed| {
                let (other, its_verdict) = self.look_up(renamed, predicate);
                is_plain(evaluation) && is_plain(other) && its_verdict == verdict
            });
            evaluation.is_in_doubt.store(false, Ordering::Relaxed);
        }
        verdict
    }

    #[inline]
    fn look_up(&self, state: &State, predicate: usize) -> (&Evaluation, Result<(), &Option<Halt>>) {
        loop {
            let reads = self.predicate_reads[predicate].load(Ordering::Relaxed);
            let mut key =
                SmallVec::<[u32; 16]>::from_slice(&[predicate as u32, reads as u32, (reads >> 32) as u32]);
            let mut seen = SmallVec::<[Name; 16]>::new();
            let services = state.services()[..self.spec.services.len()].iter().enumerate();
            for (_, part) in services.filter(|(service, _)| reads >> service & 1 == 1) {
                key.push(part.shape);
                key.extend(state.names(part.names).iter().map(|&name| number(&mut seen, name)));
            }
            let make = || (key.as_slice().into(), self.run_predicate(state, predicate, seen.clone()));
            let evaluation = if self.variant.is_plain() {
                let (key, evaluation) = make();
                self.evaluations.keep(key, evaluation).1
            } else {
                self.evaluations.find_or(key.as_slice(), make).1
            };
            if evaluation.reads & !reads == 0 {
                let possible =
                    |(order, _): &&(Order, _)| self.order(state).adopt(order, |at| seen[at as usize]);
                return (
                    evaluation,
                    evaluation.failures.iter().find(possible).map_or(Ok(()), |(_, halt)| Err(halt)),
                );
            }
            self.predicate_reads[predicate].fetch_or(evaluation.reads, Ordering::Relaxed);
        }
    }

    /// The predicate sees names by their position in `seen`, so that the result serves other states.
    fn run_predicate(&self, state: &State, predicate: usize, mut seen: SmallVec<[Name; 16]>) -> Evaluation {
        let parts = &state.services()[..self.spec.services.len()];
        let opaques =
            |part: &Part| state.names(part.names).iter().map(|&it| Opaque(number(&mut seen, it))).collect();
        let opaques: Vec<Vec<_>> = parts.iter().map(opaques).collect();
        let views = parts
            .iter()
            .zip(&opaques)
            .map(|(part, opaques)| View { bytes: &self.shape(part.shape).bytes, opaques });
        let views: Vec<_> = views.collect();
        let mut evaluation = Evaluation { failures: Vec::new(), reads: 0, is_in_doubt: false.into() };
        let run = |chooser: &mut Chooser| self.program.predicate(predicate, &views, chooser);
        every_way(self, Setting { inputs: seen.len() as u32, ..Setting::default() }, run, |log, truth| {
            evaluation.reads |= log.reads;
            *evaluation.is_in_doubt.get_mut() |= log.tells_apart;
            if truth != Ok(true) {
                evaluation.failures.push((log.order, truth.err()));
            }
        });
        evaluation.failures.sort_by_key(|(_, halt)| !matches!(halt, Some(Halt::Error(_))));
        evaluation
    }
}

/// The position of a name among those seen so far.
#[inline]
pub(super) fn number(seen: &mut SmallVec<[Name; 16]>, name: Name) -> u32 {
    seen.iter().position(|&known| known == name).unwrap_or_else(|| {
        seen.push(name);
        seen.len() - 1
    }) as u32
}
