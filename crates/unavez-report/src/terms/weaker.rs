//! Whether a term that differs asks for less. In doubt it does, and a person decides.

use unavez_engine::{Request, Spec};

use super::term::{Conditions, Term, Terms, Value};

pub(super) fn is_weaker(term: &Term, before: &Terms, after: &Terms) -> bool {
    match (term, before.values.get(term), after.values.get(term)) {
        (_, Some(Value::Number(old)), Some(Value::Number(new))) => new < old,
        (_, Some(Value::Workers(old)), Some(Value::Workers(new))) => new < old,
        (Term::Request(_), ..) if only_renames_requests(before.spec, after.spec) => false,
        (_, Some(Value::Request(old)), Some(Value::Request(new))) => is_easier(old, new),

        (Term::Assumption { kind, at }, None, _) => {
            let everywhere = Term::Assumption { kind: kind.clone(), at: None };
            !before.has(&everywhere) && !at.as_ref().is_some_and(|service| is_added(service, before, after))
        }
        (Term::MayRepeat(service), None, _) => !is_added(service, before, after),
        (Term::Assumption { .. } | Term::MayRepeat(_), ..) | (_, None, _) => false,

        // A job is part of the design, and nothing waits for it.
        (Term::Job(_), ..) => false,
        (Term::Does(services), ..) => {
            !after.values.keys().any(|term| matches!(term, Term::Does(fewer) if fewer.is_subset(services)))
        }
        _ => true,
    }
}

/// Whether the old model cannot have had this service, not even under another name.
fn is_added(service: &str, before: &Terms, after: &Terms) -> bool {
    !before.has_service(service) && before.spec.services.iter().all(|old| after.has_service(&old.name))
}

fn is_easier(old: &Conditions, new: &Conditions) -> bool {
    let other_payload = old.payload.is_some() && new.payload != old.payload;
    other_payload || new.may_reject && !old.may_reject || new.after.is_some() && new.after != old.after
}

/// Whether the new requests begin with the old ones, of which some have other ids.
fn only_renames_requests(old: &Spec, new: &Spec) -> bool {
    let first_of_id =
        |spec: &Spec, request: &Request| spec.requests.iter().position(|it| it.id == request.id);
    let same = |(a, b): (&Request, &Request)| {
        let renamed = Request { label: b.label.clone(), id: b.id.clone(), ..a.clone() };
        renamed == *b && first_of_id(old, a) == first_of_id(new, b) && (a.id != b.id || a.label == b.label)
    };
    old.requests.len() <= new.requests.len() && old.requests.iter().zip(&new.requests).all(same)
}
