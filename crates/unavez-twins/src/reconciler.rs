//! The twins of the reconciler.

use unavez_protocol::machine::{Command, Event, Machine, Next, Reconciler};
use unavez_protocol::{Call, Observation, Outcome, Policy, Request, State, Summary, Time};

use crate::Design;

/// The reconciler of a [`Design`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TwinReconciler {
    design: Design,
    real: Reconciler,
    /// What the real one is searching for, if the twin will act on an empty result.
    sought: Option<Request>,
}

impl Design {
    /// The machine for one pass.
    pub fn reconciler(self, policy: &Policy) -> TwinReconciler {
        TwinReconciler { design: self, real: Reconciler::new(policy), sought: None }
    }
}

impl Machine for TwinReconciler {
    type Output = Summary;

    fn step(&mut self, event: Event, now: Time) -> Next<Summary> {
        if self.design == Design::NoReconciler {
            return Next::Done(Summary::default());
        }
        let event = match (self.sought.take(), event) {
            (Some(request), Event::Searched(None)) => {
                self.sought = Some(request.clone());
                return Next::Run(Command::Act(Call { request, repeat: true, deadline: now }));
            }
            (Some(_), Event::Acted(Outcome::Confirmed(receipt))) => Event::Searched(Some(receipt)),
            (_, event) => event,
        };
        let mut next = self.real.step(event, now);
        if let (Design::UnsentCallKept, Next::Run(Command::Replace { record, .. })) = (self.design, &mut next)
            && let State::Uncertain(open) = &mut record.state
        {
            open.evidence.pop_if(|last| last.saw == Observation::CallingAgain);
        }
        if let (Design::EmptySearchAsAbsence, Next::Run(Command::Search(request))) = (self.design, &next) {
            self.sought = Some(request.clone());
        }
        next
    }
}
