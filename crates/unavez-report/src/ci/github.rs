//! The workflow commands of GitHub Actions, which annotate the lines of a pull request.

use super::{Alert, AlertKind};
use crate::escape::printable;

/// One command for each alert. Each is one line, so a model's text cannot begin another.
pub fn github(alerts: &[Alert]) -> String {
    alerts.iter().map(command).collect()
}

fn command(alert: &Alert) -> String {
    let level = match alert.kind {
        AlertKind::Failure | AlertKind::Invalid => "error",
        AlertKind::Incomplete => "warning",
        AlertKind::Passed => "notice",
    };
    let steps = alert.traces.first().into_iter().flat_map(|trace| trace.steps.iter().zip(1..));
    let mut lines = alert.message.clone();
    lines.extend(steps.map(|(step, number)| format!("{number}. {}", step.text)));
    let message = Vec::from_iter(lines.iter().map(|line| data(line))).join("%0A");
    let (file, title) = (property(&alert.location.path()), property(&alert.title));
    format!("::{level} file={file},line={},title={title}::{message}\n", alert.location.line)
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
