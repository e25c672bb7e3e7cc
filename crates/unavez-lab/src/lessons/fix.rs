//! "Now fix it": whether a learner's version asks for less than the lesson's model, which is no fix.

use serde::Serialize;
use unavez_engine::{Program, Spec};
use unavez_lang::LoadError;
use unavez_play::Bilingual;

use super::Lesson;
use super::definitions::Definitions;
use crate::document::Document;

/// How a version dodges the lesson.
#[derive(Serialize)]
pub struct Weakened {
    /// The promises, bounds and assumptions that are weaker.
    terms: Bilingual<Vec<String>>,
    /// The conditions, and the services that act, which no longer mean what they did.
    redefined: Vec<String>,
    /// The `assert` statements that are gone.
    asserts: Vec<String>,
}

impl Lesson {
    /// How this text asks for less than the lesson's model, if it does.
    pub fn weakened_by(&self, text: &str) -> Result<Option<Weakened>, LoadError> {
        let model = self.unruled();
        let (old, new) = (model.load()?, Document { text: text.to_owned(), ..model }.load()?);
        let terms = unavez_report::terms::asks_for_less(old.spec(), new.spec());

        let [before, after] = [&self.model.text, text].map(Definitions::of);
        let repair = self.repair.as_ref().map(|repair| Definitions::of(&repair.text));
        // What the lesson's own repair defines anew is the learner's to change as well.
        let is_open = |name: &str| repair.as_ref().is_some_and(|it| it.has(name) && !it.agree(&before, name));
        let mut redefined: Vec<String> = (judges(old.spec()))
            .filter(|name| after.has(name) && !after.agree(&before, name) && !is_open(name))
            .map(str::to_owned)
            .collect();
        // With no clock a lease runs out only by a fault, which the lesson may have left out.
        if old.spec().timing.is_some() && new.spec().timing.is_none() {
            redefined.push("timing".to_owned());
        }
        let asserts = before.asserts_missing_from(&after);

        let is_fair = terms.is_empty() && redefined.is_empty() && asserts.is_empty();
        let terms = Bilingual::new(|lang| terms.iter().map(|change| change.text(lang)).collect());
        Ok((!is_fair).then_some(Weakened { terms, redefined, asserts }))
    }
}

/// The names by which a run is judged: the services that act, the invariants and the goals.
fn judges(spec: &Spec) -> impl Iterator<Item = &str> {
    let services = (spec.services.iter().enumerate())
        .filter(|(index, _)| spec.handlers().any(|handler| handler.promises.names(*index)))
        .map(|(_, service)| service.name.as_str());
    services.chain(spec.predicates.iter().map(|predicate| predicate.name.as_str()))
}
