//! What became of one saved trace, as data and in words.

use serde::Serialize;
use unavez_engine::{Cut, Finding, Property, Replayed, Spec, Step};
use unavez_report::{Overrides, SavedRun, Style, lines, printable, text_finding, text_steps};

use crate::console::{BAD, GOOD, WARNING, count, paint, wrapped};
use crate::findings::{Identity, Subjects};
use crate::options::Changes;
use crate::status::Status;

const INDENT: usize = 3;
/// The most steps that are shown as what could happen instead.
const MOST_ALTERNATIVES: usize = 3;

pub struct Outcome {
    pub record: Record,
    pub text: String,
}

#[derive(Serialize)]
pub struct Record {
    property: Option<Property>,
    of: Option<String>,
    faults: Vec<String>,
    /// What changed the model for this trace.
    options: Overrides,
    #[serde(flatten)]
    end: End,
}

#[derive(Serialize)]
#[serde(tag = "result", rename_all = "kebab-case")]
enum End {
    /// It breaks the property that it broke before.
    Reproduced {
        violations: Vec<Identity>,
    },
    /// It breaks another.
    Violated {
        violations: Vec<Identity>,
    },
    Passed,
    /// The step is counted from 1.
    Diverged {
        step: usize,
        saved: String,
        instead: Vec<String>,
    },
    Inconclusive {
        cut: Cut,
    },
}

impl Outcome {
    pub fn new(spec: &Spec, saved: &SavedRun, replayed: Replayed, changes: &Changes, style: &Style) -> Self {
        let (end, text) = match replayed {
            Replayed::Violated(findings) => violated(spec, saved, &findings, style),
            Replayed::Diverged { taken, instead } => diverged(spec, saved, &taken, &instead, style),
            Replayed::Clean(steps) => {
                let text = format!("It took its {} with no violation.", count(steps.len(), "step"));
                (End::Passed, format!("{}\n{}", paint(GOOD, "passes"), wrapped(INDENT, &text, style)))
            }
            Replayed::Cut(cut) => {
                let text = "It took every step, but a limit ended the search for a way to finish.";
                (
                    End::Inconclusive { cut },
                    format!("{}\n{}", paint(WARNING, "inconclusive"), wrapped(INDENT, text, style)),
                )
            }
        };
        let name = match &saved.property {
            Some(property) => printable(
                &Identity::new(property, saved.of.as_deref(), &saved.faults).text(Subjects::of(spec)),
            ),
            None => "a run made by hand".to_owned(),
        };
        let record = Record {
            property: saved.property.clone(),
            of: saved.of.clone(),
            faults: saved.faults.clone(),
            options: changes.overrides(),
            end,
        };
        Self { record, text: format!("{name}: {text}") }
    }

    pub fn status(&self) -> Status {
        match self.record.end {
            End::Reproduced { .. } | End::Violated { .. } => Status::Finding,
            End::Passed => Status::Passed,
            End::Diverged { .. } | End::Inconclusive { .. } => Status::Inconclusive,
        }
    }
}

fn violated(spec: &Spec, saved: &SavedRun, findings: &[Finding], style: &Style) -> (End, String) {
    let violations = findings.iter().map(Identity::of).collect();
    // A report may be older than subjects, and a service may have been renamed since.
    let subject = saved.of.as_ref().filter(|name| spec.services.iter().any(|service| service.name == **name));
    let same = findings.iter().find(|finding| {
        Some(&finding.property) == saved.property.as_ref()
            && subject.is_none_or(|it| finding.of.as_ref() == Some(it))
    });
    let shown = same.unwrap_or(&findings[0]);
    let (end, words) = match same {
        Some(_) => (End::Reproduced { violations }, "reproduces".to_owned()),
        None => {
            let of = Identity::of(shown).service(Subjects::of(spec)).map(|service| format!(" of {service}"));
            (End::Violated { violations }, format!("fails with {}{}", shown.property, of.unwrap_or_default()))
        }
    };
    (end, format!("{}\n\n{}", paint(BAD, &words), text_finding(spec, shown, style)))
}

fn diverged(spec: &Spec, saved: &SavedRun, taken: &[Step], instead: &[Step], style: &Style) -> (End, String) {
    let step = taken.len() + 1;
    let describe = |step: &Step| {
        let line = lines(spec, std::slice::from_ref(step), style.lang).remove(0);
        let faults =
            if step.faults.is_empty() { String::new() } else { format!(" ⚡ {}", step.faults.join(", ")) };
        let picks: String = step.picks.iter().map(|pick| format!(" (picks {})", pick.value)).collect();
        format!("{}: {}{faults}{picks}", line.actor, line.text)
    };
    let wanted = describe(&saved.trace[taken.len()]);
    let mut instead: Vec<String> = instead.iter().map(describe).collect();
    instead.dedup();
    instead.truncate(MOST_ALTERNATIVES);

    let mut text = format!("{}\n\n", paint(WARNING, &format!("diverges at step {step}")));
    if !taken.is_empty() {
        text += &format!("{}\n", text_steps(spec, taken, style));
    }
    text += &wrapped(INDENT, &format!("Step {step} cannot happen now:"), style);
    text += &wrapped(INDENT + 2, &wanted, style);
    if let Some(reason) = out_of_bounds(spec, taken, &saved.trace[taken.len()]) {
        text += &wrapped(INDENT, &reason, style);
    }
    if !instead.is_empty() {
        text += &wrapped(INDENT, "What can happen instead:", style);
        text.extend(instead.iter().map(|line| wrapped(INDENT + 2, line, style)));
    }
    (End::Diverged { step, saved: wanted, instead }, text)
}

/// Why the model's bounds forbid this step, whatever its code does.
fn out_of_bounds(spec: &Spec, taken: &[Step], step: &Step) -> Option<String> {
    let request = step.attempt.as_ref().and_then(|attempt| attempt.request.as_ref());
    if let Some(label) = request.filter(|label| spec.request(label).is_none()) {
        return Some(format!("The model has no request {label}."));
    }
    if let Some(kind) = step.faults.iter().find(|kind| !spec.allows(kind, None)) {
        return Some(format!("It is now assumed that there is no {kind}."));
    }
    let needed: usize = taken.iter().chain([step]).map(|step| step.faults.len()).sum();
    let most = spec.max_faults as usize;
    (needed > most).then(|| format!("It needs {}, and the bound is now {most}.", count(needed, "fault")))
}
