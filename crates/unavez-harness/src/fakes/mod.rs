//! Typed handles on the services of the model language's prelude, and a counter.

mod provider;
mod small;
mod table;

pub use provider::{ActError, Provider};
pub use small::{Counter, Operator, Queue};
pub use table::{Table, TableOptions};

use unavez_engine::Value;

use crate::contracts::outcome;
use crate::value::AnyValue;
use crate::{Timeout, attempt, mistakes};

/// The result of a method that raises nothing of its own, unless it is misused.
fn returned(reply: Option<AnyValue>) -> Result<Value, Timeout> {
    outcome(reply).map_err(|error| {
        if error.is_timeout() { Timeout } else { attempt::refuse(mistakes::misused(&error)) }
    })
}

fn nothing(reply: Option<AnyValue>) -> Result<(), Timeout> {
    returned(reply).map(drop)
}

fn truth(reply: Option<AnyValue>) -> Result<bool, Timeout> {
    returned(reply).map(|value| value == true.into())
}
