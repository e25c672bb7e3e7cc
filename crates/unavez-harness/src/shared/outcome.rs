//! What a check found.

use std::fmt;

use unavez_engine::{Cut, ModelError, Property, Report, RunError, Spec, Verdict};
use unavez_report::{Cause, Style};

/// What a check found. It prints as the report.
///
/// ```
/// use unavez_harness::{Answer, Harness, Verdict};
///
/// let mut harness = Harness::new();
/// let mail = harness.provider("mail");
/// harness.handler("send", async move |_| Ok(Answer::Done)).does(mail);
///
/// let outcome = harness.explore();
/// assert_eq!(outcome.verdict(), Some(Verdict::Violated));
/// assert_eq!(outcome.findings()[0].to_string(), "false-confirmation");
/// ```
#[must_use = "an outcome fails no test by itself; call `assert_holds`"]
pub struct Outcome {
    spec: Spec,
    result: Result<Report, RunError>,
    /// Why the search was ended early, when that was not one of the engine's limits.
    gave_up: Option<ModelError>,
    style: Style,
}

/// A property, with a minimal set of kinds of fault that breaks it. It prints as
/// `duplicate-action with crash (lost-confirmation)`, or with several services as `duplicate-action of mail with crash`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// What is violated.
    pub property: Property,
    /// The service whose action it is about, if the handlers name several.
    pub of: Option<String>,
    /// The kinds of fault, sorted.
    pub faults: Vec<String>,
    /// The name of the bug, if it has one.
    pub cause: Option<Cause>,
}

impl Outcome {
    #[doc(hidden)]
    pub fn new(
        spec: Spec,
        result: Result<Report, RunError>,
        gave_up: Option<ModelError>,
        bounds: Option<String>,
    ) -> Self {
        // A search can end before it notices that it was given up, and no verdict may hang on that.
        let cut = gave_up.as_ref().map(|_| Cut::Interrupted);
        let result = result.map(|report| Report { cut: report.cut.or(cut), ..report });
        Self { spec, result, gave_up, style: Style { bounds, ..Style::rust() } }
    }

    /// `None` if the code could not be checked.
    pub fn verdict(&self) -> Option<Verdict> {
        self.report().ok().map(Report::verdict)
    }

    /// Every finding, without its trace.
    ///
    /// # Panics
    ///
    /// With the report, if there is none and yet the code does not hold. So an empty list can be
    /// trusted.
    #[track_caller]
    pub fn findings(&self) -> Vec<Found> {
        assert!(matches!(self.verdict(), Some(Verdict::Holds | Verdict::Violated)), "\n{self}");
        let found = |finding: &unavez_engine::Finding| Found {
            property: finding.property.clone(),
            of: finding.of.clone().filter(|_| self.spec.subjects().len() > 1),
            faults: finding.faults.clone(),
            cause: unavez_report::cause(&self.spec, finding),
        };
        self.result.iter().flat_map(|report| &report.findings).map(found).collect()
    }

    /// The engine's result, with the traces, or why the code could not be checked.
    pub fn report(&self) -> Result<&Report, &RunError> {
        self.result.as_ref()
    }

    /// The declarations, which the other formats of `unavez-report` need beside the report.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Requires exactly these findings, in any order. Each is written as a [`Found`] prints, without its cause.
    ///
    /// # Panics
    ///
    /// With the difference and the report, also if the search was cut short.
    #[track_caller]
    pub fn expect<'a>(&self, findings: impl IntoIterator<Item = &'a str>) {
        let found: Vec<String> =
            self.findings().into_iter().map(|it| Found { cause: None, ..it }.to_string()).collect();
        let expected: Vec<&str> = findings.into_iter().collect();
        let new: Vec<_> = found.iter().filter(|it| !expected.contains(&it.as_str())).collect();
        let gone: Vec<_> = expected.iter().filter(|it| !found.iter().any(|found| found == *it)).collect();
        assert!(self.report().is_ok_and(Report::complete), "the search was cut short\n{self}");
        assert!(new.is_empty() && gone.is_empty(), "not expected: {new:?}\nnot found: {gone:?}\n{self}");
    }

    /// Prints the report if the search was complete and found nothing.
    ///
    /// # Panics
    ///
    /// With the report, in every other case.
    #[track_caller]
    pub fn assert_holds(&self) {
        assert!(self.verdict() == Some(Verdict::Holds), "\n{self}");
        println!("{self}");
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = match &self.result {
            Ok(report) => report,
            Err(error) => return f.write_str(&unavez_report::run_error(error, &self.spec, &self.style)),
        };
        let Some(why) = &self.gave_up else {
            return f.write_str(&unavez_report::text(&self.spec, report, &self.style));
        };
        match report.findings.as_slice() {
            [] => writeln!(f, "{}: inconclusive", self.spec.sources[0].name)?,
            _ => f.write_str(&unavez_report::text(&self.spec, report, &self.style))?,
        }
        write!(f, "\n{}", unavez_report::model_error(why, &self.spec.sources, &self.style))
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.property)?;
        self.of.iter().try_for_each(|service| write!(f, " of {service}"))?;
        if !self.faults.is_empty() {
            write!(f, " with {}", self.faults.join(" and "))?;
        }
        self.cause.iter().try_for_each(|cause| write!(f, " ({cause})"))
    }
}
