//! Plays a list of moves against the machines. The engine settles the run and judges it.

use std::convert::Infallible;
use std::time::Duration;

use unavez_engine::{
    self as engine, Action, Answer, Attempt, Deed, Effect, Ending, Finding, Role, RoleKind, Rounds, Schedule,
    Spec, Step, Transit,
};
use unavez_protocol::machine::{Command, Event, Machine, Next};
use unavez_protocol::*;
use unavez_twins::Design;

use super::bank::{Bank, KEY_LIFETIME};
use super::show::{declared, label, outcome, show};
use crate::answer;

/// The account and the id. Equal ids under two accounts are two operations.
pub const ORDERS: [[&str; 2]; 2] = [["ana", "1"], ["ben", "1"]];
pub const PAYLOADS: [&str; 2] = ["20 EUR", "30 EUR"];
/// More than the attempts of the reconciler need.
const ROUNDS: usize = 6;
const HANDLER: usize = 0;
const JOB: usize = 1;

/// An index is taken modulo what there is, and a move with nothing to apply to does nothing.
#[derive(Clone, Copy, Debug)]
pub enum Move {
    Deliver {
        order: usize,
        payload: usize,
    },
    Reconcile,
    /// If `grudging`, the provider declines a call, misses in a search, and refuses the connection of a call
    /// that is lost.
    Step {
        attempt: usize,
        transit: Transit,
        grudging: bool,
    },
    /// A whole pass a while later, in which this becomes of every call to the provider.
    Pass {
        transit: Transit,
    },
    /// The owner tries a case again, or clicks once more on one that they have.
    TryAgain {
        case: usize,
    },
    Crash {
        attempt: usize,
    },
    Arrive {
        call: usize,
    },
    Wait {
        minutes: u64,
    },
}

/// Any machine. Only a handler has a reply.
type Code = Box<dyn FnMut(Event, Time) -> Next<Option<Reply>>>;

struct Running {
    who: Attempt,
    code: Code,
    next: Next<Option<Reply>>,
}

struct Late {
    who: Attempt,
    command: Command,
    /// The policy's margin promises that no call takes longer.
    before: Time,
}

pub struct World {
    design: Design,
    policy: Policy,
    now: Time,
    records: Records,
    bank: Bank,
    running: Vec<Running>,
    late: Vec<Late>,
    /// The cases that the owner has decided to try again.
    decided: Vec<Case>,
    /// Each of `spec.requests`.
    requests: Vec<Request>,
    spec: Spec,
    schedule: Schedule,
}

pub fn order(order: usize, payload: usize) -> Request {
    let [account, id] = ORDERS[order];
    Request::new(Key::new(account, "charge", id).unwrap(), PAYLOADS[payload])
}

/// Plays the moves, and then goes on without faults until all is settled or clearly will not be.
pub fn play(design: Design, keys: bool, moves: &[Move]) -> World {
    let policy =
        Policy { key_lifetime: keys.then_some(KEY_LIFETIME), max_attempts: 2, ..Policy::new("on-call") };
    let services =
        ["payments", "store", "desk"].map(|name| engine::Service { name: name.into(), ..Default::default() });
    let mut roles = vec![Role::new("charge", RoleKind::Handler, 2), Role::new("reconcile", RoleKind::Job, 1)];
    roles[HANDLER].promises.does.push(engine::Promised::whole([0]));
    let (spec, bank) = (Spec { services: services.into(), roles, ..Spec::default() }, Bank::new(keys));
    let (now, records, running, late, decided, requests, schedule) = Default::default();
    let mut world =
        World { design, policy, now, records, bank, running, late, decided, requests, spec, schedule };
    moves.iter().for_each(|&one| world.make(one));
    world.finish(Transit::Delivered);
    (0..world.late.len()).for_each(|_| world.make(Move::Arrive { call: 0 }));
    let Ok(()) = engine::settle(&world.spec.clone(), ROUNDS, &mut world);
    world
}

fn erased<M: Machine + 'static>(mut machine: M, reply: fn(M::Output) -> Option<Reply>) -> Code {
    Box::new(move |event, now| match machine.step(event, now) {
        Next::Run(command) => Next::Run(command),
        Next::Done(output) => Next::Done(reply(output)),
        Next::Unavailable => Next::Unavailable,
    })
}

impl Rounds for World {
    type Error = Infallible;

