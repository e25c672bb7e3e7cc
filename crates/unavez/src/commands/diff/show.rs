//! A difference as text, and as alerts for CI.

use unavez_report::{Alert, AlertKind, Style};

use super::{Difference, Side};
use crate::console::{BAD, Console, FAINT, GOOD, STRONG, WARNING, paint};
use crate::findings::{Identity, alerts_of, text_of, why_incomplete};

impl Difference<'_> {
    pub fn alerts(&self, old: &Side, new: &Side, style: &Style) -> Vec<Alert> {
        let mut alerts = alerts_of(&self.introduced, new.spec, &new.report, style);
        let at_top =
            |kind, rule, title, message: String| Alert::new(kind, rule, title, &message, new.name(), 1);
        for change in self.refused() {
            alerts.push(at_top(AlertKind::Failure, "asks-for-less", "asks for less", change.text(style)));
        }
        if !old.report.complete() {
            let why = why_incomplete(old.spec, &old.report, style);
            alerts.push(at_top(AlertKind::Incomplete, "inconclusive", "the old model is inconclusive", why));
        }
        alerts
    }

    pub fn print(&self, old: &Side, new: &Side, note: Option<String>, console: &mut Console) {
        console.line(&paint(STRONG, &format!("{} → {}", old.name(), new.name())));
        let [fixed, introduced, kept] = [&self.fixed, &self.introduced, &self.kept].map(Vec::len);
        console.line(&format!("{fixed} fixed, {introduced} introduced, {kept} kept."));
        note.iter().for_each(|note| console.paragraph(0, note));
        let name = |finding: &Identity| finding.text(self.subjects);
        let easier = |old: &&Identity| self.introduced.iter().any(|new| new.covers(old));
        let worse = self.fixed.iter().filter(easier).count();
        if worse > 0 {
            let text =
                format!("Of those fixed, {worse} only got worse: fewer kinds of fault are needed now.");
            console.line(&paint(BAD, &text));
        }
        if self.refused().next().is_some() {
            console.line(&paint(
                BAD,
                "The new model asks for less, which can hide a finding without fixing it.",
            ));
        }
        let changes = |refused: bool| {
            let some = self.changes.iter().filter(|change| change.is_refused() == refused);
            Vec::from_iter(some.map(|change| change.text(&console.style)))
        };
        let introduced = if self.old.complete { "Introduced:" } else { "Not seen in the old model:" };
        let related = |findings: &[Identity], others: &[Identity], when| {
            Vec::from_iter(findings.iter().map(|finding| self.related(finding, others, when)))
        };
        let groups = [
            (GOOD, "Fixed:", related(&self.fixed, &self.introduced, "now")),
            (BAD, introduced, related(&self.introduced, &self.fixed, "was")),
            (FAINT, "Kept:", Vec::from_iter(self.kept.iter().map(name))),
            (WARNING, "Undecided:", Vec::from_iter(self.undecided.iter().map(name))),
            (BAD, "Asks for less:", changes(true)),
            (WARNING, "Bounds and assumptions:", changes(false)),
        ];
        for (ink, title, lines) in groups.iter().filter(|(_, _, lines)| !lines.is_empty()) {
            console.line(&format!("\n{}", paint(*ink, title)));
            lines.iter().for_each(|line| console.paragraph(2, line));
        }
        if self.changes.is_empty() {
            console.line("\nThe bounds and assumptions are the same.");
        }
        for side in [old, new].into_iter().filter(|side| !side.report.complete()) {
            console.line(&format!(
                "\n{}",
                paint(WARNING, &format!("The search of {} is incomplete:", side.name()))
            ));
            console.paragraph(2, &why_incomplete(side.spec, &side.report, &console.style));
        }
        if !self.introduced.is_empty() {
            console.print(&format!("\n{}", text_of(&self.introduced, new.spec, &new.report, &console.style)));
        }
    }

    /// A finding, and the one on the other side that needs more or fewer of the same faults.
    fn related(&self, finding: &Identity, others: &[Identity], when: &str) -> String {
        let text = finding.text(self.subjects);
        match others.iter().find(|other| other.covers(finding) || finding.covers(other)) {
            Some(other) => format!("{text} ({when} with {})", other.kinds()),
            None => text,
        }
    }
}
