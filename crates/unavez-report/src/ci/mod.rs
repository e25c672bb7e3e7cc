//! Results for CI systems.

mod alert;
mod github;
mod junit;
mod sarif;

pub use alert::{Alert, AlertKind, alerts};
pub use github::github;
pub use junit::{Case, CaseResult, junit};
pub use sarif::sarif;
