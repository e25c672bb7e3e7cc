//! The twin of an owner's decision to try again.

use unavez_protocol::machine::{Event, Machine, Next, Resolver};
use unavez_protocol::{Case, Resolution, Time};

use crate::Design;

/// The decision of a [`Design`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TwinResolver {
    design: Design,
    real: Resolver,
}

impl Design {
    /// The machine for the decision to try `case` again.
    pub fn try_again(self, case: &Case) -> TwinResolver {
        TwinResolver { design: self, real: Resolver::try_again(case) }
    }
}

impl Machine for TwinResolver {
    type Output = Resolution;

    fn step(&mut self, event: Event, now: Time) -> Next<Resolution> {
        if let (Design::DecisionUsedTwice, Event::Loaded(Some(stored))) = (self.design, &event)
            && let Some(newest) = stored.case()
        {
            self.real = Resolver::try_again(&newest);
            _ = self.real.step(Event::Start, now);
        }
        self.real.step(event, now)
    }
}
