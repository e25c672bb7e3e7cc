//! What a search found, as data.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::counterfactual::Counterfactuals;
use crate::spec::Site;
use crate::timing::Threshold;
use crate::trace::{Snapshot, Step};
use crate::value::Value;

/// The result of a search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// By property and subject, then by the number and the names of the kinds of fault.
    pub findings: Vec<Finding>,
    /// What ended the search early, if anything did.
    pub cut: Option<Cut>,
    /// In a search that was cut short, the most faults up to which it covered every run and found nothing.
    pub complete_up_to: Option<u32>,
    /// The states that the search stored; for sampling, the steps that it took.
    pub states: u64,
    /// Whether the budget cut off nothing new, so that more faults would change nothing.
    pub any_number_of_faults: bool,
    /// The kinds of fault that struck in some run, sorted.
    pub faults_met: Vec<String>,
    /// The kinds that are not assumed away and yet struck in no run, sorted.
    pub faults_not_met: Vec<String>,
    /// Whether some run hands an operation to a person.
    pub may_need_a_person: bool,
    /// The user's lines that no run reached. Empty unless the search was complete.
    pub unreached: Vec<Site>,
    /// What services left out to stay finite, in their own words, sorted.
    pub bounds_reached: Vec<BoundReached>,
    /// What else the result rests on, or why it is incomplete, as sentences of the front end's.
    pub notes: Vec<String>,
    /// The exceptions that end an attempt in some run, by role and line.
    pub uncaught: Vec<Uncaught>,
    /// In a search that was cut short, a value that a loop of steps changed on each of thousands of rounds.
    pub growth: Option<Growth>,
    /// In one that was cut short with no such value, the service with the most states, and their number.
    pub largest_service: Option<(String, u64)>,
    /// Whether the model names durations, and has no timing to compare them by.
    pub ignores_durations: bool,
    /// In a model with timing, where its constants change the verdict.
    pub thresholds: Vec<Threshold>,
}

/// A bound of a service that some run reached.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct BoundReached {
    /// The service.
    pub service: String,
    /// What it left out.
    pub what: String,
}

/// An exception that nothing catches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Uncaught {
    /// The handler, job or task that it ends.
    pub role: String,
    /// The name of its class.
    pub exception: String,
    /// Where it comes from.
    pub site: Option<Site>,
    /// Whether every run that meets it has a fault.
    pub needs_fault: bool,
}

impl Report {
    /// Whether every run within the bounds was covered.
    pub fn complete(&self) -> bool {
        self.cut.is_none()
    }

    /// The one-word result.
    pub fn verdict(&self) -> Verdict {
        match (self.findings.is_empty(), self.complete()) {
            (false, _) => Verdict::Violated,
            (true, true) => Verdict::Holds,
            (true, false) => Verdict::Inconclusive,
        }
    }

    pub(crate) fn sort_findings(&mut self) {
        self.findings
            .sort_by_cached_key(|f| (f.property.clone(), f.of.clone(), f.faults.len(), f.faults.clone()));
    }
}

/// The one-word result of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// A complete search found nothing.
    Holds,
    /// There is a finding.
    Violated,
    /// An incomplete search found nothing.
    Inconclusive,
}

/// Why a search did not cover every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cut {
    /// The time ran out.
    Timeout,
    /// The memory limit was reached.
    Memory,
    /// The caller cancelled it.
    Interrupted,
    /// A value keeps growing, and the caller set no limit of its own.
    Endless,
    /// It only tried random runs.
    Sampled,
    /// Real code did two different things on one schedule.
    Unrepeatable,
    /// A run of real code was longer than can be followed.
    TooLong,
}

/// A value that took ever new forms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Growth {
    /// The service, or the handler, job or task, that holds it.
    pub owner: String,
    /// Whether the owner is a service.
    pub in_service: bool,
    /// The attribute or variable, if one stands out.
    pub field: Option<String>,
    /// How many different states the owner had.
    pub states: u64,
    /// A few of the value's forms, early to late.
    pub examples: Vec<Value>,
}

/// A property with a minimal set of kinds of fault that breaks it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What is violated.
    pub property: Property,
    /// The service whose action it is about. Only the three properties of actions have one.
    pub of: Option<String>,
    /// The kinds of fault, sorted.
    pub faults: Vec<String>,
    /// The number of faults in the trace.
    pub fault_count: u32,
    /// The shortest run. For `stuck`, `unmet-goal` and `never-done` it ends at the point of no return.
    pub trace: Vec<Step>,
    /// Steps without faults that go on from the point of no return until the loss can be seen.
    pub epilogue: Vec<Step>,
    /// If the epilogue ends in a loop, the index of the first of its steps that repeat for ever.
    pub loops_from: Option<usize>,
    /// The label of the request that comes to harm, if one does, or the name of an action that nobody requested.
    pub request: Option<String>,
    /// The part of its operation that does.
    pub part: Option<String>,
    /// The state after the trace and its epilogue.
    pub end: Snapshot,
    /// What would have removed it.
    pub counterfactuals: Counterfactuals,
}

/// Something that must not happen.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Property {
    /// An action stands twice for one id.
    DuplicateAction,
    /// The promise of a `DONE` is untrue.
    FalseConfirmation,
    /// The promise of a `REJECTED` is untrue.
    FalseRejection,
    /// The invariant with this name is false.
    Invariant(String),
    /// An assertion fails.
    Assertion,
    /// No fault-free continuation settles.
    Stuck,
    /// Some fault-free continuation settles, but none with every goal met.
    UnmetGoal,
    /// Even without faults, not every operation can be carried out.
    NeverDone,
}

impl Property {
    /// Every property but the invariants, which the model names.
    pub const FIXED: [Property; 7] = [
        Self::DuplicateAction,
        Self::FalseConfirmation,
        Self::FalseRejection,
        Self::Assertion,
        Self::Stuck,
        Self::UnmetGoal,
        Self::NeverDone,
    ];

    /// Whether one step violates it, rather than passing a point of no return.
    pub fn is_safety(&self) -> bool {
        !matches!(self, Self::Stuck | Self::UnmetGoal | Self::NeverDone)
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DuplicateAction => "duplicate-action",
            Self::FalseConfirmation => "false-confirmation",
            Self::FalseRejection => "false-rejection",
            Self::Invariant(name) => return write!(f, "invariant:{name}"),
            Self::Assertion => "assertion",
            Self::Stuck => "stuck",
            Self::UnmetGoal => "unmet-goal",
            Self::NeverDone => "never-done",
        })
    }
}

impl FromStr for Property {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(name) = text.strip_prefix("invariant:") {
            return Ok(Self::Invariant(name.to_owned()));
        }
        let known = Self::FIXED.into_iter().find(|property| property.to_string() == text);
        known.ok_or_else(|| format!("there is no property `{text}`"))
    }
}

impl From<Property> for String {
    fn from(property: Property) -> Self {
        property.to_string()
    }
}

impl TryFrom<String> for Property {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
