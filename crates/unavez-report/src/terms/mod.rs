//! The terms on which a model is judged: its bounds, assumptions and promises.
//!
//! A change to them can make a finding vanish without fixing anything. [`changes`] lists what differs
//! between two models, and [`asks_for_less`] those differences that may hide a finding.

mod term;
mod weaker;

use std::collections::BTreeSet;

use serde::Serialize;
use unavez_engine::Spec;

use crate::style::Lang;
pub use term::Term;
use term::Terms;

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
            (Some(old), Some(new)) => {
                let [old, new] = [old, new].map(|it| if it.is_empty() { lang.no_value() } else { it.into() });
                lang.term_changed(what, old, new)
            }
            (None, new) => lang.term_added(detail(new.unwrap_or_default())),
            (Some(old), None) => lang.term_removed(detail(old)),
        }
    }
}

/// Every term that differs, sorted by its English words.
pub fn changes(old: &Spec, new: &Spec) -> Vec<Change> {
    let [before, after] = Terms::of([old, new]);
    let terms: BTreeSet<&Term> = before.values.keys().chain(after.values.keys()).collect();
    let differing = terms.into_iter().filter(|term| before.values.get(term) != after.values.get(term));
    let mut changes = Vec::from_iter(differing.map(|term| Change {
        term: term.clone(),
        what: term.text(Lang::En),
        old: before.values.get(term).map(ToString::to_string),
        new: after.values.get(term).map(ToString::to_string),
        name: term.name(),
        weaker: weaker::is_weaker(term, &before, &after),
    }));
    changes.sort_by(|a, b| a.what.cmp(&b.what));
    changes
}

/// The changes by which `new` weakens a promise, a bound or an assumption of `old`.
pub fn asks_for_less(old: &Spec, new: &Spec) -> Vec<Change> {
    changes(old, new).into_iter().filter(|change| change.weaker).collect()
}
