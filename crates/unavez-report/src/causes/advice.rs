//! How to get what a change asks for, with the service in question.
//!
//! This is the one place that knows the built-in services by their class. It only picks words.

use unavez_engine::{CallSite, Change, ChangeKind, Outcome, Step, Value};

use super::history::History;
use super::values::{is_free, is_token, mentions};
use crate::run::{Run, StepExt};

pub(crate) fn how_to(run: &Run, change: &Change) -> String {
    how(&History::new(run), change)
}

pub(super) fn how(h: &History, change: &Change) -> String {
    let step_of = |call: &CallSite| {
        let made = || h.all_runs().flatten().filter(|step| CallSite::of(step).as_ref() == Some(call));
        made().find(|step| step.does_something()).or_else(|| made().find(|step| step.outcome().is_some()))
    };
    let steps: Vec<&Step> = change.calls.iter().filter_map(step_of).collect();
    let (lang, service) = (h.lang, &*change.calls[0].service);
    let class = h.class_of(service);
    let other = change.calls.iter().map(|call| &*call.service).rfind(|other| *other != service);
    match change.kind {
        ChangeKind::Alone if class == "Postgres" && ignores_a_conflict(h, service) => lang.get_rerun(service),
        ChangeKind::Alone if change.second.is_some() && class == "Postgres" => lang.get_advisory_lock(),
        ChangeKind::Alone if change.second.is_some() => lang.get_shared_lock(),
        ChangeKind::Alone => alone(h, change, &steps),
        ChangeKind::AllOrNone => match (other, class) {
            (Some(_), _) if steps.first().is_some_and(|step| fetches(step)) => {
                lang.get_commit_after_work(service)
            }
            (Some(other), _) => lang.get_outbox(service, other),
            (None, "Postgres") if !is_in_transaction(h, change) => lang.get_transaction(service),
            (None, "DynamoDB") => lang.get_transact_write(),
            (None, "Redis") => lang.get_script(),
            (None, "Table") => lang.get_one_row(),
            (None, _) => lang.get_one_call(service),
        },
        ChangeKind::HarmlessToRepeat => harmless(h, change, steps.first().copied()),
        ChangeKind::Reordered => lang.get_reordered(),
        ChangeKind::NeverLate => match class {
            "Provider" | "Stripe" => lang.get_same_key_until_sure(),
            _ => lang.get_fencing_token(service),
        },
    }
}

fn alone(h: &History, change: &Change, steps: &[&Step]) -> String {
    let (lang, service) = (h.lang, &*change.calls[0].service);
    let acts_elsewhere = steps.iter().find(|step| acts_outside(step, service));
    let lapses = lapses(h);
    let reads = steps.first().filter(|step| !step.does_something());
    let Some(read) = reads.filter(|_| !lapses) else {
        return match change.calls.last().map(|call| &*call.service) {
            Some(last) if lapses => match acts_elsewhere.and_then(|step| step.service()).unwrap_or(last) {
                provider if forgets_a_key(h, provider) => lang.get_lasting_key(provider),
                provider if matches!(h.class_of(provider), "Provider" | "Stripe") => {
                    lang.get_more_than_a_lease(provider)
                }
                store => lang.get_fencing_token(store),
            },
            Some(last) if last != service => lang.get_lock(),
            _ if h.class_of(service) == "Postgres" => lang.get_advisory_lock(),
            _ => lang.get_one_step(service),
        };
    };
    let finds_nothing = is_free(read.outcome().and_then(|outcome| outcome.value()));
    let is_scan = read.outcome().and_then(|outcome| outcome.value()).is_some_and(Value::is_empty_collection);
    let locks = read.writes().any(|write| matches!(write.value, Some(Value::Attempt(_))));
    let writes_there = steps[1..].iter().any(|step| step.service() == Some(service) && step.does_something());
    let atomically = match h.class_of(service) {
        "Postgres" if finds_nothing && !is_scan => lang.get_unique_insert(),
        "Postgres" if finds_nothing || locks => lang.get_advisory_lock(),
        "Postgres" if is_in_transaction(h, change) => lang.get_for_update(),
        "Postgres" => lang.get_for_update_in_transaction(),
        _ if !writes_there && steps.len() > 1 => return lang.get_lock(),
        "Table" if finds_nothing => lang.get_insert(service),
        "Table" => lang.get_swap(service),
        "Redis" => lang.get_nx(),
        "DynamoDB" => lang.get_condition(),
        _ => lang.get_conditional_write(service),
    };
    match acts_elsewhere.and_then(|step| step.service()) {
        Some(provider) => format!("{atomically} {}", lang.act_only_then(provider)),
        None => atomically,
    }
}

