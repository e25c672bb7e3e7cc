//! SARIF 2.1.0, which code scanning services and editors read.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::alert::{Location, Trace};
use super::{Alert, AlertKind};
use crate::escape::printable;
use crate::style::Lang;
use crate::{json_line, topic};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// What must be escaped in the path of a URI.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A log with one run. Failures are its results, and the other alerts are notifications of the tool.
pub fn sarif(alerts: &[Alert]) -> String {
    let (failures, others): (Vec<&Alert>, Vec<&Alert>) =
        alerts.iter().partition(|alert| alert.kind == AlertKind::Failure);
    let rules = BTreeMap::from_iter(failures.iter().map(|alert| (&alert.rule, rule(alert))));
    json_line(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "unavez",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.into_values()),
            }},
            // Without this, no results would read as "holds".
            "invocations": [{
                "executionSuccessful": others.iter().all(|alert| alert.kind == AlertKind::Passed),
                "toolExecutionNotifications": Vec::from_iter(others.into_iter().map(notification)),
            }],
            "results": Vec::from_iter(failures.into_iter().map(result)),
        }],
    }))
}

fn rule(alert: &Alert) -> Value {
    let mut rule = json!({"id": alert.rule, "shortDescription": {"text": printable(&alert.title)}});
    if let Some(topic) = topic(&alert.rule, Lang::En).first() {
        rule["fullDescription"] = json!({"text": topic.text});
        rule["help"] = json!({"text": topic.remedy.unwrap_or(topic.text)});
    }
    rule
}

fn result(alert: &Alert) -> Value {
    let mut result = json!({
        "ruleId": alert.rule,
        "level": "error",
        "message": message(&alert.message),
        "locations": [location(&alert.location)],
    });
    // The schema allows no flow without a step, as that of an invariant which is false from the start.
    let flows = Vec::from_iter(alert.traces.iter().filter(|trace| !trace.steps.is_empty()).map(code_flow));
    if !flows.is_empty() {
        result["codeFlows"] = flows.into();
    }
    result
}

fn notification(alert: &Alert) -> Value {
    let level = match alert.kind {
        AlertKind::Failure | AlertKind::Invalid => "error",
        AlertKind::Incomplete => "warning",
        AlertKind::Passed => "note",
    };
    let lines = [std::slice::from_ref(&alert.title), &alert.message].concat();
    json!({"level": level, "message": message(&lines), "locations": [location(&alert.location)]})
}

/// All actors share one thread flow, since viewers show each of several as a path of its own.
fn code_flow(trace: &Trace) -> Value {
    let steps = trace.steps.iter().zip(1..).map(|(step, number)| {
        let mut place = location(&step.location);
        place["message"] = message(std::slice::from_ref(&step.text));
        let importance = if step.cited { "essential" } else { "important" };
        json!({"location": place, "executionOrder": number, "importance": importance})
    });
    let title = message(std::slice::from_ref(&trace.title));
    json!({"message": title, "threadFlows": [{"locations": Vec::from_iter(steps)}]})
}

fn location(location: &Location) -> Value {
    let path = location.path();
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({"physicalLocation": {
        "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(&path, RESERVED))},
        "region": {"startLine": location.line},
    }})
}

/// Even in plain text, SARIF reads `[text](target)` as a link and `{0}` as a placeholder.
fn message(lines: &[String]) -> Value {
    let literal = |line: &String| printable(line).replace("](", "] (").replace('{', "{{").replace('}', "}}");
    json!({"text": Vec::from_iter(lines.iter().map(literal)).join("\n")})
}
