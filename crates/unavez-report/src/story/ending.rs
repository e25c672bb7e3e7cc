//! How things stand when a run ends.

use std::collections::HashSet;

use serde::Serialize;
use unavez_engine::{Field, Property, Snapshot, Standing};

use super::lines::{attempt_name, call_text};
use crate::actions::{Act, action_name};
use crate::run::{Run, StepExt, shorten};
use crate::style::Lang;

/// What the sender knows about a request, next to what really happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Account {
    /// The request's label.
    pub request: String,
    /// Completes "the sender …": `was told DONE`.
    pub sender: String,
    /// `payments acted twice`.
    pub reality: String,
    /// Whether this is the request that comes to harm.
    pub harmed: bool,
}

/// An account of each request that the run touches.
pub(super) fn accounts(run: &Run) -> Vec<Account> {
    let touched: HashSet<&str> =
        run.steps.iter().filter_map(|step| step.handles()).chain(run.victim()).collect();
    let standings = run.finding.end.requests.iter().filter(|standing| touched.contains(&*standing.request));
    standings.map(|standing| account(run, standing)).collect()
}

fn account(run: &Run, standing: &Standing) -> Account {
    let lang = run.lang;
    let sender = match &standing.answers[..] {
        [] if standing.given_up => lang.has_given_up(),
        [] => lang.has_no_answer(),
        answers => lang.was_told(lang.all_of(answers.iter().map(|answer| answer.name()))),
    };

    let mut facts = Vec::new();
    for same in standing.actions.chunk_by(|a, b| a == b) {
        let is_foreign = |act: &&Act| {
            action_name(act.service, act.part) == same[0]
                && run.same_operation(act.request, &standing.request)
                && !run.same_wish(act.request, &standing.request)
        };
        let asks =
            run.promises(&standing.request).iter().any(|it| !it.undoes && it.names().contains(&same[0]));
        facts.push(match run.standing.iter().find(is_foreign).filter(|_| asks && same.len() == 1) {
            Some(act) => lang.acted_for_other(&same[0], act.request),
            None => acted(&same[0], same.len(), lang),
        });
    }
    for promise in run.promises(&standing.request) {
        let names = promise.names();
        if !standing.actions.iter().any(|acted| names.contains(acted)) {
            let names = names.join("/");
            facts.push(if promise.undoes { lang.action_is_reversed(names) } else { lang.did_not_act(names) });
        }
    }
    facts.extend(standing.escalated.then(|| lang.with_a_person()));

    Account {
        request: standing.request.clone(),
        sender,
        reality: if facts.is_empty() { lang.nothing_done() } else { lang.all_of(facts) },
        harmed: run.victim() == Some(&standing.request),
    }
}

/// What the answers and the actions do not show, where the property depends on it.
pub(super) fn remains(run: &Run) -> Vec<String> {
    let (lang, end) = (run.lang, &run.finding.end);
    let property = &run.finding.property;
    if property.is_safety() && !matches!(property, Property::Invariant(_)) {
        return Vec::new();
    }
    let waiting = end.attempts.iter().filter(|attempt| attempt.blocked && !property.is_safety());
    let mut remains: Vec<String> = waiting
        .filter_map(|one| {
            Some(lang.waits_at(attempt_name(&one.attempt, lang), call_text(one.call.as_ref()?)))
        })
        .collect();
    remains.extend(end.in_flight.iter().map(|call| lang.still_in_flight(call_text(call))));

    let written: HashSet<(&str, &str)> = (run.steps.iter())
        .flat_map(|step| {
            step.writes()
                .filter(|write| !write.is_private())
                .map(|access| (step.service().unwrap_or_default(), &*access.field))
        })
        .collect();
    // Each copy of a local service has its process after its name.
    let declared = |copy: &str| {
        let mut names = run.spec.services.iter().map(|service| &*service.name);
        names
            .find(|name| copy.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('@')))
            .unwrap_or_default()
    };
    // Unless a condition of the model looks at it, the account says all about a service that acts.
    let is_judged = matches!(property, Property::Invariant(_) | Property::UnmetGoal);
    let acts = |service: &str| run.standing.iter().any(|act| act.service == service);
    for (service, fields) in end.services.iter().filter(|(service, _)| is_judged || !acts(service)) {
        let changed = fields.iter().filter(|field| written.contains(&(declared(service), &*field.name)));
        // An empty attribute is news only if the service holds nothing else.
        let (empty, filled): (Vec<&Field>, _) = changed.partition(|field| field.value.is_empty_collection());
        let shown = if filled.is_empty() { &empty[..empty.len().min(1)] } else { &filled };
        remains.extend(shown.iter().map(|field| attribute(service, field)));
    }
    remains
}

/// A state in short lines, without the attributes that are as they were in `first`.
pub(crate) fn state_notes(state: &Snapshot, first: Option<&Snapshot>, lang: Lang) -> Vec<String> {
    let mut notes = Vec::new();
    for (index, (service, fields)) in state.services.iter().enumerate() {
        let before = first.and_then(|first| first.services.get(index)).map_or(&[][..], |(_, fields)| fields);
        let changed = fields.iter().filter(|field| !before.contains(field));
        notes.extend(changed.map(|field| attribute(service, field)));
    }
    for standing in &state.requests {
        let answers = standing.answers.iter().map(|answer| answer.name().to_owned());
        let mut facts: Vec<String> = answers.collect();
        facts.extend(standing.given_up.then(|| lang.has_given_up()));
        facts.extend(standing.actions.chunk_by(|a, b| a == b).map(|same| acted(&same[0], same.len(), lang)));
        facts.extend(standing.escalated.then(|| lang.with_a_person()));
        notes.extend((!facts.is_empty()).then(|| format!("{}: {}", standing.request, facts.join(", "))));
    }
    notes.extend(state.attempts.iter().map(|one| {
        let request = one.attempt.request.as_deref().unwrap_or(&one.attempt.role);
        format!("{} ({request}): {}", one.attempt.name, lang.line_number(one.site.line))
    }));
    notes.extend(state.in_flight.iter().map(|call| lang.still_in_flight(call_text(call))));
    notes
}

fn attribute(service: &str, field: &Field) -> String {
    format!("{service}.{} = {}", field.name, shorten(&field.value))
}

fn acted(service: &str, times: usize, lang: Lang) -> String {
    match times {
        1 => lang.acted_once(service),
        2 => lang.acted_two_times(service),
        _ => lang.acted_times(service, times),
    }
}
