//! The terms on which a model is judged: its bounds, assumptions and promises.
//!
//! A change to them can make a finding vanish without fixing anything. [`changes`] lists what differs
//! between two models, and [`asks_for_less`] those differences that may hide a finding.

mod term;
mod weaker;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use unavez_engine::Spec;

use crate::style::Lang;
use term::Terms;
pub use term::{PromiseList, Term};
use weaker::Comparison;

/// A term that differs between two models.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// The term.
    #[serde(skip)]
    pub term: Term,
    /// The term in English words: `assumption "no crash"`.
    pub what: String,
    /// Its value in the old model, which may be empty; `None` if that model lacks it.
    pub old: Option<String>,
    /// The same for the new model.
    pub new: Option<String>,
    /// The term as one word, by which a user allows the change: `assume_no:crash`.
    pub name: String,
    /// Whether the new model asks for less here.
    pub weaker: bool,
}

impl Change {
    /// `changed max_faults: 3 → 1`.
    pub fn text(&self, lang: Lang) -> String {
        let what = self.term.text(lang);
        let detail = |value: &str| if value.is_empty() { what.clone() } else { format!("{what}: {value}") };
        match (self.old.as_deref(), self.new.as_deref()) {
            (Some(""), Some("")) => lang.term_rewritten(what),
            (Some(old), Some(new)) => {
                let [old, new] = [old, new].map(|it| if it.is_empty() { lang.no_value() } else { it.into() });
                lang.term_changed(what, old, new)
            }
            (None, new) => lang.term_added(detail(new.unwrap_or_default())),
            (Some(old), None) => lang.term_removed(detail(old)),
        }
    }

    fn new(term: Term, old: Option<String>, new: Option<String>, weaker: bool) -> Self {
        Self { what: term.text(Lang::En), name: term.name(), term, old, new, weaker }
    }
}

/// Every term that differs, sorted by its English words.
pub fn changes(old: &Spec, new: &Spec) -> Vec<Change> {
    let renamed = renamed_services(old, new);
    let several = old.handlers().count() > 1 || new.handlers().count() > 1;
    let both =
        Comparison::new(Terms::new(old, &renamed, several), Terms::new(new, &BTreeMap::new(), several));
    let (before, after) = (&both.old.values, &both.new.values);
    let terms: BTreeSet<&Term> = before.keys().chain(after.keys()).collect();
    let differing = terms.into_iter().filter(|term| before.get(term) != after.get(term));
    let mut changes = Vec::from_iter(differing.map(|term| {
        let [old, new] = [before, after].map(|values| values.get(term).map(ToString::to_string));
        Change::new(term.clone(), old, new, both.is_weaker(term))
    }));
    let rename =
        |(old, new): (String, String)| Change::new(Term::Service(old.clone()), Some(old), Some(new), false);
    changes.extend(renamed.into_iter().map(rename));
    changes.sort_by(|a, b| a.what.cmp(&b.what));
    changes
}

/// The new name of each old service that acts and seems only renamed: as many of those went as came.
pub fn renamed_services(old: &Spec, new: &Spec) -> BTreeMap<String, String> {
    let only_in = |spec: &Spec, other: &Spec| {
        let acts = |index: &usize| spec.handlers().any(|handler| handler.promises.names(*index));
        let names = (0..spec.services.len()).filter(acts).map(|index| spec.services[index].name.clone());
        Vec::from_iter(names.filter(|name| other.services.iter().all(|service| service.name != *name)))
    };
    let (went, came) = (only_in(old, new), only_in(new, old));
    if went.len() == came.len() { went.into_iter().zip(came).collect() } else { BTreeMap::new() }
}

/// The changes by which `new` weakens a promise, a bound or an assumption of `old`.
pub fn asks_for_less(old: &Spec, new: &Spec) -> Vec<Change> {
    changes(old, new).into_iter().filter(|change| change.weaker).collect()
}
