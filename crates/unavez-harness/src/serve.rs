//! Runs the methods, events and predicates of services, each more than once.

use unavez_engine::{Env, Halt, ModelError, Packed, View};

use crate::context::{Answers, Question, Slots, Tape};
use crate::program::Model;
use crate::service::{Code, State};
use crate::shared::{Place, Unwound, catch};
use crate::value::AnyValue;
use crate::{Context, World, mistakes, rows, system};

/// A method or an event that is to run.
pub(crate) struct Job<'a> {
    pub service: usize,
    pub name: &'a str,
    pub code: &'a Code,
    pub in_event: bool,
    pub may_block: bool,
}

struct Run {
    result: Result<(State, AnyValue), Halt>,
    tape: Tape,
    slots: Slots,
}

impl Model {
    /// The service's next state, and the reply.
    pub fn run(&self, job: &Job, state: View, env: &mut dyn Env) -> Result<(Packed, AnyValue), Halt> {
        let place = self.services[job.service].place;
        let name = format!("{}.{}", self.spec.services[job.service].name, job.name);
        let before: State = self.values.unpack(state.bytes);
        let once = |answers: Answers| {
            let slots = before.callers.iter().copied().zip(state.opaques.iter().copied()).collect();
            let (requests, in_event) = (&self.requests, job.in_event);
            let mut context =
                Context { answers: answers.shorten(), requests, in_event, slots, tape: Tape::new() };
            let result = self.guard(&name, place, || (job.code)(&before, &mut context));
            Run { result, tape: context.tape, slots: context.slots }
        };

        let (first, accesses) = rows::noting(env.recording(), || once(Answers::Engine(env)));
        accesses.into_iter().for_each(|access| env.note_access(access));
        if !matches!(first.result, Err(Halt::Error(_))) {
            let reply = first.result.as_ref().ok().map(|(_, reply)| reply);
            let differs = |again: Run| {
                again.tape != first.tape || again.result.as_ref().ok() != first.result.as_ref().ok()
            };
            if (0..self.repeats((&name, &first.tape, reply)))
                .any(|_| differs(once(Answers::Replay(&first.tape))))
            {
                return Err(self.is_unsteady(&name, place));
            }
        }
        // A call that does not hold up its whole attempt comes back when it has to wait, with its deeds done.
        if matches!(first.result, Err(Halt::Blocked))
            && !job.may_block
            && first.tape.iter().any(|(it, _)| matches!(it, Question::Deed(..)))
        {
            return Err(mistakes::waits_after_acting(&name).into());
        }
        let (after, reply) = first.result?;
        let opaques = after.callers.iter().map(|slot| first.slots[slot]).collect();
        Ok((Packed { bytes: self.values.pack(after), opaques }, reply))
    }

    pub fn evaluate(&self, predicate: usize, world: &World) -> Result<bool, Halt> {
        let (name, declared) = (&self.spec.predicates[predicate].name, &self.predicates[predicate]);
        let once = || self.guard(name, declared.place, || (declared.body)(world));
        let first = once()?;
        if (0..self.repeats((name, first))).any(|_| once() != Ok(first)) {
            return Err(self.is_unsteady(name, declared.place));
        }
        Ok(first)
    }

    /// Runs users' code outside an attempt.
    pub fn guard<T>(&self, name: &str, place: Place, code: impl FnOnce() -> T) -> Result<T, Halt> {
        let _busy = self.watchdog.busy(name, place);
        system::watch();
        let result = catch(code);
        if let Some(read) = system::stop_watching() {
            return Err(self
                .unsteady
                .get_or_init(|| self.at_read(place, &read, mistakes::read_in_service(name, read.what)))
                .clone()
                .into());
        }
        result.map_err(|unwound| match unwound {
            Unwound::Stopped(halt) => halt,
            Unwound::Panicked(panic) => {
                Halt::Assertion { site: panic.site(&self.sources), message: panic.message }
            }
        })
    }

    /// Puts a mistake at the line of a read, or else at `place`.
    pub fn at_read(&self, place: Place, read: &system::Read, mistake: ModelError) -> ModelError {
        let site = system::users_line(&read.from).map(|(file, line)| self.sources.line(&file, line));
        self.at(place, ModelError { site, ..mistake })
    }

    fn is_unsteady(&self, name: &str, place: Place) -> Halt {
        self.unsteady.get_or_init(|| self.at(place, mistakes::code_differs(name))).clone().into()
    }
}

impl<'a> Answers<'a> {
    /// The compiler does not shorten the life of a trait object inside an enum by itself.
    fn shorten<'b>(self) -> Answers<'b>
    where
        'a: 'b,
    {
        match self {
            Self::Engine(env) => Answers::Engine(env),
            Self::Replay(tape) => Answers::Replay(tape),
        }
    }
}
