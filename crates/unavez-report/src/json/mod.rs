//! The stored format, which `docs/json.md` describes. Fields may be added; none may change.

mod read;
mod steps;
mod what_if;
mod write;

use serde::{Deserialize, Serialize};

pub use read::{ReadError, Saved, SavedRun, read_saved};
pub(crate) use steps::serialize_step;
pub use steps::{JsonState, JsonStep};
pub use write::{json, json_error, json_line, json_run};

/// The version of the format.
pub const SCHEMA: u64 = 1;

/// The options that changed the model, which a replay needs again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrides {
    /// `--faults`.
    pub faults: Option<u32>,
    /// Each `--without`.
    pub without: Vec<String>,
    /// The name and the value of each `--set`.
    pub set: Vec<(String, String)>,
}
