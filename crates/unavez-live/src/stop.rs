//! Why a run cannot go on.

use std::io;
use std::time::Duration;

use unavez_engine::{Cut, ModelError};

pub type Result<T> = std::result::Result<T, Stop>;

#[derive(Debug)]
pub enum Stop {
    /// The file, the application or the machine is at fault.
    Mistake(Box<ModelError>),
    /// A limit of the user's was reached.
    Cut(Cut),
    /// The application did not do what it did before on the same schedule.
    Differs(String),
    /// The application gave up on this call while it was being held, by a timeout of its own.
    HungUp(String),
    /// A run or the search is longer than can be followed, for this reason.
    TooLong(String),
    /// A process made a call this long after it seemed to have finished.
    Lingers(Duration),
}

impl Stop {
    pub fn new(message: impl Into<String>) -> Self {
        ModelError::new(message).into()
    }

    /// For a caller that cannot begin again or report an incomplete search.
    pub fn into_error(self) -> ModelError {
        match self {
            Self::Mistake(error) => *error,
            Self::Differs(note) | Self::TooLong(note) => ModelError::new(note),
            Self::HungUp(call) => {
                ModelError::new(format!("the application gave up on `{call}` while it was held"))
            }
            Self::Lingers(_) => ModelError::new("the application made a call long after its response")
                .help("set `linger` under [app] to how long that can take"),
            Self::Cut(_) => ModelError::new("the run was interrupted"),
        }
    }

    /// Adds a line of advice to a mistake.
    pub fn help(mut self, advice: impl Into<String>) -> Self {
        if let Self::Mistake(error) = &mut self {
            error.help =
                Some(error.help.take().map_or_else(String::new, |earlier| earlier + "\n") + &advice.into());
        }
        self
    }
}

impl From<ModelError> for Stop {
    fn from(error: ModelError) -> Self {
        Self::Mistake(Box::new(error))
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}
