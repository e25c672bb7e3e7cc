//! Decides whether the contract allows a history.

use std::collections::{BTreeMap, BTreeSet};

use unavez_engine::{Action, Run, Step};

use super::schedule::{History, Round};
use super::statement::{INDEXED, ROWS, Statement};
use crate::runs::{Contract, after, dict, distinct, exhaust, or_none, reply, take};

/// `Err` names the first round that no run of the contract can match.
pub fn allows(contract: &Contract, level: &str, history: &History) -> Result<(), String> {
    let refusal = |what: &str| Err(format!("at {level}, the contract does not allow {what} of\n{history}"));
    let sessions = history.rounds.iter().map(|round| round.session + 1).max().unwrap_or(0);
    contract.simulate(&model(level, sessions, history), |mut run| {
        for session in 0..sessions {
            run = after(&run, |step| step.action == Action::Start && is_by(step, session)).remove(0);
        }
        let (mut runs, mut waiting) = (vec![run], BTreeSet::new());
        for (number, round) in history.rounds.iter().enumerate() {
            if round.statement == Statement::Close {
                let crash =
                    |run| after(run, |step| step.action == Action::Crash && is_by(step, round.session));
                runs = exhaust(runs.iter().flat_map(crash).collect(), "connection_closes");
            } else {
                waiting.insert(round.session);
            }
            waiting.retain(|session| !round.replies.contains_key(session));
            let rest = Rest { waiting: &waiting, false_alarms: level == "serializable" };
            runs = distinct(runs.iter().flat_map(|run| rest.reach(run, &round.replies)).collect());
            if runs.is_empty() {
                return refusal(&format!("round {number}"));
            }
        }
        if runs.iter().any(|run| ends_as(run, history)) { Ok(()) } else { refusal("the end") }
    })
}

/// The state in which a round ends.
struct Rest<'a> {
    /// The sessions that still wait then.
    waiting: &'a BTreeSet<usize>,
    /// Whether a statement that waits could also fail at any time.
    false_alarms: bool,
}

impl Rest<'_> {
    /// Every way in which the open statements, in any order, give these replies and come to rest.
    fn reach<'m>(&self, run: &Run<'m>, owed: &BTreeMap<usize, String>) -> Vec<Run<'m>> {
        let mut ends = Vec::new();
        let mut at_rest = owed.is_empty();
        for choice in run.choices().iter().filter(|choice| matches!(choice.step.action, Action::Call { .. }))
        {
            let open = owed.keys().chain(self.waiting).find(|&&session| is_by(&choice.step, session));
            let Some(session) = open else { continue };
            let reply = reply(&choice.step);
            let reply = reply.as_deref();
            at_rest &= self.false_alarms && reply == Some("SerializationFailure");
            if reply.is_none_or(|reply| owed.get(session).is_some_and(|owed| owed == reply)) {
                let mut owed = owed.clone();
                owed.retain(|other, _| reply.is_none() || other != session);
                ends.extend(self.reach(&take(run, choice), &owed));
            }
        }
        ends.extend(at_rest.then(|| run.clone()));
        ends
    }
}

fn is_by(step: &Step, session: usize) -> bool {
    step.attempt.as_ref().is_some_and(|attempt| attempt.role == format!("session_{session}"))
}

fn ends_as(run: &Run, history: &History) -> bool {
    let end = run.snapshot();
    let acted = end.requests.iter().enumerate().filter(|(_, request)| !request.actions.is_empty());
    acted.map(|(session, _)| session).eq(history.acted.iter().copied())
        && end.services[0]
            .1
            .iter()
            .any(|field| field.name == "rows" && field.value.to_string() == history.rows)
}

/// A task for each session. It goes on after an error, as the server's client does.
fn model(level: &str, sessions: usize, history: &History) -> String {
    let mut text = format!(
        r#"
db = Postgres(isolation="{level}", rows={rows}, unique={unique})
requests = [request(f"action-{{session}}") for session in range({sessions})]
assume_no("lost-request", "lost-reply", "late-request", "duplicate", "give-up")
max_faults({sessions})

@handler(does=[db], may_repeat=[db])
def never_started(req):
    return RETRY

def send(statement):
    try:
        statement()
    except DatabaseError:
        pass

def transaction(statements, commits):
    with db.transaction():
        for statement in statements:
            send(statement)
        if not commits:
            raise DatabaseError()
"#,
        rows = dict(ROWS),
        unique = or_none(history.indexed.then(|| format!("{{None: lambda v: {INDEXED}}}"))),
    );
    for session in 0..sessions {
        let own = history.rounds.iter().filter(|round| round.session == session);
        let (mut calls, mut open) = (String::new(), 0);
        for Round { statement, replies, .. } in own {
            match (statement, statement.call(session)) {
                (_, Some(call)) => calls += &format!("lambda: {call}, "),
                (Statement::Begin | Statement::Savepoint, _) if replies[&session] == "db" => {
                    calls += "lambda: transaction([";
                    open += 1;
                }
                (Statement::Savepoint, _) => calls += "lambda: transaction([], False), ",
                (Statement::Close, _) => calls += &"], False), ".repeat(open),
                (end, _) => {
                    let commits = matches!(end, Statement::Commit | Statement::Release);
                    calls += if commits { "], True), " } else { "], False), " };
                    open -= 1;
                }
            }
        }
        text += &format!(
            "\n@task\ndef session_{session}():\n    for statement in [{calls}]:\n        send(statement)\n"
        );
    }
    text
}