fn harmless(h: &History, change: &Change, step: Option<&Step>) -> String {
    let (lang, call) = (h.lang, &change.calls[0]);
    let made = h.steps.iter().filter(|step| CallSite::of(step).as_ref() == Some(call));
    let keys: Vec<&Value> =
        made.filter(|step| !step.effects.is_empty()).filter_map(|step| stored_key(step)).collect();
    let acts = step.is_some_and(|step| !step.effects.is_empty());
    match h.class_of(&call.service) {
        _ if keys.iter().any(|key| is_token(Some(key)) || *key != keys[0]) => lang.get_stable_key(),
        _ if keys.len() > 1 && lapses(h) => lang.get_lasting_key(&call.service),
        "Provider" if call.method == "act" && keys.is_empty() => lang.get_key("key"),
        "Stripe" if keys.is_empty() => lang.get_key("idempotency_key"),
        "FifoQueue" => lang.get_key("message_deduplication_id"),
        "Queue" | "StandardQueue" => lang.get_idempotent_consumer(),
        _ if step.is_some_and(|step| stored_key(step).is_some() && !step.returns_nothing()) => {
            lang.get_own_token()
        }
        "Postgres" => lang.get_unique_row(),
        "DynamoDB" => lang.get_request_token(),
        "" if acts => lang.get_any_key(&call.service),
        _ => lang.get_id_with_the_write(),
    }
}

/// Whether Postgres refused a transaction for a conflict, and its attempt, which did nothing elsewhere, neither ran it
/// again nor asked for a retry. No lock in the transaction would help, since its snapshot is older than the lock.
fn ignores_a_conflict(h: &History, service: &str) -> bool {
    let is_there = |step: usize| h.steps[step].service() == Some(service);
    let is_refused = |step: usize| match h.steps[step].outcome() {
        Some(Outcome::Raised(Value::Symbol(class))) => class == "SerializationFailure" && h.is_heard(step),
        _ => false,
    };
    let acts_elsewhere = |&step: &usize| acts_outside(h.steps[step], service);
    let retries = |&step: &usize| h.gives_up(step) || is_there(step) && opens(h.steps[step]) == Some(true);
    (0..h.steps.len())
        .filter(|&at| is_there(at) && is_refused(at))
        .any(|at| !h.attempt(at).iter().any(acts_elsewhere) && ![at].iter().chain(h.onward(at)).any(retries))
}

/// Whether a step does something in the real world, other than through this service.
fn acts_outside(step: &Step, service: &str) -> bool {
    !step.effects.is_empty() && step.service() != Some(service)
}

/// Whether a call gets the next piece of work, which its service picks.
fn fetches(step: &Step) -> bool {
    step.effects.is_empty()
        && !step.returns_nothing()
        && step.call().is_some_and(|call| call.arguments.is_empty())
}

/// Whether a service drops something by a fault of its own: a lease, a key.
pub(super) fn lapses(h: &History) -> bool {
    h.cells.touches.iter().any(|it| {
        !it.was_free && h.steps[it.step].has_service_fault() && (it.changes() || !h.is_idle(it.step))
    })
}

/// Whether a service acts under a key that it then drops by a fault of its own.
fn forgets_a_key(h: &History, service: &str) -> bool {
    let own = || h.steps.iter().filter(|step| step.service() == Some(service));
    own().filter(|step| !step.effects.is_empty()).filter_map(|step| stored_key(step)).any(|key| {
        let mut dropped = own().filter(|step| step.has_service_fault()).flat_map(|step| step.writes());
        dropped.any(|write| write.key.as_ref() == Some(key) && write.value.is_none())
    })
}

/// The key that a call passed, and that its service looked for and then stored.
pub(super) fn stored_key(step: &Step) -> Option<&Value> {
    let looked_for = |key: &&Value| step.accesses.iter().any(|it| !it.write && it.key.as_ref() == Some(key));
    let given =
        |key: &&Value| step.call().is_some_and(|call| call.arguments.iter().any(|it| mentions(it, key)));
    let is_new = |key: &&Value| {
        step.writes().find(|it| it.key.as_ref() == Some(key)).is_some_and(|it| it.before.is_none())
    };
    step.writes().filter_map(|write| write.key.as_ref()).filter(is_new).filter(looked_for).find(given)
}

/// Whether the first call of a change is made inside a transaction of Postgres.
fn is_in_transaction(h: &History, change: &Change) -> bool {
    let first = &change.calls[0];
    let Some(at) = h.steps.iter().position(|step| CallSite::of(step).as_ref() == Some(first)) else {
        return false;
    };
    let earlier =
        h.so_far(at).iter().map(|&step| h.steps[step]).filter(|step| step.service() == Some(&first.service));
    earlier.rev().find_map(opens) == Some(true)
}

/// Whether a step opens a transaction of Postgres or closes it, if it does either.
fn opens(step: &Step) -> Option<bool> {
    match &*step.method()?.to_lowercase() {
        "transaction" | "begin" => Some(true),
        "__exit__" | "commit" | "rollback" => Some(false),
        _ => None,
    }
}