    fn with_schedule<T>(&mut self, work: impl FnOnce(&mut Schedule) -> T) -> T {
        work(&mut self.schedule)
    }

    fn begin_round(&mut self) -> Result<bool, Infallible> {
        self.make(Move::Wait { minutes: 20 });
        Ok(true)
    }

    fn attempt(&mut self, _: usize, request: Option<usize>) -> Result<bool, Infallible> {
        match request {
            Some(request) => self.deliver(self.requests[request].clone()),
            None => self.make(Move::Reconcile),
        }
        self.finish(Transit::Delivered);
        Ok(true)
    }
}

impl World {
    pub fn failure(&self) -> Option<Finding> {
        self.schedule.judge(&self.spec).findings.into_iter().next()
    }

    /// What fails, and the steps up to there.
    pub fn story(&self) -> String {
        let Some(Finding { property, trace, epilogue, .. }) = self.failure() else {
            return "holds".to_owned();
        };
        let steps =
            unavez_report::text_steps(&self.spec, &[trace, epilogue].concat(), &unavez_report::Style::rust());
        format!("{property}\n{steps}")
    }

    fn make(&mut self, one: Move) {
        let (running, late) = (self.running.len(), self.late.len());
        match one {
            Move::Deliver { order: at, payload } => self.deliver(order(at, payload)),
            Move::Reconcile => self.start(JOB, None, erased(self.design.reconciler(&self.policy), |_| None)),
            Move::Step { attempt, transit, grudging } if running > 0 => {
                self.step(attempt % running, transit, grudging)
            }
            Move::Pass { transit } => {
                self.make(Move::Wait { minutes: 20 });
                self.make(Move::Reconcile);
                self.finish(transit);
            }
            Move::TryAgain { case } => self.try_again(case),
            Move::Crash { attempt } if running > 0 => {
                let crashed = self.running.remove(attempt % running);
                self.schedule.push(Step {
                    faults: vec!["crash".into()],
                    ..Step::new(Some(crashed.who), Action::Crash)
                });
            }
            Move::Arrive { call } if late > 0 => {
                let Late { who, command, before } = self.late.remove(call % late);
                if self.now < before {
                    let (event, effects) = self.serve(&command, false);
                    let action = Action::Arrive { call: show(&command), outcome: Some(outcome(&event)) };
                    self.schedule.push(Step { effects, ..Step::new(Some(who), action) });
                }
            }
            Move::Wait { minutes } => self.now = self.now.plus(Duration::from_mins(minutes)),
            Move::Step { .. } | Move::Crash { .. } | Move::Arrive { .. } => {}
        }
    }

    /// The attempts take turns until all have ended. `transit` is that of the calls to the provider.
    fn finish(&mut self, transit: Transit) {
        for turn in 0.. {
            let Some(at) = usize::checked_rem(turn, self.running.len()) else { break };
            let is_outside = matches!(self.running[at].next, Next::Run(Command::Act(_) | Command::Search(_)));
            self.step(at, if is_outside { transit } else { Transit::Delivered }, false);
        }
    }

    fn deliver(&mut self, request: Request) {
        if !self.requests.contains(&request) {
            self.spec.requests.push(declared(&request));
            self.requests.push(request.clone());
        }
        let number = self.requests.iter().position(|known| *known == request);
        self.start(HANDLER, number, erased(self.design.handler(&self.policy, request), Some));
    }

    /// The owner waits out the lease, and decides only if the action has not happened and no call is in flight.
    fn try_again(&mut self, nth: usize) {
        self.make(Move::Wait { minutes: 2 });
        let open: Vec<Case> = self.records.iter().filter_map(Record::case).collect();
        for case in open {
            let request = self.requests.iter().find(|request| request.key == case.key).unwrap();
            if self.late.is_empty()
                && self.bank.search(request, false).is_none()
                && !self.decided.contains(&case)
            {
                self.decided.push(case);
            }
        }
        if let Some(at) = nth.checked_rem(self.decided.len()) {
            self.start(JOB, None, erased(self.design.try_again(&self.decided[at]), |_| None));
        }
    }

    fn start(&mut self, role: usize, request: Option<usize>, mut code: Code) {
        let who = self.schedule.start(&self.spec, role, request, None);
        let next = code(Event::Start, self.now);
        self.suspend(self.running.len(), Running { who, code, next });
    }

