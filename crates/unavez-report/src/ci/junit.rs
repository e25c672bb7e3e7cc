//! JUnit XML, which CI systems show as a list of tests.

use crate::escape::markup;

/// One test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// What was tested: the path of a model.
    pub name: String,
    /// How it went.
    pub result: CaseResult,
    /// One line about a case that did not pass.
    pub message: String,
    /// The full text about a case that did not pass, without colour.
    pub details: String,
    /// How long it took.
    pub time: std::time::Duration,
}

/// How a test went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseResult {
    /// As expected.
    Passed,
    /// Not as expected.
    Failed,
    /// It could not be decided: the model is wrong, or the search was cut short.
    Error,
}

/// A document with one suite of these cases.
pub fn junit(cases: &[Case]) -> String {
    let count = |result| cases.iter().filter(|case| case.result == result).count();
    let totals = format!(
        r#"name="unavez" tests="{}" failures="{}" errors="{}" time="{:.3}""#,
        cases.len(),
        count(CaseResult::Failed),
        count(CaseResult::Error),
        cases.iter().map(|case| case.time).sum::<std::time::Duration>().as_secs_f64(),
    );
    let cases: String = cases.iter().map(testcase).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n\
         {cases}  </testsuite>\n</testsuites>\n"
    )
}

fn testcase(case: &Case) -> String {
    let (name, time) = (markup(&case.name), case.time.as_secs_f64());
    let open = format!(r#"    <testcase classname="unavez" name="{name}" time="{time:.3}""#);
    let tag = match case.result {
        CaseResult::Passed => return format!("{open}/>\n"),
        CaseResult::Failed => "failure",
        CaseResult::Error => "error",
    };
    let message = markup(&case.message);
    let details = case.details.lines().map(markup).collect::<Vec<_>>().join("\n");
    format!("{open}>\n      <{tag} message=\"{message}\">{details}</{tag}>\n    </testcase>\n")
}
