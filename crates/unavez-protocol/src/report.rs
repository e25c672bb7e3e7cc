//! What both drivers do between two calls: keep the errors, and tell `tracing`.

use crate::machine::{Command, Event, Machine, Next};
use crate::{DriverError, FailedCall, Failure, Key, NotSent, Party, Policy, Summary, Time};

/// A driver's result, with the errors that it met on the way and got over.
#[derive(Debug)]
#[must_use]
pub struct Report<T> {
    /// What the method without `_reporting` returns.
    pub result: Result<T, DriverError>,
    /// Each call that failed, but for the one that is in `result`.
    pub failures: Vec<FailedCall>,
}

impl Report<Summary> {
    /// A pass that the store failed for every record has done nothing, and is an error.
    pub(crate) fn of_pass(mut self) -> Self {
        let Ok(summary) = self.result else { return self };
        let Summary { settled, postponed, escalated, skipped, failed } = summary;
        if summary != Summary::default() {
            tracing::info!(settled, postponed, escalated, skipped, failed, "a pass has ended");
        }
        if summary == (Summary { failed, ..Summary::default() })
            && let Some(at) = self.failures.iter().position(|call| call.party == Party::Store)
        {
            self.result = Err(DriverError::Store(Some(self.failures.remove(at))));
        }
        self
    }
}

/// A machine under way.
pub(crate) struct Run<M> {
    machine: M,
    event: Event,
    failures: Vec<FailedCall>,
}

/// What a driver does next.
pub(crate) enum Step<T> {
    Call(Command),
    End(Report<T>),
}

impl<M: Machine> Run<M> {
    pub fn new(machine: M) -> Self {
        Self { machine, event: Event::Start, failures: Vec::new() }
    }

    pub fn step(&mut self, policy: &Policy, now: Time) -> Step<M::Output> {
        let event = std::mem::replace(&mut self.event, Event::Failed);
        let has_failed = event == Event::Failed;
        let result = match policy.validate().map(|()| self.machine.step(event, now)) {
            Ok(Next::Run(command)) => return Step::Call(command),
            Ok(Next::Done(output)) => Ok(output),
            Ok(Next::Unavailable) => Err(DriverError::Store(self.failures.pop_if(|_| has_failed))),
            Err(invalid) => {
                tracing::error!("{invalid}");
                Err(invalid.into())
            }
        };
        Step::End(Report { result, failures: std::mem::take(&mut self.failures) })
    }

    /// Takes what came of `command`.
    pub fn hear(&mut self, command: &Command, result: Result<Event, Failure>) {
        let (party, method, key) = describe(command);
        let (account, operation, id) = (key.map(Key::account), key.map(Key::operation), key.map(Key::id));
        self.event = match result {
            Ok(event) => {
                tracing::debug!(?party, method, account, operation, id, "a call was answered");
                if let Command::Notify(case) = command {
                    let (owner, reason) = (&case.owner, case.reason);
                    tracing::warn!(account, operation, id, owner, ?reason, "a case is with its owner");
                }
                event
            }
            Err(cause) => {
                let is_unsent = matches!(command, Command::Act(_)) && cause.is::<NotSent>();
                let call = FailedCall { party, method, key: key.cloned(), cause };
                tracing::warn!(?party, method, account, operation, id, "a call {}", call.how());
                self.failures.push(call);
                if is_unsent { Event::NotSent } else { Event::Failed }
            }
        };
    }
}

fn describe(command: &Command) -> (Party, &'static str, Option<&Key>) {
    match command {
        Command::Insert(record) => (Party::Store, "insert", Some(&record.key)),
        Command::Replace { record, .. } => (Party::Store, "replace", Some(&record.key)),
        Command::Load(key) => (Party::Store, "load", Some(key)),
        Command::ListDue { .. } => (Party::Store, "list_due", None),
        Command::Act(call) => (Party::Provider, "act", Some(&call.request.key)),
        Command::Search(request) => (Party::Provider, "search", Some(&request.key)),
        Command::Notify(case) => (Party::Desk, "notify", Some(&case.key)),
    }
}