    fn step(&mut self, at: usize, transit: Transit, grudging: bool) {
        let Running { who, mut code, next } = self.running.remove(at);
        let command = match next {
            Next::Run(command) => command,
            Next::Done(Some(reply)) => return self.reply(who, &reply),
            _ => unreachable!("it ended in its last step"),
        };
        // The provider's client sends no call after its deadline.
        let is_overdue = matches!(&command, Command::Act(call) if self.now > call.deadline);
        let transit = if is_overdue { Transit::LostRequest } else { transit };
        let served = matches!(transit, Transit::Delivered | Transit::LostReply)
            .then(|| self.serve(&command, grudging));
        let action = Action::Call {
            call: show(&command),
            transit,
            outcome: served.as_ref().map(|(event, _)| outcome(event)),
        };
        let (event, effects) = served.unwrap_or((Event::Failed, Vec::new()));
        let (event, fault) = match transit {
            Transit::Delivered => (event, None),
            Transit::LostRequest if grudging && matches!(command, Command::Act(_)) => {
                (Event::NotSent, Some("lost-request"))
            }
            Transit::LostRequest => (Event::Failed, Some("lost-request")),
            Transit::LostReply => (Event::Failed, Some("lost-reply")),
            Transit::LateRequest => {
                self.late.push(Late {
                    who: who.clone(),
                    command,
                    before: self.now.plus(self.policy.key_margin),
                });
                (Event::Failed, Some("late-request"))
            }
        };
        let faults = fault.into_iter().map(str::to_owned).collect();
        self.schedule.push(Step { effects, faults, ..Step::new(Some(who.clone()), action) });
        let next = code(event, self.now);
        self.suspend(at, Running { who, code, next });
    }

    fn suspend(&mut self, at: usize, running: Running) {
        match running.next {
            Next::Done(None) => self.schedule.end(&running.who, Ending::Finished),
            Next::Unavailable => self.schedule.end(&running.who, Ending::Raised("DriverError".into())),
            _ => self.running.insert(at, running),
        }
    }

    fn reply(&mut self, who: Attempt, reply: &Reply) {
        let request = self.requests.iter().find(|request| Some(label(request)) == who.request).unwrap();
        let is_declined =
            self.records.load(&request.key).is_some_and(|record| matches!(record.state, State::Declined(_)));
        let is_owned = || {
            let standings = self.schedule.judge(&self.spec).end.requests;
            standings.iter().any(|it| it.escalated && Some(&it.request) == who.request.as_ref())
        };
        let answer = match answer(reply) {
            // Until the owner has been told, a slow refusal can still close the case.
            Answer::Accepted if is_declined || !is_owned() => Answer::Retry,
            answer => answer,
        };
        let mut step = Step::new(Some(who), Action::Return { answer: Some(answer) });
        if let (Reply::Confirmed(receipt), Design::Sound) = (reply, self.design)
            && Some(receipt) != self.bank.search(request, false).as_ref()
        {
            step.ending =
                Some(Ending::Assertion { message: "this is not the bank's receipt".into(), site: None });
        }
        self.schedule.push(step);
    }

    fn serve(&mut self, command: &Command, grudging: bool) -> (Event, Vec<Effect>) {
        let mut deed = None;
        let event = match command {
            Command::Insert(record) => Event::Wrote(self.records.insert(record)),
            Command::Replace { version, record } => {
                Event::Wrote(self.records.replace(*version, record).unwrap())
            }
            Command::Load(key) => Event::Loaded(self.records.load(key).cloned()),
            Command::ListDue { now, limit } => Event::Listed(self.records.list_due(*now, *limit)),
            Command::Act(Call { request, .. }) => {
                let (outcome, has_acted) = self.bank.act(request, self.now, grudging);
                deed = has_acted.then_some((Deed::Act, request));
                Event::Acted(outcome)
            }
            Command::Search(request) => Event::Searched(self.bank.search(request, grudging)),
            Command::Notify(case) => {
                deed = self
                    .requests
                    .iter()
                    .find(|request| request.key == case.key)
                    .map(|it| (Deed::Escalate, it));
                Event::Notified
            }
        };
        (
            event,
            deed.map(|(deed, request)| Effect { deed, request: label(request), part: None })
                .into_iter()
                .collect(),
        )
    }
}
