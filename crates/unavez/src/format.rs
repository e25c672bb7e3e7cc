//! The formats of reports, and those in which CI systems mark lines of code.

use clap::ValueEnum;
use unavez_engine::{Report, Spec};
use unavez_report::{Alert, Style};

use crate::console::Console;
use crate::options::Changes;

/// The formats of `check` and `sample`.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
    Html,
    Mermaid,
    Github,
    Sarif,
}

impl ReportFormat {
    pub fn render(self, spec: &Spec, report: &Report, changes: &Changes, style: &Style) -> String {
        match self {
            Self::Text => unavez_report::text(spec, report, style),
            Self::Json => unavez_report::json(spec, report, &changes.overrides()),
            Self::Html => unavez_report::html(spec, report, style),
            Self::Mermaid => unavez_report::mermaid(spec, report, style),
            Self::Github => unavez_report::github(&unavez_report::alerts(spec, report, style)),
            Self::Sarif => unavez_report::sarif(&unavez_report::alerts(spec, report, style)),
        }
    }

    pub fn for_ci(self) -> Option<Ci> {
        match self {
            Self::Github => Some(Ci::Github),
            Self::Sarif => Some(Ci::Sarif),
            Self::Text | Self::Json | Self::Html | Self::Mermaid => None,
        }
    }
}

/// A format that is made of alerts.
#[derive(Clone, Copy)]
pub enum Ci {
    Github,
    Sarif,
}

impl Ci {
    /// Writes the alerts of all models, as one document.
    pub fn print(self, alerts: &[Alert], console: &mut Console) {
        console.print(&match self {
            Self::Github => unavez_report::github(alerts),
            Self::Sarif => unavez_report::sarif(alerts),
        });
    }
}
