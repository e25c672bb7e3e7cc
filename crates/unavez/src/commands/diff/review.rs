//! The changes to a model's terms, and whether the user has allowed those that ask for less.

use serde::Serialize;
use unavez_engine::Spec;
use unavez_report::Style;
use unavez_report::terms::{self, Change};

/// The changes between two models as they were checked and, if options changed them, as they are
/// written: `--faults 5` must not hide that the new file says `max_faults(0)`.
pub fn review(checked: [&Spec; 2], written: Option<[&Spec; 2]>, allow: &[String]) -> Vec<Reviewed> {
    let mut changes = terms::changes(checked[0], checked[1]);
    for change in written.map_or_else(Vec::new, |[old, new]| terms::asks_for_less(old, new)) {
        changes.retain(|other| other.term != change.term);
        changes.push(change);
    }
    changes.sort_by(|a, b| a.what.cmp(&b.what));
    changes.into_iter().map(|change| Reviewed::new(change, allow)).collect()
}

#[derive(Serialize)]
pub struct Reviewed {
    #[serde(flatten)]
    change: Change,
    /// Whether it asks for less, and `--allow` names it.
    allowed: bool,
}

impl Reviewed {
    fn new(change: Change, allow: &[String]) -> Self {
        Self { allowed: change.weaker && allow.contains(&change.name), change }
    }

    pub fn is_refused(&self) -> bool {
        self.change.weaker && !self.allowed
    }

    pub fn text(&self, style: &Style) -> String {
        let text = self.change.text(style.lang);
        match (self.change.weaker, self.allowed) {
            (false, _) => text,
            (true, true) => format!("{text} (asks for less; allowed)"),
            (true, false) => {
                let name = shlex::try_quote(&self.change.name).unwrap_or_default();
                format!("{text} (to accept it: --allow {name})")
            }
        }
    }
}
